#include "study/cohort/estimation.hpp"

#include <cmath>

#include "studies.hpp"
#include "study/cohort/score.hpp"

namespace spide::test {
namespace {

constexpr std::array levels{0.01, 0.05, 0.1, 0.2};
constexpr std::array<TypePair, 3> pairs{{{0, 1}, {0, 2}, {2, 0}}};

TripletTest tested(double estimate, double q, double df = HUGE_VAL) {
    return {estimate, 0.1, estimate / 0.1, df, q, q};
}

constexpr TripletTest untested{NAN, NAN, NAN, NAN, NAN, NAN, TripletStatus::not_estimable};

std::vector<Table> tables_of(const std::vector<TripletTest>& tests, const Truth& truth) {
    const Study study = study_of(R"({"replicates": 1, "families": {"power": {"arms": ["slopes"]}}})");
    const auto effects = study::spread_effects(truth.effects, truth.genes.size(), pairs);
    Record record = study::score_tests(pairs, tests, truth, {.fdr = levels, .effects = effects});
    record.job = study.jobs()[0].id;
    return study.tables({{record.job, record}});
}

TEST(Estimation, EqualsACaseWorkedByHand) {
    const Truth truth =
        truth_of_effects({{0, {0, 1}, 1}, {1, {0, 1}, -1}, {2, {2, 0}, 0.5}, {3, {0, 1}, 2}}, 4);
    // In order of q: an effect, a null, an effect tied with a null, an effect. One effect is not tested.
    const std::vector tests{tested(1.1, 0.001), tested(0, 0.9),    tested(0, 0.9),  //
                            tested(-0.7, 0.03), tested(0.5, 0.01), tested(0.25, 0.03, 3),
                            tested(0, 0.9),     tested(0, 0.9),    tested(0.5, 0.04),
                            untested,           untested,          untested};

    const auto tables = tables_of(tests, truth);

    const auto estimation = [&](const char* metric) { return cell(tables, "estimation", {}, metric); };
    // Records hold single precision.
    EXPECT_NEAR(estimation("bias"), (0.1 - 0.3 + 0) / 3, 1e-7);
    EXPECT_NEAR(estimation("rmse"), std::sqrt((0.01 + 0.09) / 3), 1e-7);
    EXPECT_DOUBLE_EQ(estimation("coverage_effects"), 2.0 / 3);
    // A t of 2.5 lies within the interval at 3 df, whose limit is 3.18.
    EXPECT_DOUBLE_EQ(estimation("coverage"), 7.0 / 9);
    EXPECT_NEAR(estimation("auprc"), (1.0 + 2.0 / 4 + 3.0 / 5 + 0) / 4, 1e-7);
    const auto calls = [&](const char* metric) {
        return cell(tables, "power_fdr", {{"fdr", "0.05"}}, metric);
    };
    EXPECT_EQ(calls("tpr"), 3.0 / 4);
    EXPECT_EQ(calls("fdp_all"), 2.0 / 5);
    EXPECT_EQ(calls("fdp"), 0);
    EXPECT_EQ(calls("neither"), 0);
    EXPECT_EQ(calls("right_lead"), 2.0 / 3);
}

TEST(Estimation, CountsCallsThatAreNeitherAndLeavesThemOutOfTheCurve) {
    Truth truth{{0, 1}, std::vector<GeneTruth>(2), {}};
    for (GeneTruth& gene : truth.genes) gene.effect = GeneEffect::planted;
    const std::vector tests{tested(1, 0.02), tested(1, 0.01), tested(0, 0.5),
                            tested(1, 0.03), tested(1, 0.03), tested(0, 0.5)};

    const auto tables = tables_of(tests, truth);

    EXPECT_EQ(cell(tables, "power_fdr", {{"fdr", "0.05"}}, "neither"), 0.5);
    EXPECT_EQ(cell(tables, "power_fdr", {{"fdr", "0.05"}}, "right_lead"), 0);
    EXPECT_EQ(cell(tables, "estimation", {}, "auprc"), 1);
}

}  // namespace
}  // namespace spide::test
