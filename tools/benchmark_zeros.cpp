// What the shared fit of `intercept` could gain by treating the zero counts apart, at the default point and
// on one thread. docs/performance.md draws the conclusions. Usage: benchmark_zeros

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "model/mixed/columns.hpp"
#include "model/mixed/gene_totals.hpp"
#include "model/mixed/shared_fit.hpp"
#include "model/mixed/shared_step.hpp"
#include "model/mixed/variance_components.hpp"
#include "numerics/stopwatch.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/summary.hpp"

namespace {

using namespace spide;

/// A gene's η at a population's centre and its three slopes, or 1 and a cell's three densities.
using Terms = std::array<float, 4>;

template <class Work>
double least_milliseconds(const Work& work) {
    double least = std::numeric_limits<double>::infinity();
    for (int run = 0; run < 10; ++run) {
        const Stopwatch stopwatch;
        work();
        least = std::min(least, 1000 * stopwatch.seconds());
    }
    return least;
}

Terms terms_of(const Populations& populations, std::size_t row) {
    return {1, populations.centred(0)[row], populations.centred(1)[row], populations.centred(2)[row]};
}

float predictor_of(const Terms& gene, const float* cell) {
    return (gene[0] + gene[1] * cell[1]) + (gene[2] * cell[2] + gene[3] * cell[3]);
}

/// The fit and its non-zero counts, laid out for a pass that visits no others.
struct SparseFit {
    SparseFit(const CountModel& model, std::span<const TileFit> fits)
        : populations(model.populations()),
          terms(populations.all().size(), std::vector<Terms>(model.n_genes())),
          counted_genes(model.n_rows()) {
        for (std::size_t tile = 0; tile < fits.size(); ++tile) {
            const auto predictors = model.design().predictors(populations, fits[tile].coefficients);
            for (std::size_t lane = 0; lane < genes_in_tile(tile, model.n_genes()); ++lane) {
                const std::size_t gene = tile * tile_width + lane;
                for (std::size_t i = 0; i < predictors.size(); ++i)
                    terms[i / Terms{}.size()][gene][i % Terms{}.size()] = predictors[i][lane];
                for (std::size_t row = 0; row < model.n_rows(); ++row) {
                    if (model.counts().at(gene, populations.cells()[row]) > 0)
                        counted_genes[row].push_back(static_cast<std::uint16_t>(gene));
                }
            }
        }
    }

    /// The first step of such a pass, which reads no count and takes no exponential.
    void predict_nonzeros() const {
        std::vector<float> eta(terms.front().size());
        for (const Chunk& chunk : populations.chunks()) {
            const std::vector<Terms>& own = terms[chunk.population];
            for (std::size_t row = chunk.begin; row < chunk.begin + chunk.size; ++row) {
                const Terms cell = terms_of(populations, row);
                std::ranges::transform(counted_genes[row], eta.begin(), [&](std::uint16_t gene) {
                    return predictor_of(own[gene], cell.data());
                });
                benchmark::DoNotOptimize(eta.data());
            }
        }
    }

    const Populations& populations;
    std::vector<std::vector<Terms>> terms;                  ///< By population and gene.
    std::vector<std::vector<std::uint16_t>> counted_genes;  ///< By row.
};

void describe_zeros(const SparseFit& fit) {
    constexpr std::size_t gene_step = 7;
    std::vector<double> residuals;
    std::vector<double> ranges;
    double n_entries = 0;
    for (std::size_t h = 0; const Population& population : fit.populations.all()) {
        const std::vector<Terms>& own = fit.terms[h++];
        for (std::size_t gene = 0; gene < own.size(); gene += gene_step) {
            std::vector<double> eta;
            for (std::size_t row = population.begin; row < population.end; ++row, ++n_entries) {
                const double mean = std::exp(
                    eta.emplace_back(predictor_of(own[gene], terms_of(fit.populations, row).data())));
                if (!std::ranges::binary_search(fit.counted_genes[row], gene))
                    residuals.push_back(-mean / (mean + 0.01));
            }
            ranges.push_back(std::ranges::max(eta) - std::ranges::min(eta));
        }
    }
    fmt::print("Of every {}th gene, {:.1f}% of the counts are above zero.\n", gene_step,
               100 * (1 - static_cast<double>(residuals.size()) / n_entries));
    for (const double share : {0.1, 0.5, 0.9, 0.99}) {
        fmt::print(
            "Quantile {}: working residual of a zero {:.2f}, range of a gene's η in a population {:.2f}\n",
            share, quantile(residuals, share), quantile(ranges, share));
    }
}

}  // namespace

int main() {
    set_thread_count(1);
    constexpr Seed seed{1};
    const FitOptions options;
    const Cohort cohort = simulate_cohort({}, seed).cohort;
    const NicheDensities covariates = log_densities(cohort, options.sigma.front());
    const Populations populations(cohort, covariates);
    const CountModel model(cohort, covariates, populations,
                           spide_columns(cohort, populations, select_types(cohort, options), options.design,
                                         std::array{RandomGroup::sample_intercept}));
    const auto penalties = penalties_of(model.design(), estimate_variance_components(model, options, seed));
    const auto fits = fit_shared(model, penalties, {}, {seed, Purpose::dispersion_cells});
    const SparseFit sparse(model, fits);
    describe_zeros(sparse);

    CellSums sums;
    fmt::print("Likelihood and weights of all entries: {:.1f} ms\n",
               least_milliseconds([&] { sums = sum_over_genes(model, fits); }));
    SharedStep step(model, penalties);
    const std::vector<double> lengths(model.n_rows(), 1);
    fmt::print("Scores of all entries, and the step:   {:.1f} ms\n",
               least_milliseconds([&] { step.start(fits, sums.mean_weights, lengths); }));
    fmt::print("η of the non-zero entries alone:       {:.1f} ms\n",
               least_milliseconds([&] { sparse.predict_nonzeros(); }));
}
