#include "study/cohort/demand.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/regressors.hpp"
#include "spide/numerics/lanes.hpp"

namespace spide::study {
namespace {

/// In floating point, since products of these may overflow any integer.
struct Sizes {
    explicit Sizes(const CohortParameters& parameters)
        : genes(static_cast<double>(parameters.n_genes)),
          samples(static_cast<double>(parameters.n_samples)),
          cells(samples * static_cast<double>(
                              std::max(parameters.n_per, parameters.size_sd > 0 ? parameters.min_per : 0))),
          types(static_cast<double>(type_count(parameters))) {}

    double genes;
    double samples;
    double cells;
    double types;
};

/// The cells of its sample that lie within `distance` of a cell.
double cells_within(double distance, const CohortParameters& parameters) {
    const Sizes n(parameters);
    const double reach = distance / parameters.field_size;
    return n.cells / n.samples * std::min(1.0, std::numbers::pi * reach * reach);
}

double spilling_cells(const CohortParameters& parameters) {
    return has_spillover(parameters) ? cells_within(parameters.spillover_radius, parameters) : 0;
}

double regressors(const CohortParameters& parameters) {
    return static_cast<double>(RegressorColumns(parameters).size);
}

/// The loadings of the patterns that genes share, and their uses in each sample.
double pattern_bytes(const CohortParameters& parameters) {
    const Sizes n(parameters);
    const double pairs = follows_densities(parameters) ? n.types * n.types : 0;
    const double modules = parameters.module_sd > 0 ? static_cast<double>(parameters.module_sizes.size()) : 0;
    // Each pair can have common slopes and effects, and the effects are first gathered in double precision.
    return n.genes * (16 * pairs + 4 * (modules + regressors(parameters))) +
           24 * n.samples * ((modules + 2) * pairs + n.types * regressors(parameters));
}

/// The cells that the variance components use: a share of each (sample, type), and at least 100.
double variance_cells(const Sizes& n, const FitOptions& options) {
    return std::min(n.cells, std::max(options.re_prop * n.cells, 100 * n.samples * n.types));
}

}  // namespace

double cohort_bytes(const CohortParameters& parameters) {
    const Sizes n(parameters);
    const double largest_mean =
        std::max({parameters.marker_max, parameters.housekeeping_max, parameters.background_max}) *
        std::exp(2 * parameters.level_sd);
    const double count_bytes = largest_mean < 10 ? 1.2 : largest_mean < 1'000 ? 2 : 4;
    // A filter of genes, such as that of `slopes`, makes a second copy of the counts.
    return 2 * count_bytes * std::max<double>(n.genes, tile_width) * n.cells + 100 * (n.cells + n.genes) +
           n.cells * (8 * spilling_cells(parameters) + 12 * regressors(parameters)) +
           pattern_bytes(parameters);
}

Demand cohort_demand(const CohortParameters& parameters, double relative_cost, const FitOptions& options) {
    const Sizes n(parameters);
    const double pairs = n.types * (n.types - 1);
    const auto bandwidths = static_cast<double>(options.sigma.size());

    double neighbours =
        follows_densities(parameters) ? cells_within(8 * parameters.effects.effect_sigma, parameters) : 0;
    for (const double sigma : options.sigma) neighbours += cells_within(8 * sigma, parameters);
    // The factors are nanoseconds, matched roughly to the times of `intercept` on one AVX-512 core.
    const auto passes = static_cast<double>(options.re_maxit);
    const double dispersion_cells = std::min(n.cells, static_cast<double>(options.psi_cells));
    const double fit_ns_per_gene =
        (n.types + 3) / 6 * (35 * n.cells + 7 * passes * variance_cells(n, options)) +
        25 * (passes + 3) * dispersion_cells + 50 * n.samples * pairs;
    const double ns_per_count = 2.3 + 0.05 * regressors(parameters) + (parameters.smooth_sd > 0 ? 2.5 : 0) +
                                0.1 * spilling_cells(parameters);
    const double ns_per_gene =
        ns_per_count * n.cells + bandwidths * (relative_cost * fit_ns_per_gene + 1'000 * pairs);

    const double bytes_per_gene = bandwidths * 104 * pairs + (16 + 8 * bandwidths) * n.samples * (pairs + 1);
    const double bytes_per_cell = 100 + (24 + 8 * bandwidths) * n.types;
    return {1e-4 + 1e-9 * (n.genes * ns_per_gene + 3 * n.cells * neighbours),
            cohort_bytes(parameters) + n.genes * bytes_per_gene + n.cells * bytes_per_cell};
}

double population_steps_seconds(const CohortParameters& parameters, const FitOptions& options) {
    const Sizes n(parameters);
    return 3e-6 * n.genes * n.samples * n.types * static_cast<double>(options.sigma.size());
}

}  // namespace spide::study
