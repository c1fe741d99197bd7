#include "pilot/type_model.hpp"

#include <algorithm>
#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/size_factors.hpp"
#include "model/ebslopes/slope_model.hpp"
#include "model/inputs/cell_selection.hpp"
#include "numerics/symmetric.hpp"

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
        const Eigen::Map<const MatrixXd> terms(populations.terms<double>(population.begin), n + 1,
                                               static_cast<Index>(population.size()));
        const MatrixXd centred = terms.bottomRows(n);
        spreads[population.sample] += centred * centred.transpose();
    }
    return spreads;
}

/// genes × patients
MatrixXd patient_counts(const IndexModel& index) {
    const CountModel& model = index.model();
    MatrixXd counts = MatrixXd::Zero(static_cast<Index>(model.n_genes()), std::ssize(index.patients()));
    for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
        auto totals = model.histogram(gene / tile_width).population_totals().begin();
        for (Index i = 0; const Patient& patient : index.patients()) {
            for (std::size_t section = 0; section < patient.n_intercepts; ++section)
                counts(static_cast<Index>(gene), i) += (*totals++)[gene % tile_width];
            ++i;
        }
    }
    return counts;
}

/// `log_sizes` are those of the model's rows, relative to their mean.
void learn_levels(const IndexModel& index, std::span<const float> log_sizes, const MatrixXd& counts,
                  TypeModel& learned) {
    const Populations& populations = index.model().populations();
    // Half a count keeps the logarithm of a silent gene finite.
    const VectorXd means = counts.rowwise().sum().cwiseMax(0.5) / static_cast<double>(populations.n_rows());
    learned.means.assign(means.begin(), means.end());
    learned.levels = means.replicate(1, std::ssize(learned.spreads));
    learned.log_sizes.resize(index.model().cohort().cells.size());
    for (Index i = 0; const Patient& patient : index.patients()) {
        const auto n_cells = static_cast<double>(patient.size());
        double depth = 0;
        for (const float log_size : log_sizes.subspan(patient.begin, patient.size()))
            depth += std::exp(double{log_size}) / n_cells;
        for (std::size_t row = patient.begin; row < patient.end; ++row)
            learned.log_sizes[populations.cells()[row]] =
                log_sizes[row] - static_cast<float>(std::log(depth));
        learned.levels.col(patient.sample) =
            (counts.col(i++).array() + 1) / (n_cells + (depth * means.array()).inverse());
    }
}

/// The fit has the same slopes in all patients, so its ψ takes in what theirs add to the variance of a log
/// mean.
void deflate_dispersions(const IndexModel& index, TypeModel& learned) {
    // It is a difference of two estimates, which in an odd gene could leave nothing.
    constexpr double least_share = 0.25;
    const SlopeVariation& variation = learned.variation;
    double unit = 0;
    for (const Patient& patient : index.patients())
        unit += variation.shape.cwiseProduct(learned.spreads[patient.sample]).sum();
    unit *= (1 - 1 / static_cast<double>(learned.n_patients)) / static_cast<double>(index.model().n_rows());
    for (Index gene = 0; double& psi : learned.psi) {
        const double added = unit * (variation.own_multiple(gene) + variation.programme_multiple(gene));
        psi = std::max((1 + psi) * std::exp(-added) - 1, least_share * psi);
        ++gene;
    }
}

}  // namespace

std::vector<bool> fitted_samples(const Cohort& cohort, std::uint32_t type) {
    return samples_with_counts(cohort,
                               index_cells(cohort, every_cell(cohort), type, fewest_pilot_cells(cohort)));
}

TypeModel learn_type(const Cohort& cohort, const NicheDensities& z, std::uint32_t type,
                     const std::vector<bool>& kept) {
    std::vector<std::uint32_t> cells = every_cell(cohort);
    std::erase_if(cells, [&](std::uint32_t i) {
        return cohort.cells[i].type != type || !kept[cohort.cells[i].sample];
    });
    TypeModel learned;
    learned.spreads = density_spreads({cohort, z, cells, Sections::apart}, kept);

    IndexModel index(cohort, z, index_cells(cohort, cells, type, fewest_pilot_cells(cohort)),
                     {.slope_penalty = ebslopes_constants.slope_penalty, .sections = Sections::apart});
    const std::vector<float> log_sizes = log_size_factors(index.model());
    index.set_log_size_factors(log_sizes);
    const MatrixXd counts = patient_counts(index);
    learn_levels(index, log_sizes, counts, learned);

    std::vector<PatientSlopes> workspace;
    SlopeModel model(index, workspace);
    for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
        const double psi = model.fit(gene / tile_width).psi[gene % tile_width];
        learned.psi.push_back(std::isfinite(psi) ? psi : 1);
    }

    const PatientDesign design(cohort.samples, index.patients());
    learned.n_patients = design.n_patients();
    learned.n_free = design.n_free();
    learned.variation.common.setZero(counts.rows(), static_cast<Index>(z.n_types));
    if (learned.n_free == 0) return learned;
    model.start(design);
    VectorXd ranks(counts.cols());
    for (Index i = 0; const Patient& patient : index.patients()) {
        // As the ridge of the patients' slopes.
        const double least = 1e-6 * static_cast<double>(patient.size());
        ranks[i++] =
            static_cast<double>((spectrum_of(learned.spreads[patient.sample]).values > least).count());
    }
    learned.variation = learn_variation(model, counts, ranks);
    if (learned.variation.chances.size() > 0) deflate_dispersions(index, learned);
    return learned;
}

}  // namespace spide
