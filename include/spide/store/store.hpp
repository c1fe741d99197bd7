#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "spide/store/contents.hpp"

namespace spide {

/// Reads a store and its journal, even while a run is writing them, and changes nothing.
/// Throws InputError if it is missing, foreign, from a newer format, or damaged in more than its tables.
[[nodiscard]] StoreContents read_store(const std::filesystem::path& path);

/// What a run on this path would start from. As read_store, but the HDF5 file may be missing: then there is
/// no scenario, and no records but those of a journal that was left behind.
[[nodiscard]] StoreContents read_resumable(const std::filesystem::path& path);

/// As read_store, but of a damaged store it gives all that is intact, which may lack a scenario.
[[nodiscard]] StoreContents salvage_store(const std::filesystem::path& path);

class Journal;
class Lease;

/// The only writer of a store for as long as it lives. Changes go to the journal, and save() folds them
/// into the HDF5 file. A kill at any moment leaves a store that opens and has all that was flushed.
/// A failure to write is a std::runtime_error, and leaves the store in that same state.
class StoreWriter {
public:
    /// Takes the lease and reads what there is; unless the contents' tables are current, save() must come
    /// before flush(). Throws InputError where read_store would, except for a missing store, and if another
    /// writer lives.
    explicit StoreWriter(const std::filesystem::path& path);
    StoreWriter(const StoreWriter&) = delete;
    StoreWriter& operator=(const StoreWriter&) = delete;
    ~StoreWriter();

    [[nodiscard]] const StoreContents& contents() const { return contents_; }
    /// How long the file took to read.
    [[nodiscard]] double reading_seconds() const { return reading_seconds_; }

    void add(Record record);
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);
    /// For other changes. Unlike those above, they last only once saved.
    [[nodiscard]] StoreContents& edit() { return contents_; }

    /// After this the changes survive the death of the process.
    void flush();
    /// After this they survive the death of the machine too.
    void sync();
    /// Replaces the HDF5 file, and drops the journal. The contents must have a scenario.
    void save(std::vector<Table> tables);

private:
    std::filesystem::path path_;
    std::unique_ptr<Lease> lease_;
    std::unique_ptr<Journal> journal_;
    StoreContents contents_;
    double reading_seconds_ = 0;
};

}  // namespace spide
