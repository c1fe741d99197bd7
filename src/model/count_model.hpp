#pragma once

#include <span>
#include <vector>

#include "model/count_histogram.hpp"
#include "model/design.hpp"
#include "model/likelihood.hpp"
#include "model/sweep.hpp"

namespace spide {

/// A negative-binomial regression of every gene on one design, over some of a cohort's cells.
/// `offsets`, if any, adds to the linear predictor of each of the cohort's cells. They, the cohort and the
/// covariates must outlive the model.
class CountModel {
public:
    CountModel(const Cohort& cohort, const NicheDensities& covariates, Strata strata,
               std::vector<DesignColumn> columns, std::span<const float> offsets = {});

    /// The same model over the given rows of strata().
    [[nodiscard]] CountModel subset(std::span<const std::size_t> rows) const;

    [[nodiscard]] const Cohort& cohort() const { return *cohort_; }
    [[nodiscard]] const CountMatrix& counts() const { return cohort_->counts; }
    [[nodiscard]] const Strata& strata() const { return strata_; }
    [[nodiscard]] std::span<const float> offsets() const { return offsets_; }
    [[nodiscard]] const Design& design() const { return design_; }
    [[nodiscard]] const CountHistogram& histogram(std::size_t tile) const { return histograms_[tile]; }

    [[nodiscard]] std::size_t n_genes() const { return counts().n_genes(); }
    [[nodiscard]] std::size_t n_tiles() const { return counts().n_tiles(); }
    [[nodiscard]] std::size_t n_rows() const { return strata_.n_rows(); }

private:
    const Cohort* cohort_;
    const NicheDensities* covariates_;
    std::span<const float> offsets_;
    Strata strata_;
    Design design_;
    std::vector<CountHistogram> histograms_;
};

/// The parameters of one tile of genes.
struct TileFit {
    std::vector<Doubles> coefficients;  ///< α: one for each column of the design.
    Doubles psi = Doubles::all(1);
};

/// Room for one run's counts and linear predictors.
struct RunBuffers {
    RunValues y;
    RunValues eta;
};

/// The first two steps of a sweep, for one tile at given coefficients.
class TilePredictor {
public:
    TilePredictor(const CountModel& model, std::size_t tile, std::span<const Doubles> coefficients)
        : strata_(&model.strata()),
          counts_(&model.counts().tile(tile)),
          offsets_(model.offsets()),
          terms_(model.design().to_terms(coefficients)) {}

    [[nodiscard]] Observed load(const Run& run, RunBuffers& buffers) const;

    /// Calls `visit(run, observed)` for every run in turn.
    template <class Visit>
    void sweep(const Visit& visit) const {
        RunBuffers buffers;
        for (const Run& run : strata_->runs()) visit(run, load(run, buffers));
    }

private:
    const Strata* strata_;
    const CountMatrix::Tile* counts_;
    std::span<const float> offsets_;
    std::vector<Doubles> terms_;
};

}  // namespace spide
