#pragma once

#include <cstddef>
#include <vector>

#include "spide/linear/fit.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// Raise this with any change that alters simulated means: it is part of each such job's hash.
inline constexpr int roi_means_simulator_version = 1;

enum class Centring {
    published,  ///< Subjects' effects sum to 0 in each condition, and residuals over all samples.
    none,
};

/// Simulation 2 of Rogers et al. (2026), whose values are the defaults. docs/imaging.md has the model.
struct RoiMeansParameters {
    static constexpr double base_mean = 50;
    static constexpr std::size_t n_pixels = 10'000;

    std::size_t n_features = 3000;
    std::size_t n_subjects = 4;  ///< In each of two conditions; each gives a sample of two tissues.
    /// What the treatment and the second tissue each add to the second half of the features.
    double effect = 15;
    double var_subject = 20;
    double var_residual = 120;
    Centring centring = Centring::published;

    [[nodiscard]] std::size_t n_samples() const { return 4 * n_subjects; }
    [[nodiscard]] bool is_changed(std::size_t feature) const {
        return effect != 0 && feature >= n_features / 2;
    }
};

/// The first tissue of the controls and of the treated, then the second likewise.
[[nodiscard]] std::vector<linear::SampleLabels> roi_means_labels(const RoiMeansParameters& parameters);

/// Throws InputError if many means would not be positive, since drawing them again would distort the model.
void check_roi_means(const RoiMeansParameters& parameters);

/// The mean of each feature's image in each sample. A feature with one that is not positive is drawn again.
[[nodiscard]] linear::FeatureTable simulate_roi_means(const RoiMeansParameters& parameters, Seed seed);

/// The SD over the pixels of each of those images, none of which need be built: it is 45, or less where
/// rescaling the sample's field to that would take a pixel below 0.
[[nodiscard]] linear::FeatureTable simulate_pixel_sds(const linear::FeatureTable& means, Seed seed);

}  // namespace spide
