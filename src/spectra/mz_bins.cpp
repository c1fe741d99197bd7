#include "spectra/mz_bins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spide {
namespace {

constexpr std::int64_t cells_per_tolerance = 8;

/// Calls `visit(other, closeness)` for each cell wholly within the tolerance of every point of `cells[at]`.
template <class Visit>
void for_cells_near(const std::vector<std::int64_t>& cells, std::size_t at, const Visit& visit) {
    std::size_t other = at;
    while (other > 0 && cells[at] - cells[other - 1] < cells_per_tolerance) --other;
    for (; other < cells.size() && cells[other] - cells[at] < cells_per_tolerance; ++other) {
        visit(other, static_cast<double>(cells_per_tolerance - std::abs(cells[other] - cells[at])));
    }
}

}  // namespace

void MzBins::Tally::add(const Tally& other) {
    weight += other.weight;
    weighted_mz += other.weighted_mz;
    n_peaks += other.n_peaks;
}

std::int64_t MzBins::cell_of(double mz) const {
    const double place = binning_.units == MzUnits::ppm ? 1e6 * std::log(mz) : mz;
    return static_cast<std::int64_t>(std::floor(place * cells_per_tolerance / binning_.tolerance));
}

void MzBins::add(double mz, double intensity, std::size_t n_peaks) {
    const auto cell = static_cast<std::uint64_t>(cell_of(mz));
    cells_[cell / page_size][cell % page_size].add({std::abs(intensity), std::abs(intensity) * mz, n_peaks});
    total_ += std::abs(intensity);
}

void MzBins::pool(const MzBins& other) {
    for (const auto& [page, tallies] : other.cells_) {
        auto& own = cells_[page];
        for (std::size_t i = 0; i < page_size; ++i)
            own[i].add({tallies[i].weight / other.total_, tallies[i].weighted_mz / other.total_,
                        tallies[i].n_peaks});
    }
}

std::vector<MzBins::Tally> MzBins::close() {
    std::vector<std::uint64_t> pages;
    for (const auto& entry : cells_) pages.push_back(entry.first);
    // Below m/z 1, cells in ppm are negative.
    const auto first_cell = [](std::uint64_t page) { return static_cast<std::int64_t>(page * page_size); };
    std::ranges::sort(pages, {}, first_cell);
    std::vector<std::int64_t> cells;
    std::vector<Tally> tallies;
    for (const std::uint64_t page : pages) {
        std::int64_t cell = first_cell(page);
        for (const Tally& tally : cells_.at(page)) {
            if (tally.n_peaks > 0) {
                cells.push_back(cell);
                tallies.push_back(tally);
            }
            ++cell;
        }
    }
    cells_.clear();

    // Smoothing puts a centre in the middle of an ion's scatter, not at its brightest pixel.
    std::vector<double> density(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
        for_cells_near(cells, i, [&](std::size_t other, double closeness) {
            density[i] += closeness * tallies[other].weight;
        });
    }
    std::vector<std::size_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return density[i]; });
    std::vector<std::optional<std::size_t>> centre_of(cells.size());
    for (const std::size_t centre : order) {
        if (centre_of[centre]) continue;
        for_cells_near(cells, centre, [&](std::size_t other, double /*closeness*/) {
            if (!centre_of[other]) centre_of[other] = centre;
        });
    }

    // The cells of one bin are neighbours.
    std::vector<Tally> bins;
    for (std::size_t first = 0, end = 0; first < cells.size(); first = end) {
        Tally bin;
        for (; end < cells.size() && centre_of[end] == centre_of[first]; ++end) bin.add(tallies[end]);
        if (bin.n_peaks < binning_.min_peaks) continue;
        bins.push_back(bin);
        for (std::size_t i = first; i < end; ++i) {
            const auto cell = static_cast<std::uint64_t>(cells[i]);
            bins_[cell / page_size][cell % page_size] = static_cast<std::uint32_t>(bins.size());
        }
    }
    return bins;
}

std::optional<std::size_t> MzBins::bin_of(double mz) const {
    const auto cell = static_cast<std::uint64_t>(cell_of(mz));
    const auto found = bins_.find(cell / page_size);
    if (found == bins_.end() || found->second[cell % page_size] == 0) return std::nullopt;
    return found->second[cell % page_size] - 1;
}

}  // namespace spide
