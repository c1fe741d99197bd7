#pragma once

#include <string_view>

#include "study/plan/domain.hpp"

namespace spide::study {

/// Begins the names of what an `ssc` job finds with the true ROI on the samples that it kept.
inline constexpr std::string_view oracle_prefix = "oracle-on-";

/// Segments, scores and tests one data set. docs/imaging.md lists what the record holds.
[[nodiscard]] Record run_image_job(const Task& task, const JobContext& job);

}  // namespace spide::study
