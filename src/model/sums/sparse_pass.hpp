#pragma once

#include "model/sums/patient_sums.hpp"

namespace spide {

/// Every gene's sums with all slopes at 0, from its counts that are not 0. A cell's mean is then its size
/// factor times a rate for its section. All of a section's cells get the 1 + ψμ of a typical one, so that the
/// zeros' part of every sum is the section's own, times a number for each gene.
[[nodiscard]] PatientSums sums_without_slopes(const IndexTerms& terms);

}  // namespace spide
