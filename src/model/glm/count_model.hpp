#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/glm/design.hpp"
#include "model/pass/count_histogram.hpp"
#include "model/pass/likelihood.hpp"
#include "model/pass/moments.hpp"
#include "numerics/memo.hpp"

namespace spide {

/// One for each tile.
using Histograms = std::shared_ptr<const std::vector<CountHistogram>>;
/// By the cells of the rows, for models of one cohort whose sections are together.
using HistogramMemo = Memo<std::vector<std::uint32_t>, Histograms>;

/// A negative-binomial regression of every gene on one design, over some of a cohort's cells.
/// The cohort and the covariates must outlive the model.
class CountModel {
public:
    CountModel(const Cohort& cohort, const NicheDensities& covariates, Populations populations,
               std::vector<DesignColumn> columns, HistogramMemo* memo = nullptr);

    /// The cohort's cells in the given rows of populations().
    [[nodiscard]] std::vector<std::uint32_t> cells_of(std::span<const std::size_t> rows) const;
    /// The same model over the given rows of populations().
    [[nodiscard]] CountModel subset(std::span<const std::size_t> rows, HistogramMemo* memo = nullptr) const;

    [[nodiscard]] const Cohort& cohort() const { return *cohort_; }
    [[nodiscard]] const CountMatrix& counts() const { return cohort_->counts; }
    [[nodiscard]] const Populations& populations() const { return populations_; }
    [[nodiscard]] const NicheDensities& covariates() const { return *covariates_; }
    [[nodiscard]] const Design& design() const { return design_; }
    [[nodiscard]] const CountHistogram& histogram(std::size_t tile) const { return (*histograms_)[tile]; }

    [[nodiscard]] std::size_t n_genes() const { return counts().n_genes(); }
    [[nodiscard]] std::size_t n_tiles() const { return counts().n_tiles(); }
    [[nodiscard]] std::size_t n_rows() const { return populations_.n_rows(); }

private:
    const Cohort* cohort_;
    const NicheDensities* covariates_;
    Populations populations_;
    Design design_;
    Histograms histograms_;
};

/// The parameters of one tile of genes.
struct TileFit {
    std::vector<Doubles> coefficients;  ///< α: one for each column of the design.
    Doubles psi = Doubles::all(1);
};

/// The first two steps of a pass, for one tile at given coefficients.
class TilePredictor {
public:
    TilePredictor(const CountModel& model, std::size_t tile, std::span<const Doubles> coefficients)
        : TilePredictor(model.counts().tile(tile), model.populations(), model.design(), coefficients) {}
    TilePredictor(const CountMatrix::Tile& counts, const Populations& populations, const Design& design,
                  std::span<const Doubles> coefficients)
        : populations_(&populations),
          counts_(&counts),
          predictors_(design.predictors(populations, coefficients)) {}

    /// Valid for as long as the chunk and this object are.
    [[nodiscard]] ChunkSource source(const Chunk& chunk) const {
        return {*counts_, *populations_, chunk, &predictors_[chunk.population * populations_->n_terms()]};
    }

    /// Calls `visit(chunk, entries)` for every chunk in turn.
    template <class Visit>
    void for_each_chunk(const NegativeBinomial& genes, const Visit& visit) const {
        Entries entries;
        for (const Chunk& chunk : populations_->chunks()) {
            load_entries(genes, source(chunk), entries);
            visit(chunk, entries);
        }
    }

private:
    const Populations* populations_;
    const CountMatrix::Tile* counts_;
    std::vector<Floats> predictors_;
};

}  // namespace spide
