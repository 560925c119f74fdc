# The CPU time and estimates of ordinal::clmm, with 25 nodes, on the soup data.
suppressPackageStartupMessages(library(ordinal))
data <- read.csv(commandArgs(trailingOnly = TRUE))
data <- transform(data, SURENESS = ordered(SURENESS), DAY = factor(DAY), RESP = factor(RESP))

time <- system.time(model <- clmm(SURENESS ~ PROD + DAY + (1 | RESP), data = data, nAGQ = 25))
estimates <- c(model$beta, model$alpha, model$ST[[1]])
write.csv(data.frame(seconds = sum(time[1:2]), estimate = estimates), row.names = FALSE)
