#include <fmt/format.h>

#include "commands.hpp"
#include "spide/error.hpp"

namespace spide::cli {
namespace {

struct Command {
    std::string_view name;
    std::string_view summary;
    ExitCode (*run)(Arguments);
};

const std::initializer_list<Command> commands = {
    // Studies
    {"status", "say which jobs of a study are done, missing and failed", status_command},
    {"export", "write the tables of a study as CSV", export_command},
    {"report", "write the figures of a study as one HTML file", report_command},
    {"merge", "join the stores of several shards", merge_command},

    // Cohorts
    {"simulate", "write one simulated data set, with its truth", simulate_command},
    {"fit", "test a cohort for niche effects that differ between conditions", fit_command},
    {"plan", "say from a pilot how many patients a study needs", plan_command},

    // Images
    {"segment", "segment a mass-spectrometry image", segment_command},
    {"compare", "test the ions of an imaging study for differences between conditions", compare_command},
};

std::string list_commands() {
    std::string list = "Commands:";
    for (const auto& command : commands) list += fmt::format("\n  {:<10}{}", command.name, command.summary);
    return list;
}

ExitCode dispatch(Arguments arguments) {
    if (arguments.empty() || arguments.front().starts_with('-')) {
        const auto description =
            list_commands() + "\n\nEach command has its own --help. spide_mpi runs studies.";
        parse(arguments, {"spide COMMAND [ARGUMENTS]", description, "spide status results/quick.h5"}, {});
        throw InputError("name a command.\n" + list_commands());
    }
    for (const auto& command : commands) {
        if (command.name == arguments.front()) return command.run(arguments.subspan(1));
    }
    throw InputError(fmt::format("there is no command \"{}\".\n{}", arguments.front(), list_commands()));
}

}  // namespace
}  // namespace spide::cli

int main(int argc, char** argv) {
    return spide::cli::run_main("spide", argc, argv, spide::cli::dispatch);
}
