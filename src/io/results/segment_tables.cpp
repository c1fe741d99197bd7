#include "spide/io/segment_tables.hpp"

#include <fmt/format.h>

#include <set>

#include "spide/io/csv.hpp"

namespace spide {

std::string name_of(const Segmentation& fit) {
    return fit.s ? fmt::format("ssc_s{}", *fit.s) : fit.from_markers ? "marker" : "skm";
}

void write_labels(const std::filesystem::path& path, const Image& image, std::span<const Segmentation> fits) {
    CsvWriter csv(path);
    for (const char* axis : {"x", "y"}) csv.field(axis);
    for (const Segmentation& fit : fits) csv.field(name_of(fit));
    csv.end_row();
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        csv.field(image.pixels()[i].x);
        csv.field(image.pixels()[i].y);
        for (const Segmentation& fit : fits) csv.field(fit.labels[i] + 1);
        csv.end_row();
    }
    csv.close();
}

void write_top_features(const std::filesystem::path& path, const Image& image,
                        std::span<const Segmentation> fits, std::size_t n) {
    CsvWriter csv(path);
    csv.row("fit", "rank", "feature", "class", "statistic");
    for (const Segmentation& fit : fits) {
        std::size_t rank = 0;
        for (const auto& [feature, label, statistic] : top_features(fit.statistics, n)) {
            if (statistic > 0) csv.row(name_of(fit), ++rank, image.features()[feature], label + 1, statistic);
        }
    }
    csv.close();
}

void write_class_means(const std::filesystem::path& path, const Image& image,
                       std::span<const Segmentation> fits) {
    CsvWriter csv(path);
    csv.row("fit", "class", "pixels", "feature", "mean");
    for (const Segmentation& fit : fits) {
        const std::string name = name_of(fit);
        for (const Label label : std::set(fit.labels.begin(), fit.labels.end())) {
            const std::vector<std::size_t> pixels = pixels_of(fit.labels, label);
            const std::vector<double> means = mean_spectrum(image, pixels);
            for (std::size_t j = 0; j < means.size(); ++j)
                csv.row(name, label + 1, pixels.size(), image.features()[j], means[j]);
        }
    }
    csv.close();
}

}  // namespace spide
