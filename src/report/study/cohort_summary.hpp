#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "spide/simulate/cohort.hpp"

namespace spide::report {

struct GeneSummary {
    double mean = 0;
    double detection = 0;  ///< The share of cells with a count.
    /// By moments within each sample and type, and for a marker in its own type alone. NaN without counts.
    double bcv = 0;
    std::vector<double> type_means;  ///< NaN for a type without cells.
};

/// What the simulator's figures show of a data set's counts.
struct CohortSummary {
    static constexpr std::size_t n_count_bins = 16;

    /// The share of entries that are 0, 1, 2, ...; the last bin holds all larger ones too.
    std::array<double, n_count_bins> count_shares{};
    std::vector<double> depths;
    std::vector<GeneSummary> genes;
    /// For planted genes by category, then for the others: in each sample, log₂ of the mean count in the
    /// index cells of above-median potential over that in the rest. Not finite where either has no count.
    std::array<std::vector<double>, 6> contrasts;
};

/// One pass over the counts.
[[nodiscard]] CohortSummary summarise_cohort(const SimulatedCohort& data);

}  // namespace spide::report
