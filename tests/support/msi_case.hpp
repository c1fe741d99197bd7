#pragma once

#include <string_view>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/numerics/random.hpp"
#include "support/reference_case.hpp"

namespace spide::test {

/// A table of the imaging reference case, such as "wide/labels.csv.gz".
[[nodiscard]] CsvTable msi_table(std::string_view name);

/// Whether each of the case's pixels lies in its donut.
[[nodiscard]] std::vector<bool> msi_donut();

/// The case's image of full rank, and the one rescaled from its field. Each is made once.
[[nodiscard]] const Image& narrow_image();
[[nodiscard]] const Image& wide_image();

/// A blank image of `width` × `height` pixels, ordered by x, then y.
[[nodiscard]] Image blank_image(int width, int height, std::size_t n_features);

/// Pixel after pixel, without the padding.
[[nodiscard]] std::vector<float> values_of(const Image& image);

}  // namespace spide::test
