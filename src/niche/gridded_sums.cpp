#include "niche/gridded_sums.hpp"

#include <array>
#include <numbers>
#include <numeric>
#include <set>

namespace spide {
namespace {

constexpr double step = 0.5;
/// A cell touches this many nodes along each axis. Those beyond would add under 10⁻⁹ to a kernel of height 1.
constexpr std::size_t window = 20;
/// Cells further apart share no node.
constexpr double margin = window * step;
constexpr double patch_side = 32;
/// A grid holds the windows of all sources within the margin of its patch.
constexpr auto grid_side = static_cast<std::size_t>((patch_side + 2 * margin) / step) + window + 1;

struct Window {
    std::size_t first = 0;
    std::array<double, window> weights{};
};

/// `at` counts from the patch's edge, and lies within the margin.
Window window_at(double at) {
    const double steps = std::clamp(at + margin, 0.0, patch_side + 2 * margin) / step;
    Window result{static_cast<std::size_t>(steps)};
    const double to_first = std::floor(steps) - steps + 1 - window / 2.0;
    for (std::size_t i = 0; i < window; ++i) {
        const double distance = (to_first + static_cast<double>(i)) * step;
        result.weights[i] = std::exp(-distance * distance);
    }
    return result;
}

double corner_of(double at) {
    return std::floor(at / patch_side) * patch_side;
}

/// Calls `body(source, along x, along y)` for the sources within `extra` of the patch.
template <class Body>
void for_sources(const Patch& patch, double extra, const Body& body) {
    const double right = std::nextafter(patch.left + patch_side + extra, patch.left);
    const auto n_bands = static_cast<int>((patch_side + 2 * extra) / band_height);
    for (int i = 0; i < n_bands; ++i) {
        const double band = band_of(patch.bottom - extra) + i;
        for (const Source& source : sources_in(patch.section, band, patch.left - extra, right))
            body(source, window_at(source.x - patch.left), window_at(source.y - patch.bottom));
    }
}

}  // namespace

void add_patches(std::span<const Source> section, std::vector<Patch>& patches) {
    std::set<std::pair<double, double>> corners;
    for (const Source& source : section) corners.insert({corner_of(source.x), corner_of(source.y)});
    for (const auto& [left, bottom] : corners) patches.push_back({section, left, bottom});
}

void sum_on_grid(const Patch& patch, std::size_t n_types,
                 const std::function<void(std::size_t, std::size_t, double)>& take) {
    std::vector<double> grid(n_types * grid_side * grid_side);
    const auto nodes = [&](std::size_t type, const Window& x, const Window& y, std::size_t row) {
        return &grid[(type * grid_side + y.first + row) * grid_side + x.first];
    };
    for_sources(patch, margin, [&](const Source& source, const Window& x, const Window& y) {
        for (std::size_t row = 0; row < window; ++row) {
            double* node = nodes(source.type, x, y, row);
            const double height = source.weight * y.weights[row];
            for (std::size_t i = 0; i < window; ++i) node[i] += height * x.weights[i];
        }
    });
    for_sources(patch, 0, [&](const Source& target, const Window& x, const Window& y) {
        for (std::size_t type = 0; type < n_types; ++type) {
            std::array<double, window> columns{};
            for (std::size_t row = 0; row < window; ++row) {
                const double* node = nodes(type, x, y, row);
                for (std::size_t i = 0; i < window; ++i) columns[i] += y.weights[row] * node[i];
            }
            take(target.cell, type,
                 std::inner_product(columns.begin(), columns.end(), x.weights.begin(), 0.0) *
                     (2 * step * step / std::numbers::pi));
        }
    });
}

}  // namespace spide
