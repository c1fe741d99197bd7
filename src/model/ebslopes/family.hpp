#pragma once

#include <vector>

#include "model/ebslopes/gate.hpp"
#include "model/ebslopes/result_table.hpp"

namespace spide {

/// The results of questions that share one error rate, before any is called.
struct FamilyResults {
    /// Where a GatedIndex belongs.
    struct Place {
        std::size_t bandwidth = 0;
        std::vector<std::size_t> pairs;  ///< Those of its niches.
    };

    QuestionFamily questions;
    std::vector<std::vector<ResultTable>> tables = {};  ///< For each question and bandwidth.
    std::vector<GatedIndex> indexes = {};               ///< Those that have tests.
    std::vector<Place> places = {};                     ///< One for each of them.
    bool lacks_genes = false;                           ///< Whether an index type has too few to be tested.
};

/// Sets q over all of them, and chooses the bandwidths. Several levels give the table of any difference, with
/// theirs as Fit::further.
[[nodiscard]] Fit call_family(FamilyResults family, const ProgressListener& on_progress);

}  // namespace spide
