#include "simulate/tissue.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace spide {
namespace {

/// The type that gives up cells to the multiniche layout's extra type.
constexpr std::uint32_t type_c = 2;

/// A sum of Gaussian bumps at each cell, divided by its maximum. Each sample has centres of its own.
std::vector<double> bump_field(const CohortParameters& p, std::span<const SimulatedCell> cells,
                               Stream stream) {
    std::vector<double> field(cells.size());
    for (std::size_t bump = 0; bump < p.n_bumps; ++bump) {
        const double x = stream.uniform(0, p.field_size);
        const double y = stream.uniform(0, p.field_size);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const double dx = (cells[i].cell.x - x) / p.bump_sd;
            const double dy = (cells[i].cell.y - y) / p.bump_sd;
            field[i] += std::exp(-(dx * dx + dy * dy) / 2);
        }
    }
    // Narrow bumps on a wide field can miss every cell.
    if (const double peak = std::ranges::max(field); peak > 0) {
        for (double& value : field) value /= peak;
    }
    return field;
}

std::vector<double> potentials(const CohortParameters& p, std::span<const SimulatedCell> cells,
                               Stream stream) {
    if (p.layout == Layout::clustered || p.layout == Layout::multiniche) return bump_field(p, cells, stream);
    std::vector<double> field;
    for (const auto& cell : cells)
        field.push_back(p.layout == Layout::gradient ? cell.cell.x / p.field_size : 0.5);
    return field;
}

std::uint32_t draw_type(const CohortParameters& p, double potential, Stream& stream) {
    if (stream.uniform() < p.niche_base + p.niche_gain * potential) return planted_pair.niche;
    const auto other = static_cast<std::uint32_t>(stream.below(p.n_types - 1));
    return other < planted_pair.niche ? other : other + 1;
}

void add_second_niche(const CohortParameters& p, Seed seed, std::uint32_t sample,
                      std::span<SimulatedCell> cells) {
    const auto field = bump_field(p, cells, {seed, Purpose::potential, sample, 1});
    Stream stream{seed, Purpose::cell_types, sample, 1};
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].cell.type == type_c &&
            stream.uniform() < p.second_niche_base + p.second_niche_gain * field[i]) {
            cells[i].cell.type = static_cast<std::uint32_t>(p.n_types);
        }
    }
}

}  // namespace

std::vector<SimulatedCell> simulate_tissue(const CohortParameters& parameters, Seed seed,
                                           std::uint32_t sample) {
    const auto& p = parameters;
    std::vector<SimulatedCell> cells(p.n_per);
    Stream positions{seed, Purpose::positions, sample};
    Stream libraries{seed, Purpose::library_sizes, sample};
    for (auto& cell : cells) {
        cell.cell = {positions.uniform(0, p.field_size), positions.uniform(0, p.field_size), sample};
        cell.log_library = p.library_sd * (libraries.normal() - p.library_sd / 2);
    }

    const auto field = potentials(p, cells, {seed, Purpose::potential, sample});
    Stream types{seed, Purpose::cell_types, sample};
    for (std::size_t i = 0; i < cells.size(); ++i) {
        cells[i].potential = field[i];
        cells[i].cell.type = draw_type(p, field[i], types);
    }
    if (p.layout == Layout::multiniche) add_second_niche(p, seed, sample, cells);

    std::ranges::stable_sort(cells, {}, [](const SimulatedCell& cell) { return cell.cell.type; });
    return cells;
}

}  // namespace spide
