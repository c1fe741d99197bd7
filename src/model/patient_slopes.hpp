#pragma once

#include <span>
#include <vector>

#include "model/index_model.hpp"

namespace spide {

/// One patient's slopes on all covariates, for a tile of genes: one scoring step from the slopes that all
/// patients share, less those.
struct PatientSlope {
    bool responder = false;
    LaneMatrix slope;
    LaneMatrix model_variance;  ///< The inverse of the information. It weighs the patient.
    /// Half the model's and half the sandwich estimate. Dividing by it keeps the tails of a sparse gene's
    /// statistic light.
    LaneMatrix variance;
};

using TileSlopes = std::vector<PatientSlope>;

[[nodiscard]] TileSlopes patient_slopes(const IndexModel& index, std::span<const PatientMoments> moments);

/// Each condition's weighted mean of slopes, when the true slopes vary between patients with covariance
/// `between`. Each condition must have a patient. Both arguments must outlive the object.
class ConditionMeans {
public:
    ConditionMeans(const TileSlopes& patients, const LaneMatrix& between);

    /// Responders less the others.
    [[nodiscard]] LaneMatrix difference() const { return groups_[1].mean - groups_[0].mean; }
    [[nodiscard]] LaneMatrix difference_variance() const { return groups_[1].variance + groups_[0].variance; }

    /// With r a patient's slope less its condition's mean, and W its weight.
    struct Residuals {
        LaneMatrix excess;  ///< Σ (Wr)(Wr)ᵀ less its expectation: 0 on average at the true `between`.
        LaneMatrix sensitivity;  ///< Σ Var(Wr) W. A change Δ in `between` moves the excess by about −S½ Δ S½.
        Doubles scale{};         ///< Σ rᵀWr over its expectation.
        Doubles expected_scatter{};     ///< Of Σ (Wr)ᵀ between (Wr).
        Doubles scatter_sensitivity{};  ///< Its derivative in the log of a factor on the true covariance.
    };
    [[nodiscard]] Residuals residuals() const;

private:
    struct Patient {
        const PatientSlope* own;
        LaneMatrix inverse_weight;
        LaneMatrix weight;
        LaneMatrix weighted_variance;  ///< Of W · slope.
    };
    struct Group {
        LaneMatrix inverse_weight;
        LaneMatrix mean;
        LaneMatrix variance;
    };

    const LaneMatrix* between_;
    std::vector<Patient> patients_;
    std::array<Group, 2> groups_;
};

}  // namespace spide
