#pragma once

#include <boost/program_options/options_description.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spide::cli {

namespace po = boost::program_options;

enum class ExitCode : int {
    done = 0,
    failed = 1,     ///< A job failed, or the system did.
    bad_input = 2,  ///< An InputError ended the command.
    stopped = 75,   ///< Stopped early with work left: EX_TEMPFAIL of sysexits.h.
};

/// The words after the name of the program, or of the command.
using Arguments = std::span<const std::string>;

/// What --help shows, and how many operands (the words that belong to no option) are allowed.
struct Usage {
    std::string_view synopsis;  ///< "spide export STORE --out DIR"
    std::string_view description;
    std::string_view example;
    std::size_t min_operands = 0;
    std::size_t max_operands = 0;
};

/// Stores the options in the variables that `options` names, and returns the operands.
/// Throws InputError for a wrong command line. --help and --version end the command from here.
std::vector<std::string> parse(Arguments arguments, const Usage& usage, po::options_description options);

/// Reads the value of `option` as a whole number from `min` to `max`, or throws InputError.
/// Boost's own conversion would turn -1 into a huge unsigned number.
[[nodiscard]] std::uint64_t whole_number(std::string_view option, std::string_view text, std::uint64_t min,
                                         std::uint64_t max);

/// As a POSIX shell would read it back.
[[nodiscard]] std::string command_text(std::string_view command, Arguments arguments);

/// Of a list with commas between them, trimmed, and without the empty ones.
[[nodiscard]] std::vector<std::string> items_of(const std::string& list);

/// The value of the environment variable SPIDE_SIMD; empty if it is unset.
[[nodiscard]] std::string requested_simd_target();

/// The body of every `main`: applies SPIDE_SIMD, calls `command`, and turns what it throws into one
/// message on standard error and an exit code.
[[nodiscard]] int run_main(std::string_view program, int argc, char** argv,
                           const std::function<ExitCode(Arguments)>& command);

}  // namespace spide::cli
