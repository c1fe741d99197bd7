#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "commands.hpp"
#include "output_set.hpp"
#include "spide/compare/tables.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/mask.hpp"
#include "spide/report/image_pages.hpp"
#include "spide/study/image_settings.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

namespace compare_files {
constexpr const char* contrasts = "contrasts.csv";
constexpr const char* features = "features.csv";
constexpr const char* means = "means.csv";
constexpr const char* detected = "detected.csv";
constexpr const char* samples = "samples.csv";
constexpr const char* report = "report.html";
}  // namespace compare_files

struct CompareArguments {
    std::string sheet;
    std::string out;
    std::string means;
    std::string roi;
    std::string markers;
    std::string lowered;
    std::string mz_list;
    std::string covariates;
    double fdr = compare::Options{}.fdr;
    std::vector<std::string> assignments;
    bool force = false;
};

CompareArguments parse_compare_arguments(Arguments arguments) {
    CompareArguments given;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&given.out)->value_name("DIR")->required(),
        "the folder for the tables and the report");
    add("roi", po::value(&given.roi)->value_name("SOURCE"),
        "mask, whole or markers; by default the masks or the markers that are given, or else whole");
    add("markers", po::value(&given.markers)->value_name("MZ,..."), "ions that are higher in the ROI");
    add("lowered", po::value(&given.lowered)->value_name("MZ,..."), "ions that are lower in it");
    add("covariates", po::value(&given.covariates)->value_name("A,B"), "columns of the sheet to adjust for");
    add("mz-list", po::value(&given.mz_list)->value_name("FILE"), "the features, in a column mz");
    add("means", po::value(&given.means)->value_name("FILE"), "a table of ROI means, in place of images");
    add("fdr", po::value(&given.fdr)->value_name("Q")->default_value(given.fdr, fmt::to_string(given.fdr)),
        "the false discovery rate of each contrast's calls");
    add("set", po::value(&given.assignments)->value_name("KEY=VALUE"), "a setting; may be repeated");
    add("force", po::bool_switch(&given.force), "replace existing results");
    const std::string description =
        "Tests each ion of a mass-spectrometry imaging study for differences between conditions and\n"
        "tissues. DESIGN.csv has a row for each sample, with the columns file (imzML), subject, and\n"
        "condition, tissue or both; mask and region are optional.\n\nKeys of --set:\n" +
        describe_compare_settings();
    given.sheet = parse(arguments,
                        {"spide compare DESIGN.csv --out DIR [OPTIONS]", description,
                         "spide compare design.csv --out knees --markers 1044.52,1211.61", 1, 1},
                        options)[0];
    if (!(given.fdr > 0 && given.fdr < 1))
        throw InputError(fmt::format("--fdr is {}; give a number between 0 and 1, such as 0.05.", given.fdr));
    if (!given.means.empty() && (!given.roi.empty() || !given.mz_list.empty()))
        throw InputError("with --means no image is read. Leave out --roi and --mz-list.");
    return given;
}

compare::RoiSource choose_rois(const CompareArguments& given, const compare::Sheet& sheet) {
    using enum compare::RoiSource;
    const bool has_markers = !items_of(given.markers).empty() || !items_of(given.lowered).empty();
    if (!given.means.empty() || boost::iequals(given.roi, "whole")) return whole;
    if (boost::iequals(given.roi, "mask")) return mask;
    if (boost::iequals(given.roi, "markers")) {
        if (!has_markers) throw InputError("--roi markers needs their m/z. Add --markers.");
        return markers;
    }
    if (!given.roi.empty()) {
        throw InputError(
            fmt::format("--roi is {}; give mask, whole or markers. Clustering on all features is not "
                        "offered: it costs most of the power to test them (see docs/imaging.md).",
                        excerpt(given.roi)));
    }
    if (has_markers && sheet.has_masks()) {
        throw InputError(
            fmt::format("{} has masks, and there are markers too. Say which give the ROIs, with "
                        "--roi mask or --roi markers.",
                        given.sheet));
    }
    if (has_markers) return markers;
    if (sheet.has_masks()) return mask;
    for (const std::string& column : sheet.unused_columns) {
        if (!boost::icontains(column, "mask") && !boost::istarts_with(column, "roi")) continue;
        throw InputError(fmt::format(
            "{} has the column {}, but no column mask. Rename it if it names the masks, or add --roi whole.",
            given.sheet, excerpt(column)));
    }
    return whole;
}

compare::Options compare_options(const CompareArguments& given, const compare::Sheet& sheet) {
    compare::Options options =
        parse_compare_settings(given.assignments, choose_rois(given, sheet), !given.means.empty());
    options.markers = items_of(given.markers);
    options.lowered = items_of(given.lowered);
    options.fdr = given.fdr;
    if (!given.mz_list.empty()) options.mz_list = compare::read_mz_list(given.mz_list);
    return options;
}

OutputPlan plan_compare_outputs(const CompareArguments& given, const compare::Sheet& sheet) {
    using namespace compare_files;
    OutputPlan plan{.folder = given.out,
                    .names = {contrasts, features, means, detected, samples, compare_files::report},
                    .inputs = {given.sheet, given.means, given.mz_list},
                    .force = given.force};
    if (!given.means.empty()) return plan;
    for (const std::string& name : compare::mask_names(sheet)) plan.names.push_back(name);
    for (const compare::SheetRow& row : sheet.rows) {
        if (!row.mask.empty() && std::ranges::count(plan.inputs, row.mask) == 0)
            plan.inputs.push_back(row.mask);
    }
    return plan;
}

compare::Measurements measure_with_masks(const compare::Sheet& sheet, const compare::Options& options,
                                         const fs::path& folder) {
    const std::vector<std::string> names = compare::mask_names(sheet);
    const auto tell = [](std::string_view stage) { fmt::print(stderr, "{}\n", stage); };
    const auto save = [&](std::size_t row, std::span<const Pixel> pixels, std::span<const std::size_t> roi,
                          bool is_alone) { write_mask(folder / names[row], pixels, roi, is_alone); };
    return compare::measure_images(sheet, options, {tell, save});
}

void print_findings(const compare::Results& results, const fs::path& folder) {
    for (const auto& [text, is_warning] : results.measured.notes)
        fmt::print("{}{}\n", is_warning ? "Warning: " : "", text);
    for (std::size_t c = 0; c < results.fits.contrasts.size(); ++c) {
        fmt::print("{}: {} of {} called at FDR {}\n", results.sheet.design.contrasts[c].name,
                   results.n_called(c), results.n_tested(c), results.options.fdr);
    }
    fmt::print("Wrote {} and {}\n", (folder / compare_files::contrasts).string(),
               (folder / compare_files::report).string());
}

}  // namespace

ExitCode compare_command(Arguments arguments) {
    const CompareArguments given = parse_compare_arguments(arguments);
    const bool has_images = given.means.empty();
    const compare::Sheet sheet =
        compare::read_sheet(given.sheet, has_images ? compare::SheetOf::images : compare::SheetOf::means,
                            items_of(given.covariates));
    const compare::Options options = compare_options(given, sheet);
    OutputSet outputs(plan_compare_outputs(given, sheet));

    compare::Results results;
    outputs.write([&](const fs::path& aside) {
        results = compare::test_means(sheet, options,
                                      has_images ? measure_with_masks(sheet, options, aside)
                                                 : compare::read_means(given.means, sheet, options));
        compare::write_contrasts(aside / compare_files::contrasts, results);
        compare::write_features(aside / compare_files::features, results);
        if (has_images) {
            compare::write_by_sample(aside / compare_files::means, results, results.measured.means);
            compare::write_by_sample(aside / compare_files::detected, results, results.measured.detected);
            compare::write_samples(aside / compare_files::samples, given.out, results);
        }
        const report::Invocation invocation{given.sheet, command_text("spide compare", arguments),
                                            fmt::format("{} ({})", version, commit)};
        report::write_page(report::compare_page(results, invocation), aside / compare_files::report);
    });
    print_findings(results, given.out);
    return ExitCode::done;
}

}  // namespace spide::cli
