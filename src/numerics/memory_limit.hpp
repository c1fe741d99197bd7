#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace spide {

/// The memory that a process may use: the machine's, or less where Slurm or a container has set a limit on
/// its cgroup or on one above that, in version 1 or 2. Swap does not count.
struct MemoryLimit {
    std::uint64_t bytes = 0;
    bool set_by_cgroup = false;
};

/// Reads /proc and the cgroups under `root`. What cannot be read sets no limit.
[[nodiscard]] MemoryLimit read_memory_limit(const std::filesystem::path& root);

/// That of this process, read once.
[[nodiscard]] const MemoryLimit& memory_limit();

/// If `bytes` exceed the limit, words for a message: "32.0 GB, and this machine has 16.0 GB".
[[nodiscard]] std::optional<std::string> memory_shortage(std::uint64_t bytes,
                                                         const MemoryLimit& limit = memory_limit());

}  // namespace spide
