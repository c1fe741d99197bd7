#include "model/ebslopes/prior_kernels.hpp"

#include <cmath>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Eigen::Array3d;
using Eigen::Matrix3d;
using Eigen::Vector3d;

class PriorKernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(PriorKernels);

TEST_P(PriorKernels, EqualsPlainFormulasEvenWhereBayesFactorsOverflow) {
    constexpr std::size_t n_genes = 37;
    const BandValues zeros(tiles_for(n_genes));
    EffectBand band{n_genes, {3, zeros}, {packed_size(3), zeros}};
    const Vector3d shift{0.1, -0.2, 0.3};
    const std::vector<EffectComponent> components{{Vector3d{1, 0, -2}, {2, 0}, Eigen::Array2d{0.5, 0.1}},
                                                  {Vector3d{0, 3, 0}, {1}, Eigen::Array2d{0.5, 0.2}}};
    Stream stream{Seed{1}, Purpose::counts};
    const auto normal = [&] { return stream.normal(); };
    std::vector<double> expected_logs;
    double expected_genes = 0;
    ComponentSums expected{Vector3d::Zero(), Matrix3d::Zero(), Matrix3d::Zero()};
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
        const Matrix3d root = Matrix3d::NullaryExpr(normal);
        const Matrix3d precision = root * root.transpose();
        const Vector3d x = Vector3d::NullaryExpr(normal) * (gene % 3 == 0 ? 100 : 1);
        const Vector3d score = precision * x;
        for (std::size_t a = 0; a < 3; ++a) {
            band.scores[a][gene / tile_width][gene % tile_width] = score.data()[a];
            for (std::size_t b = 0; b <= a; ++b)
                band.precisions[packed(a, b)][gene / tile_width][gene % tile_width] =
                    precision.data()[3 * a + b];
        }
        // The first is no effect, as a component whose mean is 0.
        Matrix3d means;
        means << Vector3d::Zero(), components[0].mean, components[1].mean;
        const Array3d variances = 1 / ((means.transpose() * precision * means).diagonal().array() + 1 / 0.09);
        const Array3d sizes = ((means.transpose() * precision * (x - shift)).array() + 1 / 0.09) * variances;
        const Array3d logs = Array3d{0.7, 0.1, 0.2}.log() +
                             (sizes.square() / variances - 1 / 0.09 + (variances / 0.09).log()) / 2;
        expected_logs.push_back(logs.maxCoeff() + std::log((logs - logs.maxCoeff()).exp().sum()));
        const double p = std::exp(logs[1] - expected_logs.back());
        expected_genes += p;
        expected += {p * sizes[1] * score, p * sizes[1] * precision,
                     p * (sizes[1] * sizes[1] + variances[1]) * precision};
    }
    BandPosterior posterior;
    ComponentSums sums;

    expect_band(band, 1, shift, components, posterior);
    sum_component(band, posterior.components[0], std::array<Eigen::Index, 3>{0, 1, 2}, sums);

    ASSERT_GT(std::ranges::max(expected_logs), 1000);
    const BandValues logs = log_ratios(posterior);
    double total = 0;
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
        EXPECT_NEAR(logs[gene / tile_width][gene % tile_width], expected_logs[gene], 1e-9);
        total += expected_logs[gene];
    }
    EXPECT_NEAR(posterior.log_ratio, total, 1e-9);
    EXPECT_NEAR(posterior.components[0].n_genes, expected_genes, 1e-9);
    EXPECT_TRUE(sums.score.isApprox(expected.score, 1e-9));
    EXPECT_TRUE(sums.linear.isApprox(expected.linear, 1e-9));
    EXPECT_TRUE(sums.square.isApprox(expected.square, 1e-9));
}

}  // namespace
}  // namespace spide
