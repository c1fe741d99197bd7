#pragma once

#include <span>
#include <vector>

#include "model/count_histogram.hpp"
#include "model/design.hpp"
#include "model/likelihood.hpp"
#include "model/moments.hpp"

namespace spide {

/// A negative-binomial regression of every gene on one design, over some of a cohort's cells.
/// The cohort and the covariates must outlive the model.
class CountModel {
public:
    CountModel(const Cohort& cohort, const NicheDensities& covariates, Strata strata,
               std::vector<DesignColumn> columns);

    void set_offsets(std::vector<float> offsets) { strata_.set_offsets(std::move(offsets)); }

    /// The same model over the given rows of strata(), without offsets.
    [[nodiscard]] CountModel subset(std::span<const std::size_t> rows) const;

    [[nodiscard]] const Cohort& cohort() const { return *cohort_; }
    [[nodiscard]] const CountMatrix& counts() const { return cohort_->counts; }
    [[nodiscard]] const Strata& strata() const { return strata_; }
    [[nodiscard]] const NicheDensities& covariates() const { return *covariates_; }
    [[nodiscard]] const Design& design() const { return design_; }
    [[nodiscard]] const CountHistogram& histogram(std::size_t tile) const { return histograms_[tile]; }

    [[nodiscard]] std::size_t n_genes() const { return counts().n_genes(); }
    [[nodiscard]] std::size_t n_tiles() const { return counts().n_tiles(); }
    [[nodiscard]] std::size_t n_rows() const { return strata_.n_rows(); }

private:
    const Cohort* cohort_;
    const NicheDensities* covariates_;
    Strata strata_;
    Design design_;
    std::vector<CountHistogram> histograms_;
};

/// The parameters of one tile of genes.
struct TileFit {
    std::vector<Doubles> coefficients;  ///< α: one for each column of the design.
    Doubles psi = Doubles::all(1);
};

/// The first two steps of a sweep, for one tile at given coefficients.
class TilePredictor {
public:
    TilePredictor(const CountModel& model, std::size_t tile, std::span<const Doubles> coefficients)
        : TilePredictor(model.counts().tile(tile), model.strata(), model.design(), coefficients) {}
    TilePredictor(const CountMatrix::Tile& counts, const Strata& strata, const Design& design,
                  std::span<const Doubles> coefficients)
        : strata_(&strata), counts_(&counts), predictors_(design.predictors(strata, coefficients)) {}

    /// Valid for as long as the run and this object are.
    [[nodiscard]] RunSource source(const Run& run) const {
        return {*counts_, *strata_, run, &predictors_[run.stratum * strata_->n_terms()]};
    }

    /// Calls `visit(run, entries)` for every run in turn.
    template <class Visit>
    void sweep(const NegativeBinomial& genes, const Visit& visit) const {
        Entries entries;
        for (const Run& run : strata_->runs()) {
            load_entries(genes, source(run), entries);
            visit(run, entries);
        }
    }

private:
    const Strata* strata_;
    const CountMatrix::Tile* counts_;
    std::vector<Floats> predictors_;
};

}  // namespace spide
