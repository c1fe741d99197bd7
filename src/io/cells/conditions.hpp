#pragma once

#include <vector>

#include "io/cells/levels.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// The conditions that a fit compares.
struct Conditions {
    std::vector<std::uint32_t> levels;  ///< Of the column, with the reference first.
    std::vector<double> trend = {};     ///< The value of each of them, if they make a trend.
    bool are_stages = false;            ///< Whether the trend counts them from 0.

    /// Where a level stands in `levels`, or past their end.
    [[nodiscard]] std::size_t place_of(std::uint32_t level) const;
};

/// Whether the options need a column of conditions, or say anything about one.
[[nodiscard]] bool reads_conditions(const CohortReadOptions& options);

/// Of those that the cells have. Without a column there is one.
[[nodiscard]] Conditions choose_conditions(JoinedColumn condition, Records cells,
                                           const CohortReadOptions& options);

/// Names the cohort's conditions and gives each sample its own. `of_samples` holds their levels.
void assign_conditions(JoinedColumn condition, const Conditions& conditions,
                       std::span<const std::uint32_t> of_samples, CohortInput& input);

}  // namespace spide
