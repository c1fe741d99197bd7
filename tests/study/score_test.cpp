#include "study/cohort/score.hpp"

#include <cmath>

#include "studies.hpp"

namespace spide::test {
namespace {

using enum GeneCategory;
using enum GeneEffect;
using enum TripletStatus;

constexpr std::array levels{0.01, 0.05, 0.1, 0.2};
constexpr double infinite_df = INFINITY;

/// Genes with given t for the triplets (A, B), (A, C) and (B, A), under one BH over all of them.
struct HandMade {
    Fit fit{0, {{0, 1}, {0, 2}, {1, 0}}, {BandwidthFit{}}, Gate::flat};
    Truth truth{{0, 1}, {}, {}};

    void add(GeneCategory category, GeneEffect effect, std::array<double, 3> t, TripletStatus status = ok) {
        for (const double value : t) {
            fit.bandwidths[0].triplets.push_back(status == ok ? TripletEstimate{value, 1, 2, infinite_df, ok}
                                                              : TripletEstimate{NAN, NAN, NAN, NAN, status});
        }
        ++fit.n_genes;
        truth.genes.push_back({category, effect, std::nullopt, 1, 1});
    }

    /// The tables of a study whose only job gave this fit.
    [[nodiscard]] std::vector<Table> tables(const std::string& family) const {
        const Study study = study_of(R"({"replicates": 1, "families": {)" + family + "}}");
        Record record = study::score_fit(fit, truth, {levels});
        record.job = study.jobs()[0].id;
        return study.tables({{record.job, record}});
    }
};

/// Under the normal distribution a t of 9 is always called, and 2 has p < 0.05 but is not called at 0.05.
HandMade mixed_outcomes() {
    HandMade data;
    data.add(marker, planted, {9, 0, 0});
    data.add(marker, planted, {2, -9, 0});        // The call in index A is neither true nor false.
    data.add(housekeeping, planted, {-9, 0, 9});  // The call in index B is false.
    data.add(background, planted, {}, no_counts);
    data.add(marker, flat, {9, 0, 0});
    data.add(marker, flat, {0, 0, 0});
    data.add(background, none, {2, 0, 0});
    data.add(background, none, {0, 9, 0});
    data.add(background, none, {}, failed);
    data.add(background, none, {}, too_few_samples);
    return data;
}

// Stores hold these arrays. If this test has to change, raise scoring_version.
TEST(Score, RecordsKeepTheirLayout) {
    const HandMade data = mixed_outcomes();

    const Record record = study::score_fit(data.fit, data.truth, {levels});

    using Floats = std::vector<float>;
    EXPECT_EQ(record.arrays.size(), 6U);
    EXPECT_EQ(record.arrays.at("truth"), (Floats{2, 1, 1, 2}));
    EXPECT_EQ(record.arrays.at("tests"),
              (Floats{1, 1, 0, 1, 1, 0, 1, 4, 2, 1, 2, 1, 0, 1, 1, 0, 2, 4, 2, 1}));
    const Floats& calls = record.arrays.at("calls");
    ASSERT_EQ(calls.size(), 3U * 2 * 4 * 7);
    EXPECT_EQ(Floats(calls.begin(), calls.begin() + 14), (Floats{0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 3, 6}));
    EXPECT_EQ(Floats(calls.end() - 7, calls.end()), (Floats{2, 1, 0, 2, 1, 4, 8}));
}

TEST(Score, RatesOfPlantedGenesDivideByAllOfThem) {
    const std::vector<Table> tables = mixed_outcomes().tables(R"("power": {})");

    const auto of = [&](const char* category, const char* metric) {
        return cell(tables, "power_by_category",
                    {{"df.method", "satterthwaite"}, {"fdr", "0.05"}, {"category", category}}, metric);
    };
    EXPECT_EQ(of("all", "power_raw"), 3 / 4.0);
    EXPECT_EQ(of("all", "tpr"), 2 / 4.0);
    EXPECT_EQ(of("all", "niche_spec"), 2 / 4.0);
    EXPECT_EQ(of("marker", "power_raw"), 1);
    EXPECT_EQ(of("marker", "tpr"), 1 / 2.0);
    EXPECT_EQ(of("marker", "niche_spec"), 1 / 2.0);
    EXPECT_EQ(of("housekeeping", "tpr"), 1);
    EXPECT_EQ(of("background", "power_raw"), 0);
}

TEST(Score, FalseCallsAreCountedOnThePairAndOverAllTriplets) {
    const std::vector<Table> tables = mixed_outcomes().tables(R"("power": {})");

    const TableView::Filter row{{"df.method", "satterthwaite"}, {"fdr", "0.05"}};
    EXPECT_EQ(cell(tables, "power_fdr", row, "n_disc"), 3);
    EXPECT_EQ(cell(tables, "power_fdr", row, "fdp"), 1 / 3.0);
    EXPECT_EQ(cell(tables, "power_fdr", row, "fdp_all"), 3 / 5.0);
    EXPECT_EQ(cell(tables, "power_fdr", row, "any_call"), 1);
}

TEST(Score, StressedGenesAreJudgedByTheirOwnTruth) {
    HandMade data = mixed_outcomes();
    data.truth.genes[6].stress = StressEffect::potential;  // Missed.
    data.truth.genes[7].stress = StressEffect::density;    // Missed, and the call on (A, C) is false.
    const auto metrics = [&] {
        const auto tables = data.tables(R"("stress": {"sweeps": {"own": {"slope_sd": [1]}}})");
        std::vector<double> values;
        for (const char* metric : {"type1", "tpr", "fdp", "fdp_all"})
            values.push_back(cell(tables, "stress", {{"scenario", "own"}, {"fdr", "0.05"}}, metric));
        return values;
    };

    const std::vector<double> apart = metrics();
    data.truth.spillover = true;
    data.truth.genes[5].effect = none;
    const std::vector<double> spilled = metrics();

    EXPECT_EQ(apart, (std::vector{1 / 2.0, 2 / 6.0, 1 / 3.0, 3 / 5.0}));
    EXPECT_EQ(spilled, (std::vector{0.0, 2 / 6.0, 0.0, 0.0}));
}

TEST(Score, EachLevelAndDfMethodHasItsOwnCalls) {
    const std::vector<Table> tables = mixed_outcomes().tables(R"("power": {})");

    // Of 21 tests six have t = 9 and two t = 2. The normal gives the latter q = 0.0455 · 21/8 = 0.119.
    EXPECT_EQ(cell(tables, "power_fdr", {{"df.method", "satterthwaite"}, {"fdr", "0.1"}}, "n_disc"), 3);
    EXPECT_EQ(cell(tables, "power_fdr", {{"df.method", "satterthwaite"}, {"fdr", "0.2"}}, "n_disc"), 5);
    // On 2 df the former have q = 0.0121 · 21/6 = 0.042.
    EXPECT_EQ(cell(tables, "power_fdr", {{"df.method", "between"}, {"fdr", "0.01"}}, "any_call"), 0);
    EXPECT_EQ(cell(tables, "power_fdr", {{"df.method", "between"}, {"fdr", "0.01"}}, "fdp"), 0);
    EXPECT_EQ(cell(tables, "power_fdr", {{"df.method", "between"}, {"fdr", "0.2"}}, "n_disc"), 3);
}

TEST(Score, AScreenIsAppliedAtEachLevel) {
    HandMade data;
    data.add(marker, planted, {3, 0, 0});
    data.add(marker, planted, {2, 0, 0});
    data.fit.gate = Gate::screened;
    data.fit.screen = {0.01, 0.15, 0.15, 0.07, 0.15, 0.15};

    const std::vector<Table> tables = data.tables(R"("stress": {})");

    // The families hold 0, 1, 2 and 6 triplets; the second gene's p is 0.0455.
    std::vector<double> recalls;
    for (const char* fdr : {"0.01", "0.05", "0.1", "0.2"})
        recalls.push_back(cell(tables, "stress", {{"fdr", fdr}}, "tpr"));
    EXPECT_EQ(recalls, (std::vector<double>{0, 0.5, 1, 1}));
}

TEST(Score, TypeOneErrorDividesByTheNullGenesThatWereTested) {
    const std::vector<Table> tables = mixed_outcomes().tables(R"("null": {})");

    EXPECT_EQ(cell(tables, "null_type1", {{"df.method", "satterthwaite"}}, "type1"), 2 / 4.0);
    EXPECT_EQ(cell(tables, "null_type1", {{"df.method", "between"}}, "type1"), 1 / 4.0);
    EXPECT_EQ(cell(tables, "null_type1", {{"df.method", "between"}}, "n_tested"), 4);
    EXPECT_EQ(cell(tables, "gene_outcomes", {}, "n_untested"), 2);
    EXPECT_EQ(cell(tables, "gene_outcomes", {}, "n_failed"), 1);
}

TEST(Score, SpuriousIsTheShareOfFlatGenesCalled) {
    const std::vector<Table> tables = mixed_outcomes().tables(R"("ctresp": {"data": {"beta_ct": 1}})");

    EXPECT_EQ(cell(tables, "ctresp", {{"fdr", "0.05"}}, "spurious"), 1 / 2.0);
}

TEST(Score, TypeOneErrorIsMissingWhereThePairWasNotTested) {
    HandMade data = mixed_outcomes();
    data.fit.pairs[0] = {2, 1};

    const std::vector<Table> tables = data.tables(R"("null": {})");

    EXPECT_TRUE(std::isnan(cell(tables, "null_type1", {{"df.method", "between"}}, "type1")));
    EXPECT_EQ(cell(tables, "null_type1", {{"df.method", "between"}}, "type1_n"), 0);
    EXPECT_EQ(cell(tables, "gene_outcomes", {}, "n_untested"), 10);
}

TEST(Score, UniformPValuesLieOnTheDiagonalOfTheQqTable) {
    // On 2 df, the two-sided p of t = u · √(2 / (1 − u²)) is 1 − u.
    constexpr int n_genes = 20'000;
    HandMade data;
    for (int gene = 0; gene < n_genes; ++gene) {
        const double u = (gene + 0.5) / n_genes;
        data.add(background, none, {u * std::sqrt(2 / (1 - u * u)), 0, 0});
    }

    const std::vector<Table> tables = data.tables(R"("null": {})");

    const TableView qq(tables, "null_qq");
    const std::vector<std::size_t> rows = qq.rows_where({{"df.method", "between"}});
    ASSERT_EQ(rows.size(), 46U);
    for (const std::size_t row : rows) {
        // Half a gene in the tail is the resolution, and a bin's width where the genes are few.
        const double n_beyond = n_genes * std::pow(10, -qq.number(row, "expected"));
        EXPECT_NEAR(qq.number(row, "observed"), qq.number(row, "expected"), 0.001 + 0.5 / n_beyond);
    }
}

TEST(Score, EachCombinerHasTheCallsOfItsOwnTest) {
    HandMade data;
    data.fit.gate = Gate::three_level;
    Stream stream(Seed{3}, Purpose::counts);
    for (int gene = 0; gene < 300; ++gene) {
        data.add(marker, none, {3 * stream.normal(), 3 * stream.normal(), stream.normal()});
    }
    data.fit.bandwidths[0].brown_covariances.assign(3 * data.fit.n_genes, 1);

    const std::vector<Table> tables =
        data.tables(R"("combiner": {"grid": {"combine": ["cauchy", "cauchy-one-sided", "brown"]}})");

    std::set<double> counts;
    for (const auto& [name, combine] : {std::pair{"cauchy", Combiner::cauchy},
                                        {"cauchy-one-sided", Combiner::cauchy_one_sided},
                                        {"brown", Combiner::brown}}) {
        const std::vector<TripletTest> tests = test_triplets(data.fit, {DfMethod::satterthwaite, combine});
        double n_called = 0;
        for (std::size_t i = 0; i < tests.size(); i += 3) n_called += tests[i].called(0.01) ? 1 : 0;
        const TableView::Filter row{{"combine", name}, {"df.method", "satterthwaite"}, {"fdr", "0.01"}};
        EXPECT_EQ(cell(tables, "combiner", row, "n_disc"), n_called) << name;
        counts.insert(n_called);
    }
    EXPECT_EQ(counts.size(), 3U);
}

}  // namespace
}  // namespace spide::test
