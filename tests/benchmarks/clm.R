# The CPU time and slopes of ordinal::clm on a file.
suppressPackageStartupMessages(library(ordinal))
data <- read.csv(commandArgs(trailingOnly = TRUE))
data$y <- ordered(data$y)

invisible(clm(y ~ ., data = head(data, 1000), link = "probit"))
time <- system.time(model <- clm(y ~ ., data = data, link = "probit"))
write.csv(data.frame(seconds = sum(time[1:2]), slope = model$beta), row.names = FALSE)
