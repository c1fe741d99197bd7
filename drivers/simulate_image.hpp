#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "spide/study/study.hpp"

namespace spide::cli {

/// Whether --out asks for an image: it ends in .imzML, .csv or .csv.gz.
[[nodiscard]] bool names_an_image(const std::filesystem::path& out);

/// Writes one sample, counted from 0, and beside it the true ROI. Neither may be one of `inputs`.
void write_image(const DataSet& data, std::size_t sample, const std::filesystem::path& out,
                 const std::vector<std::filesystem::path>& inputs, bool force);

}  // namespace spide::cli
