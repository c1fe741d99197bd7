#include "model/ebslopes/slope_model.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "numerics/blocks.hpp"
#include "numerics/lane_sums.hpp"
#include "numerics/symmetric.hpp"

namespace spide {
namespace {

using Eigen::MatrixXd;

/// Patients' slopes are kept up to this many bytes. The other tiles' are computed again whenever they are
/// needed.
constexpr std::size_t slopes_budget = std::size_t{1} << 29U;

void add_shared_slopes(const TileFit& fit, PatientSlopes& slopes) {
    const auto shared = std::span{fit.coefficients}.last(slopes.n_slopes);
    for (std::size_t i = 0; i < slopes.n_patients(); ++i) {
        for (std::size_t k = 0; k < shared.size(); ++k) slopes[i].slope[k] += shared[k];
    }
}

LaneSet finite_genes(const Residuals& residuals, const BetweenMoments& moments) {
    Doubles sum = residuals.scale;
    for (const Doubles& entry : moments.excess) sum += entry;
    for (const Doubles& entry : moments.sensitivity) sum += entry;
    LaneSet genes;
    for (std::size_t lane = 0; lane < tile_width; ++lane) genes[lane] = std::isfinite(sum[lane]);
    return genes;
}

/// One of the moments' matrices, summed over the usable genes.
MatrixXd total(const SlopeModel& model, std::span<const BetweenMoments> tiles,
               std::vector<Doubles> BetweenMoments::*member) {
    std::vector<Doubles> sums(packed_size(model.n_slopes()));
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
        const LaneSet usable = model.usable(tile);
        for (std::size_t i = 0; const Doubles& genes : tiles[tile].*member)
            sums[i++] += make_lanes<double>([&](std::size_t lane) { return usable[lane] ? genes[lane] : 0; });
    }
    std::vector<double> entries(sums.size());
    std::ranges::transform(sums, entries.begin(), sum_over_lanes);
    return unpack(entries, model.n_slopes());
}

/// A scoring step, and then the nearest matrix that is a covariance. Nothing if that moves it by little.
std::optional<MatrixXd> next_covariance(const MatrixXd& between, const MatrixXd& excess,
                                        const MatrixXd& sensitivity) {
    const Spectrum spectrum = spectrum_of(sensitivity);
    if (!(spectrum.values[0] > 0)) return std::nullopt;
    const Eigen::ArrayXd roots = spectrum.values.max(1e-12 * spectrum.values[0]).sqrt().sqrt();
    const MatrixXd whiten = spectrum.with_values(roots);
    const MatrixXd colour = spectrum.with_values(roots.inverse());

    const MatrixXd before = congruent(between, whiten);
    const Spectrum stepped = spectrum_of(before + congruent(excess, colour));
    const MatrixXd after = stepped.with_values(stepped.values.max(0));
    // In these units each of the n² entries has a standard error of about 1.
    if ((after - before).norm() < static_cast<double>(between.rows()) / 4) return std::nullopt;
    return congruent(after, colour);
}

}  // namespace

SlopeModel::SlopeModel(const IndexModel& index, std::vector<PatientSlopes>& workspace)
    : index_(&index), tiles_(index.model().n_tiles()) {
    const std::size_t tile_bytes =
        index.patients().size() * PatientSlope<Doubles>::size(n_slopes()) * sizeof(Doubles);
    workspace.resize(std::min(tiles_.size(), slopes_budget / tile_bytes));
    kept_slopes_ = workspace;

    parallel_for(tiles_.size(), [&](std::size_t number) {
        Tile& tile = tiles_[number];
        tile.has_counts = genes_with_counts(index.model(), number);
        tile.fit = index.start(number);
        tile.converged = tile.has_counts & ~index.converge(number, tile.has_counts, tile.fit);
        if (number < kept_slopes_.size()) patient_slopes(index, number, tile.fit, kept_slopes_[number]);
    });
}

void SlopeModel::start(const PatientDesign& design) {
    design_ = &design;
    shared_.assign(packed_size(n_slopes()), 0);
    for (Tile& tile : tiles_) {
        tile.usable = tile.converged;
        tile.multiplier = Doubles::all(1);
    }
    fit_shared_covariance(design);
}

void SlopeModel::allow_for(const Eigen::VectorXd& labelling) {
    PatientDesign full = *design_;
    full.add_covariate(labelling);
    const auto residuals = fit_shared_covariance(full);
    fit_multipliers(residuals, moments_of(*design_));
}

TripletStatus SlopeModel::status(std::size_t gene) const {
    const Tile& tile = tiles_[gene / tile_width];
    if (tile.usable[gene % tile_width]) return TripletStatus::ok;
    return tile.has_counts[gene % tile_width] ? TripletStatus::failed : TripletStatus::no_counts;
}

std::vector<double> SlopeModel::abundances() const {
    const CountModel& model = index_->model();
    std::vector<double> logs(usable_genes_.size());
    std::ranges::transform(usable_genes_, logs.begin(), [&](std::size_t gene) {
        return std::log(model.histogram(gene / tile_width).total(gene % tile_width) /
                        static_cast<double>(model.n_rows()));
    });
    return logs;
}

void SlopeModel::for_each_tile(const Visit& visit) const {
    for_blocks(tiles_.size(), tiles_per_group, [&](std::size_t begin, std::size_t end) {
        PatientSlopes passing;
        WeightedPatients patients;
        for (std::size_t tile = begin; tile < end; ++tile) {
            const bool is_kept = tile < kept_slopes_.size();
            if (!is_kept) patient_slopes(*index_, tile, fit(tile), passing);
            if (!design_->has_means()) {
                if (is_kept) passing = kept_slopes_[tile];
                add_shared_slopes(fit(tile), passing);
            }
            const PatientSlopes& slopes = is_kept && design_->has_means() ? kept_slopes_[tile] : passing;
            weigh_patients(slopes, between(tile), patients);
            visit(tile, slopes, patients);
        }
    });
}

std::vector<BetweenMoments> SlopeModel::moments_of(const PatientDesign& design) {
    std::vector<BetweenMoments> moments(tiles_.size());
    for_each_tile([&](std::size_t tile, const PatientSlopes& slopes, const WeightedPatients& patients) {
        Residuals residuals;
        find_residuals(slopes, patients, design, residuals);
        find_moments(patients, residuals, design, between(tile), moments[tile]);
        tiles_[tile].usable &= finite_genes(residuals, moments[tile]);
    });
    usable_genes_.clear();
    for (std::size_t gene = 0; gene < n_genes(); ++gene) {
        if (status(gene) == TripletStatus::ok) usable_genes_.push_back(gene);
    }
    return moments;
}

std::vector<BetweenMoments> SlopeModel::fit_shared_covariance(const PatientDesign& design) {
    constexpr int max_steps = 12;
    for (int step = 1;; ++step) {
        auto moments = moments_of(design);
        const auto next =
            next_covariance(unpack(shared_, n_slopes()), total(*this, moments, &BetweenMoments::excess),
                            total(*this, moments, &BetweenMoments::sensitivity));
        if (!next || step == max_steps) return moments;
        shared_ = pack(*next);
    }
}

void SlopeModel::fit_multipliers(std::span<const BetweenMoments> residuals,
                                 std::span<const BetweenMoments> whole) {
    if (std::ranges::all_of(shared_, [](double entry) { return entry == 0; })) return;
    std::vector<TileScatter> scatters;
    scatters.reserve(tiles_.size());
    for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
        scatters.push_back({residuals[tile].scatter, whole[tile].scatter,
                            make_lanes<double>([&](std::size_t lane) { return usable(tile).test(lane); })});
    }
    for (std::size_t tile = 0; const Doubles& multiplier : scatter_multipliers(scatters))
        tiles_[tile++].multiplier = multiplier;
}

}  // namespace spide
