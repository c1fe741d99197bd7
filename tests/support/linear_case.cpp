#include "support/linear_case.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "spide/io/csv.hpp"

namespace spide::test {
namespace {

/// The tolerances are what separates lmerTest's numerical optimum and derivatives from the exact ones.
void expect_field(CsvReader& csv, std::string_view column, double found, double tolerance) {
    const double expected = csv.number_or_nan(csv.column(column));
    if (std::isnan(expected)) {
        EXPECT_TRUE(std::isnan(found)) << column << " on line " << csv.line();
    } else {
        EXPECT_NEAR(found, expected, tolerance) << column << " on line " << csv.line();
    }
}

}  // namespace

void expect_contrasts(const std::filesystem::path& table, std::string_view model,
                      const linear::Design& design, std::span<const std::string> features,
                      const linear::Fits& fits) {
    CsvReader csv(table, {"feature", "model", "contrast"});
    std::size_t n_rows = 0;
    while (csv.next()) {
        if (csv.text(csv.column("model")) != model) continue;
        const std::size_t contrast = n_rows % design.contrasts.size();
        const std::size_t feature = n_rows++ / design.contrasts.size();
        ASSERT_LT(feature, features.size());
        ASSERT_EQ(csv.text(csv.column("feature")), features[feature]);
        ASSERT_EQ(csv.text(csv.column("contrast")), design.contrasts[contrast].name);
        const linear::ContrastTest& test = fits.contrasts[contrast][feature];
        expect_field(csv, "estimate", test.estimate, 1e-5 * test.se);
        expect_field(csv, "se", test.se, 1e-5 * test.se);
        expect_field(csv, "df", test.df, 1e-5 * test.df);
        expect_field(csv, "p", test.p, 1e-4 * test.p);
        expect_field(csv, "q", test.q, 1e-4 * test.q);
    }
    EXPECT_EQ(n_rows, features.size() * design.contrasts.size());
}

void expect_fits(const std::filesystem::path& table, const linear::Fits& fits) {
    CsvReader csv(table, {"n", "status"});
    for (const linear::FeatureFit& fit : fits.features) {
        ASSERT_TRUE(csv.next());
        const double total = fit.var_residual + (std::isnan(fit.var_subject) ? 0 : fit.var_subject);
        EXPECT_EQ(name_of(fit.status), csv.text(csv.column("status"))) << "line " << csv.line();
        expect_field(csv, "n", static_cast<double>(fit.n_units), 0);
        expect_field(csv, "var_subject", fit.var_subject, 1e-5 * total);
        expect_field(csv, "var_residual", fit.var_residual, 1e-5 * total);
        expect_field(csv, "reml", fit.reml, 1e-6);
    }
    EXPECT_FALSE(csv.next());
}

}  // namespace spide::test
