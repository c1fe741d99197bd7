#include "simulate/regressors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "simulate/mean_densities.hpp"
#include "simulate/smooth_field.hpp"

namespace spide {
namespace {

/// Between samples, of the log odds of a type's second subtype.
constexpr double subtype_odds_sd = 0.5;

/// One sample's regressors.
class Table {
public:
    Table(std::vector<float>& values, std::size_t n_columns) : values_(values), n_columns_(n_columns) {}

    [[nodiscard]] double at(std::size_t cell, std::size_t column) const {
        return values_[cell * n_columns_ + column];
    }
    void set(std::size_t cell, std::size_t column, double value) {
        values_[cell * n_columns_ + column] = static_cast<float>(value);
    }

private:
    std::vector<float>& values_;
    std::size_t n_columns_;
};

/// `z` has the sample's cells from `first_cell` on.
void set_densities(const NicheDensities& z, std::size_t first_cell, TypeRun population, Table& table) {
    std::vector<std::uint32_t> cells(population.size);
    std::iota(cells.begin(), cells.end(), static_cast<std::uint32_t>(first_cell + population.first));
    const std::vector<double> centre = mean_densities(z, cells);
    for (const std::uint32_t i : cells) {
        for (std::size_t type = 0; type < z.n_types; ++type)
            table.set(i - first_cell, RegressorColumns::first_density + type, z.at(i, type) - centre[type]);
    }
}

void set_subtypes(const CohortParameters& p, const RegressorColumns& columns, TypeRun population,
                  Stream stream, Table& table) {
    const double level = subtype_odds_sd * stream.normal();
    const double slope = p.subtype_slope + p.subtype_slope_sd * stream.normal();
    const std::size_t next_type = RegressorColumns::first_density + (population.type + 1) % type_count(p);
    for (std::size_t i = population.first; i < population.first + population.size; ++i) {
        const double chance = 1 / (1 + std::exp(-level - slope * table.at(i, next_type)));
        table.set(i, columns.subtype, stream.uniform() < chance ? 0.5 : -0.5);
    }
}

}  // namespace

RegressorColumns::RegressorColumns(const CohortParameters& parameters)
    : subtype(first_density + (follows_densities(parameters) ? type_count(parameters) : 0)),
      first_factor(subtype + (parameters.subtype_sd > 0 ? 1 : 0)),
      size(first_factor + (parameters.factor_sd > 0 ? parameters.n_factors : 0)) {}

std::vector<std::vector<float>> draw_regressors(const CohortParameters& parameters, Seed seed,
                                                std::span<const SimulatedSample> samples) {
    const auto& p = parameters;
    const RegressorColumns columns(p);
    const std::size_t n_factors = columns.size - columns.first_factor;
    const NicheDensities z =
        follows_densities(p) ? log_densities(p, samples, p.effects.effect_sigma) : NicheDensities{};

    std::vector<std::vector<float>> regressors(samples.size());
    for (std::size_t sample = 0, first_cell = 0; sample < samples.size(); ++sample) {
        const auto& cells = samples[sample].cells;
        regressors[sample].resize(cells.size() * columns.size);
        Table table(regressors[sample], columns.size);
        const auto factors =
            smooth_fields({seed, 0, sample, 1, p.factor_length, Purpose::factor_fields}, n_factors, cells);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            table.set(i, RegressorColumns::level, 1);
            table.set(i, RegressorColumns::library, cells[i].log_library);
            table.set(i, RegressorColumns::potential, cells[i].potential);
            table.set(i, RegressorColumns::zeta, cells[i].zeta);
            for (std::size_t j = 0; j < n_factors; ++j)
                table.set(i, columns.first_factor + j, factors[i * n_factors + j]);
        }
        for (const TypeRun population : samples[sample].populations) {
            set_densities(z, first_cell, population, table);
            if (p.subtype_sd > 0)
                set_subtypes(p, columns, population, {seed, Purpose::subtypes, sample, population.type},
                             table);
        }
        first_cell += cells.size();
    }
    return regressors;
}

}  // namespace spide
