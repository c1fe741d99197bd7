#include "model/index_model.hpp"

#include <algorithm>
#include <cmath>

namespace spide {
namespace {

/// Keeps the intercept of a patient with no counts finite.
constexpr double intercept_penalty = 1e-3;

CountModel patient_model(const Cohort& cohort, const NicheDensities& covariates,
                         std::span<const std::uint32_t> cells, std::span<const float> offsets) {
    Strata strata(cohort, covariates, cells);
    std::vector<DesignColumn> columns;
    for (const Stratum& patient : strata.strata()) {
        columns.push_back({.sample = patient.sample, .group = RandomGroup::stratum_intercept});
    }
    for (std::uint32_t k = 0; k < covariates.n_types; ++k) columns.push_back({.niche = k});
    return {cohort, covariates, std::move(strata), std::move(columns), offsets};
}

/// Σ v z̃ z̃ᵀ for z̃ = z − centre, from a stratum's Σ v x xᵀ.
LaneMatrix centred_products(const Doubles* products, const LaneMatrix& centre) {
    LaneMatrix result(centre.n_rows(), centre.n_rows());
    for (std::size_t a = 0; a < centre.n_rows(); ++a) {
        for (std::size_t b = 0; b <= a; ++b) {
            result(a, b) = result(b, a) = make_lanes<double>([&](std::size_t lane) {
                const auto sum = [&](std::size_t i, std::size_t j) {
                    return products[Strata::product(i, j)][lane];
                };
                return sum(1 + a, 1 + b) - centre(b)[lane] * sum(1 + a, 0) -
                       centre(a)[lane] * (sum(1 + b, 0) - centre(b)[lane] * sum(0, 0));
            });
        }
    }
    return result;
}

PatientMoments centred_moments(std::size_t n_covariates, const Doubles* scores, const Doubles* weighted,
                               const Doubles* squared) {
    LaneMatrix centre(n_covariates, 1);
    LaneMatrix score(n_covariates, 1);
    for (std::size_t k = 0; k < n_covariates; ++k) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            centre(k)[lane] = weighted[Strata::product(1 + k, 0)][lane] / weighted[0][lane];
            score(k)[lane] = scores[1 + k][lane] - centre(k)[lane] * scores[0][lane];
        }
    }
    return {weighted[0],
            squared[0],
            centre,
            std::move(score),
            centred_products(weighted, centre),
            centred_products(squared, centre)};
}

}  // namespace

std::vector<std::uint32_t> index_cells(const Cohort& cohort, std::span<const std::uint32_t> candidates,
                                       std::uint32_t type, std::size_t min_cells) {
    std::vector<std::size_t> sizes(cohort.samples.size());
    std::vector<std::uint32_t> cells;
    for (const std::uint32_t cell : candidates) {
        if (cohort.cells[cell].type != type) continue;
        cells.push_back(cell);
        ++sizes[cohort.cells[cell].sample];
    }
    std::erase_if(cells, [&](std::uint32_t cell) { return sizes[cohort.cells[cell].sample] < min_cells; });
    return cells;
}

IndexModel::IndexModel(const Cohort& cohort, const NicheDensities& covariates,
                       std::span<const std::uint32_t> cells, std::span<const float> offsets,
                       double slope_penalty)
    : model_(patient_model(cohort, covariates, cells, offsets)),
      penalties_(model_.design().n_random(), intercept_penalty),
      exposures_(model_.design().n_random()) {
    penalties_.resize(model_.design().n_columns(), slope_penalty);
    for (const Run& run : model_.strata().runs()) {
        for (const std::uint32_t cell : model_.strata().cells(run)) {
            exposures_[run.stratum] += offsets.empty() ? 1 : std::exp(static_cast<double>(offsets[cell]));
        }
    }
}

TileFit IndexModel::start(std::size_t tile) const {
    // About where the penalty holds the expected total of a patient with no counts.
    constexpr double least_total = 0.01;
    TileFit fit{stratum_totals(model_.counts().tile(tile), model_.strata())};
    for (std::size_t patient = 0; patient < exposures_.size(); ++patient) {
        for (double& value : fit.coefficients[patient])
            value = std::log((value + least_total) / exposures_[patient]);
    }
    fit.coefficients.resize(model_.design().n_columns());
    return fit;
}

IndexModel::Result IndexModel::fit(std::size_t tile, LaneSet genes) const {
    // ψ and the coefficients are nearly orthogonal, so each round shrinks the change in log ψ about a
    // hundredfold.
    constexpr double last_change = 0.05;
    constexpr int max_rounds = 10;
    const GeneProblem problem{model_, tile, penalties_};
    Result result{start(tile), {}};
    for (int round = 0; round < max_rounds && genes.any(); ++round) {
        const Doubles log_psi = best_log_dispersions(problem, genes, result.fit);
        LaneSet settled;
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!genes[lane]) continue;
            settled[lane] =
                round > 0 && std::abs(log_psi[lane] - std::log(result.fit.psi[lane])) < last_change;
            result.fit.psi[lane] = std::exp(log_psi[lane]);
        }
        result.failed |= maximise_coefficients(problem, genes, {.must_converge = true}, result.fit);
        genes &= ~(settled | result.failed);
    }
    result.failed |= genes;
    return result;
}

std::vector<PatientMoments> IndexModel::moments(std::size_t tile, const TileFit& fit) const {
    const Strata& strata = model_.strata();
    const NegativeBinomial genes(fit.psi);
    std::vector<Doubles> scores(exposures_.size() * strata.n_terms());
    std::vector<Doubles> weighted(exposures_.size() * strata.n_products());
    std::vector<Doubles> squared(weighted.size());
    RunValues errors;
    RunValues weights;
    FitSums unused;
    TilePredictor(model_, tile, fit.coefficients).sweep([&](const Run& run, const Observed& data) {
        fisher_terms(genes, data, errors, weights, unused);
        add_scores(strata, run, errors, scores);
        add_products(strata, run, weights, weighted);
        for (Floats& cell : std::span{errors}.first(run.size)) {
            for (float& error : cell) error *= error;
        }
        add_products(strata, run, errors, squared);
    });

    std::vector<PatientMoments> patients;
    for (std::size_t h = 0; h < exposures_.size(); ++h) {
        patients.push_back(centred_moments(strata.n_covariates(), &scores[h * strata.n_terms()],
                                           &weighted[h * strata.n_products()],
                                           &squared[h * strata.n_products()]));
    }
    return patients;
}

}  // namespace spide
