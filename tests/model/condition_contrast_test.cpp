#include "model/condition_contrast.hpp"

#include <gtest/gtest.h>

#include <Eigen/Dense>

#include "spide/numerics/random.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

LaneMatrix in_lanes(const MatrixXd& matrix) {
    LaneMatrix result(static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols()));
    std::ranges::transform(matrix.transpose().reshaped(), result.entries().begin(), Doubles::all);
    return result;
}

void expect_near(const LaneMatrix& found, const MatrixXd& expected) {
    const LaneMatrix error = found - in_lanes(expected);
    EXPECT_LT(inner(error, error)[11], 1e-20 * expected.squaredNorm());
}

TEST(ConditionContrast, EqualsACaseDoneByHand) {
    const auto scalar = [](double value) { return in_lanes(MatrixXd::Constant(1, 1, value)); };
    const auto patient = [&](double slope, double variance) {
        return PatientSlope{scalar(slope), scalar(variance), scalar(variance)};
    };
    const std::array slopes{patient(4, 1), patient(1, 3), patient(1, 1), patient(-1, 1)};
    const std::array<PatientLabel, 4> labels{{{true}, {true}, {false}, {false}}};
    const LaneMatrix between = scalar(1);

    const ConditionContrast contrast(slopes, labels, between);

    // The weights are ½, ¼, ½, ½ and the means 3 and 0. Cochran's Q is 1.5 + 1, on 2 df.
    EXPECT_NEAR(contrast.difference()(0)[0], 3, 1e-12);
    EXPECT_NEAR(contrast.variance()(0)[0], 4.0 / 3 + 1, 1e-12);
    EXPECT_NEAR(contrast.scale().ratio[0], 2.5 / 2, 1e-12);
    EXPECT_NEAR(contrast.residuals().excess(0)[0], 4 * 0.25 - 2.0 / 6 - 2.0 / 4, 1e-12);
}

TEST(ConditionContrast, EqualsDenseWeightedLeastSquaresWithBatches) {
    constexpr Index n = 4;
    // The third batch has one condition only, and the last a single patient.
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
    std::vector<PatientSlope> slopes;
    for (Index at = 0; const PatientLabel& label : labels) {
        const MatrixXd model = covariance();
        const MatrixXd own = covariance();
        slopes.push_back({in_lanes(y.middleRows(at, n)), in_lanes(model), in_lanes(own)});
        x.block(at, n * label.batch, n, n).setIdentity();
        if (label.responder) x.block(at, 4 * n, n, n).setIdentity();
        w.block(at, at, n, n) = MatrixXd(model + between).inverse();
        v.block(at, at, n, n) = own + between;
        at += n;
    }
    const LaneMatrix lanes_between = in_lanes(between);

    const ConditionContrast contrast(slopes, labels, lanes_between);

    const MatrixXd solver = MatrixXd(x.transpose() * w * x).inverse() * x.transpose() * w;
    const MatrixXd maker = MatrixXd::Identity(size, size) - x * solver;
    const MatrixXd weighted = w * maker * y;
    const MatrixXd expected = w * maker * v * maker.transpose() * w;
    MatrixXd excess = MatrixXd::Zero(n, n);
    MatrixXd sensitivity = excess;
    for (Index at = 0; at < size; at += n) {
        excess += MatrixXd(weighted * weighted.transpose() - expected).block(at, at, n, n);
        sensitivity += expected.block(at, at, n, n) * w.block(at, at, n, n);
    }
    expect_near(contrast.difference(), solver.bottomRows(n) * y);
    expect_near(contrast.variance(), solver.bottomRows(n) * v * solver.bottomRows(n).transpose());
    expect_near(contrast.residuals().excess, excess);
    expect_near(contrast.residuals().sensitivity, sensitivity);
    EXPECT_NEAR(contrast.scale().ratio[0],
                MatrixXd(y.transpose() * weighted)(0) / MatrixXd(w * maker * v).trace(), 1e-12);
}

}  // namespace
}  // namespace spide
