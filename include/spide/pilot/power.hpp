#pragma once

#include <span>
#include <vector>

#include "spide/pilot/pilot.hpp"

namespace spide {

/// The chance with which a range is meant to hold the true value. Patients are skewed, so a small pilot gets
/// less.
inline constexpr double range_level = 0.95;
/// The fewest that a plan simulates.
inline constexpr std::size_t fewest_patients = 6;

/// A design's strength: log(effect² · (patients − 4)). Recall depends on little else. The 4 stands for what a
/// small cohort loses to its few degrees of freedom and labellings.
[[nodiscard]] double strength_of(double effect, double n_patients);
[[nodiscard]] double patients_for(double strength, double effect);
[[nodiscard]] double effect_for(double strength, double n_patients);

struct Ranged {
    double value = 0;
    double low = 0;
    double high = 0;
};

/// What simulations found at one strength.
struct SimulatedRecall {
    double strength = 0;
    double recall = 0;
    double se = 0;
};

/// Recall by normal theory, for Benjamini and Hochberg's procedure. No figure of a plan is the formula's own:
/// it chooses what to simulate, reads between the simulated points, and carries the pilot's uncertainty to
/// them.
class PowerFormula {
public:
    /// For each of some genes that may respond, 1 / (patients · the variance of its estimate).
    using Precisions = std::vector<double>;

    struct Setting {
        double n_genes = 0;
        double n_responsive = 0;
        double effect_spread = 0;  ///< As in EffectParameters.
        double fdr = 0.05;
    };

    /// `folds` are the same genes' precisions without each fold of the pilot's patients: none, or at least
    /// two.
    PowerFormula(Precisions whole, std::vector<Precisions> folds, Setting setting);
    /// For the first pair of the parameters, whose effect and number of samples do not matter.
    PowerFormula(const Pilot& pilot, const PilotParameters& parameters, double fdr);

    /// The strength that gives this recall, and the reverse.
    [[nodiscard]] double needed(double recall) const;
    [[nodiscard]] double recall(double strength) const;

    /// Of the true recall, given what the pilot and the simulations leave open.
    [[nodiscard]] Ranged range_of(const SimulatedRecall& point) const;
    /// The strength at which the simulations reach `aim`. Each point gives an estimate along the formula's
    /// curve, and the nearest and surest count most. There must be a point.
    [[nodiscard]] Ranged reach(double aim, std::span<const SimulatedRecall> points) const;

    /// The share of a typical gene's variance that more cells would remove.
    [[nodiscard]] double counting_share() const { return counting_share_; }

private:
    [[nodiscard]] double found(const Precisions& genes, double strength, double threshold) const;
    [[nodiscard]] double threshold_at(double recall) const;
    [[nodiscard]] double needed(const Precisions& genes, double recall) const;
    /// Half the range of needed(), by the jackknife and Student's t.
    [[nodiscard]] double pilot_margin(double recall) const;

    Precisions whole_;
    std::vector<Precisions> folds_;
    Setting setting_;
    double counting_share_ = 1;
};

/// Roughly the seconds of one core to simulate and fit one cohort, for the index type of Pilot::pair()
/// alone.
[[nodiscard]] double seconds_per_cohort(const Pilot& pilot, const PilotParameters& parameters);

}  // namespace spide
