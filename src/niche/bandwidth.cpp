#include "spide/niche/bandwidth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "spide/error.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr std::size_t max_probes = 101;
/// Five bandwidths away, a cell counts for 4 millionths.
constexpr double max_spacing_in_sigmas = 5;

struct Lengths {
    double extent = 0;   ///< The longer side of a cell's sample.
    double spacing = 0;  ///< From a cell to the nearest that lies elsewhere in its sample; 0 if none does.
};

Lengths lengths_at(const Cell& probe, std::span<const Cell> cells) {
    Cell low = probe;
    Cell high = probe;
    double nearest = std::numeric_limits<double>::infinity();
    for (const Cell& cell : cells) {
        if (cell.sample != probe.sample) continue;
        low = {std::min(low.x, cell.x), std::min(low.y, cell.y)};
        high = {std::max(high.x, cell.x), std::max(high.y, cell.y)};
        const double dx = cell.x - probe.x;
        const double dy = cell.y - probe.y;
        if (dx != 0 || dy != 0) nearest = std::min(nearest, dx * dx + dy * dy);
    }
    const double extent = std::max(high.x - low.x, high.y - low.y);
    return {extent, extent == 0 ? 0 : std::sqrt(nearest)};
}

/// Medians over cells spread evenly through the cohort.
Lengths typical_lengths(std::span<const Cell> cells) {
    const std::size_t n_probes = std::min(max_probes, cells.size());
    std::vector<double> extents(n_probes);
    std::vector<double> spacings(n_probes);
    for (std::size_t i = 0; i < n_probes; ++i) {
        const Lengths lengths = lengths_at(cells[i * cells.size() / n_probes], cells);
        extents[i] = lengths.extent;
        spacings[i] = lengths.spacing;
    }
    return {quantile(extents, 0.5), quantile(spacings, 0.5)};
}

}  // namespace

void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas) {
    const auto [extent, spacing] = typical_lengths(cohort.cells);
    if (extent == 0) {
        throw InputError(
            "a typical sample has all its cells at one position, so no sigma can tell their niches apart. "
            "Give each cell its own x and y.");
    }
    for (const double sigma : sigmas) {
        if (sigma <= extent && sigma * max_spacing_in_sigmas >= spacing) continue;
        throw InputError(
            fmt::format("sigma is {}, too {} for these coordinates: a typical sample is {:.3g} across, and a "
                        "typical cell is {:.3g} "
                        "from its nearest neighbour. Set sigma in the unit of x and y, to a few times the "
                        "latter, or give x and y in micrometres.",
                        sigma, sigma > extent ? "large" : "small", extent, spacing));
    }
}

}  // namespace spide
