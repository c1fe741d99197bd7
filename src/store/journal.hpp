#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "store/entries.hpp"
#include "store/file.hpp"

namespace spide {

/// The changes to a store since its last save.
class Journal {
public:
    explicit Journal(std::filesystem::path path);

    /// Those that are not yet written.
    [[nodiscard]] LogEntries& entries() { return unwritten_; }
    /// Appends the entries so far. The first call creates the file, which must not exist.
    void write();
    void sync();
    /// Removes the file and forgets the entries.
    void drop();

private:
    std::filesystem::path path_;
    std::optional<File> file_;
    LogEntries unwritten_;
};

/// Applies the bytes of the journal at `path` to `contents`. An entry that is torn or damaged is passed
/// over, so its job runs again. Throws InputError if the file is foreign or from a newer format.
void replay_journal(std::string_view bytes, const std::filesystem::path& path, StoreContents& contents);

}  // namespace spide
