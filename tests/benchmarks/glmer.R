# The CPU time and estimates of lme4 on each data set in a file.
suppressPackageStartupMessages(library(lme4))
data <- read.csv(commandArgs(trailingOnly = TRUE))

fit <- function(one) {
  time <- system.time(gcFirst = FALSE, model <- suppressWarnings(suppressMessages(
    glmer(y ~ x + (1 | group), one, binomial, nAGQ = 25)
  )))
  data.frame(seconds = sum(time[1:2]), slope = fixef(model)[["x"]], sigma = getME(model, "theta")[[1]])
}

datasets <- split(data, data$dataset)
invisible(fit(datasets[[1]]))
write.csv(do.call(rbind, lapply(datasets, fit)), row.names = FALSE)
