// Simulation 2.

#include <fmt/format.h>

#include "spide/stats/summary.hpp"
#include "study/means/analysis.hpp"
#include "study/studies.hpp"
#include "support/input_error.hpp"
#include "support/real_files.hpp"
#include "support/reference_case.hpp"

namespace spide::study {
namespace {

using linear::FeatureTable;

FeatureTable features_in(const test::CsvTable& table, std::span<const std::string> names) {
    FeatureTable values(names.size(), table.n_rows());
    for (std::size_t j = 0; j < names.size(); ++j)
        std::ranges::copy(table.numbers(names[j]), values.of(j).begin());
    return values;
}

TEST(SimulationTwo, TTestsMatchR) {
    const test::CsvTable table("tests/data/msi-analysis-case/balanced/means.csv.gz");
    const FeatureTable by_subject = features_in(table, std::span(table.header()).subspan(1));
    FeatureTable means = by_subject;
    for (std::size_t j = 0; j < means.n_features(); ++j) {
        for (std::size_t i = 0; i < 16; ++i) means.of(j)[i / 2 + i % 2 * 8] = by_subject.of(j)[i];
    }

    const auto p = test_hypotheses(MeansTest::t, {}, means, {});

    const test::CsvTable expected("tests/data/msi-analysis-case/balanced/contrasts.csv.gz");
    std::size_t n = 0;
    for (std::size_t row = 0; row < expected.n_rows(); ++row) {
        if (expected.text("model")[row] != "t") continue;
        EXPECT_NEAR(p.at(n % 2).at(n / 2) / std::stod(expected.text("p")[row]), 1, 1e-4);
        ++n;
    }
    EXPECT_EQ(n, 400);
}

class SimulationTwoRealFiles : public test::WithRealFiles {
protected:
    using Calls = std::array<int, 4>;

    [[nodiscard]] test::CsvTable table(std::string_view name) const {
        return test::CsvTable(reference / "msi-analysis-case/simulation2" / name);
    }

    /// Returns TP and FP of the technical stratum, then of the biological.
    static Calls calls_of(const std::vector<double>& p, const test::CsvTable& expected,
                          std::string_view column) {
        Calls calls{};
        const std::vector<double> known = expected.numbers(column);
        for (std::size_t j = 0; j < p.size(); ++j) {
            EXPECT_NEAR(p[j], known[j], 1e-6) << column;
            const std::size_t place = (expected.text("stratum")[j] == "technical" ? 0 : 2) +
                                      (expected.text("feature")[j] > "f1500" ? 0 : 1);
            calls.at(place) += p[j] < 0.05 ? 1 : 0;
        }
        return calls;
    }
};

TEST_F(SimulationTwoRealFiles, SelectsAndCallsThePublishedFeatures) {
    const test::CsvTable all = table("means.csv.gz");
    const test::CsvTable expected = table("p_means.csv");
    const auto names = std::span(all.header()).subspan(1);
    const FeatureTable means = features_in(all, expected.text("feature"));

    const std::vector<VarianceStratum> strata = choose_strata(features_in(all, names));
    const auto mixed = test_hypotheses(MeansTest::mixed, {}, means, {});
    const auto t = test_hypotheses(MeansTest::t, {}, means, {});

    std::vector<std::string> chosen;
    std::vector<std::string> their_strata;
    for (std::size_t j = 0; j < strata.size(); ++j) {
        if (strata[j] == VarianceStratum::neither) continue;
        chosen.push_back(names[j]);
        their_strata.emplace_back(strata[j] == VarianceStratum::technical ? "technical" : "biological");
    }
    EXPECT_EQ(chosen, expected.text("feature"));
    EXPECT_EQ(their_strata, expected.text("stratum"));
    EXPECT_EQ(calls_of(mixed[0], expected, "mixed_A"), (Calls{51, 4, 44, 3}));
    EXPECT_EQ(calls_of(t[0], expected, "t_A"), (Calls{42, 3, 39, 2}));
    EXPECT_EQ(calls_of(mixed[1], expected, "mixed_B"), (Calls{56, 3, 106, 20}));
    EXPECT_EQ(calls_of(t[1], expected, "t_B"), (Calls{35, 6, 84, 18}));
}

TEST_F(SimulationTwoRealFiles, PixelsAsReplicatesMatch) {
    const test::CsvTable expected = table("p_pixels.csv");
    const FeatureTable means = features_in(table("means.csv.gz"), expected.text("feature"));
    const FeatureTable sds = features_in(table("pixel_sd.csv"), expected.text("feature"));

    const auto mixed = test_hypotheses(MeansTest::mixed, {Replicates::pixels}, means, sds);
    const auto normal =
        test_hypotheses(MeansTest::mixed, {Replicates::pixels, Reference::normal}, means, sds);
    const auto t = test_hypotheses(MeansTest::t, {Replicates::pixels}, means, sds);

    EXPECT_EQ(calls_of(mixed[0], expected, "mixed_A"), (Calls{68, 9, 45, 3}));
    EXPECT_EQ(calls_of(normal[0], expected, "mixed_A_normal"), (Calls{90, 18, 70, 11}));
    EXPECT_EQ(calls_of(t[0], expected, "t_A"), (Calls{149, 150, 149, 142}));
    EXPECT_EQ(calls_of(mixed[1], expected, "mixed_B"), (Calls{149, 148, 149, 140}));
    EXPECT_EQ(calls_of(t[1], expected, "t_B"), (Calls{148, 148, 149, 140}));
}

TEST(SimulationTwo, MeansHaveThePlantedEffectsAndVariances) {
    const FeatureTable centred = simulate_roi_means({.n_features = 20}, Seed{1});
    const FeatureTable free = simulate_roi_means({.n_features = 8000, .centring = Centring::none}, Seed{1});

    EXPECT_NEAR(mean(centred.of(9)), 50, 1e-12);
    EXPECT_NEAR(mean(centred.of(10)), 65, 1e-12);
    std::vector<double> first;
    std::vector<double> second;
    for (std::size_t j = 4000; j < 8000; ++j) {
        first.push_back(free.of(j)[4]);
        second.push_back(free.of(j)[12]);
    }
    // Four standard errors each.
    EXPECT_NEAR(mean(first), 65, 0.75);
    EXPECT_NEAR(mean(second), 80, 0.75);
    EXPECT_NEAR(variance(first), 140, 12.5);
    EXPECT_NEAR(correlation(first, second), 20.0 / 140, 0.062);
    // Recorded for this version of the simulator: raise that if it changes.
    EXPECT_EQ(fmt::format("{} {:.6f} {:.6f}", roi_means_simulator_version, centred.of(0)[0],
                          simulate_pixel_sds(centred, Seed{1}).of(0)[0]),
              "1 60.082126 26.252397");
}

TEST(SimulationTwo, TablesShowThatPixelsAreNoReplicates) {
    const Study study = test::study_of(R"({"replicates": 2, "families": {"msi-design": {
        "data": {"centring": "none"}, "arms": ["t-test", {"arm": "t-test", "unit": "pixels"}]}}})");
    Records records;
    for (const Job& job : study.jobs()) records[job.id] = study.run(job);

    const std::vector<Table> tables = study.tables(records);

    const auto cell = [&](const char* unit, const char* stratum, const char* metric) {
        return test::cell(tables, "msi_design", {{"unit", unit}, {"hypothesis", "B"}, {"stratum", stratum}},
                          metric);
    };
    EXPECT_NEAR(cell("means", "all", "fpr"), 0.05, 0.016);  // Four standard errors of 3,000 exact tests.
    EXPECT_GT(cell("pixels", "all", "fpr"), 0.9);
    EXPECT_EQ(cell("means", "technical", "n_changed"), 150);
    EXPECT_EQ(cell("means", "all", "n_unchanged"), 1500);
    EXPECT_EQ(cell("means", "all", "n_not_tested"), 0);
}

TEST(SimulationTwo, RefusesVariancesThatWouldGiveNegativeMeans) {
    EXPECT_TRUE(test::refuses(
        [] { return test::study_of(R"({"families": {"msi-design": {"data": {"var_subject": 900}}}})"); },
        "a mean below 0"));
    EXPECT_EQ(load_study("scenarios/msi-design.json").jobs().size(), 200 * 27);
}

}  // namespace
}  // namespace spide::study
