#include "model/ebslopes/patient_regression.hpp"

#include <gtest/gtest.h>

#include <Eigen/LU>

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

PatientDesign design_of(std::span<const std::uint32_t> strata, const MatrixXd& covariates = {}) {
    std::vector<Sample> samples;
    std::vector<Patient> patients;
    for (const std::uint32_t stratum : strata) {
        patients.push_back({static_cast<std::uint32_t>(samples.size())});
        samples.push_back({"", false, stratum});
    }
    return {samples, patients, covariates};
}

class PatientRegression : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(PatientRegression);

TEST_P(PatientRegression, EqualsACaseDoneByHand) {
    const auto scalar = [](double value) { return MatrixXd::Constant(1, 1, value); };
    PatientSlopes slopes;
    for (const auto& [slope, variance] : {std::pair{4, 1}, {1, 3}, {1, 1}, {-1, 1}})
        add_patient(scalar(slope), scalar(variance), scalar(variance), slopes);
    const PatientDesign design = design_of(std::array<std::uint32_t, 4>{});
    WeightedPatients patients;
    Coefficients coefficients;
    Residuals residuals;

    weigh_patients(slopes, {std::array{1.0}}, patients);
    regress(patients, design, Eigen::Vector4d(1, 1, 0, 0), coefficients);
    find_residuals(slopes, patients, design, residuals);

    // The weights are ½, ¼, ½, ½ and the means 3 and 0, or 9/7 together. Cochran's Q is 89/14, on 3 df.
    EXPECT_NEAR(coefficients.estimates[0][0], 3, 1e-12);
    EXPECT_NEAR(coefficients.covariance[0][0], 4.0 / 3 + 1, 1e-12);
    EXPECT_NEAR(residuals.scores[0][0], (4 - 9.0 / 7) / 2, 1e-12);
    EXPECT_NEAR(residuals.scale[0], 89.0 / 14 / 3, 1e-12);
}

/// Random patients in four strata, of which the last has a single one, with all their slopes in one vector.
struct DenseCase {
    static constexpr std::array<std::uint32_t, 9> strata{0, 0, 0, 1, 1, 2, 1, 2, 3};

    explicit DenseCase(Index n_slopes) : n(n_slopes), between(covariance()), y(normal(9 * n, 1)) {
        w = v = MatrixXd::Zero(9 * n, 9 * n);
        for (Index at = 0; at < 9 * n; at += n) {
            const MatrixXd model = covariance();
            const MatrixXd own = covariance();
            add_patient(y.middleRows(at, n), model, own, slopes);
            w.block(at, at, n, n) = MatrixXd(model + between).inverse();
            v.block(at, at, n, n) = own + between;
        }
        shared = entries_of(between / lane);
        weigh_patients(slopes, multiples(), patients);
    }

    MatrixXd normal(Index rows, Index columns) {
        return MatrixXd::NullaryExpr(rows, columns, [&] { return stream.normal(); });
    }
    MatrixXd covariance() {
        const MatrixXd root = normal(n, 2 * n);
        return root * root.transpose();
    }
    [[nodiscard]] Between multiples() const { return {shared, make_lanes<double>(std::identity{})}; }

    /// The strata and then the columns, with a coefficient for each slope.
    [[nodiscard]] MatrixXd x(const MatrixXd& columns) const {
        MatrixXd all = MatrixXd::Zero(9 * n, (4 + columns.cols()) * n);
        for (Index i = 0; const std::uint32_t stratum : strata) {
            all.block(i * n, stratum * n, n, n).setIdentity();
            for (Index j = 0; j < columns.cols(); ++j)
                all.block(i * n, (4 + j) * n, n, n).diagonal().setConstant(columns(i, j));
            ++i;
        }
        return all;
    }
    [[nodiscard]] MatrixXd solver(const MatrixXd& columns) const {
        const MatrixXd weighted = x(columns).transpose() * w;
        return MatrixXd(MatrixXd(weighted * x(columns)).inverse()) * weighted;
    }
    [[nodiscard]] MatrixXd residual_maker(const MatrixXd& columns) const {
        return MatrixXd::Identity(9 * n, 9 * n) - MatrixXd(x(columns) * solver(columns));
    }

    Stream stream{Seed{1}, Purpose::counts};
    Index n;
    MatrixXd between, y, w, v;
    std::vector<double> shared;
    PatientSlopes slopes;
    WeightedPatients patients;
};

// Each size that is a constant, and each remainder of the blocks of larger ones.
constexpr Index largest_size = 9;

TEST_P(PatientRegression, EqualsDenseLeastSquaresWithStrataAndCovariates) {
    for (Index n = 1; n <= largest_size; ++n) {
        DenseCase dense(n);
        const MatrixXd columns = dense.normal(9, 1 + n % 3);
        const PatientDesign design = design_of(DenseCase::strata, columns);
        Coefficients coefficients;
        Residuals residuals;

        regress(dense.patients, design, columns, coefficients);
        find_residuals(dense.slopes, dense.patients, design, residuals);

        SCOPED_TRACE(n);
        const MatrixXd solver = dense.solver(columns);
        const MatrixXd last = solver.bottomRows(n);
        expect_near(coefficients.estimates, MatrixXd(solver * dense.y).bottomRows(columns.cols() * n));
        expect_near(coefficients.covariance, last * dense.v * last.transpose());
        expect_near(coefficients.model_covariance, last * MatrixXd(dense.w.inverse()) * last.transpose());
        expect_near(residuals.scores, dense.w * dense.residual_maker(columns) * dense.y);
    }
}

TEST_P(PatientRegression, GivesTheExactMomentsOfResidualsWithinStrata) {
    for (Index n = 1; n <= largest_size; ++n) {
        const DenseCase dense(n);
        const PatientDesign design = design_of(DenseCase::strata);
        Residuals residuals;
        BetweenMoments moments;

        find_residuals(dense.slopes, dense.patients, design, residuals);
        find_moments(dense.patients, residuals, design, dense.multiples(), moments);

        SCOPED_TRACE(n);
        const MatrixXd maker = dense.w * dense.residual_maker({});
        const MatrixXd scores = maker * dense.y;
        const MatrixXd variance = maker * dense.v * maker.transpose();
        MatrixXd observed = MatrixXd::Zero(n, n);
        MatrixXd expected = observed;
        MatrixXd sensitivity = observed;
        double scatter_sensitivity = 0;
        for (Index at = 0; at < 9 * n; at += n) {
            const MatrixXd own = variance.block(at, at, n, n);
            const MatrixXd weight = dense.w.block(at, at, n, n);
            observed += MatrixXd(scores * scores.transpose()).block(at, at, n, n);
            expected += own;
            sensitivity += MatrixXd(own * weight + weight * own) / 2;
            scatter_sensitivity += MatrixXd(own * dense.between * weight * dense.between).trace();
        }
        EXPECT_NEAR(residuals.scale[lane],
                    dense.y.cwiseProduct(scores).sum() / MatrixXd(maker * dense.v).trace(), 1e-12);
        expect_near(moments.excess, observed - expected);
        expect_near(moments.sensitivity, sensitivity);
        expect_near(moments.scatter, MatrixXd(dense.between * observed).trace(),
                    MatrixXd(dense.between * expected).trace(), scatter_sensitivity);
    }
}

TEST(PatientDesign, DropsACovariateThatTheStrataExplain) {
    MatrixXd covariates(4, 2);
    covariates << 0.1, 1, 0.1, 2, 0.7, 3, 0.7, 5;

    const PatientDesign design = design_of(std::array<std::uint32_t, 4>{0, 0, 1, 1}, covariates);

    EXPECT_EQ(design.n_free(), 1);
    EXPECT_TRUE(design.contrast(covariates.rowwise().sum()).isZero(0));
}

}  // namespace
}  // namespace spide
