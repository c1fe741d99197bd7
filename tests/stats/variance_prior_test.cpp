#include "spide/stats/variance_prior.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "spide/stats/lowess.hpp"
#include "spide/stats/summary.hpp"
#include "support/reference_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Values = std::vector<double>;

Values case_column(std::string_view name, std::string_view column) {
    static const test::CsvTable table("tests/data/limma/variance_prior.csv.gz");
    const Values all = table.numbers(column);
    Values values;
    for (std::size_t row = 0; row < all.size(); ++row) {
        if (table.text("case")[row] == name && !std::isnan(all[row])) values.push_back(all[row]);
    }
    return values;
}

class LimmaCase : public testing::TestWithParam<const char*> {};

TEST_P(LimmaCase, PriorAgreesWithLimma) {
    const Values variance = case_column(GetParam(), "variance");
    const Values df = case_column(GetParam(), "prior_df");

    const VariancePrior prior = fit_variance_prior(
        case_column(GetParam(), "s2"), case_column(GetParam(), "df"), case_column(GetParam(), "covariate"));

    ASSERT_GE(df.size(), 5);
    for (std::size_t g = 0; g < df.size(); ++g) {
        // limma finds df/(1 + df) to 10⁻⁸, which leaves 10⁻⁵ in a df of 1,000.
        ASSERT_NEAR(prior.variance[g] / variance[g], 1, 1e-6) << g;
        ASSERT_TRUE(prior.df[g] == df[g] || std::abs(prior.df[g] / df[g] - 1) < 2e-5)
            << g << ": " << prior.df[g] << " for " << df[g];
    }
}

INSTANTIATE_TEST_SUITE_P(Stats, LimmaCase,
                         testing::Values("trend", "constant", "underflowing_tail", "infinite_df",
                                         "unequal_df", "unequal_df_no_spread", "one_df", "ties",
                                         "tied_variances", "twenty", "nine", "five_no_spread"),
                         [](const auto& test) { return test.param; });

class Lowess : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Lowess);

TEST_P(Lowess, AgreesWithR) {
    for (const char* name : {"trend", "ties", "twenty"}) {
        const Values covariate = case_column(name, "covariate");
        const Values s2 = case_column(name, "s2");
        const Values expected = case_column(name, "lowess");
        const std::vector<std::size_t> order = ascending_order(covariate);
        Values x;
        Values y;
        for (const std::size_t i : order) {
            x.push_back(covariate[i]);
            y.push_back(s2[i]);
        }

        const Values fitted = lowess(x, y);

        for (std::size_t i = 0; i < order.size(); ++i)
            ASSERT_NEAR(fitted[i] / expected[order[i]], 1, 1e-8) << name;
    }
}

// Each local fit has two points with weight. R goes on to weigh points by their rounding errors.
TEST_P(Lowess, AnExactFitSurvivesTheRobustnessPasses) {
    const Values x{0.428315, 0.453871, 0.702794, 1.074902, 1.147090, 1.422592, 1.428904, 1.754664, 2.245952};
    const Values y = case_column("nine", "s2");

    const Values fitted = lowess(x, y);

    for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(fitted[i], y[i], 1e-10);
}

TEST(VariancePrior, UnusableGenesChangeNothingForTheOthers) {
    Values s2 = case_column("twenty", "s2");
    Values df = case_column("twenty", "df");
    Values covariate = case_column("twenty", "covariate");
    VariancePrior expected = fit_variance_prior(s2, df, covariate);
    expected.df.resize(23);
    s2.insert(s2.end(), {std::nan(""), 1, 1});
    df.insert(df.end(), {4, 0, 4});
    covariate.insert(covariate.end(), {1, 1, -HUGE_VAL});

    EXPECT_EQ(fit_variance_prior(s2, df, covariate).df, expected.df);
}

TEST(VariancePrior, DegenerateVariancesGiveAUsablePrior) {
    EXPECT_EQ(fit_variance_prior(Values{1, 2}, Values{3, 3}, {}).df, Values(2, 0));
    EXPECT_EQ(fit_variance_prior(Values{0, 0, 2}, Values(3, 3), {}).df, Values(3, 0));
    EXPECT_EQ(fit_variance_prior(Values(50, 2), Values(50, 3), Values(50, 1)).df, Values(50, HUGE_VAL));
}

}  // namespace
}  // namespace spide
