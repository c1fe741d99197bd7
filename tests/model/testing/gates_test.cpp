#include "spide/model/testing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "spide/model/evidence.hpp"
#include "spide/stats/combination.hpp"
#include "support/reference_case.hpp"

namespace spide {
namespace {

const std::vector<TypePair> all_pairs{{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}};

/// A fit with the reference's t statistics and degrees of freedom.
Fit reference_fit(const std::string& arm) {
    const auto t = test::reference_table(arm + "_t");
    const auto design = test::reference_table(arm + "_design");
    Fit fit{t.n_rows(), all_pairs, {{}}, Gate::three_level};
    fit.bandwidths[0].triplets.resize(6 * fit.n_genes);
    for (std::size_t pair = 0; pair < 6; ++pair) {
        const std::string column = test::reference_column(all_pairs[pair]);
        const auto& columns = design.text("column");
        const auto row = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
        const auto df = [&](const char* name) {
            return arm == "fixed" ? HUGE_VAL : design.numbers(name).at(row);
        };
        TripletEstimate triplet{0, 1, df("df_between"), df("df_satterthwaite")};
        for (std::size_t g = 0; const double value : t.numbers(column)) {
            triplet.estimate = value;
            fit.bandwidths[0].triplets[6 * g++ + pair] = triplet;
        }
    }
    return fit;
}

class ReferenceTests : public testing::TestWithParam<std::pair<std::string, std::string>> {
protected:
    const std::string arm = GetParam().first;
    const std::string df_name = GetParam().second;
    const TestOptions options{df_name == "between" ? DfMethod::between : DfMethod::satterthwaite};
};

TEST_P(ReferenceTests, CauchyPValuesMatch) {
    const auto genes = test::reference_table(arm + "_genes");
    const auto gene_p = genes.numbers("cauchy_" + df_name);
    const auto index_p = genes.numbers("cauchy_A_" + df_name);

    const CombinedP ours = gather_evidence(reference_fit(arm), options).directions.at(0);

    // The reference takes 1 minus a distribution function, which has an absolute error near 10⁻¹⁶.
    for (std::size_t g = 0; g < gene_p.size(); ++g) {
        ASSERT_NEAR(ours.gene[g], gene_p[g], 1e-3 * gene_p[g] + 1e-15);
        ASSERT_NEAR(ours.index[3 * g], index_p[g], 1e-3 * index_p[g] + 1e-15);
    }
}

TEST_P(ReferenceTests, CauchyCallsAndTheirLevelsMatch) {
    const auto calls = test::reference_table(arm + "_calls");
    const Cohort& cohort = test::reference_cohort();
    std::map<std::string, double> expected;
    for (std::size_t row = 0; row < calls.n_rows(); ++row) {
        const auto field = [&](const char* name) { return calls.text(name)[row]; };
        if (field("df_method") != df_name || field("combine") != "cauchy") continue;
        expected[field("gene") + field("index") + field("niche")] =
            std::max({std::stod(field("q_gene")), std::stod(field("q_index")), std::stod(field("q_niche"))});
    }

    const auto tests = test_triplets(reference_fit(arm), options);

    for (std::size_t i = 0; i < tests.size(); ++i) {
        const TypePair pair = all_pairs[i % 6];
        const std::string key = cohort.genes[i / 6] + cohort.types[pair.index] + cohort.types[pair.niche];
        ASSERT_EQ(tests[i].called(0.2), expected.contains(key)) << key;
        if (tests[i].called(0.2)) {
            ASSERT_NEAR(tests[i].q, expected[key], 1e-3 * expected[key] + 1e-13);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Testing, ReferenceTests,
                         testing::ValuesIn(std::vector<ReferenceTests::ParamType>{
                             {"fixed", "normal"},
                             {"intercept", "between"},
                             {"intercept", "satterthwaite"},
                             {"slope", "satterthwaite"}}),
                         [](const auto& test) { return test.param.first + "_" + test.param.second; });

/// On 1 df, the triplet whose one-sided p-value is |p|, in the direction of its sign.
TripletEstimate with_p(double p) {
    return {1 / std::tan(std::numbers::pi * p), 1, 1, 1};
}
const TripletEstimate untested{std::nan(""), std::nan(""), std::nan(""), std::nan(""),
                               TripletStatus::no_counts};

Fit small_fit(std::vector<TripletEstimate> triplets, std::size_t n_pairs) {
    Fit fit{triplets.size() / n_pairs, all_pairs, {{}}, Gate::three_level};
    fit.pairs.resize(n_pairs);
    fit.bandwidths[0].triplets = std::move(triplets);
    return fit;
}

TEST(Testing, UntestedAndBrokenTripletsCountInNoCombinationOrAdjustment) {
    Fit fit = small_fit({with_p(0.01), untested, {1, 0, 1, 1}, untested, untested, untested}, 3);
    fit.bandwidths[0].brown_covariances.assign(6, std::nan(""));

    for (const Combiner combiner : {Combiner::cauchy, Combiner::cauchy_one_sided, Combiner::brown}) {
        const auto tests = test_triplets(fit, {DfMethod::between, combiner});

        EXPECT_NEAR(tests[0].q, 0.02, 1e-9);
        EXPECT_EQ(tests[1].status, TripletStatus::no_counts);
        EXPECT_EQ(tests[2].status, TripletStatus::failed);
        EXPECT_EQ(std::ranges::count_if(tests, [](const TripletTest& test) { return test.called(1); }), 1);
    }
}

TEST(Testing, OppositeEffectsCancelOnlyUnderOneSidedCauchy) {
    const Fit fit = small_fit({with_p(0.001), with_p(-0.001)}, 2);

    EXPECT_NEAR(test_triplets(fit, {DfMethod::between, Combiner::cauchy})[0].q, 0.002, 1e-9);
    EXPECT_NEAR(test_triplets(fit, {DfMethod::between, Combiner::cauchy_one_sided})[0].q, 1, 1e-9);
}

TEST(Testing, BrownTakesEachDirectionAndThePairsOwnCorrelations) {
    Fit fit = small_fit({with_p(0.01), with_p(0.01), with_p(-0.2)}, 3);
    fit.bandwidths[0].brown_covariances = {brown_covariance(1), 0, 0};

    const Evidence evidence = gather_evidence(fit, {DfMethod::between, Combiner::brown});

    EXPECT_NEAR(evidence.directions[0].index[0], 0.01, 1e-9);
    EXPECT_NEAR(evidence.directions[1].index[1], 0.2, 1e-9);
    EXPECT_NEAR(evidence.directions[0].gene[0], brown_p(-2 * std::log(0.01 * 0.01 * 0.8), 3, 4), 1e-9);
}

TEST(Testing, BrownLeavesOutTheCovariancesOfAnIndexTypeThatWasWithdrawn) {
    Fit fit = small_fit({with_p(0.01), with_p(0.02), untested}, 3);
    fit.bandwidths[0].brown_covariances = {1, 2, 0};

    const Evidence evidence = gather_evidence(fit, {DfMethod::between, Combiner::brown});

    EXPECT_NEAR(evidence.directions[0].gene[0], brown_p(-2 * std::log(0.01 * 0.02), 2, 1), 1e-9);
}

TEST(Testing, BandwidthsAreWeighedByLikelihoodAndTheSmallestPIsReported) {
    Fit fit = small_fit({with_p(0.25), untested}, 1);
    fit.bandwidths[0].log_likelihood = {0, 0};
    fit.bandwidths.push_back({{with_p(0.01), with_p(0.1)}, {}, {std::log(0.5), -50}, {}, 0});
    fit.bandwidths.push_back({{with_p(-1e-6), untested}, {}, {std::log(0.09), 0}, {}, 0});

    const auto tests = test_triplets(fit, {});

    const double score = (with_p(0.25).estimate + 0.5 * with_p(0.01).estimate) / 1.5;
    EXPECT_NEAR(tests[0].p, 1 - 2 * std::atan(score) / std::numbers::pi, 1e-9);
    EXPECT_EQ(tests[0].estimate, with_p(-1e-6).estimate);
    EXPECT_NEAR(tests[1].p, 0.2, 1e-9);
    EXPECT_NEAR(tests[1].q, 0.2, 1e-9);
}

TEST(Testing, FlatGateIsOneBhOverTheTestedTriplets) {
    Fit fit = small_fit({with_p(0.005), untested, with_p(-0.02), with_p(0.25)}, 2);
    fit.gate = Gate::flat;

    const auto tests = test_triplets(fit, {DfMethod::between, Combiner::brown});

    EXPECT_NEAR(tests[0].q, 0.03, 1e-9);
    EXPECT_TRUE(std::isnan(tests[1].q));
    EXPECT_NEAR(tests[2].q, 0.06, 1e-9);
    EXPECT_NEAR(tests[3].q, 0.5, 1e-9);
}

}  // namespace
}  // namespace spide
