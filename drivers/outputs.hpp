#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spide::cli {

/// The files that a command may write, all in one folder. OutputSet writes them.
struct OutputPlan {
    std::filesystem::path folder;  ///< Where --out names a file, its parent_path().
    /// The first is the one without which the others are of no use. It goes first and comes last.
    std::vector<std::string> names;
    std::vector<std::filesystem::path> inputs;  ///< What the command reads.
    bool force = false;                         ///< The option --force.
    /// Runs with the same folder and claim exclude each other. It is empty where --out names the folder.
    /// Where --out names a file, it is the name of a file that any rival would write too.
    std::string claim = {};
};

/// Throws InputError if one of the files is an input, by whatever path or link; if a folder or a device has
/// its name; or if it exists and `force` is not set. It changes nothing, so call it before any long work.
void check_outputs(const OutputPlan& plan);

/// Creates the folder of --out if need be. Throws InputError unless it can then be written to.
void create_output_folder(const std::filesystem::path& folder);

}  // namespace spide::cli
