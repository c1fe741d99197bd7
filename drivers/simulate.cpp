#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <limits>

#include "commands.hpp"
#include "output_set.hpp"
#include "simulate_image.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/io/h5ad.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/simulate/image.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/study/image_settings.hpp"
#include "spide/study/study.hpp"
#include "spide/work/job_id.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

DataSet data_of_job(const std::string& scenario, const std::string& id) {
    const Study study = load_study(scenario);
    const Job* job = study.find(parse_job_id(id));
    if (job == nullptr) {
        throw InputError(fmt::format(
            "{} has no job {}. Give the scenario as it was run, with as many replicates.", scenario, id));
    }
    return study.data_set(*job);
}

void write_cohort(const DataSet& data, const fs::path& out, const std::vector<fs::path>& inputs, bool force) {
    const CohortParameters parameters = parse_cohort_parameters(data.assignments);
    const bool h5ad = boost::iequals(out.extension().string(), ".h5ad");
    const std::string truth_name = h5ad ? out.stem().string() + "_truth.csv" : "truth.csv";
    OutputPlan plan{.folder = h5ad ? out.parent_path() : out,
                    .names = {},
                    .inputs = inputs,
                    .force = force,
                    .claim = h5ad ? truth_name : ""};
    for (const fs::path& file : h5ad ? std::vector{out} : cohort_folder_files(out))
        plan.names.push_back(file.filename());
    plan.names.push_back(truth_name);
    OutputSet outputs(plan);

    const auto simulated = simulate_cohort(parameters, data.seed);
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
               cohort.cells.size(), cohort.samples.size(), data.seed.value);
}

}  // namespace

ExitCode simulate_command(Arguments arguments) {
    std::string out;
    std::string seed;
    std::string job;
    std::string sample;
    bool force = false;
    DataSet data{"", {}, {1}};
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("PATH")->required(),
        "a cohort folder, NAME.h5ad, or an image: NAME.imzML, NAME.csv or NAME.csv.gz");
    add("seed", po::value(&seed)->value_name("N"), "the seed of the data (default: 1)");
    add("set", po::value(&data.assignments)->value_name("KEY=VALUE"), "a data parameter; may be repeated");
    add("job", po::value(&job)->value_name("JOB"), "write the data of this job of SCENARIO");
    add("sample", po::value(&sample)->value_name("N"), "which of the 16 images to write (default: 1)");
    add("force", po::bool_switch(&force), "replace existing files");
    const std::string description =
        "Writes one simulated data set, with its truth.\n\nKeys of --set for a cohort:\n" +
        describe_cohort_parameters() + "\nKeys of --set for an image:\n" + describe_image_parameters();
    const auto operands =
        parse(arguments,
              {"spide simulate --out PATH [--seed N] [--set KEY=VALUE]...\n"
               "       spide simulate SCENARIO --job JOB --out PATH",
               description, "spide simulate --out cohort --set S=10 --set layout=clustered", 0, 1},
              options);

    if (operands.empty() != job.empty())
        throw InputError("SCENARIO and --job go together. Give both, or neither.");
    if (!job.empty()) {
        if (!seed.empty() || !data.assignments.empty()) {
            throw InputError("a job has its own seed and parameters. Leave out --seed and --set, or --job.");
        }
        data = data_of_job(operands[0], job);
    } else if (!seed.empty()) {
        data.seed = {whole_number("--seed", seed, 0, std::numeric_limits<std::uint64_t>::max())};
    }
    const bool image = names_an_image(out);
    if (!job.empty() && image != (data.domain == "image")) {
        throw InputError(image ? fmt::format("job {} has a cohort. Give --out a folder or an .h5ad.", job)
                               : fmt::format("job {} has images. End --out in .imzML or .csv.", job));
    }
    const std::vector<fs::path> inputs(operands.begin(), operands.end());
    if (image) {
        write_image(data, sample.empty() ? 0 : whole_number("--sample", sample, 1, n_image_samples) - 1, out,
                    inputs, force);
    } else {
        if (!sample.empty()) throw InputError("--sample picks an image. End --out in .imzML or .csv.");
        write_cohort(data, out, inputs, force);
    }
    return ExitCode::done;
}

}  // namespace spide::cli
