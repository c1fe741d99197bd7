#include "command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/variables_map.hpp>
#include <charconv>
#include <cstdlib>
#include <iostream>

#include "spide/error.hpp"
#include "spide/numerics/simd.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

/// Thrown once --help or --version has been answered.
struct Answered {};

void apply_simd_variable() {
    const auto name = requested_simd_target();
    if (name.empty()) return;
    try {
        use_simd_target(name);
    } catch (const InputError& error) {
        throw InputError(fmt::format("SPIDE_SIMD: {}", error.what()));
    }
}

InputError usage_error(std::string_view problem, const Usage& usage) {
    return InputError{fmt::format("{}.\nUsage: {}\nAdd --help for more.", problem, usage.synopsis)};
}

}  // namespace

std::vector<std::string> parse(Arguments arguments, const Usage& usage, po::options_description options) {
    options.add_options()("help,h", "show this help")("version", "show the version, commit and SIMD target");
    std::vector<std::string> operands;
    try {
        // An abbreviation that works today would break when a later release adds an option.
        const auto parsed =
            po::command_line_parser({arguments.begin(), arguments.end()})
                .options(options)
                .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
                .run();
        operands = po::collect_unrecognized(parsed.options, po::include_positional);
        po::variables_map values;
        po::store(parsed, values);
        if (values.count("help") != 0) {
            std::cout << "Usage: " << usage.synopsis << "\n\n"
                      << usage.description << "\n\nOptions:\n"
                      << options << "\nExample:\n  " << usage.example << '\n';
            throw Answered{};
        }
        if (values.count("version") != 0) {
            std::cout << fmt::format("spide {} (commit {}, {})\n", version, commit, simd_target());
            throw Answered{};
        }
        if (operands.size() < usage.min_operands) throw usage_error("an argument is missing", usage);
        po::notify(values);
    } catch (const po::error& error) {
        throw usage_error(error.what(), usage);
    }
    if (operands.size() > usage.max_operands) {
        throw usage_error(fmt::format("\"{}\" is one argument too many", operands[usage.max_operands]),
                          usage);
    }
    return operands;
}

std::uint64_t whole_number(std::string_view option, std::string_view text, std::uint64_t min,
                           std::uint64_t max) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < min || value > max) {
        throw InputError(
            fmt::format("{} is \"{}\"; give a whole number from {} to {}.", option, text, min, max));
    }
    return value;
}

std::string command_text(std::string_view command, Arguments arguments) {
    std::string text(command);
    for (const std::string& word : arguments) {
        const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
            return std::isalnum(c) != 0 ||
                   std::string_view{"-_./=,:+"}.find(static_cast<char>(c)) != std::string_view::npos;
        });
        text += is_plain ? " " + word : " '" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
    }
    return text;
}

std::vector<std::string> items_of(const std::string& list) {
    std::vector<std::string> items;
    boost::split(items, list, boost::is_any_of(","));
    for (std::string& item : items) boost::trim(item);
    std::erase(items, "");
    return items;
}

std::string requested_simd_target() {
    const char* name = std::getenv("SPIDE_SIMD");
    return name == nullptr ? "" : name;
}

int run_main(std::string_view program, int argc, char** argv,
             const std::function<ExitCode(Arguments)>& command) {
    const auto fail = [&](std::string_view message, ExitCode code) {
        std::cerr << fmt::format("{}: {}\n", program, message);
        return code;
    };
    auto code = ExitCode::done;
    try {
        apply_simd_variable();
        code = command(std::vector<std::string>(argv + 1, argv + argc));
    } catch (const Answered&) {
        code = ExitCode::done;
    } catch (const InputError& error) {
        code = fail(error.what(), ExitCode::bad_input);
    } catch (const std::bad_alloc&) {
        code = fail("out of memory.", ExitCode::failed);
    } catch (const std::exception& error) {
        code = fail(error.what(), ExitCode::failed);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        code = fail("cannot write to standard output.", ExitCode::failed);
    }
    return static_cast<int>(code);
}

}  // namespace spide::cli
