#pragma once

#include <optional>
#include <set>
#include <string>

#include "spide/store/contents.hpp"
#include "spide/study/study.hpp"

/// How a study stands to the scenarios that a store has held.
namespace spide {

/// Nothing if this build cannot read the scenario, as when a later one wrote it.
[[nodiscard]] std::optional<Study> try_study(const HeldScenario& held);

/// `study` with what the store remembers of it: its commands' latest editions, and a number of replicates
/// that
/// --replicates raised, if the scenario is otherwise the same. The same jobs are selected.
[[nodiscard]] Study resumed(const Study& study, const StoreContents& store);

/// Whether the store has results, none of the study's file, and none that the study names, whatever the
/// versions. The two then have only a name in common.
[[nodiscard]] bool is_stranger(const Study& study, const StoreContents& store);

/// Makes the study's scenario the current one. The others stay.
void hold(const Study& study, StoreContents& store);

/// Gives an origin to each of the study's records that has none, as in format 1.
void describe_records(const Study& study, Records& records);

/// As StoreContents::merge, but where the two show that a user's command has changed, `other`'s results of it
/// are left out. Returns each, as "command ..." or "generator ...".
[[nodiscard]] std::set<std::string> merge_stores(StoreContents& store, StoreContents other);

/// Makes the scenario the current one if it is an edit of the same file, or leaves out none of the results
/// that the tables show.
void offer_scenario(const HeldScenario& offered, StoreContents& store);

/// Sentences that count the results that the study does not name or need, and say how to reach them. Empty if
/// none.
[[nodiscard]] std::string note_of_other_results(const Study& study, const StoreContents& store);

}  // namespace spide
