#include "compare/roi_sums.hpp"

#include <algorithm>
#include <cmath>

#include "spide/numerics/selection.hpp"
#include "spide/stats/summary.hpp"

namespace spide::compare {
namespace {

class Divisors {
public:
    Divisors(const FeatureList& features, const std::vector<bool>& divides, Normalise normalise)
        : standards_{features.standards, {}},
          divides_(divides),
          n_dividing_(static_cast<double>(std::count(divides.begin(), divides.end(), true))),
          normalise_(normalise) {}

    /// Leaves `reader`, which is the same at every call, at that pixel.
    [[nodiscard]] double read(FeatureReader& reader, std::size_t pixel) {
        if (reader.read(pixel)) set_axis(reader.features());
        if (normalise_ == Normalise::none) return 1;
        if (normalise_ == Normalise::standards)
            return marker_level(standards_, [&](std::size_t j) { return reader.value_of(j); });

        std::span<const float> values = reader.values();
        if (!others_.empty()) {
            kept_.assign(values.begin(), values.end());
            for (const std::size_t point : others_) kept_[point] = 0;
            values = kept_;
        }
        if (normalise_ == Normalise::median || normalise_ == Normalise::balanced)
            return medians_.median_of_nonzero(values);
        const SpectrumTotals totals = totals_of(values);
        return normalise_ == Normalise::tic ? totals.sum : std::sqrt(totals.squares / n_dividing_);
    }

private:
    void set_axis(std::span<const std::uint32_t> features) {
        others_.clear();
        for (std::size_t point = 0; point < features.size(); ++point) {
            if (features[point] == MzList::none || !divides_[features[point]]) others_.push_back(point);
        }
    }

    Markers standards_;
    const std::vector<bool>& divides_;
    double n_dividing_;
    Normalise normalise_;
    std::vector<std::size_t> others_;  ///< The points that have no part in a divisor.
    std::vector<float> kept_;
    MedianFinder medians_;
};

/// A pixel with next to nothing to be divided by could outweigh all the others. The usual divisor is that of
/// some evenly spaced pixels, which saves a pass.
double least_divisor(Divisors& divisors, FeatureReader& reader, std::span<const std::size_t> roi) {
    constexpr std::size_t most_probed = 200;
    constexpr double share_of_usual = 0.01;
    std::vector<double> probed;
    for (std::size_t i = 0; i < roi.size(); i += roi.size() / most_probed + 1) {
        if (const double divisor = divisors.read(reader, roi[i]); divisor > 0) probed.push_back(divisor);
    }
    return probed.empty() ? 0 : share_of_usual * median(probed);
}

}  // namespace

RoiSums sum_roi(const OpenImage& image, std::span<const std::size_t> roi, const FeatureList& features,
                const std::vector<bool>& divides, Normalise normalise) {
    FeatureReader reader(image, features.list);
    Divisors divisors(features, divides, normalise);
    const double least = least_divisor(divisors, reader, roi);
    std::vector<double> used;
    for (const std::size_t pixel : roi) {
        const double divisor = divisors.read(reader, pixel);
        if (!(divisor > least)) continue;
        reader.add(1 / divisor);
        used.push_back(divisor);
    }
    return {std::move(reader).finish(), used.size(), median(used)};
}

}  // namespace spide::compare
