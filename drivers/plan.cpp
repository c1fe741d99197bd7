#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/value_semantic.hpp>
#include <charconv>
#include <fstream>
#include <limits>
#include <sstream>

#include "cohort_arguments.hpp"
#include "commands.hpp"
#include "output_set.hpp"
#include "progress.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"
#include "spide/report/plan_page.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_plan_values = 8;
constexpr const char* plan_scenario = "plan.json";

struct PlanArguments {
    PlanRequest request;
    fs::path out;
    bool force = false;
    bool scenario_only = false;
};

double number_within(std::string_view option, const std::string& text, double min, double max) {
    double number = NAN;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && end == text.data() + text.size() && number >= min && number <= max)
        return number;
    throw InputError(fmt::format("{} has {:?}; give a number from {} to {}, with a decimal point.", option,
                                 text, min, max));
}

template <class Number>
po::value_semantic* plan_number(const char* option, Number& number, double min, double max) {
    return po::value<std::string>()->value_name("N")->notifier([=, &number](const std::string& text) {
        if constexpr (std::is_integral_v<Number>) {
            number =
                whole_number(option, text, static_cast<std::uint64_t>(min), static_cast<std::uint64_t>(max));
        } else {
            number = number_within(option, text, min, max);
        }
    });
}

template <class Number>
po::value_semantic* plan_numbers(const char* option, std::vector<Number>& numbers, Number min, Number max) {
    return po::value<std::string>()->value_name("N,...")->notifier([=, &numbers](const std::string& text) {
        numbers.clear();
        for (const std::string& item : items_of(text)) {
            Number number{};
            if constexpr (std::is_integral_v<Number>) {
                number = whole_number(option, item, min, max);
            } else {
                number = number_within(option, item, min, max);
            }
            if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
        }
        if (numbers.empty() || numbers.size() > max_plan_values)
            throw InputError(
                fmt::format("give {} from 1 to {} numbers, between commas.", option, max_plan_values));
    });
}

PlanArguments parse_plan(Arguments arguments) {
    PlanArguments parsed;
    PlanRequest& request = parsed.request;
    std::string out;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("DIR")->required(),
        "the folder for plan.csv, report.html and the study");
    add("force", po::bool_switch(&parsed.force), "replace the files of another plan");
    add("effect", plan_numbers("--effect", request.effects, 0.01, 5.0),
        "differences of slopes, in the unit of `estimate` (default 0.5,0.8)");
    add("genes", plan_numbers<std::size_t>("--genes", request.genes, 1, 100'000),
        "how many genes respond (default 30)");
    add("patients", plan_numbers<std::size_t>("--patients", request.patients, fewest_patients, 2'000),
        "of both groups together, with your own number first (default: about those needed)");
    add("cells-each", plan_numbers<std::size_t>("--cells-each", request.cells, 50, 10'000'000),
        "the mean number of cells in a patient (default: the pilot's)");
    add("power", plan_number("--power", request.power, 0.1, 0.95),
        "the share of the genes to find (default 0.8)");
    add("fdr", plan_number("--fdr", request.fdr, 0.01, 0.25), "the level of the calls (default 0.05)");
    add("set", po::value(&request.assignments)->value_name("KEY=VALUE"), "a key from above; may be repeated");
    add("replicates", plan_number("--replicates", request.replicates, 2, 10'000),
        "simulated cohorts of each design (default: 4 to 40, by their size)");
    add("seed", plan_number("--seed", request.seed, 0, 1e18), "of the simulations (default 1)");
    add("scenario-only", po::bool_switch(&parsed.scenario_only),
        "write plan.json for spide_mpi to run, and stop");
    add_cohort_options(options, [&](const ReadOption& option, const std::string& text) {
        request.read.emplace(option.name, text);
    });
    const std::string description =
        "Says how many patients a study needs. It learns from a pilot, which is anything that spide fit\n"
        "reads, simulates larger cohorts like it, and fits them with ebslopes. The same command resumes "
        "it.\n\n"
        "Keys of --set:\n" +
        describe_plan_settings();
    const auto inputs = parse(
        arguments,
        {"spide plan PILOT... --out DIR [--effect N,...] [--genes N,...] [--set KEY=VALUE]...", description,
         "spide plan pilot.h5ad --out plan --effect 0.5,0.8 --genes 30 --set index=A --set niche=B", 1,
         std::numeric_limits<std::size_t>::max()},
        options);
    request.inputs.assign(inputs.begin(), inputs.end());
    parsed.out = out;
    return parsed;
}

bool holds_text(const fs::path& path, const std::string& text) {
    std::error_code unknown;
    if (fs::file_size(path, unknown) != text.size()) return false;
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str() == text;
}

/// Runs what the store lacks, as one rank of spide_mpi would. This program does without MPI.
void run_plan_jobs(const Study& study, StoreWriter& store, const std::string& command) {
    using Clock = std::chrono::system_clock;
    const auto now = [] { return std::chrono::duration<double>(Clock::now().time_since_epoch()).count(); };
    hold(study, store.edit());
    store.save(study.tables(store.contents().records));
    const std::vector<Job> jobs = count_jobs(study, store.contents()).left();
    fmt::print(stderr, "{} of {} cohorts to simulate and fit\n", jobs.size(), study.jobs().size());
    if (jobs.empty()) return;

    const double start = now();
    StudyRun run{static_cast<std::uint64_t>(Clock::now().time_since_epoch().count()),
                 version,
                 commit,
                 command,
                 std::string(simd_target()),
                 fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                 1,
                 static_cast<std::int64_t>(thread_count())};
    double cost = 0;
    for (const Job& job : jobs) cost += job.cost;
    Progress progress;
    for (double done = 0; const Job& job : jobs) {
        Record record = study.run(job);
        record.origin = study.origin(job);
        record.ended = now();
        run.seconds = record.ended - start;
        if (!record.error) ++run.jobs_done;
        store.add(std::move(record));
        store.add(run);
        store.flush();
        progress("Simulating", (done += job.cost) / cost);
    }
    progress.finish();
    store.save(study.tables(store.contents().records));
}

void write_plan_table(const PlanResults& results, const fs::path& path) {
    CsvWriter csv(path);
    csv.row("patients", "cells", "effect", "genes", "recall", "recall_se", "low", "high", "fdp",
            "replicates");
    for (const PlanPoint& point : results.points) {
        csv.row(point.patients, point.cells, point.effect, point.genes, point.recall.value, point.recall_se,
                point.recall.low, point.recall.high, point.fdp, point.replicates);
    }
    csv.close();
}

}  // namespace

ExitCode plan_command(Arguments arguments) {
    const auto [request, out, force, scenario_only] = parse_plan(arguments);
    const PatientPlan plan(request);
    const std::string text = plan.scenario(out);
    const fs::path scenario = out / plan_scenario;
    const fs::path store_path = out / "plan.h5";
    OutputSet outputs({.folder = out,
                       .names = {plan_scenario, "plan.csv", "report.html"},
                       .inputs = cohort_input_files(request.inputs, read_options_in({}, request.read)),
                       .force = force || holds_text(scenario, text)});
    const Study asked(text, scenario.string(), {}, fs::canonical(out));
    for (const std::string& note : asked.notes()) fmt::print(stderr, "{}\n", note);
    StoreWriter store(store_path);
    outputs.write([&](const fs::path& aside) {
        OutputFile file(aside / plan_scenario);
        file.write(text);
        file.close();
    });
    if (scenario_only) {
        const std::vector<std::string> words{scenario, "--store", store_path};
        fmt::print("Run this, and then the same plan without --scenario-only:\n  {}\n",
                   command_text("mpirun spide_mpi", words));
        return ExitCode::done;
    }

    const Study study = resumed(asked, store.contents());
    const std::string command = command_text("spide plan", arguments);
    run_plan_jobs(study, store, command);
    if (const std::vector<Job> failed = count_jobs(study, store.contents()).failed; !failed.empty()) {
        constexpr std::size_t most_shown = 10;
        fmt::print(stderr, "Failed:\n{}The same command tries them again.\n",
                   explain_jobs(study, failed, store.contents(), most_shown));
        return ExitCode::failed;
    }
    const PlanResults results = plan.results(study.tables(store.contents().records));
    const report::Invocation invocation{request.inputs.size() == 1
                                            ? request.inputs[0].string()
                                            : fmt::format("{} inputs", request.inputs.size()),
                                        command, fmt::format("{} ({})", version, commit)};
    outputs.write([&](const fs::path& aside) {
        write_plan_table(results, aside / "plan.csv");
        report::write_page(report::plan_page(plan, results, study.notes(), invocation),
                           aside / "report.html");
    });
    fmt::print("Wrote {} and plan.h5 in {}\n\n{}\n{}\n", fmt::join(outputs.written(), ", "), out.string(),
               results.setting, fmt::join(results.answers, "\n"));
    return ExitCode::done;
}

}  // namespace spide::cli
