#include "model/ebslopes/slope_model.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/variance_multipliers.hpp"
#include "numerics/lane_floats.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::MatrixXd;

/// Of the usable genes with the most information.
PatientSums brightest_sums(const GeneSums& genes, std::span<const std::size_t> usable) {
    const IndexTerms& terms = *genes.terms;
    GeneColumn information(terms.counts->n_genes);
    parallel_for(genes.sums.n_tiles(), [&](std::size_t tile) {
        for (std::size_t i = 0; i < terms.patients.size(); ++i)
            information.tile(tile) += genes.sums.of(tile, i).information * terms.patient_shares[i];
    });
    std::vector<std::size_t> chosen(usable.begin(), usable.end());
    if (chosen.size() > ebslopes_constants.covariance_genes) {
        const auto end = chosen.begin() + ebslopes_constants.covariance_genes;
        std::ranges::nth_element(chosen, end, {}, [&](std::size_t gene) {
            return std::pair{-information[gene], gene};
        });
        chosen.erase(end, chosen.end());
        std::ranges::sort(chosen);
    }
    PatientSums sums(std::max<std::size_t>(chosen.size(), 1), terms.patients.size(), terms.n_slopes);
    parallel_for(tiles_for(chosen.size()), [&](std::size_t tile) {
        for (std::size_t lane = 0; lane < genes_in_tile(tile, chosen.size()); ++lane)
            sums.copy_gene(genes.sums, chosen[tile * tile_width + lane], tile * tile_width + lane);
    });
    return sums;
}

/// Four times their mean a, since the weights should also suit a gene that varies more than most.
double large_information(const IndexTerms& terms, const PatientSums& brightest) {
    double sum = 0;
    for (std::size_t tile = 0; tile < brightest.n_tiles(); ++tile) {
        for (std::size_t i = 0; i < terms.patients.size(); ++i)
            sum += total_of(brightest.of(tile, i).information) * terms.patient_shares[i];
    }
    return 4 * sum / static_cast<double>(brightest.n_tiles() * tile_width);
}

Doubles widened(const Floats& values) {
    return make_lanes<double>([&](std::size_t lane) { return values[lane]; });
}

/// Σ eᵀ B e, of the regression's present residuals. The means leave `shares_left` of each band's variance,
/// and the fitted columns leave `left` of that.
Scatter scatter_of(const PatientRegression& regression, std::span<const Floats> shares_left, float left) {
    Floats observed{};
    Floats expected{};
    Floats sensitivity{};
    for (std::size_t i = 0; const PatientBasis& basis : regression.bases().patients) {
        const Floats excess = regression.sum(i++).squares.back();
        for (std::size_t b = basis.first_band; const PatientBasis::Band& band : basis.bands) {
            const Floats weight = regression.weights()[b] * band.between;
            const Floats variance =
                weight * (regression.noise_shares()[b] * excess + 1) * shares_left[b] * band.size();
            observed += regression.squares_in(basis, band) * band.between;
            expected += variance;
            sensitivity += variance * weight;
            ++b;
        }
    }
    return {widened(observed), widened(expected * left), widened(sensitivity * left)};
}

}  // namespace

SlopeModel::SlopeModel(const GeneSums& genes, const PatientDesign& design)
    : genes_(&genes),
      usable_genes_(genes.usable_genes()),
      brightest_(brightest_sums(genes, usable_genes_)),
      layout_(terms(), design, design.covariates()),
      information_(large_information(terms(), brightest_)),
      between_(terms(), MatrixXd::Zero(terms().pooled_inverse.rows(), terms().pooled_inverse.cols()),
               information_),
      multipliers_(genes.sums.n_tiles(), Floats::all(1)) {
    fit_between_patients(terms(), brightest_, layout_, information_, between_);
}

void SlopeModel::allow_for(const Eigen::VectorXd& contrast) {
    contrast_ = contrast;
    layout_ = {terms(), design(), design().columns_with(contrast)};
    fit_between_patients(terms(), brightest_, layout_, information_, between_);
    if (!between_.covariance.isZero(0)) fit_multipliers();
}

std::vector<double> SlopeModel::abundances() const {
    const IndexCounts& index = *terms().counts;
    std::vector<double> logs(usable_genes_.size());
    std::ranges::transform(usable_genes_, logs.begin(), [&](std::size_t gene) {
        return std::log(index.totals[gene] / static_cast<double>(index.n_rows()));
    });
    return logs;
}

void SlopeModel::for_each_tile(
    const std::function<void(std::size_t, PatientRegression&, std::size_t)>& visit) const {
    std::vector<std::optional<PatientRegression>> workspaces(thread_count());
    parallel_for(multipliers_.size(), [&](std::size_t tile, std::size_t thread) {
        if (!workspaces[thread]) workspaces[thread].emplace(between_.bases, layout_);
        PatientRegression& regression = *workspaces[thread];
        regression.fit(genes_->sums, tile, multipliers_[tile]);
        regression.find_residuals(static_cast<std::size_t>(design().covariates().cols()));
        visit(tile, regression, thread);
    });
}

std::vector<std::vector<MatrixXd>> SlopeModel::pooled_weights(ColumnSpan factors) const {
    const std::vector<PatientBasis>& patients = between_.bases.patients;
    std::vector totals(factors.size(), std::vector<MatrixXd>(patients.size()));
    GeneColumn ones(n_genes());
    for (std::size_t tile = 0; tile < multipliers_.size(); ++tile) ones.tile(tile) = Floats::all(1);
    std::vector<GeneColumns> workspaces(thread_count());
    parallel_for(patients.size(), [&](std::size_t i, std::size_t thread) {
        const PatientBasis& basis = patients[i];
        GeneColumns& weights = workspaces[thread];
        weights.resize(basis.bands.size(), ones);
        for (std::size_t tile = 0; tile < multipliers_.size(); ++tile) {
            const Floats information = genes_->sums.of(tile, i).information;
            const Floats factor = information * multipliers_[tile];
            for (std::size_t j = 0; const PatientBasis::Band& band : basis.bands)
                weights[j++].tile(tile) = information / (factor * band.between + 1);
        }
        const MatrixXd sums = cross_products(weights, ones, factors);
        for (std::size_t j = 0; j < factors.size(); ++j)
            totals[j][i] = basis.with_bands(sums.col(static_cast<Eigen::Index>(j)));
    });
    return totals;
}

void SlopeModel::fit_multipliers() {
    std::vector<TileScatter> scatters(multipliers_.size());
    for_each_tile([&](std::size_t tile, PatientRegression& regression, std::size_t /*thread*/) {
        const std::vector<Floats> shares = regression.shares_left();
        scatters[tile].whole = scatter_of(regression, shares, layout_.share_left(layout_.n_columns - 1));
        regression.find_residuals(layout_.n_columns);
        scatters[tile].residuals = scatter_of(regression, shares, layout_.share_left(layout_.n_columns));
        scatters[tile].usable =
            make_lanes<double>([&](std::size_t lane) { return genes_->usable[tile].test(lane); });
    });
    for (std::size_t tile = 0; const Doubles& multiplier : scatter_multipliers(scatters))
        multipliers_[tile++] = make_lanes<float>([&](std::size_t lane) { return multiplier[lane]; });
}

}  // namespace spide
