#include "pilot/type_model.hpp"

#include <algorithm>
#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/slope_model.hpp"
#include "model/pass/populations.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<MatrixXd> density_spreads(const Populations& populations, const std::vector<bool>& kept) {
    const auto n = static_cast<Index>(populations.n_covariates());
    std::vector<MatrixXd> spreads(kept.size());
    for (std::size_t sample = 0; sample < kept.size(); ++sample) {
        if (kept[sample]) spreads[sample].setZero(n, n);
    }
    for (const Population& population : populations.all()) {
        const Eigen::Map<const MatrixXd> terms(populations.terms(population.begin), n + 1,
                                               static_cast<Index>(population.size()));
        const MatrixXd centred = terms.bottomRows(n);
        spreads[population.sample] += centred * centred.transpose();
    }
    return spreads;
}

/// genes × patients
MatrixXd patient_counts(const IndexCounts& index) {
    MatrixXd counts = MatrixXd::Zero(static_cast<Index>(index.n_genes), std::ssize(index.patients));
    for (std::size_t i = 0; i < index.patients.size(); ++i) {
        for (auto [h, end] = index.sections_of(i); h < end; ++h) {
            for (std::size_t gene = 0; gene < index.n_genes; ++gene) {
                counts(static_cast<Index>(gene), static_cast<Index>(i)) +=
                    index.sections[h].totals[gene / tile_width][gene % tile_width];
            }
        }
    }
    return counts;
}

void learn_levels(const IndexCounts& index, const MatrixXd& counts, TypeModel& learned) {
    // Half a count keeps the logarithm of a silent gene finite.
    const VectorXd means = counts.rowwise().sum().cwiseMax(0.5) / static_cast<double>(index.n_rows());
    learned.means.assign(means.begin(), means.end());
    learned.levels = means.replicate(1, std::ssize(learned.spreads));
    for (Index i = 0; const Patient& patient : index.patients) {
        const auto n_cells = static_cast<double>(patient.size());
        double depth = 0;
        for (std::size_t row = patient.begin; row < patient.end; ++row) depth += index.sizes[row] / n_cells;
        for (std::size_t row = patient.begin; row < patient.end; ++row)
            learned.log_sizes[index.cells[row]] = static_cast<float>(std::log(index.sizes[row] / depth));
        learned.levels.col(patient.sample) =
            (counts.col(i++).array() + 1) / (n_cells + (depth * means.array()).inverse());
    }
}

/// The fit has the same slopes in all patients, so its ψ takes in what theirs add to the variance of a log
/// mean.
void deflate_dispersions(const IndexCounts& index, TypeModel& learned) {
    // It is a difference of two estimates, which in an odd gene could leave nothing.
    constexpr double least_share = 0.25;
    const SlopeVariation& variation = learned.variation;
    double unit = 0;
    for (const Patient& patient : index.patients)
        unit += variation.shape.cwiseProduct(learned.spreads[patient.sample]).sum();
    unit *= (1 - 1 / static_cast<double>(learned.n_patients)) / static_cast<double>(index.n_rows());
    for (Index gene = 0; double& psi : learned.psi) {
        const double added = unit * (variation.own_multiple(gene) + variation.programme_multiple(gene));
        psi = std::max((1 + psi) * std::exp(-added) - 1, least_share * psi);
        ++gene;
    }
}

}  // namespace

std::vector<bool> fitted_samples(const Cohort& cohort, std::uint32_t type) {
    std::vector<bool> is_fitted(cohort.samples.size());
    for (const Patient& patient :
         IndexCounts(cohort, cells_by_type(cohort)[type], fewest_pilot_cells(cohort)).patients)
        is_fitted[patient.sample] = true;
    return is_fitted;
}

TypeModel learn_type(const Cohort& cohort, const NicheDensities& z, std::uint32_t type,
                     const std::vector<bool>& kept) {
    std::vector<std::uint32_t> cells = every_cell(cohort);
    std::erase_if(cells, [&](std::uint32_t i) {
        return cohort.cells[i].type != type || !kept[cohort.cells[i].sample];
    });
    TypeModel learned;
    learned.spreads = density_spreads({cohort, z, cells, Sections::apart}, kept);

    const IndexCounts index(cohort, cells, fewest_pilot_cells(cohort));
    const MatrixXd counts = patient_counts(index);
    learned.log_sizes.resize(cohort.cells.size());
    learn_levels(index, counts, learned);

    const IndexTerms terms(cohort, index, {0, {z.values.begin(), z.values.end()}});
    FitRule every_gene = ebslopes_constants.fit;
    every_gene.least_loss = 0;
    const GeneSums genes(terms, every_gene);
    for (std::size_t gene = 0; gene < index.n_genes; ++gene)
        learned.psi.push_back(genes.is_usable(gene) ? genes.psi[gene / tile_width][gene % tile_width] : 1);

    const PatientDesign design(cohort.samples, index.patients);
    learned.n_patients = design.n_patients();
    learned.n_free = design.n_free();
    learned.variation.common.setZero(counts.rows(), static_cast<Index>(z.n_types));
    if (learned.n_free == 0) return learned;
    learned.variation = learn_variation({genes, design}, counts);
    if (learned.variation.chances.size() > 0) deflate_dispersions(index, learned);
    return learned;
}

}  // namespace spide
