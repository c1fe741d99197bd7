#include "fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "cohort_arguments.hpp"
#include "commands.hpp"
#include "fit_arguments.hpp"
#include "fit_outputs.hpp"
#include "progress.hpp"
#include "spide/analysis/findings.hpp"
#include "spide/analysis/verdict.hpp"
#include "spide/io/gene_sets.hpp"
#include "spide/niche/density.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

void print_lines(const std::vector<std::string>& lines) {
    fmt::print("{}\n", fmt::join(lines, "\n"));
    std::fflush(stdout);  // A long check may follow.
}

/// A run goes on from another's results only if both have the same.
std::string identity_of(const FitArguments& parsed, Arguments arguments) {
    std::vector words(arguments.begin(), arguments.end());
    std::erase(words, "--force");
    return fmt::format("{} {} {} {}", version, commit, parsed.method->version, command_text("fit", words));
}

/// `claim` gives the outputs, whose scratch folder a large cohort needs for its counts.
CohortInput read_input(const FitArguments& parsed, const std::function<OutputSet&()>& claim) {
    Shelving shelving;
    if (parsed.method->works_by_type) shelving.new_file = [&] { return claim().scratch() / "counts"; };
    CohortInput input = read_cohort(parsed.inputs, parsed.read, shelving);
    print_input_notes(input);
    if (parsed.arm.fit.tests.gene_sets) {
        GeneSetInput sets = read_gene_sets(parsed.gene_sets, input.cohort.genes);
        input.cohort.gene_sets = std::move(sets.sets);
        fmt::print(stderr, "{}\n", sets.note);
    }
    return input;
}

Analysis watched_analysis(const Cohort& cohort, Procedure procedure, const AnalysisOptions& options,
                          FitFolder& folder) {
    Progress progress;
    procedure.fit.on_progress = std::ref(progress);
    procedure.fit.parts = folder.parts();
    Analysis analysis = analyse(cohort, procedure, options);
    progress.finish();
    return analysis;
}

}  // namespace

ExitCode run_fit(Arguments arguments, FitCrew crew) {
    FitArguments parsed = parse_fit(arguments);
    const std::filesystem::path unfinished = std::filesystem::path{parsed.out} / ".spide.unfinished";
    const std::string identity = identity_of(parsed, arguments);
    auto files = cohort_input_files(parsed.inputs, parsed.read);
    if (parsed.arm.fit.tests.gene_sets) files.emplace_back(parsed.gene_sets);
    const OutputPlan plan = plan_fit_outputs(parsed.out, std::move(files),
                                             parsed.force || FitFolder::has_outputs(unfinished, identity));
    check_outputs(plan);
    std::optional<OutputSet> claimed;
    const auto claim = [&]() -> OutputSet& { return claimed ? *claimed : claimed.emplace(plan); };
    CohortInput input = read_input(parsed, claim);
    Cohort& cohort = input.cohort;
    const Procedure procedure = parsed.procedure_for(cohort);
    check_procedure(cohort, procedure);
    OutputSet& outputs = claim();

    for (const double sigma : procedure.fit.sigma) {
        if (procedure.method.works_by_type)
            cohort.known_densities.push_back(narrow_log_densities(cohort, sigma));
    }
    FitFolder folder(cohort, {.folder = unfinished,
                              .scratch = outputs.scratch(),
                              .identity = identity,
                              .crew = std::move(crew),
                              .force = parsed.force});
    const Analysis analysis = watched_analysis(cohort, procedure, parsed.analysis, folder);
    report::FitReport results{input,
                              procedure,
                              analysis,
                              nullptr,
                              parsed.inputs.size() == 1 ? parsed.inputs[0].string()
                                                        : fmt::format("{} inputs", parsed.inputs.size()),
                              command_text("spide fit", arguments),
                              fmt::format("{} ({})", version, commit)};
    if (parsed.checks) folder.note_outputs();
    write_fit(outputs, results);
    if (const auto loss = heavy_loss(input)) print_lines({*loss});
    print_lines(describe(cohort, analysis));
    for (const std::string& warning : warnings_of(cohort, analysis))
        fmt::print(stderr, "Warning: {}\n", warning);

    if (parsed.checks) {
        parsed.check.on_progress = Progress{};
        parsed.check.keeper = folder.nulls();
        const Calibration calibration = check_calibration(cohort, procedure, analysis, parsed.check);
        results.calibration = &calibration;
        write_check(outputs, results);
        print_lines(describe(cohort, analysis, calibration));
        print_lines({advice_of(procedure, analysis, calibration)});
    }
    folder.finish();
    fmt::print("Wrote {} in {}\n", fmt::join(outputs.written(), ", "), parsed.out);
    return ExitCode::done;
}

ExitCode fit_command(Arguments arguments) {
    return run_fit(arguments, {});
}

}  // namespace spide::cli
