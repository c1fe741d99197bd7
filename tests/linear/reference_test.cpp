#include <gtest/gtest.h>

#include "spide/compare/measurements.hpp"
#include "spide/io/csv.hpp"
#include "spide/linear/sample_size.hpp"
#include "support/linear_case.hpp"

namespace spide::linear {
namespace {

const std::filesystem::path analysis_case = "tests/data/msi-analysis-case";

TEST(LinearReference, EveryDesignMatchesLmerTestAndLm) {
    const std::vector<std::pair<std::string, std::vector<std::string>>> designs{
        {"balanced", {}}, {"unbalanced", {}}, {"between", {"age"}}, {"within", {"batch"}}};
    for (const auto& [name, covariates] : designs) {
        SCOPED_TRACE(name);
        const auto folder = analysis_case / name;
        const auto sheet = compare::read_sheet(folder / "design.csv", compare::SheetOf::means, covariates);
        const auto measured = compare::read_means(folder / "means.csv.gz", sheet, {});
        std::vector<std::string> features;
        for (const auto& feature : measured.listed) features.push_back(feature.name);

        const Fits fits = fit_features(sheet.design, measured.means);
        const Fits ignoring = fit_features(sheet.design, measured.means, {.ignore_subjects = true});

        EXPECT_EQ(sheet.design.is_mixed(), name != "between");
        test::expect_fits(folder / "fits.csv.gz", fits);
        test::expect_contrasts(folder / "contrasts.csv.gz", name == "between" ? "lm" : "mixed", sheet.design,
                               features, fits);
        test::expect_contrasts(folder / "contrasts.csv.gz", "lm", sheet.design, features, ignoring);
    }
}

TEST(LinearReference, SampleSizesMatchR) {
    CsvReader csv(analysis_case / "planning.csv", {"comparison"});
    const auto field = [&](std::string_view name) { return csv.number_or_nan(csv.column(name)); };
    std::size_t n_rows = 0;
    for (; csv.next(); ++n_rows) {
        SCOPED_TRACE(csv.line());
        const double power = field("power");
        const Comparison comparison{csv.text(csv.column("comparison")) == "within", field("var_subject"),
                                    field("var_residual"), field("delta"),
                                    std::isnan(field("ratio"))
                                        ? field("level")
                                        : level_for_fdr(field("level"), power, field("ratio"))};

        const std::size_t n = subjects_needed(comparison, power).value_or(0);

        EXPECT_EQ(n, field("n_t"));
        EXPECT_NEAR(comparison.alpha / field("alpha"), 1, 1e-6);
        EXPECT_NEAR(subjects_by_normal(comparison, power) / field("n_normal"), 1, 1e-6);
        EXPECT_NEAR(t_power(comparison, n) / field("power_at_n_t"), 1, 1e-6);
        EXPECT_NEAR(t_power(comparison, 4) / field("power_at_4"), 1, 1e-6);
    }
    EXPECT_EQ(n_rows, 40);
}

TEST(SampleSize, IsTheLeastThatSufficesAtAnyScale) {
    for (const bool within : {false, true}) {
        for (const double alpha : {0.5, 0.05, 1e-4, 1e-9}) {
            for (const double difference : {0.02, 1.0, 30.0, 1e3, 1e12}) {
                const Comparison comparison{within, 1, 1, difference, alpha};

                const std::size_t n = subjects_needed(comparison, 0.9).value_or(0);

                ASSERT_GE(n, 2);
                EXPECT_GE(t_power(comparison, n), 0.9);
                EXPECT_TRUE(n == 2 || t_power(comparison, n - 1) < 0.9);
            }
        }
    }
    EXPECT_FALSE(subjects_needed({.difference = 1e-4}, 0.9));
}

}  // namespace
}  // namespace spide::linear
