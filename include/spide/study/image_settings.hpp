#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "spide/compare/options.hpp"
#include "spide/io/imzml.hpp"
#include "spide/segment/options.hpp"
#include "spide/simulate/image_parameters.hpp"

namespace spide {

/// What `spide segment` may set.
struct SegmentSettings {
    SegmentOptions options{};
    Binning binning{};
    PeakOptions peaks{};
    std::string init{};     ///< The path of the labels that SSC starts from, if any.
    std::size_t top = 100;  ///< Pairs of feature and class to list for each fit.
};

/// The defaults, changed by each KEY=VALUE of `--set`, as for cohorts. All throw InputError.
[[nodiscard]] ImageParameters parse_image_parameters(std::span<const std::string> assignments);
/// An option that `method` ignores is refused.
[[nodiscard]] SegmentSettings parse_segment_settings(std::string_view method,
                                                     std::span<const std::string> assignments);
/// Likewise one that does not apply to the source of the ROIs, or to a table of means.
[[nodiscard]] compare::Options parse_compare_settings(std::span<const std::string> assignments,
                                                      compare::RoiSource roi, bool from_means);

/// For `--help`: a line for each key.
[[nodiscard]] std::string describe_image_parameters();
[[nodiscard]] std::string describe_segment_settings();
[[nodiscard]] std::string describe_compare_settings();

}  // namespace spide
