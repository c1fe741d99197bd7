#pragma once

#include <cstdint>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/model/options.hpp"

namespace spide {

/// The cell types that a fit uses as index and as niche, each in ascending order.
struct TypeSelection {
    std::vector<std::uint32_t> index;
    std::vector<std::uint32_t> niche;
    std::vector<TypePair> pairs;  ///< Of different types; by index, then by niche.
};

/// Throws InputError for a name that is not one of the cohort's types, or if no pair is left.
[[nodiscard]] TypeSelection select_types(const Cohort& cohort, const FitOptions& options);

/// Tells the listener, if there is one, that the index types before `next` are fitted. Each counts by its
/// cells.
void report_progress(const Cohort& cohort, const FitOptions& options, std::uint32_t next);

}  // namespace spide
