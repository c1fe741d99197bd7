#include "spide/niche/bandwidth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "niche/sections.hpp"
#include "spide/error.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr std::size_t max_probes = 101;
/// Five bandwidths away, a cell counts for 4 millionths.
constexpr double max_spacing_in_sigmas = 5;
/// A stray cell can stretch a section at will, but not the distances between the others. In tissue this is
/// about 4 mm, and millimetres taken for micrometres give ten times as much.
constexpr double max_sigma_in_spacings = 500;

struct Lengths {
    double extent = 0;   ///< The longer side of a cell's section.
    double spacing = 0;  ///< From a cell to the nearest that lies elsewhere in its section; 0 if none does.
};

Lengths lengths_at(const Cell& probe, const TissueSection& section, std::span<const Cell> cells) {
    double nearest = std::numeric_limits<double>::infinity();
    for (const std::uint32_t i : section.cells) {
        const double dx = cells[i].x - probe.x;
        const double dy = cells[i].y - probe.y;
        if (dx != 0 || dy != 0) nearest = std::min(nearest, dx * dx + dy * dy);
    }
    const double extent = std::max(section.width(), section.height());
    return {extent, extent == 0 ? 0 : std::sqrt(nearest)};
}

/// Medians over cells spread evenly through the cohort.
Lengths typical_lengths(std::span<const Cell> cells) {
    const std::size_t n_probes = std::min(max_probes, cells.size());
    std::vector<double> extents;
    std::vector<double> spacings;
    std::size_t n_before = 0;
    for (const TissueSection& section : tissue_sections(cells)) {
        while (extents.size() < n_probes) {
            const std::size_t place = extents.size() * cells.size() / n_probes - n_before;
            if (place >= section.cells.size()) break;
            const Lengths lengths = lengths_at(cells[section.cells[place]], section, cells);
            extents.push_back(lengths.extent);
            spacings.push_back(lengths.spacing);
        }
        n_before += section.cells.size();
    }
    return {median(extents), median(spacings)};
}

/// In two significant digits, as one would type it.
double rounded(double length) {
    return std::strtod(fmt::format("{:.2g}", length).c_str(), nullptr);
}

}  // namespace

void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas) {
    const auto [extent, spacing] = typical_lengths(cohort.cells);
    if (extent == 0) {
        throw InputError(
            "a typical section has all its cells at one position, so no sigma can tell their niches apart. "
            "Give each cell its own x and y, and check the column that names the sections.");
    }
    for (const double sigma : sigmas) {
        const bool is_large = sigma > std::min(extent, spacing * max_sigma_in_spacings);
        if (!is_large && sigma * max_spacing_in_sigmas >= spacing) continue;
        throw InputError(fmt::format(
            "sigma is {}, too {} for these coordinates: a typical cell is {} from its nearest neighbour, in "
            "a section {} across. Are x and y in {}? Give sigma in their unit, as a few times the distance "
            "between cells: for example --set sigma={}.",
            sigma, is_large ? "large" : "small", rounded(spacing), rounded(extent),
            is_large ? "a larger unit, such as millimetres" : "a smaller unit, such as pixels or nanometres",
            rounded(std::min(5 * spacing, extent / 2))));
    }
}

}  // namespace spide
