#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "spide/spectra/binning.hpp"

namespace spide {

/// Features, each of which takes the peaks that lie nearest to it and within the tolerance.
class MzList {
public:
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

    /// `mz` ascends strictly.
    MzList(std::vector<double> mz, const Binning& binning);

    [[nodiscard]] std::span<const double> mz() const { return mz_; }
    [[nodiscard]] std::size_t size() const { return mz_.size(); }

    /// Sets `features` to the feature of each point of an ascending axis, or to `none`.
    void match(std::span<const double> axis, std::vector<std::uint32_t>& features) const;

private:
    std::vector<double> mz_;
    // The ends of each feature's interval, then one that no m/z reaches.
    std::vector<double> lows_;
    std::vector<double> highs_;
};

}  // namespace spide
