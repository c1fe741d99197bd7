#include "model/mixed/variance_components.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/mixed/fit_memo.hpp"
#include "model/mixed/gene_totals.hpp"
#include "model/mixed/shared_fit.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

std::size_t group_of(const Design& design, std::size_t column) {
    return static_cast<std::size_t>(design.columns()[column].group.value());
}

/// All that is needed of one column j of C = (Wᵀ diag(w) W + Λ)⁻¹, which is too large to keep.
struct CovarianceColumn {
    double variance = 0;                            ///< C_jj
    std::array<double, n_random_groups> squares{};  ///< Σ C_jk² over each group's columns k other than j
};

std::vector<CovarianceColumn> covariance_columns(const CountModel& model, std::span<const double> weights,
                                                 const VarianceComponents& tau2) {
    const Design& design = model.design();
    const SharedFactors information(
        design.information(shared_products(model.populations(), weights), penalties_of(design, tau2)));

    // Each lane solves for another column.
    std::vector<CovarianceColumn> columns(design.n_columns());
    parallel_for(tiles_for(columns.size()), [&](std::size_t stratum) {
        const std::size_t first = stratum * tile_width;
        const std::size_t n = genes_in_tile(stratum, columns.size());
        std::vector<Doubles> x(columns.size());
        for (std::size_t lane = 0; lane < n; ++lane) x[first + lane][lane] = 1;
        information.solve(x);
        for (std::size_t lane = 0; lane < n; ++lane) {
            CovarianceColumn& column = columns[first + lane];
            column.variance = std::exchange(x[first + lane][lane], 0);
            for (std::size_t k = 0; k < design.n_random(); ++k)
                column.squares[group_of(design, k)] += x[k][lane] * x[k][lane];
        }
    });
    return columns;
}

/// Each group's mean square of effects for an effective degree of freedom.
VarianceComponents schall_update(const CountModel& model, std::span<const TileFit> fits,
                                 const VarianceComponents& tau2) {
    const auto weights = mean_weights(model, fits, predictor_caps(model, fits));
    const auto covariance = covariance_columns(model, weights, tau2);
    std::array<double, n_random_groups> effective_df{};
    std::array<double, n_random_groups> squares{};
    VarianceComponents updated = tau2;
    for (std::size_t j = 0; j < model.design().n_random(); ++j) {
        const std::size_t group = group_of(model.design(), j);
        effective_df[group] += 1 - covariance[j].variance / tau2[group];
        for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
            const double effect = fits[gene / tile_width].coefficients[j][gene % tile_width];
            squares[group] += effect * effect;
        }
        // Inside the loop, so that a group without columns keeps its value.
        const double df = static_cast<double>(model.n_genes()) * std::max(effective_df[group], 1e-6);
        updated[group] = std::clamp(squares[group] / df, 1e-8, 1e4);
    }
    return updated;
}

/// The REML information about the parameters (scale, τ²₁, ...). With A = C⁻¹ − Λ, the usual traces of
/// A − ACA = Λ − ΛCΛ and its kin need only the sums in CovarianceColumn.
LaneSystems component_information(const SystemShape& shape, const CountModel& model,
                                  std::span<const CovarianceColumn> covariance,
                                  const VarianceComponents& tau2) {
    LaneSystems information(shape);
    const auto add = [&](std::size_t a, std::size_t b, double twice) {
        for (double& entry : information.entries()[shape.entry(a, b)]) entry += twice / 2;
    };
    const Design& design = model.design();
    add(0, 0, static_cast<double>(model.n_rows()) - static_cast<double>(design.n_columns()));
    for (std::size_t j = 0; j < design.n_random(); ++j) {
        const std::size_t m = group_of(design, j);
        const double penalty = 1 / tau2[m];
        const double shrinkage = penalty * covariance[j].variance;
        add(0, 0, shrinkage * shrinkage);
        add(0, 1 + m, penalty * shrinkage * (1 - shrinkage));
        add(1 + m, 1 + m, std::pow(penalty * (1 - shrinkage), 2));
        for (std::size_t other = 0; other < n_random_groups; ++other) {
            const double cross = penalty * covariance[j].squares[other] / tau2[other];
            add(0, 0, cross);
            add(0, 1 + m, -penalty * cross);
            if (other >= m) add(1 + m, 1 + other, penalty * cross / tau2[other]);
        }
    }
    return information;
}

}  // namespace

std::vector<double> penalties_of(const Design& design, const VarianceComponents& tau2) {
    std::vector<double> penalties(design.n_random());
    for (std::size_t j = 0; j < penalties.size(); ++j) penalties[j] = 1 / tau2[group_of(design, j)];
    return penalties;
}

std::vector<std::size_t> variance_rows(const Populations& populations, double share, Seed seed) {
    constexpr std::size_t least_cells = 100;
    std::vector<std::size_t> rows;
    for (const Population& population : populations.all()) {
        const auto wanted =
            static_cast<std::size_t>(std::ceil(share * static_cast<double>(population.size())));
        Stream stream{seed, Purpose::variance_cells, population.sample, population.type};
        for (const std::size_t i : stream.choose(population.size(), std::max(wanted, least_cells))) {
            rows.push_back(population.begin + i);
        }
    }
    return rows;
}

VarianceComponents estimate_variance_components(const CountModel& model, const FitOptions& options,
                                                Seed seed) {
    const CountModel subsample = model.subset(variance_rows(model.populations(), options.re_prop, seed),
                                              options.memo ? &options.memo->histograms : nullptr);
    VarianceComponents tau2;
    tau2.fill(1);
    for (std::size_t pass = 1; pass <= options.re_maxit; ++pass) {
        const auto fits =
            fit_shared(subsample, penalties_of(model.design(), tau2), {1, options.psi_cells, options.memo},
                       {seed, Purpose::dispersion_cells, pass});
        const auto updated = schall_update(subsample, fits, tau2);
        const auto close = [](double a, double b) { return std::abs(std::log(a / b)) < 1e-3; };
        if (std::ranges::equal(updated, tau2, close)) break;
        tau2 = updated;
    }
    return tau2;
}

std::vector<double> satterthwaite_df(const CountModel& model, std::span<const double> weights,
                                     const VarianceComponents& tau2) {
    const auto covariance = covariance_columns(model, weights, tau2);
    // A group without columns has no information, and factor() leaves it out.
    const SystemShape shape(1 + n_random_groups);
    LaneSystems information = component_information(shape, model, covariance, tau2);
    information.factor();

    std::vector<double> df;
    for (const CovarianceColumn& column : std::span{covariance}.last(model.design().n_fixed())) {
        std::vector<Doubles> gradient{Doubles::all(column.variance)};
        for (std::size_t m = 0; m < n_random_groups; ++m) {
            gradient.push_back(Doubles::all(column.squares[m] / (tau2[m] * tau2[m])));
        }
        auto solved = gradient;
        information.solve(solved);
        double variance_of_variance = 0;
        for (std::size_t i = 0; i < solved.size(); ++i) variance_of_variance += gradient[i][0] * solved[i][0];
        df.push_back(std::clamp(2 * column.variance * column.variance / variance_of_variance, 1.0,
                                static_cast<double>(model.n_rows())));
    }
    return df;
}

}  // namespace spide
