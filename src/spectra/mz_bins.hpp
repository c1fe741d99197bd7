#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "spide/spectra/binning.hpp"

namespace spide {

/// Finds an image's m/z bins, as Binning describes them, without keeping its peaks: they are tallied in
/// cells of an eighth of the tolerance. A fixed grid of bins would split the ions that lie on its edges.
class MzBins {
public:
    struct Tally {
        double weight = 0;
        double weighted_mz = 0;
        std::size_t n_peaks = 0;

        void add(const Tally& other);
        /// The mean, weighted by intensity.
        [[nodiscard]] double mz() const { return weighted_mz / weight; }
    };

    /// The tolerance is positive.
    explicit MzBins(const Binning& binning) : binning_(binning) {}

    /// Tallies `n_peaks` at a positive m/z, whose total intensity is not 0.
    void add(double mz, double intensity, std::size_t n_peaks = 1);
    /// Tallies the peaks of another image, scaled to a total of 1.
    void pool(const MzBins& other);
    /// After the last peak: forms the bins, ascending.
    [[nodiscard]] std::vector<Tally> close();
    /// Then: the bin of a peak that was added, unless that bin was left out.
    [[nodiscard]] std::optional<std::size_t> bin_of(double mz) const;

private:
    /// Neighbouring cells lie together, since stray peaks fill a million and a node for each would miss the
    /// cache.
    static constexpr std::size_t page_size = 16;
    template <class Item>
    using Pages = std::unordered_map<std::uint64_t, std::array<Item, page_size>>;

    [[nodiscard]] std::int64_t cell_of(double mz) const;

    Binning binning_;
    double total_ = 0;
    Pages<Tally> cells_;
    Pages<std::uint32_t> bins_;  ///< Each cell's bin, counted from 1; 0 if it has none.
};

}  // namespace spide
