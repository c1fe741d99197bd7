#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "spide/compare/results.hpp"
#include "spide/simulate/image.hpp"

namespace spide::test {

/// The images of Simulation 1 as a user would have them: m1.imzML and so on, processed, each with its own
/// shift of up to 5 ppm, and the true ROI as donut.csv. Ion j, from 0, has the m/z ion_mz(j).
void write_imaging_study(const std::filesystem::path& folder, const ImageParameters& parameters, Seed seed);

[[nodiscard]] double ion_mz(std::size_t feature);

/// A sheet of those of its samples, each with a subject of its own, or of all 16 as two tissues of 8
/// subjects.
[[nodiscard]] compare::Sheet sheet_of_samples(const std::filesystem::path& folder,
                                              std::span<const std::size_t> samples);
[[nodiscard]] compare::Sheet sheet_of_tissues(const std::filesystem::path& folder);

[[nodiscard]] compare::Results compare_images(const compare::Sheet& sheet, const compare::Options& options);

/// With no normalisation and zeros counted, which is what the simulated study does.
[[nodiscard]] compare::Options plain_means(compare::RoiSource roi);

/// The calls of the first contrast among the ions that treatment changes.
[[nodiscard]] std::size_t true_calls(const compare::Results& results, const ImageTruth& truth);

}  // namespace spide::test
