# Writes tests/data/limma: variances, and what R's lowess and limma's robust prior make of them.
# Run from the source root: Rscript tools/make_limma_fixtures.R (Debian: r-bioc-limma, r-cran-statmod).
set.seed(1)

make_case <- function(name, n, df, prior_df, trend = TRUE, change = identity, digits = 6) {
    x <- round(rexp(n), digits)
    df <- rep_len(df, n)
    s2 <- signif(change(rf(n, df, prior_df)) * if (trend) exp(sin(2 * x)) else 1, 6)
    fit <- suppressWarnings(limma::fitFDistRobustly(s2, df, covariate = if (trend) x))
    data.frame(case = name, s2, df, covariate = if (trend) x else NA, variance = signif(fit$scale, 10),
               prior_df = signif(fit$df2.shrunk, 10),
               lowess = signif(lowess(x, s2, f = 0.4)$y[rank(x, ties.method = "first")], 10))
}
outliers <- function(times) function(s2) s2 * c(times, rep(1, length(s2) - length(times)))

cases <- rbind(
    make_case("trend", 300, 8, 6, change = outliers(c(40, 90, 0))),
    make_case("constant", 200, 6, 20, trend = FALSE, change = outliers(c(30, 50))),
    make_case("underflowing_tail", 200, 499, 800, change = outliers(c(3, 60, 1e-3))),
    make_case("infinite_df", 100, 499, Inf, change = function(s2) outliers(c(1.4, 30))(s2^0.7)),
    make_case("unequal_df", 100, c(10, 10, 4, 7), 5, change = outliers(c(1, 1, 1e3, 1e-9))),
    make_case("unequal_df_no_spread", 60, c(10, 4), Inf, change = sqrt),
    make_case("one_df", 100, 1, 3, trend = FALSE),
    make_case("ties", 100, 5, 5, digits = 1),
    make_case("tied_variances", 100, 5, 5, trend = FALSE, change = function(s2) round(s2, 1) + 0.1),
    make_case("twenty", 20, 4, 4),
    make_case("nine", 9, 4, 2),
    make_case("five_no_spread", 5, 4, Inf, trend = FALSE, change = function(s2) s2^0.1))
write.csv(cases, gzfile("tests/data/limma/variance_prior.csv.gz"), row.names = FALSE, quote = FALSE)
