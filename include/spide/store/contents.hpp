#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spide/work/record.hpp"
#include "spide/work/table.hpp"

namespace spide {

/// One start of spide_mpi on a store.
struct StudyRun {
    std::uint64_t id = 0;  ///< Random, so that a run is listed once however stores are merged.
    std::string version;
    std::string commit;
    std::string command;
    std::string simd;
    std::string start;  ///< UTC, as 2027-01-31T12:00:00Z.
    std::int64_t ranks = 0;
    std::int64_t threads = 0;  ///< The most that any rank had.
    std::int64_t jobs_done = 0;
    double seconds = 0;
};

/// For each job without a result, how often it was started and its process then ended before it did.
using Interruptions = std::map<JobId, std::uint32_t>;

/// The version of each part of the code that decides results, by its name.
using Versions = std::map<std::string, std::int32_t>;

/// A scenario as it was run. The text and the versions give its jobs' ids, under any later build.
struct HeldScenario {
    std::string text;  ///< Its JSON, with the defaults filled in.
    Versions versions{};
    std::string file{};              ///< The absolute path that it was last read from; empty if unknown.
    bool replicates_raised = false;  ///< Whether its number of replicates is that of --replicates.

    [[nodiscard]] bool has_jobs_of(const HeldScenario& other) const {
        return text == other.text && versions == other.versions;
    }
};

/// All that a store and its journal hold. docs/store.md describes the files.
struct StoreContents {
    /// All that it has held, in the order of their first use. Users count them from 1.
    std::vector<HeldScenario> scenarios;
    std::size_t current = 0;  ///< The one that the tables follow.
    Records records;          ///< The records of all scenarios, not only the current one.
    Interruptions interruptions;
    std::vector<StudyRun> runs;
    std::vector<Table> tables;    ///< As of the last save.
    bool tables_current = false;  ///< Whether they are known to cover every record.
    bool tables_damaged = false;  ///< Whether the file's could not be read, so that there are none here.

    /// There must be one.
    [[nodiscard]] const HeldScenario& scenario() const { return scenarios.at(current); }
    /// Whether the job has a result, as against a failure or nothing.
    [[nodiscard]] bool has_result(JobId job) const;

    /// Returns its place in `scenarios`, where it replaces one with the same jobs.
    std::size_t add(const HeldScenario& scenario);
    /// Adds it, and makes it the current one.
    void hold(const HeldScenario& scenario);
    /// A result, once there, is never replaced.
    void add(Record record);
    /// Replaces an earlier state of the same run.
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);
    /// Adds the scenarios, records, interruptions and runs of another store. The current scenario stays.
    void merge(StoreContents other);
};

}  // namespace spide
