#include <fmt/format.h>

#include "commands.hpp"
#include "report_file.hpp"
#include "stored_scenario.hpp"

namespace spide::cli {

ExitCode report_command(Arguments arguments) {
    constexpr Usage usage{.synopsis = "spide report STORE [--out FILE.html] [--scenario N] [--force]",
                          .description =
                              "Writes the figures of a study as one HTML file that opens offline.\n"
                              "It may be used while the study runs.",
                          .example = "spide report results/all.h5",
                          .min_operands = 1,
                          .max_operands = 1};
    std::string out;
    std::string scenario;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("FILE.html"), "the file to write; by default beside the store");
    add("force", po::bool_switch(&force), "replace a file there that is not a report");
    add_scenario_option(options, scenario);
    const std::filesystem::path store = parse(arguments, usage, options).front();

    auto path = out.empty() ? report_beside(store) : std::filesystem::path(out);
    if (out.empty() && !scenario.empty())
        path.replace_filename(fmt::format("{}-scenario{}.html", path.stem().string(), scenario));
    write_report(open_store(store, scenario), store, path, force);
    fmt::print(stderr, "Wrote {}\n", path.string());
    return ExitCode::done;
}

}  // namespace spide::cli
