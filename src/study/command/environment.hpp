#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace spide::study {

/// The variables (KEY=VALUE) of a command that starts in `directory`: a rank's `own`, less those that would
/// make it part of the MPI job or the Slurm step, and with its threads and its temporary folder.
[[nodiscard]] std::vector<std::string> command_environment(std::vector<std::string> own,
                                                           std::size_t n_threads,
                                                           const std::filesystem::path& directory,
                                                           const std::filesystem::path& temporary);

}  // namespace spide::study
