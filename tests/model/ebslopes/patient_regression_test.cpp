// Step 3 of docs/ebslopes.md, against generalised least squares in dense double precision.

#include "model/ebslopes/between_patients.hpp"

#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd times(const MatrixXd& x, const MatrixXd& y) {
    return x * y;
}

/// Patients of 40 cells with random densities, but for the second, which has 3.
struct RandomPatients {
    RandomPatients(std::span<const std::uint32_t> strata, std::size_t n_types, Stream& stream) {
        cohort.types.resize(n_types);
        for (std::uint32_t sample = 0; const std::uint32_t stratum : strata) {
            cohort.samples.push_back({"", false, stratum});
            cohort.cells.insert(cohort.cells.end(), sample == 1 ? 3 : 40, {0, 0, sample});
            ++sample;
        }
        cohort.counts = CountMatrix(1, cohort.cells.size());
        LogDensities densities;
        for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
            cohort.counts.set(0, cell, 1);
            for (std::size_t k = 0; k < n_types; ++k)
                densities.values.push_back(
                    static_cast<float>(stream.normal() / static_cast<double>(1 + k % 3)));
        }
        index = std::make_unique<IndexCounts>(cohort, every_cell(cohort), 3);
        terms = std::make_unique<IndexTerms>(cohort, *index, densities);
    }

    /// Scores from true slopes of covariance root · rootᵀ, with an information that differs by gene and
    /// patient.
    [[nodiscard]] PatientSums draw_sums(std::size_t n_genes, const MatrixXd& root, Stream& stream) const {
        PatientSums sums(n_genes, terms->patients.size(), terms->n_slopes);
        const auto normals = [&](Index n) {
            return MatrixXd(MatrixXd::NullaryExpr(n, 1, [&] { return stream.normal(); }));
        };
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            for (std::size_t i = 0; const PatientSpread& patient : terms->patients) {
                const double a = stream.uniform(0.2, 2);
                const MatrixXd score = a * times(patient.spread, times(root, normals(root.cols()))) +
                                       std::sqrt(a) * times(patient.root, normals(patient.root.cols()));
                const PatientSum sum = sums.of(gene / tile_width, i++);
                sum.information[gene % tile_width] = static_cast<float>(a);
                for (Index k = 0; Floats & own : sum.score)
                    own[gene % tile_width] = static_cast<float>(score(k++));
            }
        }
        return sums;
    }

    Cohort cohort;
    std::unique_ptr<IndexCounts> index;
    std::unique_ptr<IndexTerms> terms;
};

/// The means of the strata, if there are any, and then the columns, each ⊗ I.
MatrixXd design_matrix(const PatientDesign& design, const MatrixXd& columns, Index n) {
    const auto n_means = static_cast<Index>(design.n_means());
    MatrixXd plain = MatrixXd::Zero(columns.rows(), n_means + columns.cols());
    for (Index h = 0; h < n_means; ++h) plain.col(h)(design.strata().data()[h]).setOnes();
    plain.rightCols(columns.cols()) = columns;
    return MatrixXd::NullaryExpr(plain.rows() * n, plain.cols() * n,
                                 [&](Index a, Index b) { return a % n == b % n ? plain(a / n, b / n) : 0; });
}

void expect_plain_regression(const RandomPatients& patients, const PatientDesign& design,
                             const MatrixXd& columns, Stream& stream) {
    constexpr std::size_t lane = 11;
    constexpr float multiplier = 3;
    const IndexTerms& terms = *patients.terms;
    const auto n = static_cast<Index>(terms.n_slopes);
    const MatrixXd root = MatrixXd::NullaryExpr(n, n, [&] { return 0.1 * stream.normal(); });
    const MatrixXd between = times(root, root.transpose());
    const PatientSums sums = patients.draw_sums(tile_width, root, stream);
    const PatientBases bases(terms, between, 1, terms.n_slopes);
    const RegressionLayout layout(terms, design, columns);
    PatientRegression regression(bases, layout);
    regression.fit(sums, 0, Floats::all(multiplier));
    regression.find_residuals(layout.n_columns - 1);
    const std::vector<Floats> shares = regression.shares_left();

    // W = A · aG and W b = A u, where A = (I + aλGB)⁻¹ needs no inverse of G.
    MatrixXd weights = MatrixXd::Zero(columns.rows() * n, columns.rows() * n);
    MatrixXd scores(weights.rows(), 1);
    for (std::size_t i = 0; i < terms.patients.size(); ++i) {
        const PatientSum sum = sums.of(0, i);
        const MatrixXd information = sum.information[lane] * terms.patients[i].spread;
        const MatrixXd precision = solve_symmetric(multiplier * between, MatrixXd::Identity(n, n));
        const MatrixXd shrink =
            times(precision, solve_symmetric(precision + information, MatrixXd::Identity(n, n)));
        const auto own = Eigen::seqN(static_cast<Index>(i) * n, n);
        weights(own, own) = times(shrink, information);
        scores(own, 0) = times(
            shrink, MatrixXd::NullaryExpr(n, 1, [&](Index k) { return double{sum.score.data()[k][lane]}; }));
    }
    const MatrixXd x = design_matrix(design, columns, n);
    const auto net_of = [&](Index n_columns, const MatrixXd& weighted) -> MatrixXd {
        const MatrixXd some = x.leftCols(n_columns);
        return weighted - times(times(weights, some),
                                solve_symmetric(congruent(weights, some), times(some.transpose(), weighted)));
    };
    const MatrixXd residuals = net_of(x.cols() - n, scores);
    const MatrixXd information = congruent(net_of(x.cols() - n, weights), x.rightCols(n));
    const MatrixXd score = times(x.rightCols(n).transpose(), residuals);
    const MatrixXd variances = net_of(static_cast<Index>(design.n_means()) * n, weights);

    // Single precision, and a ridge of 10⁻⁵ on matrices whose condition number is below 100.
    constexpr double tolerance = 1e-3;
    for (std::size_t i = 0; const double entry : pack(information))
        ASSERT_NEAR(regression.last_equations()[i++][lane], entry, tolerance * information.norm());
    for (Index k = 0; k < n; ++k)
        ASSERT_NEAR(regression.last_equations().last(terms.n_slopes).data()[k][lane], score(k),
                    tolerance * std::sqrt(information(k, k)));
    for (Index i = 0; const PatientBasis& basis : bases.patients) {
        const auto own = Eigen::seqN(n * i++, n);
        const MatrixXd dual = basis.dual.cast<double>();
        const MatrixXd expected = times(dual, residuals(own, 0));
        const MatrixXd left = congruent(variances(own, own), dual.transpose());
        for (std::size_t j = 0; j < basis.rank(); ++j) {
            const double weight = regression.weights()[basis.first_band + j][lane];
            ASSERT_NEAR(regression.residuals()[basis.first + j][lane], expected.data()[j],
                        tolerance * std::sqrt(weight));
            ASSERT_NEAR(shares[basis.first_band + j][lane], left.diagonal()[static_cast<Index>(j)] / weight,
                        tolerance);
        }
    }
}

class BetweenRegression : public test::EachTarget {
protected:
    Stream stream{{3}, Purpose::counts};
};
SPIDE_TEST_EACH_TARGET(BetweenRegression);

TEST_P(BetweenRegression, EqualsDenseLeastSquaresForStrataCovariatesAndThePooledTest) {
    const std::vector<std::uint32_t> strata{0, 0, 0, 1, 1, 0, 2, 2, 1};
    for (const std::size_t n_types : {1U, 4U, 11U}) {
        SCOPED_TRACE(n_types);
        const RandomPatients patients(strata, n_types, stream);
        const auto design = [&](const MatrixXd& covariates, PatientDesign::Means means) {
            return PatientDesign(patients.cohort.samples, patients.index->patients, covariates, means);
        };
        const VectorXd labels = VectorXd::NullaryExpr(9, [](Index i) { return static_cast<double>(i % 2); });
        const MatrixXd covariates = MatrixXd::NullaryExpr(9, 2, [&] { return stream.normal(); });

        for (const PatientDesign& own :
             {design({}, PatientDesign::Means::of_strata),
              design(covariates, PatientDesign::Means::of_strata), design({}, PatientDesign::Means::none)})
            expect_plain_regression(patients, own, own.columns_with(own.contrast(labels)), stream);
    }
}

TEST_P(BetweenRegression, RecoversTheCovarianceWithFewTypesOrManyAndInPairs) {
    for (const auto& [n_types, stratum_size] : {std::pair{3U, 16U}, {3U, 2U}, {14U, 16U}, {14U, 2U}}) {
        std::vector<std::uint32_t> strata(16);
        for (std::uint32_t i = 0; i < strata.size(); ++i) strata[i] = i / stratum_size;
        const RandomPatients patients(strata, n_types, stream);
        const MatrixXd root = MatrixXd::NullaryExpr(n_types, n_types, [&] { return 0.4 * stream.normal(); }) /
                              std::sqrt(n_types);
        const MatrixXd truth = times(root, root.transpose());
        const PatientSums sums = patients.draw_sums(4096, root, stream);
        const PatientDesign design(patients.cohort.samples, patients.index->patients);
        const RegressionLayout layout(*patients.terms, design, design.covariates());
        BetweenPatients between(*patients.terms, 0 * truth, 4);

        fit_between_patients(*patients.terms, sums, layout, 4, between);

        // From 30,000 degrees of freedom or more, in which counting noise is about as large as B. Leverages
        // are kept only along each band, which in pairs with many types leaves an error that more genes do
        // not lessen.
        const bool is_rough = n_types > ebslopes_constants.weight_bands && stratum_size == 2;
        EXPECT_LT((between.covariance - truth).norm(), (is_rough ? 0.2 : 0.1) * truth.norm())
            << n_types << " types in strata of " << stratum_size;
        PatientRegression regression(between.bases, layout);
        double scale = 0;
        for (std::size_t tile = 0; tile < sums.n_tiles(); ++tile) {
            regression.fit(sums, tile, Floats::all(1));
            regression.find_residuals(0);
            for (const float own : regression.scale()) scale += own / 4096;
        }
        EXPECT_NEAR(scale, 1, is_rough ? 0.05 : 0.03) << n_types << " types in strata of " << stratum_size;
    }
}

}  // namespace
}  // namespace spide
