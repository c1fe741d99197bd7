#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/value_semantic.hpp>
#include <limits>
#include <map>

#include "commands.hpp"
#include "outputs.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_folder.hpp"
#include "spide/model/methods.hpp"
#include "spide/model/triplet_table.hpp"
#include "spide/niche/bandwidth.hpp"
#include "spide/study/cohort_settings.hpp"

namespace spide::cli {
namespace {

std::string method_names() {
    std::vector<std::string_view> names;
    for (const Method& method : methods()) names.push_back(method.name);
    return fmt::to_string(fmt::join(names, ", "));
}

const Method& choose_method(const std::string& name) {
    if (const Method* method = find_method(name)) return *method;
    throw InputError(fmt::format("there is no method {:?}. Give --method one of: {}.", name, method_names()));
}

void print_summary(const Cohort& cohort, const Fit& fit, std::span<const TripletTest> tests, double fdr) {
    const auto n_tested_samples = std::ranges::count_if(cohort.samples, &Sample::responder);
    fmt::print("{} genes, {} cells, {} cell types: {:?}\n", cohort.genes.size(), cohort.cells.size(),
               cohort.types.size(), fmt::join(cohort.types, ", "));
    fmt::print("{:?} ({} samples) against the reference {:?} ({} samples)\n", cohort.tested_condition,
               n_tested_samples, cohort.reference_condition, std::ssize(cohort.samples) - n_tested_samples);

    std::map<TripletStatus, std::size_t> counts;
    for (const TripletTest& test : tests) ++counts[test.status];
    const std::size_t n_tested = std::exchange(counts[TripletStatus::ok], 0);
    const std::size_t n_failed = std::exchange(counts[TripletStatus::failed], 0);
    fmt::print("{} triplets: {} tested, {} not tested, {} failed\n", tests.size(), n_tested,
               tests.size() - n_tested - n_failed, n_failed);
    for (const auto& [status, count] : counts) {
        if (count > 0) fmt::print("  {} {}\n", count, name_of(status));
    }
    for (const BandwidthFit& bandwidth : fit.bandwidths) {
        if (bandwidth.n_not_converged == 0) continue;
        fmt::print("{} genes did not converge and are tested at the shared fit\n", bandwidth.n_not_converged);
    }
    const auto called = [&](const TripletTest& test) { return test.called(fdr); };
    fmt::print("{} called at FDR {}\n", std::ranges::count_if(tests, called), fdr);
    if (const auto pooled = test_pooled(fit); !pooled.empty())
        fmt::print("{} called by the pooled test, of the mean slope\n",
                   std::ranges::count_if(pooled, called));
}

}  // namespace

ExitCode fit_command(Arguments arguments) {
    std::string out;
    std::string method_name;
    std::vector<std::string> assignments;
    CohortReadOptions read_options;
    double fdr = 0;
    std::string seed;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("DIR")->required(), "the folder for triplets.csv");
    add("method", po::value(&method_name)->value_name("NAME")->default_value("ebslopes"),
        method_names().c_str());
    add("set", po::value(&assignments)->value_name("KEY=VALUE"), "an option of the method; may be repeated");
    add("reference", po::value(&read_options.reference_condition)->value_name("NAME"),
        "the condition to compare with (default: the lower number, or the first in the alphabet)");
    add("fdr", po::value(&fdr)->value_name("Q")->default_value(0.05, "0.05"),
        "the level of the column `called`");
    add("seed", po::value(&seed)->value_name("N")->default_value("1"),
        "picks the method's subsamples of cells");
    add("force", po::bool_switch(&force), "replace an existing triplets.csv");
    const std::string description =
        "Tests every (gene, index type, niche type) of a cohort folder for a slope on the niche\n"
        "density that differs between the two conditions.\n\n"
        "Keys of --set (commas separate a list; for one within a name, write 'index=T\\, CD4'):\n" +
        describe_arm_options();
    const auto operands = parse(arguments,
                                {"spide fit FOLDER --out DIR [--method NAME] [--set KEY=VALUE]...",
                                 description, "spide fit cohort --out fit --set sigma=30", 1, 1},
                                options);

    const Method& method = choose_method(method_name);
    const ArmOptions arm = parse_arm_options(method.name, assignments);
    const Seed fit_seed{whole_number("--seed", seed, 0, std::numeric_limits<std::uint64_t>::max())};
    if (!(fdr > 0 && fdr < 1))
        throw InputError(fmt::format("--fdr is {}; give a level between 0 and 1, such as 0.05.", fdr));
    const auto path = std::filesystem::path{out} / "triplets.csv";
    refuse_to_overwrite({path}, force);
    const Cohort cohort = read_cohort_folder(operands[0], read_options);
    check_bandwidths(cohort, arm.fit.sigma);
    create_output_folder(out);

    const Fit fit = method.fit(cohort, arm.fit, fit_seed);
    const auto tests = test_triplets(fit, arm.test, fdr);
    write_triplet_table(path, cohort, fit, tests, fdr);
    print_summary(cohort, fit, tests, fdr);
    fmt::print("Wrote {}\n", path.string());
    return ExitCode::done;
}

}  // namespace spide::cli
