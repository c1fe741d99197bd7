#pragma once

#include <span>
#include <vector>

#include "model/strata.hpp"

namespace spide {

/// What a test between patients knows of one.
struct PatientLabel {
    bool responder = false;
    std::uint32_t batch = 0;  ///< Its Sample::stratum, renumbered from 0 among the patients at hand.
};

/// One for each of `patients`' strata, which are those of one type.
[[nodiscard]] std::vector<PatientLabel> labels_of(const Cohort& cohort, std::span<const Stratum> patients);

[[nodiscard]] std::size_t count_batches(std::span<const PatientLabel> patients);

/// The precision of a difference between the conditions within batches, if each patient has unit variance.
/// It is 0 if no batch holds both conditions.
[[nodiscard]] double contrast_precision(std::span<const PatientLabel> patients);

/// Throws InputError if the cohort has strata and none holds both conditions.
void check_strata(const Cohort& cohort);

}  // namespace spide
