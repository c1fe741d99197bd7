#include "simulate/tissue.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "simulate/smooth_field.hpp"
#include "spide/niche/log_densities.hpp"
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

/// Under `patches`, each cell's chance of each type: cells × types, cell after cell.
std::vector<double> patch_chances(const CohortParameters& p, Seed seed, std::uint32_t number,
                                  const SimulatedSample& sample) {
    std::vector<double> abundances(p.n_types);
    Stream stream{seed, Purpose::potential, number};
    for (double& abundance : abundances) abundance = p.abundance_sd * stream.normal();
    const double clumping = sample.traits.responder() ? p.clumping : 1;

    auto chances =
        smooth_fields({seed, 0, number, 1, p.patch_length, Purpose::patches}, p.n_types, sample.cells);
    for (std::size_t i = 0; i < sample.cells.size(); ++i) {
        const auto of_cell = std::span{chances}.subspan(i * p.n_types, p.n_types);
        double total = 0;
        for (std::size_t type = 0; type < p.n_types; ++type) {
            const double scale = type == planted_pair.niche ? clumping : 1;
            total += of_cell[type] = scale * std::exp(scale * (of_cell[type] + abundances[type]));
        }
        for (double& chance : of_cell) chance /= total;
    }
    return chances;
}

std::vector<double> potentials(const CohortParameters& p, Seed seed, std::uint32_t number,
                               const SimulatedSample& sample) {
    const auto& cells = sample.cells;
    if (p.layout == Layout::clustered || p.layout == Layout::multiniche)
        return bump_field(p, cells, {seed, Purpose::potential, number});
    std::vector<double> field(cells.size(), 0.5);
    if (p.layout == Layout::gradient) {
        for (std::size_t i = 0; i < cells.size(); ++i) field[i] = cells[i].cell.x / p.field_size;
    } else if (p.layout == Layout::patches) {
        const auto chances = patch_chances(p, seed, number, sample);
        for (std::size_t i = 0; i < cells.size(); ++i) field[i] = chances[i * p.n_types + planted_pair.niche];
    }
    return field;
}

std::uint32_t draw_type(std::span<const double> chances, Stream& stream) {
    std::uint32_t type = 0;
    for (double left = stream.uniform(); type + 1 < chances.size() && left >= chances[type]; ++type)
        left -= chances[type];
    return type;
}

std::uint32_t draw_type(const CohortParameters& p, double potential, Stream& stream) {
    if (stream.uniform() < p.niche_base + p.niche_gain * potential) return planted_pair.niche;
    const auto other = static_cast<std::uint32_t>(stream.below(p.n_types - 1));
    return other < planted_pair.niche ? other : other + 1;
}

void draw_types(const CohortParameters& p, Seed seed, std::uint32_t number, SimulatedSample& sample) {
    const bool patchy = p.layout == Layout::patches;
    const std::vector<double> field = (patchy ? patch_chances : potentials)(p, seed, number, sample);
    Stream stream{seed, Purpose::cell_types, number};
    for (std::size_t i = 0; i < sample.cells.size(); ++i) {
        sample.cells[i].cell.type =
            patchy ? draw_type(std::span{field}.subspan(i * p.n_types, p.n_types), stream)
                   : draw_type(p, field[i], stream);
    }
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

void sort_by_type(SimulatedSample& sample) {
    std::ranges::stable_sort(sample.cells, {}, [](const SimulatedCell& cell) { return cell.cell.type; });
    for (std::size_t i = 0; i < sample.cells.size(); ++i) {
        const std::uint32_t type = sample.cells[i].cell.type;
        if (i == 0 || sample.populations.back().type != type) sample.populations.push_back({type, i});
        ++sample.populations.back().size;
    }
}

SimulatedSample simulate_sample(const CohortParameters& p, Seed seed, std::uint32_t number,
                                const SampleTraits& traits) {
    SimulatedSample sample{traits};
    auto& cells = sample.cells;
    cells.resize(draw_size(p, {seed, Purpose::sample_sizes, number}));
    Stream positions{seed, Purpose::positions, number};
    Stream libraries{seed, Purpose::library_sizes, number};
    for (auto& cell : cells) {
        cell.cell = {positions.uniform(0, p.field_size), positions.uniform(0, p.field_size), number};
        cell.log_library = p.library_sd * (libraries.normal() - p.library_sd / 2);
    }

    draw_types(p, seed, number, sample);
    if (p.composition_shift > 0) shift_index_cells(p, sample, {seed, Purpose::composition, number});
    const auto field = potentials(p, seed, number, sample);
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
    sort_by_type(sample);
    return sample;
}

/// Sets each cell's ζ, and adds the depth that follows it.
void tie_to_niche(const CohortParameters& p, std::span<SimulatedSample> samples) {
    const NicheDensities densities = log_densities(p, samples, p.zeta_sigma);
    std::vector<double> z(densities.values.size() / densities.n_types);
    for (std::size_t i = 0; i < z.size(); ++i) z[i] = densities.at(i, planted_pair.niche);

    const double centre = mean(z);
    const double spread = standard_deviation(z);
    for (std::size_t i = 0; auto& sample : samples) {
        for (auto& cell : sample.cells) {
            // A cohort may have no B cell at all.
            cell.zeta = spread > 0 ? (z[i++] - centre) / spread : 0;
            cell.log_library +=
                (p.depth_niche + (sample.traits.responder() ? p.depth_response : 0)) * cell.zeta;
        }
    }
}

}  // namespace

std::vector<SimulatedSample> simulate_tissue(const CohortParameters& parameters, Seed seed) {
    const auto& p = parameters;
    std::vector<SimulatedSample> samples;
    for (std::uint32_t number = 0; const SampleTraits& traits : draw_traits(p, seed))
        samples.push_back(simulate_sample(p, seed, number++, traits));
    if (p.depth_niche != 0 || p.depth_response != 0 || p.shared_niche != 0 || p.beta_density != 0)
        tie_to_niche(p, samples);
    return samples;
}

NicheDensities log_densities(const CohortParameters& parameters, std::span<const SimulatedSample> samples,
                             double sigma) {
    Cohort cohort;
    cohort.samples.resize(samples.size());
    cohort.types.resize(type_count(parameters));
    for (const auto& sample : samples) {
        for (const auto& cell : sample.cells) cohort.cells.push_back(cell.cell);
    }
    return log_densities(cohort, sigma);
}

}  // namespace spide
