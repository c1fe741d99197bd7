#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "spide/store/store.hpp"
#include "store/file.hpp"

namespace spide {

/// The changes to a store since its last save. Each entry states a value and not a step, so replaying
/// a journal over a store that already has it changes nothing.
class Journal {
public:
    explicit Journal(std::filesystem::path path);

    void add(const Record& record);
    void add(const StudyRun& run);
    void set_interruptions(JobId job, std::uint32_t count);

    [[nodiscard]] bool has_unwritten() const { return !unwritten_.empty(); }
    /// Appends the entries so far. The first call creates the file, which must not exist.
    void write();
    void sync();
    /// Removes the file and forgets the entries.
    void drop();

private:
    void add_entry(std::string_view payload);

    std::filesystem::path path_;
    std::optional<File> file_;
    std::string unwritten_;
};

/// Applies the bytes of the journal at `path` to `contents`. An entry that is torn or damaged is passed
/// over, so its job runs again. Throws InputError if the file is foreign or from a newer format.
void replay_journal(std::string_view bytes, const std::filesystem::path& path, StoreContents& contents);

}  // namespace spide
