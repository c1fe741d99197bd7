#include "spide/niche/bandwidth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "spide/error.hpp"
#include "spide/niche/sections.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr std::size_t max_probes = 101;
/// A stray cell can stretch a section at will, but not the distances between the others. In tissue this is
/// about 4 mm, and millimetres taken for micrometres give ten times as much.
constexpr double max_sigma_in_spacings = 500;

struct Surroundings {
    double extent = 0;   ///< The longer side of a cell's section.
    double spacing = 0;  ///< From a cell to the nearest that lies elsewhere in its section; 0 if none does.
    double n_neighbours = 0;  ///< Those that lie elsewhere, but within two bandwidths.
    double n_others = 0;      ///< In its section.
};

Surroundings surroundings_of(const Cell& probe, const TissueSection& section, std::span<const Cell> cells,
                             double sigma) {
    double nearest = std::numeric_limits<double>::infinity();
    double n_neighbours = 0;
    for (const std::uint32_t i : section.cells) {
        const double dx = cells[i].x - probe.x;
        const double dy = cells[i].y - probe.y;
        if (dx == 0 && dy == 0) continue;
        nearest = std::min(nearest, dx * dx + dy * dy);
        n_neighbours += dx * dx + dy * dy <= 4 * sigma * sigma ? 1 : 0;
    }
    const double extent = std::max(section.width(), section.height());
    return {extent, extent == 0 ? 0 : std::sqrt(nearest), n_neighbours,
            static_cast<double>(section.cells.size() - 1)};
}

/// Medians over cells spread evenly through the cohort.
Surroundings typical_surroundings(std::span<const Cell> cells, double sigma) {
    const std::size_t n_probes = std::min(max_probes, cells.size());
    std::vector<Surroundings> probes;
    std::size_t n_before = 0;
    for (const TissueSection& section : tissue_sections(cells)) {
        while (probes.size() < n_probes) {
            const std::size_t place = probes.size() * cells.size() / n_probes - n_before;
            if (place >= section.cells.size()) break;
            probes.push_back(surroundings_of(cells[section.cells[place]], section, cells, sigma));
        }
        n_before += section.cells.size();
    }
    const auto median_of = [&](double Surroundings::*measure) {
        std::vector<double> values(probes.size());
        std::ranges::transform(probes, values.begin(), measure);
        return median(values);
    };
    return {median_of(&Surroundings::extent), median_of(&Surroundings::spacing),
            median_of(&Surroundings::n_neighbours), median_of(&Surroundings::n_others)};
}

/// In two significant digits, as one would type it.
double rounded(double length) {
    return std::strtod(fmt::format("{:.2g}", length).c_str(), nullptr);
}

}  // namespace

double typical_neighbours(const Cohort& cohort, double sigma) {
    return typical_surroundings(cohort.cells, sigma).n_neighbours;
}

void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas, double min_neighbours) {
    for (const double sigma : sigmas) {
        const auto [extent, spacing, n_neighbours, n_others] = typical_surroundings(cohort.cells, sigma);
        if (extent == 0) {
            throw InputError(
                "a typical section has all its cells at one position, so no sigma can tell their niches "
                "apart. Give each cell its own x and y, and check the column that names the sections.");
        }
        const bool is_large = sigma > std::min(extent, spacing * max_sigma_in_spacings);
        // In a section of a few dozen cells, so many neighbours would be too much to ask.
        if (!is_large && n_neighbours >= std::min(min_neighbours, n_others / 20)) continue;
        throw InputError(fmt::format(
            "sigma is {}, too {} for these coordinates: a typical cell has {} others within two sigma, and "
            "is {} from its nearest neighbour, in a section {} across. Are x and y in {}? Give sigma in "
            "their unit, as a few times the distance between cells: for example --set sigma={}.",
            sigma, is_large ? "large" : "small", n_neighbours, rounded(spacing), rounded(extent),
            is_large ? "a larger unit, such as millimetres" : "a smaller unit, such as pixels or nanometres",
            rounded(std::min(5 * spacing, extent / 2))));
    }
}

}  // namespace spide
