#pragma once

#include <functional>
#include <vector>

#include "model/ebslopes/patient_regression.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// The first stage, for one index type: every gene's patients' slopes, and how much they vary between
/// patients. One covariance of true slopes is estimated from all genes together. The model is blind to the
/// conditions until allow_for() is called.
class SlopeModel {
public:
    /// Gets a tile's number, its slopes and their weights.
    using Visit = std::function<void(std::size_t, const PatientSlopes&, const WeightedPatients&)>;

    /// Fits the genes. `workspace` keeps memory from one model to the next, which saves clearing its pages.
    /// Both must outlive the model.
    SlopeModel(const IndexModel& index, std::vector<PatientSlopes>& workspace);

    /// Learns the covariance afresh. The design must leave a patient over, and outlive its use here. If it
    /// has no means, patients' slopes include those that they share.
    void start(const PatientDesign& design);

    /// Learns that covariance again from what the labelling leaves, and gives each gene its own multiple of
    /// it. Blind, the multiples would take real effects for variation between patients. Call it once after
    /// each start().
    void allow_for(const Eigen::VectorXd& labelling);

    [[nodiscard]] const IndexModel& index() const { return *index_; }
    [[nodiscard]] const PatientDesign& design() const { return *design_; }
    [[nodiscard]] std::uint32_t type() const { return index_->model().populations().all().front().type; }
    [[nodiscard]] std::size_t n_genes() const { return index_->model().n_genes(); }
    [[nodiscard]] std::size_t n_slopes() const { return index_->model().populations().n_covariates(); }

    [[nodiscard]] TripletStatus status(std::size_t gene) const;
    /// The genes whose status is ok. The numbers of the others may not be finite.
    [[nodiscard]] std::span<const std::size_t> usable_genes() const { return usable_genes_; }
    [[nodiscard]] LaneSet usable(std::size_t tile) const { return tiles_[tile].usable; }
    /// The log of each usable gene's mean count.
    [[nodiscard]] std::vector<double> abundances() const;
    [[nodiscard]] const TileFit& fit(std::size_t tile) const { return tiles_[tile].fit; }
    [[nodiscard]] Between between(std::size_t tile) const { return {shared_, tiles_[tile].multiplier}; }

    /// Threads take groups of this many tiles, each in order. So sums over a group have the same bits always.
    static constexpr std::size_t tiles_per_group = 8;
    void for_each_tile(const Visit& visit) const;

private:
    struct Tile {
        LaneSet has_counts;
        LaneSet converged;
        LaneSet usable;
        TileFit fit;
        Doubles multiplier = Doubles::all(1);
    };

    [[nodiscard]] std::vector<BetweenMoments> moments_of(const PatientDesign& design);
    /// Solves the moment equations for the shared covariance, and returns each tile's moments there.
    std::vector<BetweenMoments> fit_shared_covariance(const PatientDesign& design);
    void fit_multipliers(std::span<const BetweenMoments> residuals, std::span<const BetweenMoments> whole);

    const IndexModel* index_;
    const PatientDesign* design_ = nullptr;
    std::span<PatientSlopes> kept_slopes_;  ///< Of the first tiles.
    std::vector<Tile> tiles_;
    std::vector<double> shared_;
    std::vector<std::size_t> usable_genes_;
};

}  // namespace spide
