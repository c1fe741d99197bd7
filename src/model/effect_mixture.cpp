#include "model/effect_mixture.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace spide {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// 1 / Var t: the genes of a component differ in size by 30%.
constexpr double size_precision = 1 / (0.3 * 0.3);

/// Each band counts this many extra genes without an effect, as in Stephens (2017). Where the data cannot
/// tell, the shares then go to 0.
constexpr double null_prior_genes = 9;

/// The least effect, in standard errors of a bright gene. Smaller ones cannot be told from a slight error in
/// the variances, and would lower the local FDR of null genes.
constexpr double least_effect = 1.5;

/// A slope below this share of its component's size shapes the direction, but counts as no effect. Chance or
/// a slight misfit can give a component such a slope, and every one of its genes would then be called on it.
constexpr double least_part = 0.25;

struct BandFit {
    double share = 0;
    double gain = 0;
};

/// The best of a few shares for a new component, given each gene's likelihood under it against the present
/// one.
BandFit best_share(const Eigen::Ref<const ArrayXd>& ratios) {
    const auto n = static_cast<double>(ratios.size());
    BandFit best{0.1 / (n + null_prior_genes), 0};
    for (int step = 0;; ++step) {
        const double share = std::pow(3, step) / (n + null_prior_genes);
        if (share > 0.5) return best;
        const double gain = (1 + share * (ratios - 1)).log().sum() + null_prior_genes * std::log1p(-share);
        // The gain is concave in the share.
        if (gain <= best.gain) return best;
        best = {share, gain};
    }
}

}  // namespace

EffectMixture::EffectMixture(const EffectData& data) : data_(&data), shift_(VectorXd::Zero(data.n_slopes())) {
    expect();
    refit();
}

bool EffectMixture::add_component() {
    EffectComponent best;
    double best_gain = 0;
    for (Index slope = 0; slope < data_->n_slopes(); ++slope) {
        for (const double size : {-16.0, -6.0, -2.5, 2.5, 6.0, 16.0}) {
            EffectComponent candidate{VectorXd::Zero(data_->n_slopes()), {slope}, ArrayXd(data_->n_bands())};
            candidate.mean[slope] = size / std::sqrt(data_->bright_precision(slope, slope));
            const ArrayXd ratios =
                (posterior_of(candidate.mean).log_bayes_factor - log_ratios_).min(200).max(-200).exp();
            double gain = 0;
            for (Index b = 0; b < data_->n_bands(); ++b) {
                const BandFit fit = best_share(data_->band(ratios, b));
                candidate.shares[b] = fit.share;
                gain += fit.gain;
            }
            if (gain > best_gain) {
                best = std::move(candidate);
                best_gain = gain;
            }
        }
    }
    if (best.free.empty()) return false;
    for (EffectComponent& component : components_) component.shares *= 1 - best.shares;
    components_.push_back(std::move(best));
    expect();
    refit();
    return true;
}

bool EffectMixture::free_slope() {
    EffectComponent* best = nullptr;
    Index best_slope = 0;
    // With the genes' components unknown the true gain is larger than this estimate, so the bar is low.
    double best_gain = 1;
    for (std::size_t k = 0; k < components_.size(); ++k) {
        const auto& free = components_[k].free;
        const MeanEquations equations = equations_of(posteriors_[k]);
        const VectorXd gradient = equations.right - equations.matrix * components_[k].mean;
        const auto fitted = MatrixXd(equations.matrix(free, free)).ldlt();
        for (Index slope = 0; slope < data_->n_slopes(); ++slope) {
            if (std::ranges::count(free, slope) > 0) continue;
            const VectorXd cross = equations.matrix(free, slope);
            const double curvature = equations.matrix(slope, slope) - cross.dot(fitted.solve(cross));
            if (const double gain = gradient[slope] * gradient[slope] / (2 * curvature); gain > best_gain) {
                best = &components_[k];
                best_slope = slope;
                best_gain = gain;
            }
        }
    }
    if (best == nullptr) return false;
    best->free.push_back(best_slope);
    refit();
    return true;
}

bool EffectMixture::drop_slope() {
    EffectComponent* best = nullptr;
    Index best_slope = 0;
    // With the genes' components unknown the true loss is smaller than this estimate, so the bar is high.
    double least_loss = 50;
    for (std::size_t k = 0; k < components_.size(); ++k) {
        const auto& free = components_[k].free;
        if (free.size() < 2) continue;
        const auto fitted = MatrixXd(equations_of(posteriors_[k]).matrix(free, free)).ldlt();
        for (Index i = 0; const Index slope : free) {
            const double variance = VectorXd(fitted.solve(VectorXd::Unit(std::ssize(free), i)))[i];
            if (const double loss = std::pow(components_[k].mean[slope], 2) / (2 * variance);
                loss < least_loss) {
                best = &components_[k];
                best_slope = slope;
                least_loss = loss;
            }
            ++i;
        }
    }
    if (best == nullptr) return false;
    std::erase(best->free, best_slope);
    best->mean[best_slope] = 0;
    expect();
    refit();
    return true;
}

MatrixXd EffectMixture::null_probabilities() const {
    MatrixXd probabilities = MatrixXd::Ones(data_->n_genes(), data_->n_slopes());
    for (std::size_t k = 0; k < components_.size(); ++k) {
        const VectorXd& mean = components_[k].mean;
        for (const Index slope : components_[k].free) {
            const double part = std::abs(mean[slope]) * std::sqrt(data_->bright_precision(slope, slope));
            if (part >= least_part * size_of(mean))
                probabilities.col(slope) -= posteriors_[k].probability.matrix();
        }
    }
    return probabilities.cwiseMax(0);
}

VectorXd EffectMixture::no_effect_probabilities() const {
    ArrayXd probabilities = ArrayXd::Ones(data_->n_genes());
    for (const Posterior& posterior : posteriors_) probabilities -= posterior.probability;
    return probabilities.max(0);
}

MatrixXd EffectMixture::posterior_means() const {
    MatrixXd means = MatrixXd::Zero(data_->n_genes(), data_->n_slopes());
    for (std::size_t k = 0; k < components_.size(); ++k) {
        for (const Index slope : components_[k].free) {
            means.col(slope).array() +=
                posteriors_[k].probability * posteriors_[k].t * components_[k].mean[slope];
        }
    }
    return means;
}

EffectMixture::Posterior EffectMixture::posterior_of(const VectorXd& mean) const {
    ArrayXd linear = ArrayXd::Constant(data_->n_genes(), size_precision);
    ArrayXd precision = linear;
    for (Index a = 0; a < mean.size(); ++a) {
        if (mean[a] == 0) continue;
        linear += mean[a] * scores_.col(a).array();
        for (Index b = 0; b < mean.size(); ++b) {
            if (mean[b] != 0)
                precision += mean[a] * mean[b] * data_->precisions.col(a * mean.size() + b).array();
        }
    }
    const ArrayXd t = linear / precision;
    return {(linear * t - size_precision - (precision / size_precision).log()) / 2, t,
            t.square() + precision.inverse()};
}

double EffectMixture::size_of(const VectorXd& mean) const {
    return std::sqrt(mean.dot(data_->bright_precision * mean));
}

MatrixXd EffectMixture::weighted_precision(const ArrayXd& weights) const {
    const VectorXd flat = data_->precisions.transpose() * weights.matrix();
    return flat.reshaped(data_->n_slopes(), data_->n_slopes());
}

EffectMixture::MeanEquations EffectMixture::equations_of(const Posterior& posterior) const {
    const VectorXd weights = posterior.probability * posterior.t;
    return {scores_.transpose() * weights, weighted_precision(posterior.probability * posterior.t_squared)};
}

void EffectMixture::expect() {
    const Index n = data_->n_slopes();
    scores_ = data_->scores;
    for (Index a = 0; a < n; ++a) scores_.col(a) -= data_->precisions.middleCols(a * n, n) * shift_;

    ArrayXd null_shares = ArrayXd::Ones(data_->n_bands());
    ArrayXd largest = ArrayXd::Zero(data_->n_genes());
    posteriors_.clear();
    for (const EffectComponent& component : components_) {
        null_shares -= component.shares;
        largest = largest.max(posteriors_.emplace_back(posterior_of(component.mean)).log_bayes_factor);
    }
    // Terms below e⁻²⁰⁰ of the largest do not matter, and must not become subnormal.
    const auto term = [&](const ArrayXd& log_bayes_factor, const ArrayXd& shares) {
        ArrayXd terms = (log_bayes_factor - largest).max(-200).exp();
        for (Index b = 0; b < data_->n_bands(); ++b) data_->band(terms, b) *= shares[b];
        return terms;
    };
    ArrayXd total = term(ArrayXd::Zero(data_->n_genes()), null_shares);
    for (std::size_t k = 0; k < components_.size(); ++k) {
        posteriors_[k].probability = term(posteriors_[k].log_bayes_factor, components_[k].shares);
        total += posteriors_[k].probability;
    }
    for (Posterior& posterior : posteriors_) posterior.probability /= total;
    log_ratios_ = largest + total.log();
    objective_ = log_ratios_.sum() + shift_.dot((data_->scores + scores_).colwise().sum()) / 2 +
                 null_prior_genes * null_shares.log().sum();
}

void EffectMixture::maximise() {
    VectorXd shift_gradient = scores_.colwise().sum();
    for (std::size_t k = 0; k < components_.size(); ++k) {
        auto& [mean, free, shares] = components_[k];
        const Posterior& posterior = posteriors_[k];
        for (Index b = 0; b < data_->n_bands(); ++b) {
            const auto probabilities = data_->band(posterior.probability, b);
            shares[b] = std::max(
                probabilities.sum() / (static_cast<double>(probabilities.size()) + null_prior_genes), 1e-12);
        }
        const MeanEquations equations = equations_of(posterior);
        const VectorXd solution =
            MatrixXd(equations.matrix(free, free)).ldlt().solve(VectorXd(equations.right(free)));
        mean(free) = solution;
        if (const double size = size_of(mean); size > 0 && size < least_effect) {
            mean *= least_effect / size;
        }
        shift_gradient -= weighted_precision(posterior.probability * posterior.t) * mean;
    }
    shift_ += weighted_precision(ArrayXd::Ones(data_->n_genes())).ldlt().solve(shift_gradient);
}

void EffectMixture::refit() {
    constexpr int max_iterations = 300;
    constexpr double least_gain = 0.005;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
        const double before = objective_;
        maximise();
        expect();
        if (std::abs(objective_ - before) < least_gain) return;
    }
}

}  // namespace spide
