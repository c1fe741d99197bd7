#pragma once

#include <Eigen/Core>
#include <vector>

namespace spide {

/// Each gene's estimates x, normal around its true effects with precision P. Rows are genes.
struct EffectData {
    Eigen::MatrixXd scores;      ///< P x
    Eigen::MatrixXd precisions;  ///< P, flattened
    /// Genes come in bands of like abundance; band b is the rows from band_starts[b] up to band_starts[b +
    /// 1].
    std::vector<Eigen::Index> band_starts;
    Eigen::MatrixXd bright_precision;  ///< The mean P of the last band, which sets the scale of effects.

    [[nodiscard]] Eigen::Index n_genes() const { return scores.rows(); }
    [[nodiscard]] Eigen::Index n_slopes() const { return scores.cols(); }
    [[nodiscard]] Eigen::Index n_bands() const { return static_cast<Eigen::Index>(band_starts.size()) - 1; }
    /// The part of a column, or the rows of a matrix, that belong to a band.
    template <class Values>
    [[nodiscard]] auto band(Values&& values, Eigen::Index b) const {
        const auto first = band_starts[static_cast<std::size_t>(b)];
        return values.middleRows(first, band_starts[static_cast<std::size_t>(b) + 1] - first);
    }
};

/// A way of responding: the effects are t · mean, with t normal around 1. Only the `free` slopes are not 0.
struct EffectComponent {
    Eigen::VectorXd mean;
    std::vector<Eigen::Index> free;
    Eigen::ArrayXd shares;  ///< Of each band's genes.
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
    /// genes × slopes: the posterior probability that the effect is 0, or a minor part of a larger one.
    [[nodiscard]] Eigen::MatrixXd null_probabilities() const;
    /// For each gene, the posterior probability that all its effects are 0.
    [[nodiscard]] Eigen::VectorXd no_effect_probabilities() const;
    /// genes × slopes: posterior means, without the shift.
    [[nodiscard]] Eigen::MatrixXd posterior_means() const;

private:
    /// For each gene under one component.
    struct Posterior {
        Eigen::ArrayXd log_bayes_factor;
        Eigen::ArrayXd t;
        Eigen::ArrayXd t_squared;
        Eigen::ArrayXd probability = {};
    };
    /// The expected gradient and curvature of the log-likelihood in a component's mean.
    struct MeanEquations {
        Eigen::VectorXd right;
        Eigen::MatrixXd matrix;
    };

    [[nodiscard]] Posterior posterior_of(const Eigen::VectorXd& mean) const;
    /// In standard errors of a bright gene.
    [[nodiscard]] double size_of(const Eigen::VectorXd& mean) const;
    [[nodiscard]] Eigen::MatrixXd weighted_precision(const Eigen::ArrayXd& weights) const;
    [[nodiscard]] MeanEquations equations_of(const Posterior& posterior) const;
    void expect();
    void maximise();
    void refit();

    const EffectData* data_;
    Eigen::VectorXd shift_;
    std::vector<EffectComponent> components_;

    Eigen::MatrixXd scores_;  ///< P (x − shift)
    std::vector<Posterior> posteriors_;
    Eigen::ArrayXd log_ratios_;  ///< Each gene's likelihood against that of no effect.
    double objective_ = 0;
};

}  // namespace spide
