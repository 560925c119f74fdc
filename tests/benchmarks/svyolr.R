# The CPU time, slopes and standard errors of survey::svyolr on NHANES, with the design stated each time.
suppressPackageStartupMessages(library(survey))
data <- read.csv(commandArgs(trailingOnly = TRUE))
data$age <- ordered(data$age)

fit <- function() {
  design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = data)
  svyolr(age ~ factor(race) + HI_CHOL + RIAGENDR, design)
}
model <- fit()
time <- system.time(for (run in 1:5) fit())
slopes <- seq_along(model$coefficients)
found <- data.frame(seconds = sum(time[1:2]) / 5, slope = coef(model)[slopes], sd = SE(model)[slopes])
write.csv(found, row.names = FALSE)
