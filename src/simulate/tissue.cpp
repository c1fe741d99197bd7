#include "simulate/tissue.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "spide/niche/density.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The type that gives up cells to the multiniche layout's extra type and to the decoy.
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

/// Gives each C cell the new type with probability base + gain · field.
void take_over(std::span<SimulatedCell> cells, std::size_t new_type, double base, double gain,
               std::span<const double> field, Stream stream) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].cell.type == type_c && stream.uniform() < base + gain * field[i]) {
            cells[i].cell.type = static_cast<std::uint32_t>(new_type);
        }
    }
}

std::size_t draw_size(const CohortParameters& p, Stream stream) {
    if (p.size_sd == 0) return p.n_per;
    const double size =
        static_cast<double>(p.n_per) * std::exp(p.size_sd * (stream.normal() - p.size_sd / 2));
    return std::max(p.min_per, static_cast<std::size_t>(std::round(size)));
}

void shift_index_cells(const CohortParameters& p, SimulatedSample& sample, Stream stream) {
    sample.offset = stream.uniform(0, p.composition_shift);
    for (auto& cell : sample.cells) {
        if (cell.cell.type == planted_pair.index)
            cell.cell.x = p.field_size * stream.uniform(sample.offset, 1);
    }
}

SimulatedSample simulate_sample(const CohortParameters& p, Seed seed, std::uint32_t number) {
    SimulatedSample sample{number % p.responder_every == 0, 0, {}};
    auto& cells = sample.cells;
    cells.resize(draw_size(p, {seed, Purpose::sample_sizes, number}));
    Stream positions{seed, Purpose::positions, number};
    Stream libraries{seed, Purpose::library_sizes, number};
    for (auto& cell : cells) {
        cell.cell = {positions.uniform(0, p.field_size), positions.uniform(0, p.field_size), number};
        cell.log_library = p.library_sd * (libraries.normal() - p.library_sd / 2);
    }

    auto field = potentials(p, cells, {seed, Purpose::potential, number});
    Stream types{seed, Purpose::cell_types, number};
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i].cell.type = draw_type(p, field[i], types);
    if (p.composition_shift > 0) {
        shift_index_cells(p, sample, {seed, Purpose::composition, number});
        field = potentials(p, cells, {seed, Purpose::potential, number});
    }
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i].potential = field[i];

    if (p.layout == Layout::multiniche) {
        take_over(cells, p.n_types, p.second_niche_base, p.second_niche_gain,
                  bump_field(p, cells, {seed, Purpose::potential, number, 1}),
                  {seed, Purpose::cell_types, number, 1});
    }
    if (has_decoy_type(p)) {
        take_over(cells, type_count(p) - 1, p.decoy_base, p.decoy_gain, field,
                  {seed, Purpose::cell_types, number, 2});
    }
    std::ranges::stable_sort(cells, {}, [](const SimulatedCell& cell) { return cell.cell.type; });
    return sample;
}

/// Sets each cell's ζ, and adds the depth that follows it.
void tie_to_niche(const CohortParameters& p, std::span<SimulatedSample> samples) {
    Cohort cohort;
    cohort.samples.resize(samples.size());
    cohort.types.resize(type_count(p));
    for (const auto& sample : samples) {
        for (const auto& cell : sample.cells) cohort.cells.push_back(cell.cell);
    }
    const NicheDensities densities = niche_densities(cohort, p.zeta_sigma);
    std::vector<double> z(cohort.cells.size());
    for (std::size_t i = 0; i < z.size(); ++i) z[i] = std::log1p(densities.at(i, planted_pair.niche));

    const double centre = mean(z);
    const double spread = standard_deviation(z);
    for (std::size_t i = 0; auto& sample : samples) {
        for (auto& cell : sample.cells) {
            // A cohort may have no B cell at all.
            cell.zeta = spread > 0 ? (z[i++] - centre) / spread : 0;
            cell.log_library += (p.depth_niche + (sample.responder ? p.depth_response : 0)) * cell.zeta;
        }
    }
}

}  // namespace

std::vector<SimulatedSample> simulate_tissue(const CohortParameters& parameters, Seed seed) {
    const auto& p = parameters;
    std::vector<SimulatedSample> samples;
    for (std::uint32_t number = 0; number < p.n_samples; ++number)
        samples.push_back(simulate_sample(p, seed, number));
    if (p.depth_niche != 0 || p.depth_response != 0 || p.shared_niche != 0 || p.beta_density != 0)
        tie_to_niche(p, samples);
    return samples;
}

}  // namespace spide
