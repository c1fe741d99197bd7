#include "support/msi_case.hpp"

#include "simulate/image_spectra.hpp"
#include "spide/io/image_csv.hpp"

namespace spide::test {
namespace {

constexpr std::string_view folder = "tests/data/msi-case";

}  // namespace

CsvTable msi_table(std::string_view name) {
    return CsvTable(std::filesystem::path(folder) / name);
}

std::vector<bool> msi_donut() {
    std::vector<bool> donut;
    for (const double flag : msi_table("pixels.csv.gz").numbers("donut")) donut.push_back(flag == 1);
    return donut;
}

const Image& narrow_image() {
    static const Image image = read_image_csv(std::filesystem::path(folder) / "image.csv.gz").image;
    return image;
}

const Image& wide_image() {
    static const Image image = [] {
        const auto targets = msi_table("wide/targets.csv.gz");
        Image wide = blank_image(30, 30, targets.n_rows());
        fill_spectra(msi_table("pixels.csv.gz").numbers("base"), msi_donut(),
                     {targets.numbers("sd"), targets.numbers("mean_bg"), targets.numbers("mean_roi")}, {},
                     wide);
        return wide;
    }();
    return image;
}

Image blank_image(int width, int height, std::size_t n_features) {
    std::vector<Pixel> pixels;
    for (int x = 1; x <= width; ++x) {
        for (int y = 1; y <= height; ++y) pixels.push_back({x, y});
    }
    return {pixels, std::vector<std::string>(n_features)};
}

std::vector<float> values_of(const Image& image) {
    std::vector<float> values;
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        values.insert(values.end(), image.spectrum(i).begin(), image.spectrum(i).end());
    }
    return values;
}

}  // namespace spide::test
