#include "fit_arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/program_options/value_semantic.hpp>
#include <limits>

#include "cohort_arguments.hpp"
#include "spide/error.hpp"

namespace spide::cli {
namespace {

constexpr std::uint64_t max_null_sets = 100'000;
constexpr std::uint64_t any_number = std::numeric_limits<std::uint64_t>::max();

std::string method_names() {
    std::vector<std::string_view> names;
    for (const Method& method : methods()) names.push_back(method.name);
    return fmt::to_string(fmt::join(names, ", "));
}

const Method& choose_method(const std::string& name) {
    if (const Method* method = find_method(name)) return *method;
    throw InputError(fmt::format("there is no method {:?}. Give --method one of: {}.", name, method_names()));
}

/// A study names parts of the design as options of an arm. Here they have options of their own.
ArmOptions options_of(const Method& method, const std::vector<std::string>& assignments,
                      const std::string& gene_sets) {
    ArmOptions arm = parse_arm_options(method.name, assignments);
    if (!arm.fit.covariates.empty() || arm.fit.condition != ConditionChoice::given) {
        throw InputError(
            "--set covariates and --set condition are for simulation studies. Give --covariates, "
            "--condition-column, --levels or --trend.");
    }
    if (arm.fit.tests.gene_sets && gene_sets.empty())
        throw InputError("--set test has gene_sets. Give their file with --gene-sets.");
    arm.fit.tests.gene_sets = !gene_sets.empty();
    return arm;
}

}  // namespace

Procedure FitArguments::procedure_for(const Cohort& cohort) const {
    Procedure procedure{*method, arm.fit, arm.test, seed, arm.names_sigma};
    for (const SampleColumn& column : cohort.sample_columns) {
        if (column.name != condition_column) procedure.fit.covariates.push_back(column.name);
    }
    return procedure;
}

FitArguments parse_fit(Arguments arguments) {
    FitArguments parsed;
    std::string method;
    std::vector<std::string> assignments;
    bool tunes_check = false;
    const auto number = [](const std::function<void(const std::string&)>& read) {
        return po::value<std::string>()->value_name("N")->notifier(read);
    };
    const auto null_sets = [&](std::string_view option, std::size_t& count) {
        return number([option, &count, &tunes_check](const std::string& text) {
            count = whole_number(option, text, 0, max_null_sets);
            tunes_check = true;
        });
    };
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&parsed.out)->value_name("DIR")->required(),
        "the folder for the tables and report.html");
    add("force", po::bool_switch(&parsed.force), "replace the files of an earlier fit");
    add("method", po::value(&method)->value_name("NAME")->default_value("ebslopes"), method_names().c_str());
    add("set", po::value(&assignments)->value_name("KEY=VALUE"), "an option of the method; may be repeated");
    add("gene-sets", po::value(&parsed.gene_sets)->value_name("FILE"),
        "a GMT file of gene sets to test as well");
    add("fdr", po::value(&parsed.analysis.fdr)->value_name("Q")->default_value(0.05, "0.05"),
        "the level of the column `called`");
    add("seed",
        number([&](const std::string& text) { parsed.seed = {whole_number("--seed", text, 0, any_number)}; }),
        "picks subsamples of cells, and the null data sets of --check (default 1)");
    add("slopes-for", number([&](const std::string& text) {
            parsed.analysis.n_leading =
                text == "all" ? any_number : whole_number("--slopes-for", text, 1, any_number);
        }),
        fmt::format("the number of leading triplets in patient_slopes.csv, or all (default {})",
                    parsed.analysis.n_leading)
            .c_str());
    add("check", po::bool_switch(&parsed.checks),
        "refit to null data sets made from the cohort, and judge the calibration");
    add("maps", null_sets("--maps", parsed.check.n_maps),
        fmt::format("toroidal shifts for --check (default: as needed, up to {})", parsed.check.n_maps)
            .c_str());
    add("permutations", null_sets("--permutations", parsed.check.n_permutations),
        fmt::format("label permutations for --check (default: as needed, up to {})",
                    parsed.check.n_permutations)
            .c_str());
    add_cohort_options(options, parsed.read);
    const std::string description =
        "Tests every (gene, index type, niche type) for a slope on the niche density that differs\n"
        "between two conditions. INPUT is an .h5ad, a 10x .h5, a matrix folder, or a folder of Xenium,\n"
        "CosMx or MERSCOPE. Several make one cohort, in which each is a section.\n\n"
        "Keys of --set (commas separate a list; for one within a name, write 'index=T\\, CD4'):\n" +
        describe_arm_options();
    const auto inputs =
        parse(arguments,
              {"spide fit INPUT... --out DIR [--method NAME] [--set KEY=VALUE]... [--check]", description,
               "spide fit cohort.h5ad --out fit --sample-column patient --set sigma=30", 1, any_number},
              options);
    parsed.inputs.assign(inputs.begin(), inputs.end());

    if (const double fdr = parsed.analysis.fdr; !(fdr > 0 && fdr < 1))
        throw InputError(fmt::format("--fdr is {}; give a level between 0 and 1, such as 0.05.", fdr));
    if (tunes_check && !parsed.checks)
        throw InputError("--maps and --permutations belong to --check. Add it.");
    if (parsed.check.n_maps + parsed.check.n_permutations == 0)
        throw InputError(
            "--maps and --permutations are both 0, which leaves --check nothing to do. Raise one.");
    parsed.check.stops_early = !tunes_check;
    parsed.method = &choose_method(method);
    parsed.arm = options_of(*parsed.method, assignments, parsed.gene_sets);
    parsed.read.has_conditions = parsed.arm.fit.tests.condition;
    return parsed;
}

}  // namespace spide::cli
