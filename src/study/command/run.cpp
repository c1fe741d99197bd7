#include "study/command/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "numerics/stopwatch.hpp"
#include "spide/numerics/parallel.hpp"
#include "study/command/environment.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

std::string_view name_of(CommandRole role) {
    return role == CommandRole::method ? "command" : "generator";
}

const std::string& folder_of(const JobSite& site) {
    if (site.folder.empty())
        throw std::logic_error("only a study that was read from its scenario runs commands");
    return site.folder;
}

}  // namespace

CommandRun::CommandRun(const Command& command, CommandRole role, const FileHashes& option_files,
                       const JobSite& site)
    : command_(command),
      role_(role),
      site_(site),
      watch_(command, option_files, folder_of(site)),
      folder_(site.keep.empty() ? workspace_.path() : fs::absolute(site.keep)) {}

void CommandRun::run(Replacements values, const Settings& settings) {
    const fs::path temporary = workspace_.path() / "tmp";
    fs::create_directory(temporary);
    const spawn::Launch launch{
        .program = find_program(command_, site_.folder),
        .arguments = arguments_of(command_, std::move(values), settings),
        .environment = command_environment(spawn::own_environment(), thread_count(), site_.folder, temporary),
        .directory = site_.folder};
    if (site_.echo) fmt::print(stderr, "In {}: {:?}\n", site_.folder, fmt::join(launch.arguments, " "));
    const Stopwatch stopwatch;
    ending_ = workspace_.run(launch, std::max(0.0, command_.timeout - seconds_used_), site_.echo);
    seconds_used_ += stopwatch.seconds();
    watch_.check_untouched();
    if (!ending_.status) {
        fail(fmt::format("was killed after {} s. If it needs longer, raise {} timeout.", command_.timeout,
                         role_ == CommandRole::method ? "the arm's" : "its"));
    }
    if (ending_.status != 0) fail(spawn::describe_end(*ending_.status) + ".");
}

void CommandRun::fail(std::string_view did) const {
    std::string message = fmt::format("the {} {}", name_of(role_), did);
    const auto errors = ending_.errors.lines();
    if (const auto lines = errors.empty() ? ending_.output.lines() : errors; !lines.empty()) {
        message += fmt::format(" Its {}output ends:\n    {}", errors.empty() ? "" : "error ",
                               fmt::join(lines, "\n    "));
    }
    // The scratch folder is left out of paths, since it will be gone.
    throw std::runtime_error(replaced(message, {{folder_ / "", ""}}));
}

std::uint64_t command_seed(Seed data, CommandRole role) {
    const std::string text = fmt::format("{} {}", name_of(role), data.value);
    return XXH3_64bits(text.data(), text.size()) >> 33U;
}

}  // namespace spide::study
