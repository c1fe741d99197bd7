#include "model/index_model.hpp"

#include <algorithm>
#include <cmath>

namespace spide {
namespace {

/// Keeps the intercept of a patient with no counts finite.
constexpr double intercept_penalty = 1e-3;

CountModel patient_model(const Cohort& cohort, const NicheDensities& covariates,
                         std::span<const std::uint32_t> cells, Sections sections) {
    Strata strata(cohort, covariates, cells, sections);
    std::vector<DesignColumn> columns;
    for (const Stratum& stratum : strata.strata()) {
        columns.push_back(
            {.sample = stratum.sample, .group = RandomGroup::stratum_intercept, .section = stratum.section});
    }
    for (std::uint32_t k = 0; k < covariates.n_types; ++k) columns.push_back({.niche = k});
    return {cohort, covariates, std::move(strata), std::move(columns)};
}

}  // namespace

IndexModel::IndexModel(const Cohort& cohort, const NicheDensities& covariates,
                       std::span<const std::uint32_t> cells, const IndexOptions& options)
    : model_(patient_model(cohort, covariates, cells, options.sections)),
      options_(options),
      penalties_(model_.design().n_random(), intercept_penalty) {
    penalties_.resize(model_.design().n_columns(), options.slope_penalty);
    set_log_size_factors(std::vector<float>(model_.n_rows()));
    for (const Stratum& stratum : model_.strata().strata()) {
        if (patients_.empty() || patients_.back().sample != stratum.sample)
            patients_.push_back({stratum.sample, stratum.begin});
        patients_.back().end = stratum.end;
        ++patients_.back().n_intercepts;
    }
}

void IndexModel::set_log_size_factors(std::vector<float> factors) {
    exposures_.clear();
    for (const Stratum& stratum : model_.strata().strata()) {
        Exposure& exposure = exposures_.emplace_back();
        for (std::size_t row = stratum.begin; row < stratum.end; ++row) {
            const double size = std::exp(static_cast<double>(factors[row]));
            exposure.sum += size;
            exposure.squares += size * size;
        }
    }
    model_.set_offsets(std::move(factors));
}

TileFit IndexModel::start(std::size_t tile) const {
    // About where the penalty holds the expected total of a patient with no counts.
    constexpr double least_total = 0.01;
    const std::vector<Doubles>& totals = model_.histogram(tile).stratum_totals();
    TileFit fit{std::vector<Doubles>(model_.design().n_columns())};
    Doubles squared_means{};
    for (std::size_t h = 0; const auto [sum, squares] : exposures_) {
        const Doubles rates = make_lanes<double>(
            [&, scale = 1 / sum](std::size_t lane) { return (totals[h][lane] + least_total) * scale; });
        for (std::size_t lane = 0; lane < tile_width; ++lane)
            squared_means[lane] += rates[lane] * rates[lane] * squares;
        fit.coefficients[h++] = rates;
    }
    take_logs(std::span{fit.coefficients}.first(exposures_.size()));
    // E y(y − 1) = (1 + ψ)μ²
    fit.psi = make_lanes<double>([&](std::size_t lane) {
        return std::clamp(model_.histogram(tile).pairs(lane) / squared_means[lane] - 1, 1 / psi_limit,
                          psi_limit);
    });
    return fit;
}

LaneSet IndexModel::converge(std::size_t tile, LaneSet genes, TileFit& fit) const {
    return maximise_likelihood(
        {model_, tile, penalties_, options_.precision}, genes,
        {.must_converge = true, .fit_dispersion = true, .last_gain = options_.last_gain}, fit);
}

StratumSums IndexModel::sums(std::size_t tile, const TileFit& fit) const {
    const Strata& strata = model_.strata();
    const NegativeBinomial genes(fit.psi);
    std::vector<Doubles> scores(exposures_.size() * strata.n_terms());
    ProductSums weighted_sums(strata, options_.precision);
    ProductSums squared_sums(strata, options_.precision);
    SandwichTerms terms;
    TilePredictor(model_, tile, fit.coefficients).sweep(genes, [&](const Run& run, const Entries& data) {
        sandwich_terms(genes, data, terms);
        add_scores(strata, run, terms.scores, scores);
        weighted_sums.add(run, terms.weights);
        squared_sums.add(run, terms.squares);
    });
    return {strata.n_terms(), std::move(scores), std::move(weighted_sums).finish(),
            std::move(squared_sums).finish()};
}

}  // namespace spide
