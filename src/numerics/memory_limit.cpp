#include "numerics/memory_limit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

namespace spide {
namespace {

namespace fs = std::filesystem;

/// What differs between the two versions of cgroups(7).
struct Hierarchy {
    std::string_view file_system;
    std::string_view controller;  ///< Empty for version 2, which names no controller.
    std::string_view limit_file;

    [[nodiscard]] bool is_among(std::string_view controllers) const {
        return fmt::format(",{},", controllers).find(fmt::format(",{},", controller)) != std::string::npos;
    }
};

constexpr Hierarchy version_1{"cgroup", "memory", "memory.limit_in_bytes"};
constexpr Hierarchy version_2{"cgroup2", "", "memory.max"};

/// Empty if this process has none in the hierarchy.
fs::path own_cgroup(const fs::path& root, const Hierarchy& hierarchy) {
    std::ifstream file(root / "proc/self/cgroup");
    std::string id;
    std::string controllers;
    std::string path;
    while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
        if (hierarchy.is_among(controllers)) return path;
    }
    return {};
}

struct Mount {
    fs::path cgroup;  ///< The topmost that it shows, which in a container need not be the root.
    fs::path folder;
};

std::vector<Mount> mounts_of(const fs::path& root, const Hierarchy& hierarchy) {
    std::vector<Mount> mounts;
    std::ifstream file(root / "proc/self/mountinfo");
    for (std::string line; std::getline(file, line);) {
        // proc(5): id, parent, device, root, mount point, ..., "-", type, source, options.
        std::istringstream fields(line);
        Mount mount;
        std::string skipped;
        std::string type;
        std::string options;
        fields >> skipped >> skipped >> skipped >> mount.cgroup >> mount.folder;
        while (fields && skipped != "-") fields >> skipped;
        fields >> type >> skipped >> options;
        if (type == hierarchy.file_system && (hierarchy.controller.empty() || hierarchy.is_among(options)))
            mounts.push_back(mount);
    }
    return mounts;
}

/// The folders of this process's cgroup and of all above it that it can see.
std::vector<fs::path> enclosing_cgroups(const fs::path& root, const Hierarchy& hierarchy) {
    const auto own = own_cgroup(root, hierarchy);
    std::vector<fs::path> folders;
    for (const auto& mount : mounts_of(root, hierarchy)) {
        const auto descent = own.lexically_relative(mount.cgroup);
        if (descent.empty() || *descent.begin() == "..") continue;
        folders.push_back(root / mount.folder.relative_path());
        for (const auto& name : descent) folders.push_back(folders.back() / name);
    }
    return folders;
}

}  // namespace

MemoryLimit read_memory_limit(const fs::path& root) {
    MemoryLimit limit{static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE))};
    for (const auto& hierarchy : {version_1, version_2}) {
        for (const auto& folder : enclosing_cgroups(root, hierarchy)) {
            // For no limit, version 1 has a huge number and version 2 the word "max".
            std::ifstream file(folder / hierarchy.limit_file);
            if (std::uint64_t bytes = 0; file >> bytes && bytes < limit.bytes) limit = {bytes, true};
        }
    }
    return limit;
}

const MemoryLimit& memory_limit() {
    static const MemoryLimit limit = read_memory_limit("/");
    return limit;
}

std::optional<std::string> memory_shortage(std::uint64_t bytes, const MemoryLimit& limit) {
    if (bytes <= limit.bytes) return std::nullopt;
    return fmt::format("{:.1f} GB, and this {} {:.1f} GB", static_cast<double>(bytes) / 1e9,
                       limit.set_by_cgroup ? "job or container may use" : "machine has",
                       static_cast<double>(limit.bytes) / 1e9);
}

}  // namespace spide
