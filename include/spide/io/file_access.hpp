#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

namespace spide {

/// Who may read and write a file: what it hands on to the file that replaces it.
struct FileAccess {
    std::filesystem::perms permissions{};
    gid_t group = 0;
};

/// Of the regular file that `path` leads to, if there is one.
[[nodiscard]] std::optional<FileAccess> access_of(const std::filesystem::path& path);

/// Sets as much as the system allows: a user may not be in the group, and some file systems have no modes.
void set_access(const std::filesystem::path& path, const FileAccess& access);

}  // namespace spide
