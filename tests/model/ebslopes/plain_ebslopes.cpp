#include "plain_ebslopes.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/symmetric.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide::test {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Matrices = std::vector<Matrix>;

// These two keep Eigen's expressions, and so the time to compile, small.
Matrix times(const Matrix& x, const Matrix& y) {
    return x * y;
}
Matrix cross(const Matrix& x, const Matrix& y) {
    return times(x.transpose(), y);
}

Matrix power(const Matrix& x, double exponent) {
    const Spectrum spectrum = spectrum_of(x);
    return spectrum.with_values(spectrum.values.pow(exponent));
}

Matrix scale_rows(const ArrayXd& factors, const Matrix& x) {
    return factors.matrix().asDiagonal() * x;
}

Matrix block_diagonal(const Matrices& blocks) {
    const Index n = blocks[0].rows();
    Matrix all = Matrix::Zero(n * std::ssize(blocks), n * std::ssize(blocks));
    for (Index at = 0; const Matrix& block : blocks) {
        all.block(at, at, n, n) = block;
        at += n;
    }
    return all;
}

/// column ⊗ I
Matrix for_each_slope(const ArrayXd& column, Index n) {
    Matrix x = Matrix::Zero(column.size() * n, n);
    for (Index row = 0; row < x.rows(); ++row) x(row, row % n) = column[row / n];
    return x;
}

/// x less its weighted regression on `on`.
Matrix residuals(const Matrix& x, const Matrix& on, const Matrix& weights) {
    return x - times(on, solve_symmetric(congruent(weights, on), cross(on, times(weights, x))));
}

class Method {
public:
    Method(const std::vector<PlainGene>& genes, const ArrayXd& labels, double n_pairs)
        : genes_(genes),
          n_genes_(std::ssize(genes)),
          n_patients_(labels.size()),
          n_(genes[0].weights[0].rows()),
          n_pairs_(n_pairs),
          c_(labels - labels.mean()),
          mean_(for_each_slope(ArrayXd::Ones(n_patients_), n_)),
          contrast_(for_each_slope(c_, n_)) {
        score_patients();
        find_leaks();
        whiten();
        find_programmes();
        score_contrast();
        find_loadings();
        regress();
    }

    [[nodiscard]] PlainResult result() const {
        PlainResult result{blind_.cols(), n_protected_, Matrix(n_genes_, n_), Matrix(n_genes_, n_),
                           evidence()};
        for (Index g = 0; g < n_genes_; ++g) {
            const Matrix& w = weights_[static_cast<std::size_t>(g)];
            const Matrix x = residuals(contrast_, mean_, w);
            const Matrix per_score = power(congruent(w, x), -1);
            const Matrix alpha = scale_rows(sd_.row(g), alpha_.transpose());
            const Matrix score = cross(contrast_, e_.row(g).transpose()) -
                                 offsets_.row(g).cwiseProduct(sd_.row(g)).transpose();
            const PlainGene& gene = genes_[static_cast<std::size_t>(g)];
            const ArrayXd traces = gene.model_variances.leftCols(n_).rowwise().sum();
            const Matrix squares = (c_ - (c_ * traces).sum() / traces.sum()).square();
            const ArrayXd inflations = cross(gene.variances.rightCols(n_), squares).array() /
                                       cross(gene.model_variances.rightCols(n_), squares).array();
            result.estimates.row(g) = times(per_score, score).transpose();
            result.variances.row(g) = factors_[g] * (per_score.diagonal().array() * inflations +
                                                     times(per_score, alpha).rowwise().squaredNorm().array());
        }
        return result;
    }

private:
    void score_patients() {
        e_.resize(n_genes_, n_patients_ * n_);
        scale_ = sensitivity_ = ArrayXd(n_genes_);
        typical_ = Matrix::Zero(e_.cols(), e_.cols());
        for (Index g = 0; const PlainGene& gene : genes_) {
            const Matrix& w = weights_.emplace_back(block_diagonal(gene.weights));
            const Matrix by_patient = gene.variances.leftCols(n_).transpose();
            const Matrix& q = q_.emplace_back(by_patient.reshaped().asDiagonal());
            Matrix b(e_.cols(), 1);
            for (Index i = 0; const Matrix& slope : gene.slopes) b.middleRows(n_ * i++, n_) = slope;
            const Matrix e = times(w, residuals(b, mean_, w));
            e_.row(g) = e.transpose();
            scale_[g] = cross(b, e)(0) / gene.expected_squares;
            sensitivity_[g++] = w.trace() / std::sqrt(q.trace());
            typical_ += w / w.trace();
        }
    }

    /// There are genes enough for all of them, so any basis serves.
    void find_leaks() {
        leaks_.resize(n_genes_, genes_[0].ratios.size());
        for (Index g = 0; const PlainGene& gene : genes_) {
            leaks_.row(g) = sensitivity_[g] * (gene.ratios - 1).max(0) / (1 + 0.05 * gene.ratios);
            ++g;
        }
        leaks_ = residuals(leaks_, sensitivity_.matrix(), Matrix::Identity(n_genes_, n_genes_));
    }

    void whiten() {
        const double ridge = 1e-3 * typical_.diagonal().mean();
        const ArrayXd values = spectrum_of(typical_).values;
        df_ = (values / (values + ridge)).sum() * (1 - 1 / static_cast<double>(n_patients_));
        typical_.diagonal().array() += ridge;
        white_ = times(e_, power(typical_, -0.5));
        white_ = scale_rows((df_ * scale_ / white_.rowwise().squaredNorm().array()).sqrt(), white_);
        covariance_ = cross(white_, scale_rows(1 / scale_.max(1), white_)) / static_cast<double>(n_genes_);
    }

    void find_programmes() {
        const Spectrum spectrum = spectrum_of(covariance_);
        Index rank = 0;
        for (;; ++rank) {
            const double df = df_ - static_cast<double>(rank);
            edge_ = 1.1 * spectrum.values.tail(spectrum.values.size() - rank).sum() / df *
                    std::pow(1 + std::sqrt(df / static_cast<double>(n_genes_)), 2);
            if (rank == std::min<Index>(20, static_cast<Index>(df_ / 3)) || spectrum.values[rank] <= edge_)
                break;
        }
        directions_ = spectrum.vectors.leftCols(rank);
        const Matrix unit = times(white_, directions_).colwise().normalized();
        Matrix rotation = Matrix::Identity(rank, rank);
        for (int step = 0; step < 12 && rank > 1; ++step) {
            const Eigen::ArrayXXd turned = times(unit, rotation);
            const Eigen::ArrayXXd squares = turned.square();
            const Matrix gradient = cross(unit, turned * (squares.rowwise() - squares.colwise().mean()));
            rotation = times(gradient, power(cross(gradient, gradient), -0.5));
        }
        blind_ = times(white_, times(directions_, rotation));
        specific_ = residuals(blind_, leaks_, Matrix::Identity(n_genes_, n_genes_));
        for (Index j = 0; j < rank; ++j) {
            const ArrayXd loadings = specific_.col(j);
            const ArrayXd ratios = loadings / sensitivity_;
            const double shift =
                std::ranges::min(std::span{ratios.data(), genes_.size()}, {},
                                 [&](double ratio) { return (loadings - ratio * sensitivity_).abs().sum(); });
            specific_.col(j) = loadings - shift * sensitivity_;
        }
    }

    void score_contrast() {
        sd_.resize(n_genes_, n_);
        for (Index g = 0; const Matrix& q : q_) {
            const Matrix diagonal = q.diagonal().asDiagonal();
            sd_.row(g++) = congruent(diagonal, residuals(contrast_, mean_, diagonal)).diagonal().cwiseSqrt();
        }
        z_ = times(e_, contrast_).cwiseQuotient(sd_);
    }

    /// Each gene's share of its variance that the loadings leave, and its scatter relative to that.
    [[nodiscard]] static std::pair<ArrayXd, ArrayXd> own_scatter(const Matrix& white, const Matrix& loadings,
                                                                 double df) {
        const ArrayXd squares = white.rowwise().squaredNorm();
        const ArrayXd explained = loadings.rowwise().squaredNorm();
        const auto rank = static_cast<double>(loadings.cols());
        const ArrayXd share = (1 - (explained - rank) / squares.max(df)).max(0.3).min(1);
        return {share, (squares - explained) / share / (df - rank)};
    }

    void find_loadings() {
        const Matrix identity = Matrix::Identity(e_.cols(), e_.cols());
        const Matrix design = times(power(typical_, 0.5), residuals(contrast_, mean_, typical_));
        const Matrix outside = residuals(identity, design, identity);
        Matrix basis = times(outside, directions_);
        basis = times(basis,
                      power(cross(basis, basis) + 1e-4 * Matrix::Identity(basis.cols(), basis.cols()), -0.5));
        const Spectrum spectrum = spectrum_of(congruent(covariance_, basis));
        loadings_ = times(white_, times(basis, spectrum.vectors.leftCols((spectrum.values > edge_).count())));

        const ArrayXd blind_scatter = own_scatter(white_, blind_, df_).second;
        const double df = df_ - static_cast<double>(blind_.cols());
        std::vector<double> abundances;
        for (const PlainGene& gene : genes_) abundances.push_back(gene.abundance);
        const VariancePrior prior = fit_variance_prior({blind_scatter.data(), genes_.size()},
                                                       std::vector(genes_.size(), df), abundances);
        const ArrayXd own = df / (df + ArrayXd::Map(prior.df.data(), n_genes_));
        const auto [share, scatter] = own_scatter(times(white_, outside), loadings_,
                                                  df_ * (1 - 1 / static_cast<double>(n_patients_ - 1)));
        factors_ = share * (own * scatter + (1 - own) * ArrayXd::Map(prior.variance.data(), n_genes_)).max(1);
    }

    /// The programme's t statistic on each slope, which does not depend on the unit of its loadings.
    [[nodiscard]] ArrayXd programme_t(Index j) const {
        const ArrayXd parts = specific_.col(j).array() / sensitivity_;
        Matrix information = Matrix::Zero(e_.cols(), e_.cols());
        for (Index g = 0; const Matrix& w : weights_) information += std::pow(parts[g++], 2) * w;
        const Matrix floor = 0.05 / static_cast<double>(n_patients_) * congruent(information, mean_);
        information += block_diagonal(Matrices(static_cast<std::size_t>(n_patients_), floor));
        Matrix slopes = solve_symmetric(information, cross(e_, parts));
        slopes.resize(n_, n_patients_);
        ArrayXd t(n_);
        for (Index k = 0; k < n_; ++k) {
            const ArrayXd own = slopes.row(k);
            const double r =
                correlation({own.data(), own.data() + own.size()}, {c_.data(), c_.data() + c_.size()});
            t[k] = r * std::sqrt(static_cast<double>(n_patients_ - 2) / (1 - r * r));
        }
        return t;
    }

    [[nodiscard]] Matrix real_responses() {
        const Matrix information = congruent(typical_, residuals(contrast_, mean_, typical_));
        Matrix x(n_genes_, specific_.cols() + 1);
        x.leftCols(specific_.cols()) = specific_;
        x.rightCols(1) = sensitivity_.matrix();
        const Matrix sizes = solve_symmetric(cross(x, x), cross(x, z_));
        Matrix responses = Matrix::Zero(n_genes_, n_);
        for (Index j = 0; j < blind_.cols(); ++j) {
            Index k = 0;
            const double t = programme_t(j).abs().maxCoeff(&k);
            const double p = student_two_sided_p(t, static_cast<double>(n_patients_ - 2));
            if (p * static_cast<double>(blind_.cols()) * n_pairs_ >= 0.02) continue;
            ++n_protected_;
            const ArrayXd members = (specific_.col(j).array().abs() > 2.5).select(specific_.col(j), 0);
            for (Index l = 0; l < n_; ++l) {
                responses.col(l) += sizes(j, k) * members.matrix() * information(k, l) /
                                    std::sqrt(information(k, k) * information(l, l));
            }
        }
        return responses;
    }

    void regress() {
        Matrix x(n_genes_, 1 + leaks_.cols() + loadings_.cols());
        x.col(0) = sensitivity_;
        x.middleCols(1, leaks_.cols()) = leaks_;
        x.rightCols(loadings_.cols()) = loadings_;
        const Matrix targets = z_ - real_responses();
        ArrayXd trust = ArrayXd::Ones(n_genes_);
        for (int pass = 0; pass < 2; ++pass) {
            const Matrix weighted = scale_rows(trust / factors_, x);
            const Matrix coefficients = solve_symmetric(cross(weighted, x), cross(weighted, targets));
            alpha_ = coefficients.bottomRows(loadings_.cols());
            offsets_ = times(x.rightCols(x.cols() - 1), coefficients.bottomRows(x.cols() - 1));
            adjusted_ = scale_rows(factors_.rsqrt(), z_ - times(x, coefficients));
            for (Index k = 0; k < n_; ++k) adjusted_.col(k) /= std::sqrt(1 + alpha_.col(k).squaredNorm());
            trust = 1 / (1 + (adjusted_.array().abs().rowwise().maxCoeff() / 3.5).pow(4));
        }
    }

    [[nodiscard]] Eigen::VectorXd evidence() const {
        Eigen::VectorXd best = Eigen::VectorXd::Zero(n_);
        for (Index k = 0; k < n_; ++k) {
            std::vector<double> means;
            for (const Matrix& q : q_)
                means.push_back(congruent(q, mean_)(k, k) / static_cast<double>(n_patients_));
            const ArrayXd precision =
                sd_.col(k).array().square() / factors_ / (quantile(means, 0.75) * c_.square().sum());
            const ArrayXd squares = adjusted_.col(k).array().square().min(120);
            for (const double size : {2, 5}) {
                const ArrayXd ratio = size * size * precision;
                const ArrayXd factor = (squares / 2 * ratio / (1 + ratio)).exp() / (1 + ratio).sqrt();
                for (const double share : {1 / static_cast<double>(n_genes_), 0.02, 0.15})
                    best[k] = std::max(best[k], (1 - share + share * factor).log().sum());
            }
        }
        return best;
    }

    const std::vector<PlainGene>& genes_;
    Index n_genes_, n_patients_, n_;
    double n_pairs_;
    ArrayXd c_;
    Matrix mean_, contrast_;
    Matrices weights_, q_;  ///< The latter has only its diagonal.
    Matrix e_, typical_, white_, covariance_, directions_, blind_, specific_;
    ArrayXd scale_, sensitivity_, factors_;
    double df_ = 0;
    double edge_ = 0;
    Matrix sd_, z_, leaks_, loadings_, alpha_, offsets_, adjusted_;
    Index n_protected_ = 0;
};

}  // namespace

PlainResult plain_ebslopes(const std::vector<PlainGene>& genes, const Eigen::VectorXd& labels,
                           double n_pairs) {
    return Method(genes, labels, n_pairs).result();
}

}  // namespace spide::test
