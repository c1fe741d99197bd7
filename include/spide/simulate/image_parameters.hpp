#pragma once

#include <cstddef>

namespace spide {

/// Raise this with any change that alters a simulated image: it is part of each imaging job's hash.
inline constexpr int image_simulator_version = 1;

/// The two readings of the scale τ of the field that all features share.
enum class FieldScale {
    written,   ///< The features' SDs, recycled over the pixels, as the study's code has it.
    pictured,  ///< 35 in every pixel, which matches the study's ion images.
};

/// Simulation 1 of Rogers et al. (2026), whose values are the defaults. docs/imaging.md has the model.
struct ImageParameters {
    /// The least at which each group of features has a member and the donut has a hole.
    static constexpr std::size_t min_size = 10;
    static constexpr std::size_t max_features = 1'000'000;
    static constexpr std::size_t max_side = 2000;
    /// Means start from 80 and must stay positive, with room for the residuals.
    static constexpr double max_effect = 60;

    std::size_t n_features = 3000;
    std::size_t width = 100;
    std::size_t height = 100;
    /// What treatment adds to, or takes from, a differential feature's mean in the donut.
    double effect = 30;
    /// A feature that defines the ROI lies this far above 80 on one side of its edge, and below on the other.
    double roi_effect = 40;
    /// The SD of normal noise added last to each feature in each pixel. It gives the image full rank.
    double feature_noise = 0;
    FieldScale field_scale = FieldScale::written;
};

}  // namespace spide
