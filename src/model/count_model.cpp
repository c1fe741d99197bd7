#include "model/count_model.hpp"

#include <algorithm>

#include "spide/numerics/parallel.hpp"

namespace spide {

CountModel::CountModel(const Cohort& cohort, const NicheDensities& covariates, Strata strata,
                       std::vector<DesignColumn> columns, std::span<const float> offsets)
    : cohort_(&cohort),
      covariates_(&covariates),
      offsets_(offsets),
      strata_(std::move(strata)),
      design_(std::move(columns), strata_, cohort.samples),
      histograms_(n_tiles()) {
    parallel_for(n_tiles(), [&](std::size_t tile) {
        histograms_[tile] = {counts().tile(tile), strata_.cells()};
    });
}

CountModel CountModel::subset(std::span<const std::size_t> rows) const {
    if (rows.size() == n_rows()) return *this;
    std::vector<std::uint32_t> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](std::size_t row) { return strata_.cells()[row]; });
    return {*cohort_, *covariates_, {*cohort_, *covariates_, cells}, design_.columns(), offsets_};
}

Observed TilePredictor::load(const Run& run, RunBuffers& buffers) const {
    load_counts(*counts_, strata_->cells(run), buffers.y);
    predict(*strata_, run, terms_, buffers.eta);
    if (!offsets_.empty()) add_offsets(offsets_, strata_->cells(run), buffers.eta);
    return {std::span{buffers.y}.first(run.size), std::span{buffers.eta}.first(run.size)};
}

}  // namespace spide
