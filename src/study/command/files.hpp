#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

#include "study/command/command.hpp"

/// The files that a command is made of. Relative paths start from `folder`, which is the scenario's.
namespace spide::study {

/// A name with a slash is a path, and any other is looked for on PATH. Throws InputError unless it is
/// there and may be executed.
[[nodiscard]] std::filesystem::path find_program(const Command& command, const std::filesystem::path& folder);

/// Command::hashes, of its `files` and of each word that is a file's name or ends in = and one.
/// A compiled program on PATH that is given such a file is taken for an interpreter and left out, since it
/// differs between hosts and updates. Throws InputError for a script that is missing or unreadable.
[[nodiscard]] FileHashes hash_files(const Command& command, const std::filesystem::path& folder);

/// The same of the words that name a file once the options in `settings` are put in. `known` holds those that
/// were hashed before, and gains the new; if `folder` is empty, they are all that there is.
[[nodiscard]] FileHashes hash_option_files(const Command& command, const Settings& settings,
                                           const std::filesystem::path& folder, FileHashes& known);

/// Keeps the result of an edited script from being filed under the hash of the old one.
class FileWatch {
public:
    /// Throws std::runtime_error unless each file still has its hash.
    FileWatch(const Command& command, FileHashes option_files, const std::filesystem::path& folder);

    /// Throws std::runtime_error if a file has been written to since, even if it was then put back.
    void check_untouched() const;

private:
    /// Inode, size, and the time of the last change in seconds and nanoseconds.
    using Stamp = std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>;
    [[nodiscard]] static Stamp stamp_of(const std::filesystem::path& path);

    struct Watched {
        std::string name;
        std::filesystem::path path;
        Stamp stamp;
    };
    std::vector<Watched> files_;
};

}  // namespace spide::study
