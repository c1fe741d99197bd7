#include "model/mixed/converged_fit.hpp"

#include <cmath>
#include <numeric>

#include "model/glm/newton.hpp"
#include "numerics/lane_sums.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Each type's log mean count in its own column, and 0 in all others.
std::vector<Doubles> fresh_start(const CountModel& model, std::size_t tile) {
    const auto n_cells = type_sizes(model.populations(), model.cohort().types.size());
    std::vector<Doubles> totals(n_cells.size());
    for (std::size_t h = 0; const Population& population : model.populations().all())
        totals[population.type] += model.histogram(tile).population_totals()[h++];
    std::vector<Doubles> start(model.design().n_columns());
    for (std::size_t j = 0; j < start.size(); ++j) {
        const DesignColumn& column = model.design().columns()[j];
        if (!column.type || column != DesignColumn{.type = column.type}) continue;
        start[j] = make_lanes<double>([&](std::size_t lane) {
            return std::log(totals[*column.type][lane] / n_cells[*column.type] + 1e-3);
        });
    }
    return start;
}

/// Returns the genes that keep the shared fit.
LaneSet converge_tile(const GeneProblem& problem, TileFit& fit) {
    LaneSet genes = genes_with_counts(problem.model, problem.tile);
    const TileFit shared = fit;
    LaneSet failed = maximise_likelihood(problem, genes, {.least_start = -10}, fit);
    if (failed.any()) {
        copy_genes({fresh_start(problem.model, problem.tile), shared.psi}, fit, failed);
        failed = maximise_likelihood(problem, failed, {}, fit);
        copy_genes(shared, fit, failed);
        genes &= ~failed;
    }

    // A maximum within a thousandth of the range from either end counts as none.
    constexpr double inner_limit = log_psi_limit * (1 - 2e-3);
    for (int round = 0; round < 2 && genes.any(); ++round) {
        const TileFit before = fit;
        const Doubles log_psi = best_log_dispersions(problem, genes, fit);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            genes[lane] = genes[lane] && std::abs(log_psi[lane]) < inner_limit;
            if (genes[lane]) fit.psi[lane] = std::exp(log_psi[lane]);
        }
        const LaneSet spoilt = maximise_likelihood(problem, genes, {.max_steps = 20}, fit);
        copy_genes(before, fit, spoilt);
        genes &= ~spoilt;
    }
    return failed;
}

}  // namespace

std::size_t converge_genes(const CountModel& model, std::span<const double> penalties,
                           std::span<TileFit> fits) {
    std::vector<std::size_t> n_failed(fits.size());
    parallel_for(fits.size(), [&](std::size_t tile) {
        n_failed[tile] = converge_tile({model, tile, penalties}, fits[tile]).count();
    });
    return std::reduce(n_failed.begin(), n_failed.end());
}

}  // namespace spide
