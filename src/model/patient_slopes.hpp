#pragma once

#include <vector>

#include "model/index_model.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// One patient's slopes on all covariates, for a tile of genes: one scoring step from the slopes that all
/// patients share, less those.
struct PatientSlope {
    LaneMatrix slope;
    LaneMatrix model_variance;  ///< The inverse of the information. It weighs the patient.
    /// Half the model's and half the sandwich estimate. Dividing by it keeps the tails of a sparse gene's
    /// statistic light.
    LaneMatrix variance;
    /// How many directions only a ridge determines, as when the patient has fewer cells than there are
    /// slopes. There the slope is 0, however large its variance.
    Doubles n_idle{};
    Doubles idle_variance{};  ///< The ratio of the two variances in those directions.
};

/// One for each patient of the model.
[[nodiscard]] std::vector<PatientSlope> patient_slopes(const IndexModel& index, std::size_t tile,
                                                       const TileFit& fit);

/// The same with the shared slopes added, as users see them: patients × covariates, patient after patient.
[[nodiscard]] std::vector<Lanes<SampleSlope>> reported_slopes(const IndexModel& index, std::size_t tile,
                                                              const TileFit& fit);

}  // namespace spide
