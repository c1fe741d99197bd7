#include "model/twostage/twostage.hpp"

#include <algorithm>
#include <cmath>

#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "model/twostage/least_squares.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

/// The populations that have a slope on one niche: those of the reference condition, then the tested one's.
using Groups = std::array<std::vector<std::size_t>, 2>;

/// The weighted regression of each gene's slopes on the condition.
struct Comparison {
    std::vector<double> difference;
    std::vector<double> unscaled_variance;  ///< Of the difference.
    std::vector<double> rss;
    std::vector<double> rss_per_tau2;  ///< How the expected rss grows with variance between samples.
};

/// Weighs each slope by 1 / (its variance + tau2). With two groups the regression is two weighted means.
Comparison compare(const PopulationSlopes& stage_one, std::size_t niche, const Groups& groups, double tau2,
                   std::size_t n_genes) {
    const std::vector<double> zeros(n_genes);
    Comparison result{zeros, zeros, zeros, zeros};
    parallel_for(tiles_for(n_genes), [&](std::size_t tile) {
        std::vector<Doubles> weights(std::max(groups[0].size(), groups[1].size()));
        for (std::size_t condition = 0; condition < 2; ++condition) {
            const auto& group = groups[condition];
            Doubles total{};
            Doubles squares{};
            Doubles mean{};
            for (std::size_t s = 0; s < group.size(); ++s) {
                const double unscaled = stage_one.unscaled_variance(group[s], niche);
                const Floats& residual = stage_one.residual_variance(tile, group[s]);
                const Floats& slope = stage_one.slope(tile, group[s], niche);
                for (std::size_t g = 0; g < tile_width; ++g) {
                    const double weight = weights[s][g] = 1 / (unscaled * residual[g] + tau2);
                    total[g] += weight;
                    squares[g] += weight * weight;
                    mean[g] += weight * slope[g];
                }
            }
            for (std::size_t g = 0; g < tile_width; ++g) mean[g] /= total[g];
            Doubles rss{};
            for (std::size_t s = 0; s < group.size(); ++s) {
                const Floats& slope = stage_one.slope(tile, group[s], niche);
                for (std::size_t g = 0; g < tile_width; ++g)
                    rss[g] += weights[s][g] * (slope[g] - mean[g]) * (slope[g] - mean[g]);
            }
            for (std::size_t g = 0; g < genes_in_tile(tile, n_genes); ++g) {
                const std::size_t gene = tile * tile_width + g;
                result.difference[gene] += condition == 1 ? mean[g] : -mean[g];
                result.unscaled_variance[gene] += 1 / total[g];
                result.rss[gene] += rss[g];
                result.rss_per_tau2[gene] += total[g] - squares[g] / total[g];
            }
        }
    });
    return result;
}

/// The median of the genes' DerSimonian–Laird estimates.
double variance_between_samples(const Comparison& unpooled, double df) {
    std::vector<double> estimates;
    for (std::size_t g = 0; g < unpooled.rss.size(); ++g) {
        const double estimate = (unpooled.rss[g] - df) / unpooled.rss_per_tau2[g];
        if (std::isfinite(estimate)) estimates.push_back(std::max(estimate, 0.0));
    }
    return estimates.empty() ? 0 : median(estimates);
}

/// Stage 2 for one pair: an estimate for each gene.
std::vector<TripletEstimate> compare_conditions(const PopulationSlopes& stage_one, std::size_t niche,
                                                const Groups& groups, std::size_t n_genes) {
    const double df = static_cast<double>(groups[0].size() + groups[1].size()) - 2;
    if (groups[0].empty() || groups[1].empty() || df < 1) {
        return std::vector(n_genes, TripletEstimate::untested(TripletStatus::too_few_samples));
    }
    Comparison fit = compare(stage_one, niche, groups, 0, n_genes);
    const double tau2 = df < 2 ? 0 : variance_between_samples(fit, df);
    if (tau2 > 0) fit = compare(stage_one, niche, groups, tau2, n_genes);

    // As published, genes without counts take part in τ² and in the prior.
    std::vector<double> s2(n_genes);
    std::ranges::transform(fit.rss, s2.begin(), [&](double rss) { return rss / df; });
    const VariancePrior prior = fit_variance_prior(s2, std::vector(n_genes, df), {});

    std::vector<TripletEstimate> estimates(n_genes);
    for (std::size_t g = 0; g < n_genes; ++g) {
        const double moderated = std::lerp(prior.variance[g], s2[g], df / (df + prior.df[g]));
        const double se = std::sqrt(fit.unscaled_variance[g] * moderated);
        const double total_df = std::min(df + prior.df[g], df * static_cast<double>(n_genes));
        estimates[g] = s2[g] == 0 && fit.difference[g] == 0
                           ? TripletEstimate::untested(TripletStatus::no_counts)
                       : se > 0 ? TripletEstimate{fit.difference[g], se, total_df, total_df}
                                : TripletEstimate::untested(TripletStatus::failed);
    }
    return estimates;
}

/// The factors that bring each cell to the mean depth.
std::vector<float> depth_scales(const Cohort& cohort) {
    std::vector<double> totals = cohort.counts.cell_totals(every_cell(cohort));
    for (double& total : totals) total = std::max(total, 1.0);
    const double mean_total = mean(totals);
    std::vector<float> scales(totals.size());
    std::ranges::transform(totals, scales.begin(),
                           [&](double total) { return static_cast<float>(mean_total / total); });
    return scales;
}

/// The cells of one index type in the samples that have enough of them, with the densities of its `pairs`.
Populations index_populations(const Cohort& cohort, const NicheDensities& densities,
                              std::span<const TypePair> pairs, std::size_t min_cells) {
    const auto cells = index_cells(cohort, every_cell(cohort), pairs.front().index, min_cells);
    NicheDensities niches{pairs.size(), std::vector<double>(cohort.cells.size() * pairs.size())};
    for (const std::size_t i : cells) {
        for (std::size_t k = 0; k < pairs.size(); ++k)
            niches.values[i * pairs.size() + k] = densities.at(i, pairs[k].niche);
    }
    return {cohort, niches, cells};
}

Groups groups_with_slope(const Cohort& cohort, const Populations& populations,
                         const PopulationSlopes& stage_one, std::size_t niche) {
    Groups groups;
    for (std::size_t h = 0; h < populations.all().size(); ++h) {
        if (stage_one.unscaled_variance(h, niche) == 0) continue;
        groups[cohort.samples[populations.all()[h].sample].responder ? 1 : 0].push_back(h);
    }
    return groups;
}

}  // namespace

Fit fit_twostage(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    Fit fit{cohort.counts.n_genes(), select_types(cohort, options).pairs, {}, Gate::flat};
    const std::vector<float> scales = depth_scales(cohort);
    for (const double sigma : options.sigma) {
        const NicheDensities densities = niche_densities(cohort, sigma);
        auto& triplets = fit.bandwidths.emplace_back().triplets;
        triplets.resize(fit.n_genes * fit.pairs.size());
        // One index type at a time, so that only its slopes are held.
        for (std::size_t first = 0; first < fit.pairs.size();) {
            report_progress(cohort, options, fit.pairs[first].index);
            const auto n_pairs = std::ranges::count(fit.pairs, fit.pairs[first].index, &TypePair::index);
            const auto pairs = std::span{fit.pairs}.subspan(first, static_cast<std::size_t>(n_pairs));
            const Populations populations = index_populations(cohort, densities, pairs, options.min_cells);
            const PopulationSlopes stage_one(cohort.counts, populations, scales);
            for (std::size_t niche = 0; niche < pairs.size(); ++niche) {
                const auto estimates = compare_conditions(
                    stage_one, niche, groups_with_slope(cohort, populations, stage_one, niche), fit.n_genes);
                for (std::size_t g = 0; g < fit.n_genes; ++g)
                    triplets[g * fit.pairs.size() + first + niche] = estimates[g];
            }
            first += pairs.size();
        }
    }
    return fit;
}

}  // namespace spide
