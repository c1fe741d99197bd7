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
#include "spide/segment/raster.hpp"
#include "spide/study/image_settings.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* labels_file = "labels.csv";
constexpr const char* top_file = "top_features.csv";

SegmentMethod choose_segmenter(const std::string& name) {
    if (boost::iequals(name, "ssc")) return SegmentMethod::ssc;
    if (boost::iequals(name, "skm")) return SegmentMethod::skm;
    throw InputError(fmt::format("there is no method {}. Give --method ssc or skm.", excerpt(name)));
}

Image read_image(const std::string& path, const Binning& binning) {
    if (boost::iends_with(path, ".ibd")) {
        throw InputError(fmt::format("{} is the binary half of an image. Give its .imzML file.", path));
    }
    if (is_imzml(path)) {
        auto [image, applied] = read_imzml(path, binning);
        if (applied) {
            fmt::print("Binned the peaks to a tolerance of {} {}\n", applied->tolerance,
                       applied->units == MzUnits::ppm ? "ppm" : "m/z");
        }
        return std::move(image);
    }
    if (binning.tolerance > 0 || binning.min_peaks > 1) {
        throw InputError(fmt::format("{}: only imzML is binned. Leave out tolerance and min.peaks.", path));
    }
    auto [image, skipped] = read_image_csv(path);
    for (const std::string& name : skipped) fmt::print("The column {} is not a feature\n", excerpt(name));
    return std::move(image);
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
    std::vector<std::string> assignments;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->value_name("DIR")->required(),
        "the folder for labels.csv and top_features.csv");
    add("method", po::value(&method_name)->value_name("NAME")->required(), "ssc or skm");
    add("set", po::value(&assignments)->value_name("KEY=VALUE"), "a setting; may be repeated");
    add("seed", po::value(&seed)->value_name("N")->default_value("1"), "picks the random start");
    add("force", po::bool_switch(&force), "replace existing results");
    const std::string description =
        "Segments a mass-spectrometry image, imzML or CSV, by spatial shrunken centroids (ssc) or\n"
        "spatial k-means (skm).\n\nKeys of --set:\n" +
        describe_segment_settings();
    const auto operands =
        parse(arguments,
              {"spide segment IMAGE --out DIR --method NAME [--set KEY=VALUE]...", description,
               "spide segment brain.imzML --out brain --method ssc --set k=6 --set s=2,4,8", 1, 1},
              options);

    const SegmentMethod method = choose_segmenter(method_name);
    const SegmentSettings settings = parse_segment_settings(method_name, assignments);
    if (method != SegmentMethod::ssc && !settings.init.empty()) {
        throw InputError("only ssc starts from given labels. Leave out init, or choose --method ssc.");
    }
    const Stream stream({whole_number("--seed", seed, 0, std::numeric_limits<std::uint64_t>::max())},
                        Purpose::segmentation);
    const OutputPlan plan{.folder = out,
                          .names = {labels_file, top_file},
                          .inputs = input_files(operands[0], settings),
                          .force = force};
    check_outputs(plan);
    const Image image = read_image(operands[0], settings.binning);
    check_positions(operands[0], image, settings.options.r);
    Labels start = read_start(settings, image);
    OutputSet outputs(plan);

    const auto fits = segment(image, method, settings.options, stream, std::move(start));
    outputs.write([&](const fs::path& aside) {
        write_labels(aside / labels_file, image, fits);
        write_top_features(aside / top_file, image, fits, settings.top);
    });
    fmt::print("{} pixels, {} features\n", image.n_pixels(), image.n_features());
    for (const Segmentation& fit : fits) {
        const std::size_t n_classes = std::set(fit.labels.begin(), fit.labels.end()).size();
        fmt::print("{}: {} {}{}\n", name_of(fit), n_classes, n_classes == 1 ? "class" : "classes",
                   fit.converged ? "" : "; labels were still changing at the last pass");
    }
    fmt::print("Wrote {} and {}\n", (plan.folder / labels_file).string(), (plan.folder / top_file).string());
    return ExitCode::done;
}

}  // namespace spide::cli
