#include "support/imaging_study.hpp"

#include <fmt/format.h>

#include "spide/io/csv.hpp"
#include "spide/io/imzml.hpp"
#include "spide/io/mask.hpp"
#include "spide/segment/classes.hpp"

namespace spide::test {
namespace {

std::string file_of(std::size_t sample) {
    return fmt::format("m{}.imzML", sample + 1);
}

const char* condition_of(std::size_t sample) {
    return is_treated(sample) ? "treated" : "control";
}

}  // namespace

double ion_mz(std::size_t feature) {
    return 300 + 0.25 * static_cast<double>(feature);
}

void write_imaging_study(const std::filesystem::path& folder, const ImageParameters& parameters, Seed seed) {
    const ImageSimulator simulator(parameters, seed);
    const std::vector<bool>& in_roi = simulator.truth().in_roi;
    Stream shifts(seed, Purpose::positions);
    for (std::size_t sample = 0; sample < n_image_samples; ++sample) {
        const double factor = 1 + shifts.uniform(-5e-6, 5e-6);
        std::vector<double> mz(parameters.n_features);
        for (std::size_t j = 0; j < mz.size(); ++j) mz[j] = ion_mz(j) * factor;
        const Image image = simulator.draw(sample);
        write_imzml(folder / file_of(sample), image, {mz, true});
        if (sample == 0)
            write_mask(folder / "donut.csv", image.pixels(), pixels_of({in_roi.begin(), in_roi.end()}, 1),
                       true);
    }
}

compare::Sheet sheet_of_samples(const std::filesystem::path& folder, std::span<const std::size_t> samples) {
    CsvWriter csv(folder / "design.csv");
    csv.row("file", "subject", "condition", "mask");
    for (const std::size_t sample : samples)
        csv.row(file_of(sample), sample, condition_of(sample), "donut.csv");
    csv.close();
    return compare::read_sheet(folder / "design.csv", compare::SheetOf::images);
}

compare::Sheet sheet_of_tissues(const std::filesystem::path& folder) {
    CsvWriter csv(folder / "design.csv");
    csv.row("file", "subject", "condition", "tissue", "mask");
    for (std::size_t sample = 0; sample < n_image_samples; ++sample)
        csv.row(file_of(sample), sample % 8, condition_of(sample), sample < 8 ? "lateral" : "medial",
                "donut.csv");
    csv.close();
    return compare::read_sheet(folder / "design.csv", compare::SheetOf::images);
}

compare::Results compare_images(const compare::Sheet& sheet, const compare::Options& options) {
    return compare::test_means(sheet, options, compare::measure_images(sheet, options));
}

compare::Options plain_means(compare::RoiSource roi) {
    return {.roi = roi, .normalise = compare::Normalise::none, .zeros = compare::Zeros::counted};
}

std::size_t true_calls(const compare::Results& results, const ImageTruth& truth) {
    std::size_t n = 0;
    for (std::size_t j = 0; j < results.measured.modelled.size(); ++j) {
        const bool is_changed = truth.condition_effect.at(results.measured.modelled[j]) != 0;
        n += is_changed && results.is_called(results.fits.contrasts.front()[j]) ? 1 : 0;
    }
    return n;
}

}  // namespace spide::test
