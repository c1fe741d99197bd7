#include "spide/io/file_access.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace spide {

namespace fs = std::filesystem;

std::optional<FileAccess> access_of(const fs::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return FileAccess{static_cast<fs::perms>(status.st_mode) & fs::perms::all, status.st_gid};
}

void set_access(const fs::path& path, const FileAccess& access) {
    constexpr auto same_owner = static_cast<uid_t>(-1);
    [[maybe_unused]] const int refused = ::chown(path.c_str(), same_owner, access.group);
    std::error_code unsupported;
    fs::permissions(path, access.permissions, unsupported);
}

}  // namespace spide
