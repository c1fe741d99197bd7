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

    void set_axis(std::span<const std::uint32_t> features) {
        others_.clear();
        for (std::size_t point = 0; point < features.size(); ++point) {
            if (features[point] == MzList::none || !divides_[features[point]]) others_.push_back(point);
        }
    }

    [[nodiscard]] double of(FeatureReader& reader) {
        if (normalise_ == Normalise::none) return 1;
        if (normalise_ == Normalise::standards)
            return marker_level(standards_, [&](std::size_t j) { return reader.value_of(j); });

        std::span<const float> values = reader.values();
        if (!others_.empty()) {
            kept_.assign(values.begin(), values.end());
            for (const std::size_t point : others_) kept_[point] = 0;
            values = kept_;
        }
        if (normalise_ == Normalise::median) return medians_.median_of_nonzero(values);
        const SpectrumTotals totals = totals_of(values);
        return normalise_ == Normalise::tic ? totals.sum : std::sqrt(totals.squares / n_dividing_);
    }

private:
    Markers standards_;
    const std::vector<bool>& divides_;
    double n_dividing_;
    Normalise normalise_;
    std::vector<std::size_t> others_;  ///< The points that have no part in a divisor.
    std::vector<float> kept_;
    MedianFinder medians_;
};

}  // namespace

RoiSums sum_roi(const OpenImage& image, std::span<const std::size_t> roi, const FeatureList& features,
                const std::vector<bool>& divides, Normalise normalise) {
    FeatureReader reader(image, features.list);
    Divisors divisors(features, divides, normalise);
    std::vector<double> used;
    for (const std::size_t pixel : roi) {
        if (reader.read(pixel)) divisors.set_axis(reader.features());
        const double divisor = divisors.of(reader);
        if (!(divisor > 0)) continue;
        reader.add(1 / divisor);
        used.push_back(divisor);
    }
    return {std::move(reader).finish(), used.size(), median(used)};
}

}  // namespace spide::compare
