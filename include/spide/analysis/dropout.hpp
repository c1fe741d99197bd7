#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/stats/proportions.hpp"

namespace spide {

/// Whether a patient counts in the tests of an index type.
enum class Participation : std::uint8_t {
    usable,
    too_few_cells,
    no_counts,  ///< No gene has a count in its cells of the type.
    no_slopes,  ///< It has fewer than half of the (gene, niche) slopes that any patient has.
};

/// As in dropout.csv.
[[nodiscard]] std::string_view name_of(Participation participation);

/// What one patient gives to an index type.
struct Contribution {
    std::size_t n_cells = 0;
    double share_of_slopes = 1;  ///< As in PatientSlopes::shares.
    bool has_counts = true;
};

/// Who is left out of one index type's tests. Where that follows the condition, the patients that remain are
/// no fair sample of it, and no null data set can show the bias.
struct Dropout {
    std::uint32_t type = 0;
    std::vector<std::size_t> n_cells;          ///< For each sample.
    std::vector<Participation> participation;  ///< For each sample.
    Proportion reference;                      ///< The usable samples of each condition.
    Proportion tested;
    double p = 1;  ///< Fisher's, for usable against condition.

    /// Fisher's p cannot fall below 0.05 with three patients on each side, so it also counts if one condition
    /// keeps all its patients and the other none.
    [[nodiscard]] bool follows_condition() const;
};

/// A patient needs `fewest_cells`, a count, and half of the slopes.
[[nodiscard]] Dropout find_dropout(std::span<const Sample> samples, std::uint32_t type,
                                   std::span<const Contribution> contributions, std::size_t fewest_cells);

}  // namespace spide
