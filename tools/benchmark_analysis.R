# lmerTest's time for one feature's fit and five contrasts, beside spide's. tools/benchmark_analysis runs it.
suppressMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
means <- read.csv(arguments[1])
own_seconds <- as.numeric(arguments[2])

means$cell <- interaction(means$condition, means$tissue)
features <- split(means, means$feature)[1:200]
contrasts <- list(c(-1, 1, 0, 0), c(0, 0, -1, 1), c(-1, 0, 1, 0), c(0, -1, 0, 1), c(1, -1, -1, 1))
first_p <- function(feature) {
    fit <- suppressMessages(lmer(y ~ 0 + cell + (1 | subject), feature))
    sapply(contrasts, function(weights) contest1D(fit, weights)[["Pr(>|t|)"]])[1]
}

invisible(first_p(features[[1]]))
time <- system.time(p <- sapply(features, first_p))
seconds <- (time[["user.self"]] + time[["sys.self"]]) / length(features)
cat(sprintf("For each feature: lmerTest %.1f ms, spide %.2f us, %.0f times as fast. The p-values differ by %.1g at most.\n",
            1e3 * seconds, 1e6 * own_seconds, seconds / own_seconds,
            max(abs(p - sapply(features, function(feature) feature$p[1])))))
