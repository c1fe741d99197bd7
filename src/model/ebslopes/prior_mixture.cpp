#include "model/ebslopes/prior_mixture.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/ebslopes/constants.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double null_prior_genes = ebslopes_constants.null_genes;
constexpr double least_effect = ebslopes_constants.least_effect;

struct BandFit {
    double share = 0;
    double gain = 0;
};

/// The best of a few shares for a new component, given each gene's likelihood under it against the present
/// one.
BandFit best_share(std::span<const Doubles> ratios, std::size_t n_genes) {
    const auto n = static_cast<double>(n_genes);
    BandFit best{0.1 / (n + null_prior_genes), 0};
    for (int step = 0;; ++step) {
        const double share = std::pow(3, step) / (n + null_prior_genes);
        if (share > 0.5) return best;
        const double gain = gain_of_share(ratios, share) + null_prior_genes * std::log1p(-share);
        // The gain is concave in the share.
        if (!(gain > best.gain)) return best;
        best = {share, gain};
    }
}

}  // namespace

EffectMixture::EffectMixture(const EffectData& data)
    : data_(&data),
      shift_(VectorXd::Zero(data.n_slopes())),
      posteriors_(data.bands.size()),
      band_sums_(data.bands.size()) {
    expect();
    refit();
}

bool EffectMixture::add_component() {
    constexpr std::array sizes{-16.0, -6.0, -2.5, 2.5, 6.0, 16.0};
    std::vector<EffectComponent> candidates(static_cast<std::size_t>(data_->n_slopes()) * sizes.size());
    std::vector<double> gains(candidates.size());
    std::vector<BandValues> present(posteriors_.size());
    std::ranges::transform(posteriors_, present.begin(), log_ratios);
    parallel_for(candidates.size(), [&](std::size_t i) {
        const auto slope = static_cast<Index>(i / sizes.size());
        const double mean = sizes[i % sizes.size()] / std::sqrt(data_->bright_precision(slope, slope));
        candidates[i] = {mean * VectorXd::Unit(data_->n_slopes(), slope), {slope}, ArrayXd(data_->n_bands())};
        for (std::size_t b = 0; b < posteriors_.size(); ++b) {
            const EffectBand& band = data_->bands[b];
            const BandFit fit =
                best_share(likelihood_ratios(band, present[b], shift_, candidates[i]), band.n_genes);
            candidates[i].shares[static_cast<Index>(b)] = fit.share;
            gains[i] += fit.gain;
        }
    });
    const auto best_gain = std::ranges::max_element(gains);
    if (!(*best_gain > 0)) return false;
    EffectComponent& best = candidates[static_cast<std::size_t>(best_gain - gains.begin())];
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
        const ComponentSums sums = all_sums(k);
        const VectorXd gradient = sums.score - sums.linear * shift_ - sums.square * components_[k].mean;
        const auto fitted = curvature_of(k).ldlt();
        for (Index slope = 0; slope < data_->n_slopes(); ++slope) {
            if (std::ranges::count(free, slope) > 0) continue;
            const VectorXd cross = sums.square(free, slope);
            const double curvature = sums.square(slope, slope) - cross.dot(fitted.solve(cross));
            if (const double gain = gradient[slope] * gradient[slope] / (2 * curvature); gain > best_gain) {
                best = &components_[k];
                best_slope = slope;
                best_gain = gain;
            }
        }
    }
    if (best == nullptr) return false;
    best->free.push_back(best_slope);
    expect();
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
        const auto fitted = curvature_of(k).ldlt();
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

BandEffects EffectMixture::describe(std::size_t band) const {
    const auto n_genes = static_cast<Index>(data_->bands[band].n_genes);
    const auto of_genes = [&](const BandValues& values) {
        return ArrayXd(ArrayXd::NullaryExpr(n_genes, [&](Index row) {
            const auto gene = static_cast<std::size_t>(row);
            return values[gene / tile_width][gene % tile_width];
        }));
    };
    double null_share = 1;
    for (const EffectComponent& component : components_)
        null_share -= component.shares[static_cast<Index>(band)];
    // Sums of what speaks for 0, since 1 less the rest would lose a small probability to rounding.
    const ArrayXd no_effect = of_genes(log_ratios(posteriors_[band])).unaryExpr([&](double log_ratio) {
        return null_share * std::exp(-log_ratio);
    });
    BandEffects effects;
    effects.null_probabilities = no_effect.replicate(1, data_->n_slopes());
    effects.means.setZero(n_genes, data_->n_slopes());
    ArrayXd total = no_effect;
    for (std::size_t k = 0; k < components_.size(); ++k) {
        const VectorXd& mean = components_[k].mean;
        const ArrayXd probabilities = of_genes(posteriors_[band].components[k].probabilities);
        const ArrayXd sizes = of_genes(posteriors_[band].components[k].sizes);
        total += probabilities;
        for (Index slope = 0; slope < data_->n_slopes(); ++slope) {
            effects.means.col(slope) += sizes * mean[slope];
            const double part = std::abs(mean[slope]) * std::sqrt(data_->bright_precision(slope, slope));
            if (part <= ebslopes_constants.least_part * size_of(mean))
                effects.null_probabilities.col(slope) += probabilities;
        }
    }
    effects.null_probabilities.colwise() /= total;
    return effects;
}

ComponentSums EffectMixture::all_sums(std::size_t component) const {
    std::vector<Index> slopes(static_cast<std::size_t>(data_->n_slopes()));
    std::iota(slopes.begin(), slopes.end(), 0);
    std::vector<ComponentSums> parts(posteriors_.size());
    parallel_for(parts.size(), [&](std::size_t b) {
        sum_component(data_->bands[b], posteriors_[b].components[component], slopes, parts[b]);
    });
    for (std::size_t b = 1; b < parts.size(); ++b) parts[0] += parts[b];
    return std::move(parts[0]);
}

MatrixXd EffectMixture::curvature_of(std::size_t component) const {
    return sums_[component].square(components_[component].free, components_[component].free);
}

double EffectMixture::size_of(const VectorXd& mean) const {
    return std::sqrt(mean.dot(data_->bright_precision.lazyProduct(mean)));
}

void EffectMixture::expect() {
    parallel_for(posteriors_.size(), [&](std::size_t b) {
        expect_band(data_->bands[b], static_cast<Index>(b), shift_, components_, posteriors_[b]);
        band_sums_[b].resize(components_.size());
        for (std::size_t k = 0; k < components_.size(); ++k)
            sum_component(data_->bands[b], posteriors_[b].components[k], components_[k].free,
                          band_sums_[b][k]);
    });
    ArrayXd null_shares = ArrayXd::Ones(data_->n_bands());
    sums_ = band_sums_[0];
    for (std::size_t k = 0; k < components_.size(); ++k) {
        null_shares -= components_[k].shares;
        for (std::size_t b = 1; b < posteriors_.size(); ++b) sums_[k] += band_sums_[b][k];
    }
    objective_ = shift_.dot(data_->total_score - data_->total_precision * shift_ / 2) +
                 null_prior_genes * null_shares.log().sum();
    for (const BandPosterior& posterior : posteriors_) objective_ += posterior.log_ratio;
}

void EffectMixture::maximise() {
    VectorXd unexplained = data_->total_score;
    for (std::size_t k = 0; k < components_.size(); ++k) {
        auto& [mean, free, shares] = components_[k];
        for (std::size_t b = 0; b < posteriors_.size(); ++b) {
            shares[static_cast<Index>(b)] =
                std::max(posteriors_[b].components[k].n_genes /
                             (static_cast<double>(data_->bands[b].n_genes) + null_prior_genes),
                         1e-12);
        }
        const VectorXd score = sums_[k].score - sums_[k].linear * shift_;
        const VectorXd solution = curvature_of(k).ldlt().solve(VectorXd(score(free)));
        mean(free) = solution;
        if (const double size = size_of(mean); size > 0 && size < least_effect) mean *= least_effect / size;
        unexplained -= sums_[k].linear.transpose().lazyProduct(mean);
    }
    shift_ = data_->total_precision.ldlt().solve(unexplained);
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
