#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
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

/// All that a store and its journal hold. docs/store.md describes the files.
struct StoreContents {
    std::string scenario;  ///< Resolved.
    Records records;       ///< Whether or not the scenario still names them.
    Interruptions interruptions;
    std::vector<StudyRun> runs;
    std::vector<Table> tables;    ///< As of the last save.
    bool tables_current = false;  ///< Whether they are known to cover every record.

    /// Whether the job has a result, as against a failure or nothing.
    [[nodiscard]] bool has_result(JobId job) const;
    /// A result, once there, is never replaced.
    void add(Record record);
    /// Replaces an earlier state of the same run.
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);
    /// Adds the records, interruptions and runs of another store.
    void merge(StoreContents other);
};

/// Reads a store and its journal, even while a run is writing them, and changes nothing.
/// Throws InputError if it is missing, damaged, foreign or from a newer format.
[[nodiscard]] StoreContents read_store(const std::filesystem::path& path);

class Journal;
class Lease;

/// The only writer of a store for as long as it lives. Changes go to the journal, and save() folds them
/// into the HDF5 file. A kill at any moment leaves a store that opens and has all that was flushed.
/// A failure to write is a std::runtime_error, and leaves the store in that same state.
class StoreWriter {
public:
    /// Takes the lease and reads what there is; unless its tables are current, save() must come before
    /// flush(). Throws InputError where read_store would, except for a missing store, and if another writer
    /// lives.
    explicit StoreWriter(const std::filesystem::path& path);
    StoreWriter(const StoreWriter&) = delete;
    StoreWriter& operator=(const StoreWriter&) = delete;
    ~StoreWriter();

    [[nodiscard]] const StoreContents& contents() const { return contents_; }

    void add(Record record);
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);
    /// Unlike the changes above, this one lasts only once saved.
    void merge(StoreContents other);

    /// After this the changes survive the death of the process.
    void flush();
    /// After this they survive the death of the machine too.
    void sync();
    /// Replaces the HDF5 file, and drops the journal.
    void save(std::string scenario, std::vector<Table> tables);

private:
    std::filesystem::path path_;
    std::unique_ptr<Lease> lease_;
    std::unique_ptr<Journal> journal_;
    StoreContents contents_;
};

}  // namespace spide
