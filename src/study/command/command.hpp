#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "study/parameters/json_node.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// What a job replaces within the words of a command.
namespace placeholder {
inline constexpr std::string_view input = "{input}";
inline constexpr std::string_view output = "{output}";
inline constexpr std::string_view densities = "{densities}";
inline constexpr std::string_view sigma = "{sigma}";
inline constexpr std::string_view seed = "{seed}";
}  // namespace placeholder

enum class InputFormat { folder, h5ad };
inline constexpr std::array<std::string_view, 2> input_formats{"folder", "h5ad"};

/// What an arm with a command may have, beside arm options.
inline constexpr std::array<std::string_view, 6> command_keys{"command", "timeout",    "input",
                                                              "files",   "repeatable", "hashes"};

/// By default an hour: long enough for most methods, and a script that hangs does not use up an allocation.
[[nodiscard]] const Parameter& timeout_parameter();

/// The user's own method, which is another program.
struct Command {
    std::vector<std::string> words;  ///< The program, then its arguments.
    double timeout = 0;  ///< Seconds. No part of a job's identity: a failed job runs again anyway.
    InputFormat input = InputFormat::folder;
    std::vector<std::string> files{};  ///< That it depends on and does not name.
    bool repeatable = true;  ///< Whether the same job gives the same result, so that a change can be seen.
    /// Of the content of each file that decides its results, by the name that the scenario gives the file.
    /// The resolved scenario holds them, so that a store needs none of the files.
    std::map<std::string, std::string> hashes{};
    std::string digest{};  ///< A hash of all that decides its results.

    /// As CommandJobs::edition.
    [[nodiscard]] std::string edition_name() const { return "edition of " + digest; }
    [[nodiscard]] bool uses(std::string_view placeholder) const;
    /// Whether the arm option `sigma` reaches it.
    [[nodiscard]] bool uses_sigma() const { return uses(placeholder::sigma) || uses(placeholder::densities); }
};

/// The method of every arm that has a command. No scenario can choose it by name.
[[nodiscard]] const DomainMethod& command_method();

/// Reads the command_keys of an arm. Given the scenario's `folder` it hashes the files as they are now;
/// if that is empty it takes `hashes` as written and opens nothing. Throws InputError.
[[nodiscard]] Command read_command(const JsonNode& arm, const std::string& folder);

/// Throws InputError for an arm option that cannot reach the command.
void refuse_ignored(const Command& command, const Settings& options);

}  // namespace spide::study
