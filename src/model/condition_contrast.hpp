#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/patient_labels.hpp"
#include "model/patient_slopes.hpp"

namespace spide {

/// The weighted regression of patients' slopes on their batch and their condition, when the true slopes vary
/// between patients with covariance `between`. A patient's weight W is the inverse of that plus its model
/// variance. Some batch must hold both conditions. The arguments must outlive the object.
class ConditionContrast {
public:
    ConditionContrast(std::span<const PatientSlope> slopes, std::span<const PatientLabel> labels,
                      const LaneMatrix& between);

    /// Responders less the others.
    [[nodiscard]] const LaneMatrix& difference() const { return difference_; }
    [[nodiscard]] const LaneMatrix& variance() const { return variance_; }

    struct Scale {
        Doubles ratio{};  ///< Σ rᵀWr over its expectation, where r is a patient's residual.
        Doubles df{};     ///< At least 1.
    };
    [[nodiscard]] Scale scale() const;

    /// What the residuals say of `between`.
    struct Residuals {
        LaneMatrix excess;  ///< Σ (Wr)(Wr)ᵀ less its expectation: 0 on average at the true `between`.
        LaneMatrix sensitivity;  ///< Σ Var(Wr) W. A change Δ in `between` moves the excess by about −S½ Δ S½.
        Doubles expected_scatter{};     ///< Of Σ (Wr)ᵀ between (Wr).
        Doubles scatter_sensitivity{};  ///< Its derivative in the log of a factor on the true covariance.
    };
    [[nodiscard]] Residuals residuals() const;

private:
    struct Weights {
        LaneMatrix weight;
        LaneMatrix weighted_variance;  ///< Of W · slope.
    };
    /// The patients of one batch and condition.
    struct Group {
        LaneMatrix weight;
        LaneMatrix weighted_slope;
        LaneMatrix weighted_variance;
        LaneMatrix effect =
            {};  ///< Their fitted slope is the batch's weighted mean plus this times the difference.
        LaneMatrix fitted = {};
        LaneMatrix leverage = {};  ///< How the fitted slope follows a patient's W · slope.
    };
    struct Batch {
        std::array<Group, 2> groups;
        LaneMatrix inverse_weight = {};
    };

    [[nodiscard]] const Group& group_of(std::size_t patient) const {
        return batches_[labels_[patient].batch].groups[labels_[patient].responder ? 1 : 0];
    }
    void weigh_patients();
    void solve();
    /// Of each condition's fitted slope.
    [[nodiscard]] std::array<LaneMatrix, 2> fitted_variances(const Batch& batch) const;

    std::span<const PatientSlope> slopes_;
    std::span<const PatientLabel> labels_;
    const LaneMatrix* between_;
    std::vector<Weights> patients_;
    std::vector<Batch> batches_;
    LaneMatrix weighted_true_variance_;  ///< Σ W Var(slope)
    LaneMatrix model_variance_;          ///< Of the difference, if each W were the inverse of that variance.
    LaneMatrix difference_;
    LaneMatrix variance_;
};

}  // namespace spide
