#pragma once

#include <span>
#include <vector>

#include "model/sums/patient_sums.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// Fills in Fit::patient_slopes, in a fit of one index type: the slopes of the rows that are wanted, and the
/// share of the tested `pairs` that each of the cohort's samples has slopes in.
void report_slopes(const GeneSums& genes, const std::vector<bool>& is_wanted,
                   std::span<const std::size_t> pairs, std::size_t n_samples, Fit& fit);

}  // namespace spide
