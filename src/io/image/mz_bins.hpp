#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "spide/io/imzml.hpp"

namespace spide {

/// Finds an image's m/z bins, as Binning describes them, without keeping its peaks: they are tallied in
/// cells of an eighth of the tolerance. A fixed grid of bins would split the ions that lie on its edges.
class MzBins {
public:
    /// The tolerance is positive.
    explicit MzBins(const Binning& binning) : binning_(binning) {}

    /// Tallies a peak of positive m/z and non-zero intensity.
    void add(double mz, double intensity);
    /// After the last peak: forms the bins, and returns their intensity-weighted mean m/z, ascending.
    [[nodiscard]] std::vector<double> close();
    /// Then: the bin of a peak that was added, unless that bin was left out.
    [[nodiscard]] std::optional<std::size_t> bin_of(double mz) const;

private:
    struct Tally {
        double weight = 0;
        double weighted_mz = 0;
        std::size_t n_peaks = 0;

        void add(const Tally& other);
    };

    [[nodiscard]] std::int64_t cell_of(double mz) const;

    Binning binning_;
    std::unordered_map<std::int64_t, Tally> cells_;
    std::unordered_map<std::int64_t, std::size_t> bins_;
};

}  // namespace spide
