#pragma once

#include <vector>

#include "model/ebslopes/prior_kernels.hpp"

namespace spide {

struct EffectData {
    std::vector<EffectBand> bands;     ///< From faint to bright.
    Eigen::VectorXd total_score;       ///< Σ P x over all genes.
    Eigen::MatrixXd total_precision;   ///< Σ P
    Eigen::MatrixXd bright_precision;  ///< The mean P of the last band, which sets the scale of effects.

    [[nodiscard]] Eigen::Index n_slopes() const { return total_score.size(); }
    [[nodiscard]] Eigen::Index n_bands() const { return std::ssize(bands); }
};

/// What the mixture says of a band's genes, with one in each row.
struct BandEffects {
    /// For each slope, the posterior probability that the effect is 0, or a minor part of a larger one.
    Eigen::ArrayXXd null_probabilities;
    Eigen::ArrayXXd means;  ///< Posterior means, without the shift.
};

/// A gene's effects are a shift that all genes share, plus either nothing or one of the components.
class EffectMixture {
public:
    /// No component yet. The data must outlive the mixture.
    explicit EffectMixture(const EffectData& data);

    /// Adds the single-slope component that promises the most, and refits. False if none promises anything.
    bool add_component();
    /// Frees the one further slope of a component that promises the most, and refits. False likewise.
    bool free_slope();
    /// Sets to 0 the slope that its component would miss the least, and refits. False if each would be missed
    /// badly.
    bool drop_slope();

    /// The log-likelihood, up to a constant, plus the log prior of the shares.
    [[nodiscard]] double objective() const { return objective_; }
    [[nodiscard]] const Eigen::VectorXd& shift() const { return shift_; }
    [[nodiscard]] std::size_t n_components() const { return components_.size(); }
    /// Of one band's genes.
    [[nodiscard]] BandEffects describe(std::size_t band) const;

private:
    /// With the sums of every slope, where sums_ has those of the free ones.
    [[nodiscard]] ComponentSums all_sums(std::size_t component) const;
    /// A component's equations for its free slopes.
    [[nodiscard]] Eigen::MatrixXd curvature_of(std::size_t component) const;
    /// In standard errors of a bright gene.
    [[nodiscard]] double size_of(const Eigen::VectorXd& mean) const;
    void expect();
    void maximise();
    void refit();

    const EffectData* data_;
    Eigen::VectorXd shift_;
    std::vector<EffectComponent> components_;

    std::vector<BandPosterior> posteriors_;
    std::vector<std::vector<ComponentSums>> band_sums_;
    std::vector<ComponentSums> sums_;  ///< Over all bands.
    double objective_ = 0;
};

}  // namespace spide
