#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "numerics/packed.hpp"
#include "spide/numerics/lanes.hpp"

// EffectMixture's passes over the genes, 16 at a time.

namespace spide {

/// One value for each gene of a band. Lanes past the last gene are padding.
using BandValues = std::vector<Doubles>;

/// Genes of like abundance. Each has estimates x, normal around its true effects with precision P. The
/// padding is 0.
struct EffectBand {
    std::size_t n_genes = 0;
    std::vector<BandValues> scores;      ///< For each slope, the precision times the estimates.
    std::vector<BandValues> precisions;  ///< For each entry of the packed precision.

    [[nodiscard]] const BandValues& score(Eigen::Index a) const {
        return scores[static_cast<std::size_t>(a)];
    }
    [[nodiscard]] const BandValues& precision(Eigen::Index a, Eigen::Index b) const {
        return precisions[packed(static_cast<std::size_t>(a), static_cast<std::size_t>(b))];
    }
};

/// A way of responding: the effects are t · mean, with t normal around 1. Only the `free` slopes are not 0.
struct EffectComponent {
    Eigen::VectorXd mean;
    std::vector<Eigen::Index> free;
    Eigen::ArrayXd shares;  ///< Of each band's genes.
};

/// One component's part of a band's posterior.
struct Membership {
    BandValues probabilities;  ///< p, that the gene belongs to the component.
    BandValues sizes;          ///< p times the posterior mean of t.
    BandValues squared_sizes;  ///< p times the posterior mean of t².
    BandValues exponents;      ///< Of the Bayes factors.
    double n_genes = 0;        ///< The sum of p: the genes that it is expected to hold.
};

/// One band's posterior under a mixture.
struct BandPosterior {
    std::vector<Membership> components;
    /// Each gene's likelihood against that of no effect is total · exp(offset).
    BandValues totals;
    BandValues offsets;
    double log_ratio = 0;  ///< The sum of its logs.
};

/// `number` picks the components' shares. It reuses the memory of `posterior`.
void expect_band(const EffectBand& band, Eigen::Index number, const Eigen::VectorXd& shift,
                 std::span<const EffectComponent> components, BandPosterior& posterior);

/// Each gene's log-likelihood against that of no effect.
[[nodiscard]] BandValues log_ratios(const BandPosterior& posterior);

/// Sums over genes for one component.
struct ComponentSums {
    Eigen::VectorXd score;   ///< Σ p t P x
    Eigen::MatrixXd linear;  ///< Σ p t P
    Eigen::MatrixXd square;  ///< Σ p t² P

    ComponentSums& operator+=(const ComponentSums& other) {
        score += other.score;
        linear += other.linear;
        square += other.square;
        return *this;
    }
};

/// Only what fitting the given slopes takes: their scores, their rows of `linear` and their block of
/// `square`. The rest is 0. It reuses the memory of `sums`.
void sum_component(const EffectBand& band, const Membership& membership, std::span<const Eigen::Index> slopes,
                   ComponentSums& sums);

/// Each gene's likelihood under the component, against that under the mixture.
[[nodiscard]] BandValues likelihood_ratios(const EffectBand& band, const BandValues& log_ratios,
                                           const Eigen::VectorXd& shift, const EffectComponent& component);

/// What the log-likelihood gains if that component gets this share: Σ log(1 + share · (ratio − 1)).
[[nodiscard]] double gain_of_share(std::span<const Doubles> ratios, double share);

}  // namespace spide
