#include "model/mixed/dispersion.hpp"

#include <cmath>

#include "model/mixed/dispersion_curve.hpp"
#include "model/mixed/shared_fit.hpp"
#include "model/reference_arm.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

template <class Function>
DispersionCurve curve_of(const Function& f) {
    DispersionCurve curve;
    for (std::size_t k = 0; k < curve.size(); ++k) curve[k] = f(static_cast<double>(k));
    return curve;
}

TEST(DispersionCurve, SplineFindsTheTopOfACubicExactly) {
    for (const double top : {0.3, 1.0, 7.25, 19.6}) {
        const auto cubic = curve_of([&](double k) { return (k - top) * (k - top) * (0.01 * (k - top) - 1); });

        EXPECT_NEAR(best_dispersion(cubic) / (0.1 * std::pow(2, top - 10)), 1, 1e-10);
    }
}

TEST(DispersionCurve, AMonotoneCurveGivesAnEndOfTheGrid) {
    EXPECT_DOUBLE_EQ(best_dispersion(curve_of([](double k) { return k; })), 102.4);
    EXPECT_DOUBLE_EQ(best_dispersion(curve_of([](double k) { return -k; })), 0.1 / 1024);
}

TEST(DispersionCurve, SmoothingKeepsEqualCurvesWhateverTheTies) {
    const auto curve = curve_of([](double k) { return -k * k; });
    const std::vector<std::vector<double>> cases{
        {3}, {3, 3, 3}, {1, 2}, {1, 1, 1, 1, 5, 5, 5, 5}, {1, 2, 3, 4, 99}};
    for (const auto& abundances : cases) {
        for (const auto& smooth : smooth_curves(std::vector(abundances.size(), curve), abundances, 0.5)) {
            EXPECT_NEAR(smooth.back(), curve.back(), 1e-10);
        }
    }
}

class Dispersion : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Dispersion);

TEST_P(Dispersion, MatchesEdgeRAtTheColdStart) {
    const test::ReferenceFit reference(test::reference_arm("fixed"));
    const auto expected = test::reference_table("dispersion_start");

    const Dispersions result = estimate_dispersions(reference.model, cold_start(reference.model));

    const auto worst_error = [&](const std::vector<double>& values, std::string_view column) {
        double worst = 0;
        for (std::size_t gene = 0; const double value : expected.numbers(column)) {
            worst = std::max(worst, std::abs(values[gene++] / value - 1));
        }
        return worst;
    };
    EXPECT_NEAR(result.common / expected.numbers("common")[0], 1, 1e-4);
    EXPECT_LT(worst_error(result.abundances, "ave_log_cpm"), 1e-4);
    EXPECT_LT(worst_error(result.trend, "trended"), 1e-3);
    EXPECT_LT(worst_error(result.prior_df, "prior_df"), 1e-2);
    EXPECT_LT(worst_error(result.psi, "psi"), 1e-3);
}

}  // namespace
}  // namespace spide
