#include "model/slopes/slopes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/slopes/between_patients.hpp"
#include "model/slopes/one_step.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/io/triplet_table.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/variance_prior.hpp"
#include "support/input_error.hpp"
#include "support/reference_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

using test::CsvTable;

const std::filesystem::path folder = "tests/data/slopes-case";

const Cohort& slopes_case() {
    static const Cohort cohort = read_cohort(folder).cohort;
    return cohort;
}

CsvTable triplet_table(const Fit& fit) {
    const test::ScratchFolder scratch;
    const auto path = scratch.path() / "triplets.csv";
    const auto tests = test_triplets(fit, {});
    const auto pooled = test_further(fit).at(0);
    write_triplet_table(path, slopes_case(),
                        std::array{TestedTable{fit, tests}, TestedTable{fit.further[0], pooled}}, 0.05);
    return CsvTable(path);
}

std::string key_of(const CsvTable& table, std::size_t row) {
    return table.text("gene")[row] + table.text("index")[row] + table.text("niche")[row] +
           table.text("test")[row];
}

/// The tolerances are those of a fit that stops as spiDE's own does.
void expect_rows(const CsvTable& ours, const CsvTable& expected) {
    std::map<std::string, std::size_t> rows;
    for (std::size_t row = 0; row < ours.n_rows(); ++row) rows[key_of(ours, row)] = row;
    struct Column {
        std::string name;
        double absolute;
        double relative;
    };
    for (const auto& [name, absolute, relative] : std::vector<Column>{{"estimate", 0.005, 0},
                                                                      {"t", 0.005, 0},
                                                                      {"se", 0, 0.01},
                                                                      {"df", 0, 0.01},
                                                                      {"p", 0, 0.01},
                                                                      {"q", 0, 0.01},
                                                                      {"p.heterogeneity", 0, 0.05},
                                                                      {"n_patients", 0, 0}}) {
        const auto values = ours.numbers(name);
        for (std::size_t row = 0; const double value : expected.numbers(name)) {
            const std::string key = key_of(expected, row++);
            const double own = values[rows.at(key)];
            ASSERT_TRUE(std::isnan(value) ? std::isnan(own)
                                          : std::abs(own - value) <= absolute + relative * value)
                << name << " of " << key << " is " << own << ", not " << value;
        }
    }
    for (std::size_t row = 0; const double q : expected.numbers("q")) {
        const std::size_t own = rows.at(key_of(expected, row));
        ASSERT_EQ(ours.text("in_family")[own], expected.text("in_family")[row++]);
        ASSERT_EQ(ours.text("called")[own], q <= 0.05 ? "TRUE" : "FALSE");
    }
}

TEST(Slopes, MatchesRsTable) {
    const CsvTable expected(folder / "tests.csv.gz");

    const CsvTable ours = triplet_table(fit_slopes(slopes_case(), {}));

    expect_rows(ours, expected);
    // R has no row for a gene that is filtered out.
    ASSERT_EQ(ours.n_rows(), 150U * 6 * 2);
    EXPECT_EQ(std::ranges::count(ours.text("status"), "too_sparse"), ours.n_rows() - expected.n_rows());
    EXPECT_EQ(std::ranges::count(ours.text("called"), "TRUE"), 9 + 12);
}

TEST(Slopes, MatchesRWithinStrata) {
    const CsvTable slides(folder / "strata.csv");
    Cohort cohort = slopes_case();
    for (std::size_t row = 0; Sample & sample : cohort.samples) {
        ASSERT_EQ(slides.text("sample_id")[row], sample.name);
        sample.stratum = static_cast<std::uint32_t>(slides.text("stratum")[row++].back() - '1');
    }

    const CsvTable ours = triplet_table(fit_slopes(cohort, {}));

    expect_rows(ours, CsvTable(folder / "tests_strata.csv.gz"));
}

TEST(Slopes, ModerationMatchesLimmaOnEachBranch) {
    const CsvTable table(folder / "moderation.csv.gz");
    const auto& families = table.text("family");
    for (std::size_t first = 0, n = 0; first < families.size(); first += n) {
        n = static_cast<std::size_t>(std::ranges::count(families, families[first]));
        const auto column = [&](const char* name) {
            const auto all = table.numbers(name);
            return std::vector(&all[first], &all[first] + n);
        };
        const auto s2 = column("s2");
        const auto df = column("df");

        const VariancePrior prior = fit_variance_prior(s2, df, column("x"));

        for (std::size_t g = 0; const double expected : column("s2_post")) {
            const double moderated = std::lerp(prior.variance[g], s2[g], df[g] / (df[g] + prior.df[g]));
            ASSERT_NEAR(moderated / expected, 1, 1e-5) << families[first] << ", gene " << g;
            ++g;
        }
    }
}

TEST(Slopes, EachGateHasItsOwnFamilyAtEachLevel) {
    const auto family = [](Screen screen, double fdr) {
        FitOptions options;
        options.screen = screen;
        std::vector<bool> members;
        for (const auto& test : test_triplets(fit_slopes(slopes_case(), options), {}, fdr))
            members.push_back(!std::isnan(test.q));
        return members;
    };

    const auto pooled = family(Screen::pooled, 0.05);
    auto either = family(Screen::heterogeneity, 0.05);
    for (std::size_t i = 0; i < either.size(); ++i) either[i] = either[i] || pooled[i];

    EXPECT_EQ(std::ranges::count(pooled, true), 9);
    EXPECT_EQ(either, family(Screen::either, 0.05));
    EXPECT_GT(std::ranges::count(family(Screen::either, 0.2), true), std::ranges::count(either, true));
    EXPECT_EQ(std::ranges::count(family(Screen::all, 0.05), true),
              std::ranges::count(fit_slopes(slopes_case(), {}).bandwidths[0].triplets, TripletStatus::ok,
                                 &TripletEstimate::status));
}

TEST(Slopes, WithoutDepthNoGeneMovesAnothersEstimateMuch) {
    Cohort cohort = slopes_case();
    FitOptions none;
    none.depth = Depth::none;
    const auto estimate = [&](const FitOptions& options) {
        return fit_slopes(cohort, options).further[0].bandwidths[0].triplets[50 * 6].estimate;
    };
    const std::array before{estimate({}), estimate(none)};

    for (std::size_t i = 0; i < cohort.cells.size(); ++i)
        cohort.counts.set(149, i, static_cast<std::uint32_t>(std::abs(cohort.cells[i].x)));

    // Without depth, only the patients' factors, which are medians over genes, feel the change.
    EXPECT_GT(std::abs(estimate({}) - before[0]), 0.1);
    EXPECT_NEAR(estimate(none), before[1], 0.005);
}

TEST(Slopes, FewSamplesOrCellsAreNotTested) {
    const auto statuses = [](std::size_t n_samples, std::size_t n_per) {
        const CohortParameters parameters{.n_samples = n_samples,
                                          .n_per = n_per,
                                          .n_genes = 20,
                                          .n_markers = 0,
                                          .n_housekeeping = 20,
                                          .n_planted = 0};
        const Fit fit = fit_slopes(simulate_cohort(parameters, Seed{1}).cohort, {});
        return std::pair{fit.further[0].bandwidths[0].triplets[0].status,
                         fit.bandwidths[0].triplets[0].status};
    };
    using enum TripletStatus;

    EXPECT_EQ(statuses(5, 300), std::pair(too_few_samples, too_few_samples));
    EXPECT_EQ(statuses(6, 300), std::pair(ok, too_few_samples));
    EXPECT_EQ(statuses(12, 300), std::pair(ok, ok));
    EXPECT_EQ(statuses(12, 9), std::pair(too_few_samples, too_few_samples));
}

TEST(Slopes, APatientLosesAnAbsentNicheAloneButAllIfTheyAreCollinear) {
    const CohortParameters parameters{
        .n_samples = 4, .n_per = 900, .n_genes = 3, .n_markers = 0, .n_housekeeping = 3, .n_planted = 0};
    const Cohort cohort = simulate_cohort(parameters, Seed{2}).cohort;
    // A correlation of 1 − ε²/2 gives a condition number of 4/ε².
    constexpr std::array<double, 4> epsilons{1, 0, 2.5e-4, 1.6e-4};
    NicheDensities z{2, {}};
    std::vector<std::uint32_t> cells;
    Stream stream{Seed{3}, Purpose::positions};
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) {
        const double first = stream.normal();
        z.values.insert(z.values.end(),
                        {first, cell.sample == 1 ? 2 : first + epsilons[cell.sample] * stream.normal()});
        if (cell.type == 1) cells.push_back(i);
        ++i;
    }

    const OneStepSlopes result = one_step_slopes(cohort, z, 2, cells, 150);

    std::string present;
    for (std::size_t s = 0; s < 4; ++s) {
        for (const NicheSlopes& niche : result.niches) present += std::isnan(niche.slopes[s]) ? '-' : 'b';
    }
    EXPECT_EQ(present, "bbb-bb--");
}

TEST(Slopes, EqualWeightsGiveWelchsStandardErrorAndTheTextbookDf) {
    const NicheSlopes niche{{1, 2, 3, 6, 0, 1, 1, 2}, std::vector<float>(8, 0.5F)};
    std::vector<PatientLabel> patients(8);
    for (std::size_t s = 0; s < 4; ++s) patients[s].responder = true;

    const SlopeTests tests = test_slopes(niche, patients, std::array{0.0})[0];

    EXPECT_NEAR(tests.condition.estimate, 2, 1e-12);
    EXPECT_NEAR(tests.condition.se, std::sqrt((14.0 / 3 + 2.0 / 3) / 4), 1e-12);
    EXPECT_NEAR(tests.condition.df_between, 6, 1e-12);
    EXPECT_NEAR(tests.pooled.se, std::sqrt(24.0 / 7 / 8), 1e-12);
    EXPECT_NEAR(tests.pooled.df_between, 7, 1e-12);
}

TEST(Slopes, RefusesSeveralBandwidthsAndStrataThatFollowTheCondition) {
    FitOptions options;
    options.sigma = {30, 50};
    Cohort cohort = slopes_case();
    for (Sample& sample : cohort.samples) sample.stratum = sample.responder ? 1 : 0;

    EXPECT_THROW(std::ignore = fit_slopes(slopes_case(), options), InputError);
    EXPECT_TRUE(test::refuses([&] { return fit_slopes(cohort, {}); }, "Give --strata-column none"));
}

}  // namespace
}  // namespace spide
