#include "spide/niche/toroidal_shift.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <nanoflann.hpp>
#include <tuple>

#include "spide/niche/sections.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Point = std::array<double, 2>;

/// A section's distinct positions, each under its first cell, as nanoflann reads them.
/// A search would visit every copy of a repeated position.
class Positions {
public:
    Positions(std::span<const Cell> cells, const TissueSection& section) {
        for (const std::uint32_t i : section.cells)
            sites_.emplace_back(Point{cells[i].x - section.left, cells[i].y - section.bottom}, i);
        std::ranges::sort(sites_);
        const auto coincide = [](const Site& a, const Site& b) { return a.first == b.first; };
        sites_.erase(std::unique(sites_.begin(), sites_.end(), coincide), sites_.end());
    }

    [[nodiscard]] std::uint32_t cell(std::size_t site) const { return sites_[site].second; }
    [[nodiscard]] std::size_t kdtree_get_point_count() const { return sites_.size(); }
    [[nodiscard]] double kdtree_get_pt(std::size_t site, std::size_t axis) const {
        return sites_[site].first[axis];
    }
    /// False leaves the bounding box to nanoflann.
    static bool kdtree_get_bbox(auto& /*box*/) { return false; }

private:
    using Site = std::pair<Point, std::uint32_t>;
    std::vector<Site> sites_;
};

/// A result set of nanoflann's. Its own would leave ties to the layout of the tree.
struct FirstNearest {
    const Positions& positions;
    double distance = std::numeric_limits<double>::infinity();
    std::uint32_t cell = 0;

    [[nodiscard]] static bool full() { return true; }
    static void sort() {}
    /// Only nearer points are offered, so this lies a little beyond the nearest so far.
    [[nodiscard]] double worstDist() const {
        return distance * (1 + 1e-12) + std::numeric_limits<double>::min();
    }
    bool addPoint(double offered, std::size_t site) {
        std::tie(distance, cell) = std::min(std::pair{distance, cell}, {offered, positions.cell(site)});
        return true;
    }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Positions>, Positions, 2>;

double wrapped(double at, double share, double extent) {
    const double moved = at + share * extent;
    return moved < extent ? moved : moved - extent;
}

}  // namespace

std::vector<ToroidalShift> balanced_shifts(const Cohort& cohort, Stream stream) {
    const auto sections = tissue_sections(cohort.cells);
    std::array<std::vector<std::size_t>, 2> conditions;
    for (std::size_t s = 0; s < sections.size(); ++s)
        conditions[cohort.samples[cohort.cells[sections[s].cells.front()].sample].responder ? 1 : 0]
            .push_back(s);

    std::vector<ToroidalShift> shifts(sections.size());
    for (std::vector<std::size_t>& members : conditions) {
        const std::size_t n = members.size();
        for (const std::size_t axis : {0U, 1U}) {
            for (std::size_t slot = 0; slot < n; ++slot) {
                std::swap(members[slot], members[slot + stream.below(n - slot)]);
                shifts[members[slot]][axis] =
                    (static_cast<double>(slot) + stream.uniform()) / static_cast<double>(n);
            }
        }
    }
    return shifts;
}

std::vector<std::uint32_t> toroidal_donors(std::span<const Cell> cells,
                                           std::span<const ToroidalShift> shifts) {
    const auto sections = tissue_sections(cells);
    std::vector<std::uint32_t> donors(cells.size());
    parallel_for(sections.size(), [&](std::size_t s) {
        const TissueSection& section = sections[s];
        const Positions positions(cells, section);
        const Tree tree(2, positions);
        for (const std::uint32_t i : section.cells) {
            const Point moved{wrapped(cells[i].x - section.left, shifts[s][0], section.width()),
                              wrapped(cells[i].y - section.bottom, shifts[s][1], section.height())};
            FirstNearest nearest{.positions = positions, .cell = i};
            tree.findNeighbors(nearest, moved.data(), {});
            donors[i] = nearest.cell;
        }
    });
    return donors;
}

}  // namespace spide
