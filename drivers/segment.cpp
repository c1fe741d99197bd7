#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <limits>
#include <set>

#include "commands.hpp"
#include "output_set.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/image_csv.hpp"
#include "spide/io/segment_tables.hpp"
#include "spide/report/image_pages.hpp"
#include "spide/segment/raster.hpp"
#include "spide/spectra/ions.hpp"
#include "spide/study/image_settings.hpp"
#include "version.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* labels_file = "labels.csv";
constexpr const char* top_file = "top_features.csv";
constexpr const char* class_means_file = "class_means.csv";
constexpr const char* segment_report_file = "report.html";

/// Nothing for the marker method.
std::optional<SegmentMethod> choose_segmenter(const std::string& name, bool has_markers) {
    const bool is_marker = boost::iequals(name, "marker");
    if (!is_marker && !boost::iequals(name, "ssc") && !boost::iequals(name, "skm"))
        throw InputError(
            fmt::format("there is no method {}. Give --method marker, ssc or skm.", excerpt(name)));
    if (is_marker != has_markers)
        throw InputError("--method marker and --markers go together. Give both, or neither.");
    if (is_marker) return std::nullopt;
    return boost::iequals(name, "ssc") ? SegmentMethod::ssc : SegmentMethod::skm;
}

ImzmlImage read_image(const std::string& path, const SegmentSettings& settings) {
    if (boost::iends_with(path, ".ibd")) {
        throw InputError(fmt::format("{} is the binary half of an image. Give its .imzML file.", path));
    }
    if (is_imzml(path)) {
        ImzmlImage read = read_imzml(path, settings.binning, settings.peaks);
        if (settings.peaks.tunes_picking() && !read.peaks_picked) {
            throw InputError(
                fmt::format("{}: no peaks are picked, so snr, smoothing and baseline do nothing. Leave them "
                            "out, or add --set spectra=profile.",
                            path));
        }
        if (read.peaks_picked) fmt::print("Picked the peaks of the profile spectra\n");
        if (read.binning) fmt::print("Binned the peaks to a tolerance of {}\n", read.binning->text());
        return read;
    }
    if (settings.binning.tolerance > 0 || settings.binning.min_peaks > 1 || settings.peaks != PeakOptions{}) {
        throw InputError(fmt::format(
            "{}: only imzML is binned. Leave out tolerance, min.peaks and the settings of profile spectra.",
            path));
    }
    auto [image, skipped] = read_image_csv(path);
    for (const std::string& name : skipped) fmt::print("The column {} is not a feature\n", excerpt(name));
    return {std::move(image), std::nullopt};
}

void check_positions(const std::string& path, const Image& image, int r) {
    const Raster raster = raster_of(image.pixels());
    try {
        check_neighbours(raster, r);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", path, error.what()));
    }
    if (raster.step_x > 1 || raster.step_y > 1) {
        fmt::print("Positions step by {} in x and {} in y, and r counts these steps\n", raster.step_x,
                   raster.step_y);
    }
}

std::vector<fs::path> input_files(const fs::path& image, const SegmentSettings& settings) {
    std::vector files{image};
    if (is_imzml(image)) files.push_back(ibd_path(image));
    if (!settings.init.empty()) files.emplace_back(settings.init);
    return files;
}

Labels read_start(const SegmentSettings& settings, const Image& image) {
    if (settings.init.empty()) return {};
    Labels start = read_pixel_labels(settings.init, image.pixels(), SegmentOptions::max_k);
    if (const std::size_t k = settings.options.k; k > 0 && k != std::ranges::max(start) + 1) {
        throw InputError(fmt::format("{} has {} different labels, but k is {}. Leave out k.", settings.init,
                                     std::ranges::max(start) + 1, k));
    }
    return start;
}

}  // namespace

ExitCode segment_command(Arguments arguments) {
    std::string out;
    std::string method_name;
    std::string seed;
    std::string raised;
    std::string lowered;
    std::vector<std::string> assignments;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("DIR")->required(), "the folder for the tables and the report");
    add("method", po::value(&method_name)->value_name("NAME")->required(), "marker, ssc or skm");
    add("markers", po::value(&raised)->value_name("MZ,..."),
        "for marker: ions that are higher in the region");
    add("lowered", po::value(&lowered)->value_name("MZ,..."), "for marker: ions that are lower in it");
    add("set", po::value(&assignments)->value_name("KEY=VALUE"), "a setting; may be repeated");
    add("seed", po::value(&seed)->value_name("N")->default_value("1"), "picks the random start");
    add("force", po::bool_switch(&force), "replace existing results");
    const std::string description =
        "Segments a mass-spectrometry image, imzML or CSV, by marker ions (marker), spatial shrunken\n"
        "centroids (ssc) or spatial k-means (skm).\n\nKeys of --set:\n" +
        describe_segment_settings();
    const auto operands =
        parse(arguments,
              {"spide segment IMAGE --out DIR --method NAME [--set KEY=VALUE]...", description,
               "spide segment brain.imzML --out brain --method ssc --set k=6 --set s=2,4,8", 1, 1},
              options);

    const auto method =
        choose_segmenter(method_name, !items_of(raised).empty() || !items_of(lowered).empty());
    const SegmentSettings settings = parse_segment_settings(method_name, assignments);
    if (method != SegmentMethod::ssc && !settings.init.empty()) {
        throw InputError("only ssc starts from given labels. Leave out init, or choose --method ssc.");
    }
    const Stream stream({whole_number("--seed", seed, 0, std::numeric_limits<std::uint64_t>::max())},
                        Purpose::segmentation);
    const OutputPlan plan{.folder = out,
                          .names = {labels_file, top_file, class_means_file, segment_report_file},
                          .inputs = input_files(operands[0], settings),
                          .force = force};
    check_outputs(plan);
    const ImzmlImage read = read_image(operands[0], settings);
    const Image& image = read.image;
    const Binning reach = read.binning.value_or(Binning{}).or_default();
    const Markers markers{find_ions(image.features(), items_of(raised), reach, "--markers"),
                          find_ions(image.features(), items_of(lowered), reach, "--lowered")};
    check_positions(operands[0], image, settings.options.r);
    Labels start = read_start(settings, image);
    OutputSet outputs(plan);

    const auto fits = method ? segment(image, *method, settings.options, stream, std::move(start))
                             : std::vector{segment(image, markers, settings.options)};
    outputs.write([&](const fs::path& aside) {
        write_labels(aside / labels_file, image, fits);
        write_top_features(aside / top_file, image, fits, settings.top);
        write_class_means(aside / class_means_file, image, fits);
        const report::Invocation invocation{operands[0], command_text("spide segment", arguments),
                                            fmt::format("{} ({})", version, commit)};
        report::write_page(report::segment_page(image, fits, markers, invocation),
                           aside / segment_report_file);
    });
    fmt::print("{} pixels, {} features\n", image.n_pixels(), image.n_features());
    for (const Segmentation& fit : fits) {
        const std::size_t n_classes = std::set(fit.labels.begin(), fit.labels.end()).size();
        fmt::print("{}: {} {}{}\n", name_of(fit), n_classes, n_classes == 1 ? "class" : "classes",
                   fit.converged ? "" : "; labels were still changing at the last pass");
    }
    fmt::print("Wrote {} and {}\n", (plan.folder / labels_file).string(),
               (plan.folder / segment_report_file).string());
    return ExitCode::done;
}

}  // namespace spide::cli
