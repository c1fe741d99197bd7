#include "study/command/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "spawn/workspace.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/niche/density.hpp"
#include "spide/numerics/parallel.hpp"
#include "study/cohort/domain.hpp"
#include "study/cohort/score.hpp"
#include "study/cohort/settings.hpp"
#include "study/command/environment.hpp"
#include "study/command/files.hpp"
#include "study/command/output.hpp"
#include "work/stopwatch.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

/// The paths of a job, all within one folder.
struct JobFiles {
    JobFiles(const fs::path& folder, InputFormat format)
        : root(folder),
          input(folder / (format == InputFormat::h5ad ? "input.h5ad" : "input")),
          densities(folder / "densities.csv"),
          output(folder / "output.csv") {}

    fs::path root;
    fs::path input;
    fs::path densities;
    fs::path output;
};

void write_input(const fs::path& path, InputFormat format, const Cohort& cohort) {
    if (format == InputFormat::h5ad) return write_h5ad(path, cohort);
    write_cohort_folder(path, cohort);
}

void write_densities(const fs::path& path, const Cohort& cohort, double sigma) {
    const NicheDensities densities = niche_densities(cohort, sigma);
    CsvWriter csv(path);
    for (const std::string& type : cohort.types) csv.field(type);
    csv.end_row();
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        for (std::size_t type = 0; type < cohort.types.size(); ++type) csv.field(densities.at(cell, type));
        csv.end_row();
    }
    csv.close();
}

/// R's set.seed takes 31 bits. The data's own seed would give away the truth.
std::uint64_t command_seed(Seed data) {
    const std::string text = fmt::format("command {}", data.value);
    return XXH3_64bits(text.data(), text.size()) >> 33U;
}

using Replacements = std::vector<std::pair<std::string_view, std::string>>;

/// In one pass, so that what is put in is never replaced in turn.
std::string replaced(std::string_view text, const Replacements& replacements) {
    std::string result;
    while (!text.empty()) {
        const auto match = std::ranges::find_if(
            replacements, [&](const auto& each) { return text.starts_with(each.first); });
        if (match == replacements.end()) {
            result += text.front();
            text.remove_prefix(1);
        } else {
            result += match->second;
            text.remove_prefix(match->first.size());
        }
    }
    return result;
}

std::vector<std::string> arguments_of(const Command& command, const JobFiles& files,
                                      std::span<const double> sigma, Seed seed) {
    const Replacements values{{placeholder::input, files.input},
                              {placeholder::output, files.output},
                              {placeholder::densities, files.densities},
                              {placeholder::sigma, fmt::to_string(fmt::join(sigma, ","))},
                              {placeholder::seed, std::to_string(command_seed(seed))}};
    std::vector<std::string> arguments = command.words;
    for (std::string& argument : arguments) argument = replaced(argument, values);
    return arguments;
}

/// Adds what the command last printed. The scratch folder is left out of paths, since it will be gone.
[[noreturn]] void fail(std::string message, const spawn::Ending& ending, const JobFiles& files) {
    const auto errors = ending.errors.lines();
    if (const auto lines = errors.empty() ? ending.output.lines() : errors; !lines.empty()) {
        message += fmt::format(" Its {}output ends:\n    {}", errors.empty() ? "" : "error ",
                               fmt::join(lines, "\n    "));
    }
    const std::string root = files.root / "";
    throw std::runtime_error(replaced(message, {{root, ""}}));
}

CommandOutput read_output(const spawn::Ending& ending, const Command& command, const JobFiles& files,
                          const Cohort& cohort) {
    if (!ending.status) {
        fail(fmt::format("the command was killed after {} s. If it needs longer, raise the arm's timeout.",
                         command.timeout),
             ending, files);
    }
    if (ending.status != 0)
        fail(fmt::format("the command {}.", spawn::describe_end(*ending.status)), ending, files);
    // A folder is what `spide fit --out` makes.
    const fs::path table = fs::is_directory(files.output) ? files.output / "triplets.csv" : files.output;
    if (!fs::is_regular_file(table)) {
        fail(
            fmt::format("the command wrote no file at {}. It must write its CSV there.", placeholder::output),
            ending, files);
    }
    CommandOutput output;
    try {
        output = read_command_output(table, cohort.genes, cohort.types);
    } catch (const InputError& error) {
        fail(fmt::format("the command wrote a malformed {}", error.what()), ending, files);
    }
    // It would otherwise count as a data set without a false call.
    if (std::ranges::count(output.tests, TripletStatus::ok, &TripletTest::status) == 0)
        fail("the command tested nothing: no row of its output has a p-value.", ending, files);
    return output;
}

}  // namespace

Record run_command_job(const Task& task, Seed seed, const CommandSite& site) {
    if (site.folder.empty())
        throw std::logic_error("only a study that was read from its scenario runs commands");
    const Command& command = *task.command;
    const FileWatch watch(command, site.folder);
    const fs::path program = find_program(command, site.folder);
    const std::vector<double> sigma = fit_fields().build(task.options).sigma;
    const spawn::Workspace workspace;
    const JobFiles files(site.keep.empty() ? workspace.path() : fs::absolute(site.keep), command.input);
    auto [cohort, truth] = simulate_task(task, seed);

    const Stopwatch writing;
    write_input(files.input, command.input, cohort);
    if (command.uses(placeholder::densities)) write_densities(files.densities, cohort, sigma.front());
    cohort.counts = {};
    const double input_seconds = writing.seconds();

    const fs::path temporary = workspace.path() / "tmp";
    fs::create_directory(temporary);
    const spawn::Launch launch{
        .program = program,
        .arguments = arguments_of(command, files, sigma, seed),
        .environment = command_environment(spawn::own_environment(), thread_count(), site.folder, temporary),
        .directory = site.folder};
    if (site.echo) fmt::print(stderr, "In {}: {:?}\n", site.folder, fmt::join(launch.arguments, " "));
    const Stopwatch running;
    const spawn::Ending ending = workspace.run(launch, command.timeout, site.echo);
    const double fit_seconds = running.seconds();
    watch.check_untouched();

    const Stopwatch reading;
    const CommandOutput output = read_output(ending, command, files, cohort);
    const double test_seconds = reading.seconds();

    Record record = score_tests(output.pairs, output.tests, truth, {task.fdr, false, task.keep_statistics});
    if (command.repeatable) record.fingerprint = output.fingerprint();
    record.metrics["n_cells"] = static_cast<double>(cohort.cells.size());
    record.metrics["input_seconds"] = input_seconds;
    record.metrics["fit_seconds"] = fit_seconds;
    record.metrics["test_seconds"] = test_seconds;
    return record;
}

}  // namespace spide::study
