#include "model/sums/index_terms.hpp"

#include "numerics/blocks.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

auto columns_of(auto& matrix, std::size_t begin, std::size_t end) {
    return matrix.middleCols(static_cast<Index>(begin), static_cast<Index>(end - begin));
}

/// Fills in the section's z, and returns its part of G.
MatrixXd centre_section(const Cohort& cohort, const LogDensities& densities, const SectionRows& section,
                        IndexTerms& terms) {
    const IndexCounts& index = *terms.counts;
    const auto n = static_cast<Index>(terms.n_slopes);
    const auto densities_of = [&](std::size_t row) {
        const std::uint32_t cell = index.cells[row];
        const std::size_t donor = cohort.density_donors.empty() ? cell : cohort.density_donors[cell];
        return Eigen::VectorXf::Map(&densities.values[donor * terms.n_slopes], n).cast<double>();
    };
    Eigen::VectorXd centre = Eigen::VectorXd::Zero(n);
    for (std::size_t row = section.begin; row < section.end; ++row)
        centre += densities_of(row) * (index.sizes[row] / section.size);

    constexpr std::size_t chunk_size = 256;
    MatrixXd spread = MatrixXd::Zero(n, n);
    MatrixXd chunk(n, std::min(chunk_size, section.end - section.begin));
    for (std::size_t first = section.begin; first < section.end; first += chunk_size) {
        const auto size = static_cast<Index>(std::min(chunk_size, section.end - first));
        for (Index i = 0; i < size; ++i) {
            const std::size_t row = first + static_cast<std::size_t>(i);
            chunk.col(i) = densities_of(row) - centre;
            terms.directions.col(static_cast<Index>(row)).head(n) = chunk.col(i).cast<float>();
            chunk.col(i) *= std::sqrt(double{index.sizes[row]});
        }
        spread.selfadjointView<Eigen::Lower>().rankUpdate(chunk.leftCols(size));
    }
    return spread.selfadjointView<Eigen::Lower>();
}

void factor_spread(double size, PatientSpread& patient) {
    const Spectrum spectrum = spectrum_of(patient.spread);
    const Index rank = (spectrum.values > least_density_variance * size).count();
    const Eigen::VectorXd roots = spectrum.values.head(rank).sqrt();
    patient.root = spectrum.vectors.leftCols(rank) * roots.asDiagonal();
    patient.dual = spectrum.vectors.leftCols(rank) * roots.cwiseInverse().asDiagonal();
}

/// Fills in the rest of the patient's directions, and adds up their squares.
void finish_patient(std::size_t number, std::span<const MatrixXd> section_spreads, IndexTerms& terms) {
    const IndexCounts& index = *terms.counts;
    const auto n = static_cast<Index>(terms.n_slopes);
    PatientSpread& patient = terms.patients[number];
    auto own = columns_of(terms.directions, index.patients[number].begin, index.patients[number].end);
    own.bottomRows(n).noalias() = terms.to_estimates() * own.topRows(n);

    double size = 0;
    for (auto [h, end] = index.sections_of(number); h < end; ++h) size += index.sections[h].size;
    factor_spread(size, patient);
    patient.varies = patient.spread.diagonal().array() > least_density_variance * size;

    const double whole = patient.spread.cwiseProduct(terms.pooled_inverse).sum();
    patient.squares.setZero(2 * n + 1);
    Eigen::ArrayXd squares(2 * n + 1);
    Eigen::ArrayXd weighted(2 * n + 1);
    squares[2 * n] = 1;
    for (auto [h, end] = index.sections_of(number); h < end; ++h) {
        weighted.setZero();
        for (std::size_t row = index.sections[h].begin; row < index.sections[h].end; ++row) {
            const double s = index.sizes[row];
            squares.head(2 * n) =
                terms.directions.col(static_cast<Index>(row)).cast<double>().array().square();
            patient.squares += s * squares;
            weighted += s * s * squares;
        }
        const double part = section_spreads[h].cwiseProduct(terms.pooled_inverse).sum();
        terms.sections[h] = {patient.root.cols() > 0 ? part / whole : 0, weighted.cast<float>()};
    }
    terms.patient_shares[number] = static_cast<float>(whole);
}

}  // namespace

IndexTerms::IndexTerms(const Cohort& cohort, const IndexCounts& index, const LogDensities& densities)
    : counts(&index),
      n_slopes(cohort.types.size()),
      directions(n_directions(), index.n_rows()),
      patients(index.patients.size()),
      sections(index.sections.size()),
      patient_shares(patients.size()) {
    std::vector<MatrixXd> spreads(sections.size());
    parallel_for(spreads.size(), [&](std::size_t h) {
        spreads[h] = centre_section(cohort, densities, index.sections[h], *this);
    });
    const auto n = static_cast<Index>(n_slopes);
    MatrixXd sum = MatrixXd::Zero(n, n);
    for (std::size_t i = 0; i < patients.size(); ++i) {
        patients[i].spread.setZero(n, n);
        for (auto [h, end] = index.sections_of(i); h < end; ++h) patients[i].spread += spreads[h];
        sum += patients[i].spread;
    }
    pooled = spectrum_of(sum);
    pooled.values = pooled.values.max(0);
    const double ridge = least_density_variance * static_cast<double>(index.n_rows());
    pooled_inverse = pooled.with_values((pooled.values + ridge).inverse());

    parallel_for(patients.size(), [&](std::size_t i) { finish_patient(i, spreads, *this); });
    const auto whole = static_cast<float>(std::max((pooled.values / (pooled.values + ridge)).sum(), 1e-30));
    for (float& share : patient_shares) share /= whole;
}

}  // namespace spide
