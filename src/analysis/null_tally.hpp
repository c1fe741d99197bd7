#pragma once

#include <vector>

#include "spide/analysis/calibration.hpp"

namespace spide {

/// Gathers what the criteria need from one test in one null data set after another.
class NullTally {
public:
    /// `real` has the tests of the real data, and `totals` the counts of each gene in each
    /// cell type, genes × types.
    NullTally(const Fit& fit, std::span<const TripletTest> real, std::span<const double> totals,
              NullResult blank);

    void add(const NullTable& table);

    [[nodiscard]] NullResult result() const;

private:
    /// The data sets take turns in this many groups, for the jackknife.
    static constexpr std::size_t n_groups = 10;

    /// A gene in an index type.
    struct Unit {
        std::size_t band = n_abundance_bands;       ///< In none if the real data do not test it.
        std::array<double, n_groups> squares = {};  ///< Sums over data sets of Z², averaged over niches.
        std::array<std::uint32_t, n_groups> n_sets = {};
    };

    /// Without the data sets of `left_out`, which may be n_groups for none.
    [[nodiscard]] double spread(std::size_t band, std::size_t left_out) const;
    [[nodiscard]] Criterion judge_band(std::size_t band) const;

    std::vector<IndexPairs> indexes_;
    std::vector<Unit> units_;  ///< genes × indexes_
    NullResult counts_;
};

}  // namespace spide
