#pragma once

#include <string>

#include "spide/store/store.hpp"
#include "spide/study/study.hpp"

/// Which of a store's results its tables cover.
namespace spide {

/// `study`, which `selection` made, with the store's higher number of replicates if an earlier run's
/// --replicates raised it and the scenario is otherwise the same. The same jobs are selected.
[[nodiscard]] Study keep_raised_replicates(const Study& study, Selection selection,
                                           const StoreContents& store);

/// A sentence that counts the store's results that the study does not name; empty if there are none.
[[nodiscard]] std::string note_of_unnamed_results(const Study& study, const StoreContents& store);

}  // namespace spide
