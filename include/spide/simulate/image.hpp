#pragma once

#include <cstddef>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/image_parameters.hpp"

namespace spide {

/// The images of one data set. Samples are counted from 0, in four controls, four treated, and again.
inline constexpr std::size_t n_image_samples = 16;

[[nodiscard]] constexpr bool is_treated(std::size_t sample) {
    return sample / 4 % 2 == 1;
}

/// What is planted in every sample. No segmentation receives it.
struct ImageTruth {
    /// For each pixel, whether it lies in the donut: from 0.2 to 0.4 of the shorter side from the centre.
    std::vector<bool> in_roi;
    /// For each feature. The first sixtieth of them are raised in the donut, and the next lowered.
    std::vector<double> roi_effect;
    /// For each feature. Treatment raises the last twelfth of them, and lowers the twelfth before.
    std::vector<double> condition_effect;
};

[[nodiscard]] ImageTruth image_truth(const ImageParameters& parameters);

/// How many features are raised in the donut; as many, after them, are lowered.
[[nodiscard]] std::size_t n_raised_features(const ImageParameters& parameters);

/// What one image is rescaled to, for each feature.
struct ImageTargets {
    std::vector<double> sd;
    std::vector<double> background_mean;
    std::vector<double> roi_mean;
};

/// Draws the images of one data set, one at a time and in any order. Pixels are ordered by x, then y,
/// both from 1, and features are named f1, f2, ...
class ImageSimulator {
public:
    ImageSimulator(const ImageParameters& parameters, Seed seed);

    [[nodiscard]] const ImageTruth& truth() const { return truth_; }
    [[nodiscard]] const ImageTargets& targets(std::size_t sample) const { return targets_.at(sample); }
    [[nodiscard]] Image draw(std::size_t sample) const;

private:
    ImageParameters parameters_;
    Seed seed_;
    ImageTruth truth_;
    std::vector<ImageTargets> targets_;
};

}  // namespace spide
