#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <limits>

#include "cohort_arguments.hpp"
#include "commands.hpp"
#include "output_set.hpp"
#include "simulate_image.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/simulate/image.hpp"
#include "spide/store/store.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/study/history.hpp"
#include "spide/study/image_settings.hpp"
#include "spide/study/sources.hpp"
#include "spide/study/study.hpp"
#include "spide/work/job_id.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

struct SimulateArguments {
    std::vector<std::string> operands;
    std::string out;
    std::string seed;
    std::vector<std::string> assignments;
    std::string job;
    std::string store;
    std::string sample;
    std::string real;  ///< The cohort that --template names.
    std::string blocks;
    CohortReadOptions read;
    bool generate = false;  ///< Whether --command was given.
    bool force = false;
};

/// What to write.
struct Request {
    DataSet data;
    std::function<SimulatedCohort()> draw;  ///< Set if a cohort is wanted, and not an image.
    std::vector<fs::path> inputs;
};

SimulateArguments parse_simulate_arguments(Arguments arguments) {
    SimulateArguments given;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&given.out)->value_name("PATH")->required(),
        "a cohort folder, NAME.h5ad, or an image: NAME.imzML, NAME.csv or NAME.csv.gz");
    add("seed", po::value(&given.seed)->value_name("N"), "the seed of the data (default: 1)");
    add("set", po::value(&given.assignments)->value_name("KEY=VALUE"), "a data parameter; may be repeated");
    add("job", po::value(&given.job)->value_name("JOB"), "write the data of this job of SCENARIO");
    add("store", po::value(&given.store)->value_name("FILE"),
        "the store that has that job, if the scenario alone does not");
    add("sample", po::value(&given.sample)->value_name("N"), "which of the 16 images to write (default: 1)");
    add("template", po::value(&given.real)->value_name("PATH"), "plant effects in this real cohort");
    add("blocks", po::value(&given.blocks)->value_name("COLUMNS,ROWS"),
        "cut each of the template's sections into so many pseudo-patients");
    add("command", po::bool_switch(&given.generate), "run and check the generator whose words follow --");
    add("force", po::bool_switch(&given.force), "replace existing files");
    po::options_description reading("To read a template or a generator's cohort, as for spide fit");
    add_cohort_options(reading, given.read);
    options.add(reading);
    const std::string description =
        "Writes one simulated data set, with its truth.\n\nKeys of --set for a cohort; a template takes "
        "beta_ct, "
        "n_flat, and those from effect on:\n" +
        describe_cohort_parameters() + "\nKeys of --set for an image:\n" + describe_image_parameters();
    given.operands =
        parse(arguments,
              {"spide simulate --out PATH [--seed N] [--set KEY=VALUE]...\n"
               "       spide simulate --out PATH --template PATH [--blocks C,R] [--seed N] [--set ...]\n"
               "       spide simulate --out PATH [--seed N] --command -- PROGRAM ARGUMENT...\n"
               "       spide simulate SCENARIO --job JOB --out PATH",
               description, "spide simulate --out cohort --set S=10 --set layout=clustered", 0,
               std::numeric_limits<std::size_t>::max()},
              options);
    return given;
}

void refuse_what_does_not_fit(const SimulateArguments& given) {
    const bool has_template = !given.real.empty();
    if (int{has_template} + int{given.generate} + int{!given.job.empty()} > 1)
        throw InputError("data have one source. Give only one of --template, --command and --job.");
    if (given.generate && (given.operands.empty() || !given.assignments.empty()))
        throw InputError("--command takes no --set, but a program and its arguments after --.");
    if (!given.generate && given.operands.size() != (given.job.empty() ? 0 : 1))
        throw InputError("SCENARIO and --job go together. Give one of each, or neither.");
    if (!given.job.empty() && (!given.seed.empty() || !given.assignments.empty()))
        throw InputError("a job has its own seed and parameters. Leave out --seed and --set, or --job.");
    if (!given.store.empty() && given.job.empty()) throw InputError("--store needs --job.");
    if (!given.blocks.empty() && !has_template) throw InputError("--blocks needs --template.");
    if (given.read != CohortReadOptions{} && !has_template && !given.generate)
        throw InputError("the options for reading a cohort need --template or --command.");
}

Blocks parse_blocks(const std::string& text) {
    if (text.empty()) return {};
    const auto comma = text.find_first_of(",x");
    const auto part = [&](std::string_view name, const std::string& digits) {
        return whole_number(fmt::format("{} in --blocks COLUMNS,ROWS", name), digits, 1, max_blocks_along);
    };
    return {part("COLUMNS", text.substr(0, comma)),
            part("ROWS", comma == std::string::npos ? "" : text.substr(comma + 1))};
}

Request request_of_job(const SimulateArguments& given) {
    const std::string& scenario = given.operands.front();
    Study study = load_study(scenario);
    const StoreContents store = given.store.empty() ? StoreContents{} : read_store(given.store);
    study = resumed(study, store);
    const Job* job = study.find(parse_job_id(given.job));
    if (job == nullptr) {
        throw InputError(fmt::format("{} has no job {}. Give the scenario as it was run, and its --store.",
                                     scenario, given.job));
    }
    std::vector<fs::path> inputs = study.input_files();
    inputs.emplace_back(scenario);
    const std::uint64_t digest = store.has_result(job->id) ? store.records.at(job->id).data_digest : 0;
    return {study.data_set(*job), [study, job, digest] { return study.cohort(*job, digest); }, inputs};
}

Request request_of(const SimulateArguments& given) {
    if (!given.job.empty()) return request_of_job(given);
    const Seed seed{given.seed.empty()
                        ? 1
                        : whole_number("--seed", given.seed, 0, std::numeric_limits<std::uint64_t>::max())};
    Request request{{"cohort", given.assignments, seed}, {}, {}};
    if (given.generate) {
        request.draw = [&given, seed] { return run_generator(given.operands, given.read, seed.value); };
    } else if (!given.real.empty()) {
        request.inputs = cohort_input_files(given.real, given.read);
        request.draw = [&given, seed, blocks = parse_blocks(given.blocks),
                        parameters = parse_template_parameters(given.assignments)] {
            const CohortInput input = read_template(given.real, given.read, blocks);
            for (const std::string& line : describe(input.left_out)) fmt::print("{}\n", line);
            return plant_in_template(input.cohort, parameters, seed);
        };
    } else if (names_an_image(given.out)) {
        request.data.domain = "image";
    } else {
        request.draw = [seed, parameters = parse_cohort_parameters(given.assignments)] {
            return simulate_cohort(parameters, seed);
        };
    }
    return request;
}

void write_cohort(const Request& request, const fs::path& out, bool force) {
    const bool h5ad = boost::iequals(out.extension().string(), ".h5ad");
    const std::string truth_name = h5ad ? out.stem().string() + "_truth.csv" : "truth.csv";
    OutputPlan plan{.folder = h5ad ? out.parent_path() : out,
                    .names = {},
                    .inputs = request.inputs,
                    .force = force,
                    .claim = h5ad ? truth_name : ""};
    for (const fs::path& file : h5ad ? std::vector{out} : cohort_folder_files(out))
        plan.names.push_back(file.filename());
    plan.names.push_back(truth_name);
    OutputSet outputs(plan);

    const auto simulated = request.draw();
    const Cohort& cohort = simulated.cohort;
    outputs.write([&](const fs::path& aside) {
        if (h5ad) {
            write_h5ad(aside / out.filename(), cohort);
        } else {
            write_cohort_folder(aside, cohort);
        }
        write_truth(aside / truth_name, cohort, simulated.truth);
    });
    fmt::print("Wrote {}{}: {} genes, {} cells, {} samples, seed {}\n", out.string(),
               h5ad ? " and " + (plan.folder / truth_name).string() : "", cohort.genes.size(),
               cohort.cells.size(), cohort.samples.size(), request.data.seed.value);
}

}  // namespace

ExitCode simulate_command(Arguments arguments) {
    const SimulateArguments given = parse_simulate_arguments(arguments);
    refuse_what_does_not_fit(given);
    const Request request = request_of(given);
    if (request.data.domain == "ROI mean")
        throw InputError(
            fmt::format("job {} has neither a cohort nor images. Choose another job.", given.job));
    const bool image = names_an_image(given.out);
    if (image != (request.data.domain == "image")) {
        const std::string source = given.job.empty() ? "this source" : "job " + given.job;
        throw InputError(image ? fmt::format("{} has a cohort. Give --out a folder or an .h5ad.", source)
                               : fmt::format("{} has images. End --out in .imzML or .csv.", source));
    }
    if (image) {
        const auto sample =
            given.sample.empty() ? 1 : whole_number("--sample", given.sample, 1, n_image_samples);
        write_image(request.data, sample - 1, given.out, request.inputs, given.force);
    } else {
        if (!given.sample.empty()) throw InputError("--sample picks an image. End --out in .imzML or .csv.");
        write_cohort(request, given.out, given.force);
    }
    return ExitCode::done;
}

}  // namespace spide::cli
