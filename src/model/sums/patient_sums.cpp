#include "model/sums/patient_sums.hpp"

#include <algorithm>
#include <cmath>

#include "model/sums/gene_fits.hpp"
#include "model/sums/sparse_pass.hpp"
#include "numerics/lane_floats.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// What the intercepts take from a patient's squared residuals.
float inflation_of(const Patient& patient) {
    return static_cast<float>(patient.size()) / static_cast<float>(patient.n_free());
}

/// Σ e² / Σ w over all patients.
Floats pearson_scale(const IndexCounts& index, const PatientSums& sums, std::size_t tile) {
    Floats squares{};
    Floats weights{};
    for (std::size_t i = 0; i < index.patients.size(); ++i) {
        squares += sums.of(tile, i).squares.back() * inflation_of(index.patients[i]);
        weights += sums.of(tile, i).weight;
    }
    // Constant counts would give 0.
    return at_least(ratio_or_zero(squares, weights), 1e-3F);
}

/// The genes of a tile that one pass does not serve.
std::vector<FitStart> genes_to_fit(const IndexTerms& terms, const FitRule& rule, const PatientSums& sums,
                                   const Eigen::MatrixXf& eigenvectors, std::size_t tile) {
    const IndexCounts& index = *terms.counts;
    std::vector<Floats> score(terms.n_slopes);
    Floats information{};
    Floats weight{};
    for (std::size_t i = 0; i < index.patients.size(); ++i) {
        const PatientSum own = sums.of(tile, i);
        add_multiple(1, own.score, score.data());
        information += own.information * terms.patient_shares[i];
        weight += own.weight;
    }
    std::vector<Floats> turned(terms.n_slopes);
    multiply(shared(eigenvectors).transposed(), score.data(), turned.data());
    const auto n_rows = static_cast<double>(index.n_rows());
    Floats square{};
    double df = 0;
    for (std::size_t k = 0; k < terms.n_slopes; ++k) {
        const double value = terms.pooled.values.data()[k];
        if (!(value > least_density_variance * n_rows)) break;
        square += turned[k] * turned[k] * static_cast<float>(1 / value);
        ++df;
    }
    const Floats scale = pearson_scale(index, sums, tile);

    std::vector<FitStart> starts;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        if (!(information[lane] > 0)) continue;
        const std::size_t gene = tile * tile_width + lane;
        const double excess = square[lane] / information[lane] / scale[lane] - df;
        const double variance = excess * scale[lane] / (information[lane] * n_rows);
        const bool is_curved =
            excess > rule.least_evidence * std::sqrt(2 * df) && excess * variance > rule.least_curvature;
        const double loss = std::pow(1 - weight[lane] / index.totals[gene], 2) * index.size_variation;
        if (!is_curved && loss < rule.least_loss) continue;
        FitStart& start =
            starts.emplace_back(FitStart{gene, information[lane], Eigen::VectorXd(turned.size())});
        for (std::size_t k = 0; k < turned.size(); ++k) start.score.data()[k] = turned[k][lane];
    }
    return starts;
}

/// Turns a tile's sums into what GeneSums holds. Returns the genes that have information, all of it finite.
LaneSet standardise(const IndexTerms& terms, const FitRule& rule, std::size_t tile, PatientSums& sums) {
    const IndexCounts& index = *terms.counts;
    const Floats per_scale = Floats::all(1) / pearson_scale(index, sums, tile);
    const auto sandwich_share = static_cast<float>(1 - rule.model_share);
    Floats information{};
    Floats check{};
    for (std::size_t i = 0; i < index.patients.size(); ++i) {
        const PatientSum own = sums.of(tile, i);
        const Eigen::ArrayXd& expected = terms.patients[i].squares;
        const Floats share = is_positive(own.information) * sandwich_share;
        const Floats factor =
            ratio_or_zero(share * per_scale * inflation_of(index.patients[i]), own.information);
        Floats sum{};
        float n_varying = 0;
        for (std::size_t k = 0; k < terms.n_directions(); ++k) {
            const double squares = expected.data()[k];
            const bool varies = squares > least_density_variance * expected.tail<1>()[0];
            own.squares[k] =
                varies ? own.squares[k] * static_cast<float>(1 / squares) * factor - share : Floats{};
            sum += own.squares[k];
            n_varying += varies ? 1 : 0;
        }
        own.squares.back() = sum * (1 / std::max(n_varying, 1.0F));
        own.information = own.information * per_scale;
        for (Floats& score : own.score) check += score = score * per_scale;
        information += own.information;
        check += sum + own.information;
    }
    LaneSet genes;
    for (std::size_t lane = 0; lane < tile_width; ++lane)
        genes[lane] = information[lane] > 0 && std::isfinite(check[lane]);
    return genes;
}

}  // namespace

PatientSums::PatientSums(std::size_t n_genes, std::size_t n_patients, std::size_t n_slopes)
    : n_slopes_(n_slopes), tiles_(tiles_for(n_genes)) {
    parallel_for(tiles_.size(), [&](std::size_t tile) {
        tiles_[tile].resize(n_patients * PatientSum<Floats>::size(n_slopes));
    });
}

void PatientSums::copy_gene(const PatientSums& source, std::size_t from, std::size_t to) {
    const Floats* entry = source.tiles_[from / tile_width].data();
    for (Floats& own : tiles_[to / tile_width]) own[to % tile_width] = (*entry++)[from % tile_width];
}

void PatientSums::clear_gene(std::size_t gene) {
    for (Floats& own : tiles_[gene / tile_width]) own[gene % tile_width] = 0;
}

GeneSums::GeneSums(const IndexTerms& index_terms, const FitRule& rule)
    : terms(&index_terms),
      sums(sums_without_slopes(*terms)),
      psi(terms->counts->psi),
      usable(sums.n_tiles()) {
    const Eigen::MatrixXf eigenvectors = terms->pooled.vectors.cast<float>();
    std::vector<std::vector<FitStart>> of_tiles(sums.n_tiles());
    parallel_for(sums.n_tiles(), [&](std::size_t tile) {
        of_tiles[tile] = genes_to_fit(*terms, rule, sums, eigenvectors, tile);
    });
    std::vector<FitStart> starts;
    for (std::vector<FitStart>& some : of_tiles) std::ranges::move(some, std::back_inserter(starts));
    fit_genes(*terms, rule, std::move(starts), sums, psi);

    parallel_for(sums.n_tiles(), [&](std::size_t tile) {
        usable[tile] = standardise(*terms, rule, tile, sums);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, terms->counts->n_genes); ++lane) {
            const std::size_t gene = tile * tile_width + lane;
            if (!usable[tile][lane] && terms->counts->totals[gene] > 0) sums.clear_gene(gene);
        }
    });
}

std::vector<std::size_t> GeneSums::usable_genes() const {
    std::vector<std::size_t> genes;
    for (std::size_t gene = 0; gene < terms->counts->n_genes; ++gene) {
        if (is_usable(gene)) genes.push_back(gene);
    }
    return genes;
}

}  // namespace spide
