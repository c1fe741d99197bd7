#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "study/parameters/json_node.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// What a job replaces within the words of a command.
namespace placeholder {
inline constexpr const char* input = "{input}";
inline constexpr const char* output = "{output}";
inline constexpr const char* densities = "{densities}";
inline constexpr const char* sigma = "{sigma}";
inline constexpr const char* seed = "{seed}";
inline constexpr const char* replicate = "{replicate}";
}  // namespace placeholder

enum class InputFormat { folder, h5ad, imzml, csv };
inline constexpr std::array<std::string_view, 4> input_formats{"folder", "h5ad", "imzml", "csv"};

/// What an arm with a command may have, beside arm options.
inline constexpr std::array<std::string_view, 7> command_keys{"command",    "timeout", "input", "files",
                                                              "repeatable", "options", "hashes"};

/// By default an hour: long enough for most methods, and a script that hangs does not use up an allocation.
[[nodiscard]] const Parameter& timeout_parameter();

enum class CommandRole { method, generator };

/// The user's own method or generator of data, which is another program.
struct Command {
    std::vector<std::string> words;  ///< The program, then its arguments.
    double timeout = 0;  ///< Seconds. No part of a job's identity: a failed job runs again anyway.
    InputFormat input = InputFormat::folder;
    std::vector<std::string> files{};  ///< That it depends on and does not name.
    bool repeatable = true;  ///< Whether the same job gives the same result, so that a change can be seen.
    /// Of the content of each file that decides its results, by the name that the scenario gives the file.
    /// The resolved scenario holds them, so that a store needs none of the files.
    FileHashes hashes{};
    Settings options{};    ///< Its own, with their defaults. Each has a placeholder of its name.
    std::string digest{};  ///< A hash of all that decides its results, but for the options.

    /// As CommandJobs::edition.
    [[nodiscard]] std::string edition_name() const { return "edition of " + digest; }
    /// Those of `options`, to which they refer.
    [[nodiscard]] std::vector<Parameter> parameters() const;
    /// `options`, changed by those of `settings` that belong to them.
    [[nodiscard]] Settings options_under(const Settings& settings) const;
    [[nodiscard]] bool uses(std::string_view placeholder) const;
    /// Whether it is given an image and returns an ROI, and not a cohort and tests.
    [[nodiscard]] bool takes_images() const {
        return input == InputFormat::imzml || input == InputFormat::csv;
    }
    [[nodiscard]] const Domain& domain() const;
    /// Whether the arm option `sigma` reaches it.
    [[nodiscard]] bool uses_sigma() const { return uses(placeholder::sigma) || uses(placeholder::densities); }
};

/// The method of an arm that has this command. No scenario can choose it by name.
[[nodiscard]] const DomainMethod& command_method(const Command& command);

/// Reads the command_keys of an arm, or of a family's data. Given the scenario's `folder` it hashes the files
/// as they are now; if that is empty it takes `hashes` as written and opens nothing. Throws InputError.
[[nodiscard]] Command read_command(const JsonNode& owner, CommandRole role, const std::string& folder);

/// Throws InputError for an arm option that cannot reach the command.
void refuse_ignored(const Command& command, const Settings& options);

}  // namespace spide::study
