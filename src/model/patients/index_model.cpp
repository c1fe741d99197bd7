#include "model/patients/index_model.hpp"

#include <algorithm>
#include <cmath>

namespace spide {
namespace {

/// Keeps the intercept of a patient with no counts finite.
constexpr double intercept_penalty = 1e-3;

CountModel patient_model(const Cohort& cohort, const NicheDensities& covariates,
                         std::span<const std::uint32_t> cells) {
    Populations populations(cohort, covariates, cells);
    std::vector<DesignColumn> columns;
    for (const Population& population : populations.all()) {
        columns.push_back({.sample = population.sample, .group = RandomGroup::population_intercept});
    }
    for (std::uint32_t k = 0; k < covariates.n_types; ++k) columns.push_back({.niche = k});
    return {cohort, covariates, std::move(populations), std::move(columns)};
}

}  // namespace

IndexModel::IndexModel(const Cohort& cohort, const NicheDensities& covariates,
                       std::span<const std::uint32_t> cells)
    : model_(patient_model(cohort, covariates, cells)),
      penalties_(model_.design().n_random(), intercept_penalty) {
    penalties_.resize(model_.design().n_columns());
    for (const Population& population : model_.populations().all()) {
        if (patients_.empty() || patients_.back().sample != population.sample)
            patients_.push_back({population.sample, population.begin});
        patients_.back().end = population.end;
        ++patients_.back().n_intercepts;
    }
}

TileFit IndexModel::start(std::size_t tile) const {
    // About where the penalty holds the expected total of a patient with no counts.
    constexpr double least_total = 0.01;
    const std::vector<Doubles>& totals = model_.histogram(tile).population_totals();
    TileFit fit{std::vector<Doubles>(model_.design().n_columns())};
    Doubles squared_means{};
    for (std::size_t h = 0; const Population& population : model_.populations().all()) {
        const auto size = static_cast<double>(population.size());
        const Doubles rates = make_lanes<double>(
            [&, scale = 1 / size](std::size_t lane) { return (totals[h][lane] + least_total) * scale; });
        for (std::size_t lane = 0; lane < tile_width; ++lane)
            squared_means[lane] += rates[lane] * rates[lane] * size;
        fit.coefficients[h++] = rates;
    }
    take_logs(std::span{fit.coefficients}.first(totals.size()));
    // E y(y − 1) = (1 + ψ)μ²
    fit.psi = make_lanes<double>([&](std::size_t lane) {
        return std::clamp(model_.histogram(tile).pairs(lane) / squared_means[lane] - 1, 1 / psi_limit,
                          psi_limit);
    });
    return fit;
}

LaneSet IndexModel::converge(std::size_t tile, LaneSet genes, TileFit& fit) const {
    return maximise_likelihood({model_, tile, penalties_}, genes,
                               {.must_converge = true, .fit_dispersion = true, .last_gain = 1e-4}, fit);
}

PopulationSums IndexModel::sums(std::size_t tile, const TileFit& fit) const {
    const Populations& populations = model_.populations();
    const NegativeBinomial genes(fit.psi);
    std::vector<Doubles> scores(populations.all().size() * populations.n_terms());
    ProductSums weighted_sums(populations);
    SandwichTerms terms;
    TilePredictor(model_, tile, fit.coefficients)
        .for_each_chunk(genes, [&](const Chunk& chunk, const Entries& data) {
            sandwich_terms(genes, data, terms);
            add_scores(populations, chunk, terms.scores, scores);
            weighted_sums.add(chunk, terms.weights);
        });
    return {populations.n_terms(), std::move(scores), std::move(weighted_sums).finish()};
}

}  // namespace spide
