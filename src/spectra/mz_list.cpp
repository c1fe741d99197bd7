#include "spectra/mz_list.hpp"

#include <algorithm>
#include <cmath>

namespace spide {

MzList::MzList(std::vector<double> mz, const Binning& binning) : mz_(std::move(mz)) {
    for (std::size_t j = 0; j < mz_.size(); ++j) {
        const double midway = j + 1 < mz_.size() ? (mz_[j] + mz_[j + 1]) / 2 : HUGE_VAL;
        lows_.push_back(mz_[j] - binning.reach(mz_[j]));
        highs_.push_back(std::min(mz_[j] + binning.reach(mz_[j]), midway));
    }
    lows_.push_back(HUGE_VAL);
    highs_.push_back(HUGE_VAL);
}

void MzList::match(std::span<const double> axis, std::vector<std::uint32_t>& features) const {
    features.resize(axis.size());
    const std::size_t last = mz_.size();
    std::size_t j = 0;
    for (std::size_t i = 0; i < axis.size(); ++i) {
        // Most peaks belong to the next feature or one soon after, so the search doubles its stride.
        std::size_t stride = 1;
        for (; highs_[std::min(j + stride - 1, last)] < axis[i]; stride *= 2) j += stride;
        const double* ends = highs_.data();
        j = static_cast<std::size_t>(
            std::lower_bound(ends + j, ends + std::min(j + stride - 1, last), axis[i]) - ends);
        features[i] = axis[i] >= lows_[j] ? static_cast<std::uint32_t>(j) : none;
    }
}

}  // namespace spide
