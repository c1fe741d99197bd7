#pragma once

#include <span>
#include <vector>

#include "model/patients/patient_labels.hpp"
#include "model/slopes/one_step.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// What the patients' slopes say of one triplet.
struct SlopeTests {
    TripletEstimate pooled;     ///< Of the mean slope.
    TripletEstimate condition;  ///< Of the difference between the conditions, within strata.
    std::size_t n_patients = 0;
    double p_heterogeneity = 0;  ///< Of Cochran's Q; NaN with fewer than two patients.
};

/// The second stage of `slopes`, for each gene. A patient weighs 1 / (its variance + DerSimonian and Laird's
/// τ²). The pooled test moderates its variance towards a trend in the genes' `abundances`. The condition test
/// has an HC2 standard error with Bell and McCaffrey's df.
[[nodiscard]] std::vector<SlopeTests> test_slopes(const NicheSlopes& niche,
                                                  std::span<const PatientLabel> patients,
                                                  std::span<const double> abundances);

}  // namespace spide
