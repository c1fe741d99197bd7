#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "compare/image_set.hpp"
#include "spectra/mz_list.hpp"
#include "spectra/point_sums.hpp"

namespace spide::compare {

/// Over some pixels.
struct FeatureSums {
    double sum = 0;
    double squares = 0;
    double count = 0;    ///< The pixels that have the feature.
    double offsets = 0;  ///< Σ intensity² × (the peak's m/z less the list's).
};

/// Reads spectra as features of a list, and adds them up. A spectrum stays on its own axis: only when that
/// changes are the sums of its points handed on to their features. So for most files a pixel costs a few
/// vector operations for each point, and no search.
class FeatureReader {
public:
    FeatureReader(const OpenImage& image, const MzList& list)
        : reader_(image.reader()), list_(list), totals_(list.size()) {}

    /// Returns whether features() has changed.
    bool read(std::size_t pixel);

    /// For each point: its feature, or MzList::none.
    [[nodiscard]] std::span<const std::uint32_t> features() const { return features_; }
    /// For each point. Where several have one feature, the strongest holds their sum and the others 0.
    [[nodiscard]] std::span<const float> values() { return reader_.intensities(); }
    [[nodiscard]] double value_of(std::size_t feature);

    /// Adds the spectrum, times `factor`, to the sums.
    void add(double factor = 1) { sums_.add(values(), factor); }
    /// For each feature.
    [[nodiscard]] std::vector<FeatureSums> finish() &&;

private:
    void hand_on();
    void match_axis();

    SpectrumReader reader_;
    const MzList& list_;
    std::vector<FeatureSums> totals_;

    // Of the axis in hand.
    std::vector<double> mz_;
    std::vector<std::uint32_t> features_;
    std::vector<std::pair<std::size_t, std::size_t>>
        shared_;  ///< First and last of a feature's several points.
    PointSums sums_;
};

}  // namespace spide::compare
