#include "model/ebslopes/patient_regression.hpp"

#include <gtest/gtest.h>

#include <Eigen/Dense>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// A column, or the lower triangle of a square matrix.
std::vector<double> entries_of(const MatrixXd& matrix) {
    std::vector<double> entries;
    for (Index a = 0; a < matrix.rows(); ++a) {
        for (Index b = 0; b < std::min(a + 1, matrix.cols()); ++b) entries.push_back(matrix(a, b));
    }
    return entries;
}

void add_patient(const MatrixXd& slope, const MatrixXd& model_variance, const MatrixXd& variance,
                 PatientSlopes& slopes) {
    slopes.n_slopes = static_cast<std::size_t>(slope.rows());
    for (const MatrixXd& part : {slope, model_variance, variance})
        std::ranges::transform(entries_of(part), std::back_inserter(slopes.entries), Doubles::all);
}

constexpr std::size_t lane = 11;

void expect_near(std::span<const Doubles> found, const MatrixXd& expected) {
    ASSERT_EQ(found.size(), entries_of(expected).size());
    for (std::size_t i = 0; const double entry : entries_of(expected))
        EXPECT_NEAR(found[i++][lane], entry, 1e-10 * expected.norm());
}

void expect_near(const Scatter& found, double observed, double expected, double sensitivity) {
    EXPECT_NEAR(found.observed[lane], observed, 1e-10 * observed);
    EXPECT_NEAR(found.expected[lane], expected, 1e-10 * expected);
    EXPECT_NEAR(found.sensitivity[lane], sensitivity, 1e-10 * sensitivity);
}

class ConditionContrasts : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(ConditionContrasts);

TEST_P(ConditionContrasts, EqualACaseDoneByHand) {
    const auto scalar = [](double value) { return MatrixXd::Constant(1, 1, value); };
    PatientSlopes slopes;
    for (const auto& [slope, variance] : {std::pair{4, 1}, {1, 3}, {1, 1}, {-1, 1}})
        add_patient(scalar(slope), scalar(variance), scalar(variance), slopes);
    const std::array<PatientLabel, 4> labels{{{true}, {true}, {false}, {false}}};
    ConditionContrast contrast;
    ContrastResiduals residuals;

    contrast_conditions(slopes, labels, {std::array{1.0}}, contrast, &residuals);

    // The weights are ½, ¼, ½, ½ and the means 3 and 0. Cochran's Q is 1.5 + 1, on 2 df.
    EXPECT_NEAR(contrast.difference[0][0], 3, 1e-12);
    EXPECT_NEAR(contrast.variance[0][0], 4.0 / 3 + 1, 1e-12);
    EXPECT_NEAR(contrast.scale[0], 2.5 / 2, 1e-12);
    EXPECT_NEAR(residuals.excess[0][0], 4 * 0.25 - 2.0 / 6 - 2.0 / 4, 1e-12);
}

void expect_dense_least_squares(Index n) {
    // The third stratum has one condition only, and the last a single patient.
    const std::vector<PatientLabel> labels{{true, 0}, {false, 0}, {true, 0}, {false, 1}, {true, 1},
                                           {true, 2}, {false, 1}, {true, 2}, {false, 3}};
    const Index size = n * std::ssize(labels);
    Stream stream{Seed{1}, Purpose::counts};
    const auto normal = [&](Index rows, Index columns) {
        return MatrixXd(MatrixXd::NullaryExpr(rows, columns, [&] { return stream.normal(); }));
    };
    const auto covariance = [&] {
        const MatrixXd root = normal(n, 2 * n);
        return MatrixXd(root * root.transpose());
    };
    const MatrixXd between = covariance();
    const MatrixXd y = normal(size, 1);
    MatrixXd x = MatrixXd::Zero(size, 5 * n);
    MatrixXd w = MatrixXd::Zero(size, size);
    MatrixXd v = w;
    PatientSlopes slopes;
    for (Index at = 0; const PatientLabel& label : labels) {
        const MatrixXd model = covariance();
        const MatrixXd own = covariance();
        add_patient(y.middleRows(at, n), model, own, slopes);
        x.block(at, n * label.stratum, n, n).setIdentity();
        if (label.responder) x.block(at, 4 * n, n, n).setIdentity();
        w.block(at, at, n, n) = MatrixXd(model + between).inverse();
        v.block(at, at, n, n) = own + between;
        at += n;
    }
    const auto shared = entries_of(between / lane);
    const Between multiples{shared, make_lanes<double>(std::identity{})};
    const MatrixXd usual = normal(n, 1);
    ConditionContrast contrast;
    ContrastResiduals residuals;

    contrast_conditions(slopes, labels, multiples, contrast, &residuals);
    const Scatter scatter = difference_scatter(contrast, entries_of(usual), multiples, 0.5);

    const MatrixXd solver = MatrixXd(x.transpose() * w * x).inverse() * x.transpose() * w;
    const MatrixXd maker = MatrixXd::Identity(size, size) - x * solver;
    const MatrixXd weighted = w * maker * y;
    const MatrixXd expected = w * maker * v * maker.transpose() * w;
    MatrixXd observed_sum = MatrixXd::Zero(n, n);
    MatrixXd expected_sum = observed_sum;
    MatrixXd sensitivity = observed_sum;
    double scatter_sensitivity = 0;
    for (Index at = 0; at < size; at += n) {
        const MatrixXd own = expected.block(at, at, n, n);
        const MatrixXd weight = w.block(at, at, n, n);
        observed_sum += MatrixXd(weighted * weighted.transpose()).block(at, at, n, n);
        expected_sum += own;
        sensitivity += (own * weight + weight * own) / 2;
        scatter_sensitivity += MatrixXd(own * between * weight * between).trace();
    }
    const MatrixXd difference = solver.bottomRows(n) * y;
    const MatrixXd variance = solver.bottomRows(n) * v * solver.bottomRows(n).transpose();
    const MatrixXd precision = variance.inverse();
    expect_near(contrast.difference, difference);
    expect_near(contrast.variance, variance);
    expect_near(contrast.precision, precision);
    EXPECT_NEAR(contrast.scale[lane], MatrixXd(y.transpose() * weighted)(0) / MatrixXd(w * maker * v).trace(),
                1e-12);
    expect_near(residuals.excess, observed_sum - expected_sum);
    expect_near(residuals.sensitivity, sensitivity);
    expect_near(residuals.scatter, MatrixXd(between * observed_sum).trace(),
                MatrixXd(between * expected_sum).trace(), scatter_sensitivity);
    const MatrixXd score = precision * (difference - usual);
    const MatrixXd ratio = 0.5 * between * precision;
    expect_near(scatter, 0.5 * MatrixXd(score.transpose() * between * score)(0), ratio.trace(),
                MatrixXd(ratio * ratio).trace());
}

// Each size that is a constant, and each remainder of the blocks of larger ones.
TEST_P(ConditionContrasts, EqualDenseWeightedLeastSquaresWithStrata) {
    for (Index n = 1; n <= 9; ++n) {
        SCOPED_TRACE(n);
        expect_dense_least_squares(n);
    }
}

}  // namespace
}  // namespace spide
