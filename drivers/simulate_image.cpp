#include "simulate_image.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "output_set.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/image_csv.hpp"
#include "spide/simulate/image.hpp"
#include "spide/study/image_settings.hpp"

namespace spide::cli {
namespace {

std::filesystem::path roi_path(std::filesystem::path image) {
    if (image.extension() == ".gz") image.replace_extension();
    return image.replace_extension() += "_roi.csv";
}

void write_roi(const std::filesystem::path& path, const Image& image, const std::vector<bool>& in_roi) {
    CsvWriter csv(path);
    csv.row("x", "y", "roi");
    for (std::size_t i = 0; i < in_roi.size(); ++i)
        csv.row(image.pixels()[i].x, image.pixels()[i].y, in_roi[i]);
    csv.close();
}

}  // namespace

bool names_an_image(const std::filesystem::path& out) {
    return is_imzml(out) || boost::iends_with(out.string(), ".csv") || out.string().ends_with(".csv.gz");
}

void write_image(const DataSet& data, std::size_t sample, const std::filesystem::path& out,
                 const std::vector<std::filesystem::path>& inputs, bool force) {
    const ImageSimulator simulator(parse_image_parameters(data.assignments), data.seed);
    const std::string roi_name = roi_path(out).filename();
    OutputPlan plan{.folder = out.parent_path(),
                    .names = {out.filename(), roi_name},
                    .inputs = inputs,
                    .force = force,
                    .claim = roi_name};
    if (is_imzml(out)) plan.names.push_back(ibd_path(out).filename());
    OutputSet outputs(plan);

    const Image image = simulator.draw(sample);
    outputs.write([&](const std::filesystem::path& aside) {
        write_image_file(aside / out.filename(), image);
        write_roi(aside / roi_name, image, simulator.truth().in_roi);
    });
    fmt::print("Wrote {} and {}: sample {} ({}), {} pixels, {} features, seed {}\n", out.string(),
               roi_path(out).string(), sample + 1, is_treated(sample) ? "treated" : "control",
               image.n_pixels(), image.n_features(), data.seed.value);
}

}  // namespace spide::cli
