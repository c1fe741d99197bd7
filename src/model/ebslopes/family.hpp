#pragma once

#include <vector>

#include "model/ebslopes/gate.hpp"
#include "model/ebslopes/result_table.hpp"

namespace spide {

/// The results of questions that share one error rate, before any is called: of one index type, or of all.
struct FamilyResults {
    std::vector<std::vector<ResultTable>> tables = {};  ///< For each question and bandwidth.
    std::vector<GatedIndex> indexes = {};               ///< Those that have tests.
    bool lacks_genes = false;                           ///< Whether an index type has too few to be tested.
    /// The values that the tables' PatientSlopes::places refer to, once their index types are absorbed.
    std::vector<SampleSlope> slopes = {};

    /// Takes in those of one index type.
    void absorb(FamilyResults part, std::size_t n_samples);
};

/// Sets q over all of them, and chooses the bandwidths. Several levels give the table of any difference, with
/// theirs as Fit::further. `labellings` has a list for each question.
[[nodiscard]] Fit call_family(FamilyResults family, std::span<const LabellingList> labellings,
                              const ProgressListener& on_progress);

}  // namespace spide
