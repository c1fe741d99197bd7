#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

// EffectMixture's passes over the genes, 16 at a time.

namespace spide {

/// Genes of like abundance. Each has estimates x, normal around its true effects with precision P. Lanes past
/// the last gene hold 0.
struct EffectBand {
    std::size_t n_genes = 0;
    std::vector<Doubles> scores;      ///< P x: tiles × slopes
    std::vector<Doubles> precisions;  ///< P: tiles × slopes × slopes
};

/// A way of responding: the effects are t · mean, with t normal around 1. Only the `free` slopes are not 0.
struct EffectComponent {
    Eigen::VectorXd mean;
    std::vector<Eigen::Index> free;
    Eigen::ArrayXd shares;  ///< Of each band's genes.
};

/// Sums over genes for one component, where p is a gene's probability of belonging to it.
struct ComponentSums {
    Eigen::VectorXd right;     ///< Σ p t P (x − shift)
    Eigen::VectorXd diagonal;  ///< Of Σ p t² P
    Eigen::MatrixXd linear;    ///< The free columns of Σ p t P
    Eigen::MatrixXd square;    ///< The free columns of Σ p t² P

    ComponentSums& operator+=(const ComponentSums& other) {
        right += other.right;
        diagonal += other.diagonal;
        linear += other.linear;
        square += other.square;
        return *this;
    }
};

/// One band's posterior under a mixture.
struct BandPosterior {
    std::vector<Doubles> scores;         ///< P (x − shift): tiles × slopes
    std::vector<Doubles> probabilities;  ///< tiles × components
    std::vector<Doubles> sizes;          ///< E t: tiles × components
    std::vector<Doubles> log_ratios;     ///< Each gene's likelihood against that of no effect.

    double log_ratio = 0;         ///< Their sum.
    std::vector<double> n_genes;  ///< Σ p, for each component.
    std::vector<ComponentSums> sums;
};

/// `number` picks the components' shares. It reuses the memory of `posterior`.
void expect_band(const EffectBand& band, Eigen::Index number, const Eigen::VectorXd& shift,
                 std::span<const EffectComponent> components, BandPosterior& posterior);

/// Each gene's likelihood under a component that has only this one slope, against that under the mixture.
[[nodiscard]] std::vector<Doubles> likelihood_ratios(const EffectBand& band, const BandPosterior& posterior,
                                                     Eigen::Index slope, double mean);

/// What the log-likelihood gains if that component gets this share: Σ log(1 + share · (ratio − 1)).
[[nodiscard]] double gain_of_share(std::span<const Doubles> ratios, double share);

}  // namespace spide
