#include "study_arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spide/error.hpp"
#include "spide/work/job_id.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

constexpr Usage usage{.synopsis = "[mpirun -n RANKS] spide_mpi SCENARIO [OPTIONS]",
                      .description =
                          "Runs the simulation study that SCENARIO describes. The same command resumes it.\n"
                          "spide_mpi fit INPUT... is spide fit over the ranks; see spide fit --help.\n"
                          "Exit codes: 0 done, 1 failed, 2 bad input, 75 stopped early with work left.",
                      .example = "mpirun -n 8 spide_mpi scenarios/all.json --family power --replicates 10",
                      .min_operands = 1,
                      .max_operands = 1};

constexpr std::uint64_t max_count = 1'000'000;
constexpr std::uint64_t max_threads = 1024;

/// Slurm reads 30:00 as minutes and a clock as hours, so all three parts are required.
double parse_walltime(const std::string& text) {
    const auto first = text.find(':');
    const auto second = text.rfind(':');
    if (first == second) {
        throw InputError(
            fmt::format("--walltime is \"{}\"; give hours, minutes and seconds, such as 0:30:00.", text));
    }
    const auto part = [&](std::string_view name, std::size_t begin, std::size_t end) {
        return static_cast<double>(whole_number(fmt::format("the number of {} in --walltime", name),
                                                text.substr(begin, end - begin), 0, max_count));
    };
    const double hours = part("hours", 0, first);
    const double minutes = part("minutes", first + 1, second);
    return 3600 * hours + 60 * minutes + part("seconds", second + 1, text.size());
}

Shard parse_shard(const std::string& text) {
    const auto slash = text.find('/');
    if (slash == std::string::npos) {
        throw InputError(
            fmt::format("--shard is \"{}\"; give I/N, such as 1/4 for the first of four.", text));
    }
    const auto count = whole_number("N in --shard I/N", text.substr(slash + 1), 1, max_count);
    return {whole_number("I in --shard I/N", text.substr(0, slash), 1, count), count};
}

std::filesystem::path default_store(const std::filesystem::path& scenario, std::optional<Shard> shard) {
    return fmt::format("results/{}{}.h5", scenario.stem().string(),
                       shard ? fmt::format("-shard{}", shard->number) : "");
}

/// An option whose text, if it is given, goes to `use`.
po::typed_value<std::string>* text(const char* name, const std::function<void(const std::string&)>& use) {
    return po::value<std::string>()->value_name(name)->notifier(use);
}

}  // namespace

StudyArguments parse_study_arguments(Arguments arguments) {
    StudyArguments result;
    auto& selection = result.selection;
    auto& run = result.options;
    std::optional<std::string> store;
    std::optional<Shard> shard;
    po::options_description options;
    auto add = options.add_options();
    add("store", text("FILE", [&](auto& value) { store = value; }),
        "where the results go; by default results/<scenario name>.h5");
    add("replicates",
        text("N",
             [&](auto& value) { selection.replicates = whole_number("--replicates", value, 1, max_count); }),
        "run replicates 1 to N, whatever the scenario says; with targets of precision, at most those");
    add("family", po::value(&selection.families)->value_name("NAME"),
        "run only this family; may be repeated");
    add("arm", po::value(&selection.arms)->value_name("NAME"), "run only this arm; may be repeated");
    add("threads",
        text("N", [&](auto& value) { run.threads = whole_number("--threads", value, 1, max_threads); }),
        "threads for each rank; by default its share of the cores");
    add("walltime", text("H:M:S", [&](auto& value) { run.walltime = parse_walltime(value); }),
        "save and exit by then, giving up any job that has not ended");
    add("shard", text("I/N", [&](auto& value) { shard = parse_shard(value); }),
        "run part I of N, for spide merge to join");
    add("triplets", po::value(&result.triplets)->value_name("DIR"),
        "keep each job's tests beside their truth, as DIR/<job>.csv.gz");
    add("dry-run", po::bool_switch(&result.dry_run), "estimate the time and memory of the jobs left");
    add("replay", text("JOB", [&](auto& value) { result.replay = parse_job_id(value); }),
        "run one job in this process and print its record");
    add("keep", po::value(&result.keep)->value_name("DIR"),
        "with --replay: a new folder for the input and output of the job's command");
    result.scenario = parse(arguments, usage, options).front();
    if (result.dry_run && result.replay) throw InputError("give --dry-run or --replay, not both.");
    if (!result.keep.empty() && !result.replay) throw InputError("--keep needs --replay JOB.");

    result.store_is_default = !store;
    result.store = store ? std::filesystem::path(*store) : default_store(result.scenario, shard);
    result.shard = shard.value_or(Shard{});
    run.simd = requested_simd_target();
    run.provenance.version = version;
    run.provenance.commit = commit;
    run.provenance.command = fmt::format("spide_mpi {}", fmt::join(arguments, " "));
    return result;
}

}  // namespace spide::cli
