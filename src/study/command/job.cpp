#include "study/command/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerics/stopwatch.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/niche/density.hpp"
#include "study/cohort/job_data.hpp"
#include "study/cohort/settings.hpp"
#include "study/command/output.hpp"
#include "study/command/run.hpp"
#include "study/sources/draw.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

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

CommandOutput read_output(const CommandRun& run, const fs::path& path, const Cohort& cohort) {
    // A folder is what `spide fit --out` makes.
    const fs::path table = fs::is_directory(path) ? path / "triplets.csv" : path;
    if (!fs::is_regular_file(table))
        run.fail(fmt::format("wrote no file at {}. It must write its CSV there.", placeholder::output));
    CommandOutput output;
    try {
        output = read_command_output(table, cohort.genes, cohort.types);
    } catch (const InputError& error) {
        run.fail(fmt::format("wrote a malformed {}", error.what()));
    }
    // It would otherwise count as a data set without a false call.
    if (std::ranges::count(output.tests, TripletStatus::ok, &TripletTest::status) == 0)
        run.fail("tested nothing: no row of its output has a p-value.");
    return output;
}

}  // namespace

Record run_command_job(const Task& task, const JobContext& job) {
    const Command& command = *task.command;
    CommandRun run(command, CommandRole::method, task.option_files, job.site);
    const fs::path input = run.folder() / (command.input == InputFormat::h5ad ? "input.h5ad" : "input");
    const fs::path densities = run.folder() / "densities.csv";
    const fs::path output = run.folder() / "output.csv";
    const std::vector<double> sigma = fit_fields().build(task.options).sigma;
    SimulatedCohort drawn = draw_cohort(task, job);
    const JobData data(task, job, drawn, command.uses_sigma() ? sigma : std::vector<double>{});
    const Cohort& cohort = data.cohort();

    const Stopwatch writing;
    write_input(input, command.input, cohort);
    if (command.uses(placeholder::densities)) write_densities(densities, cohort, sigma.front());
    drawn.cohort.counts = {};
    const double input_seconds = writing.seconds();

    const Stopwatch running;
    run.run({{placeholder::input, input},
             {placeholder::output, output},
             {placeholder::densities, densities},
             {placeholder::sigma, fmt::to_string(fmt::join(sigma, ","))},
             {placeholder::seed, std::to_string(command_seed(job.seed, CommandRole::method))}},
            task.options);
    const double fit_seconds = running.seconds();

    const Stopwatch reading;
    const CommandOutput result = read_output(run, output, cohort);
    const double test_seconds = reading.seconds();

    Record record = data.score(result.pairs, result.tests);
    if (command.repeatable) record.fingerprint = result.fingerprint();
    record.metrics["input_seconds"] = input_seconds;
    record.metrics["fit_seconds"] = fit_seconds;
    record.metrics["test_seconds"] = test_seconds;
    return record;
}

}  // namespace spide::study
