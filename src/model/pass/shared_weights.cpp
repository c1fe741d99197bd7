#include "model/pass/shared_weights.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/shared_weights.cpp"
#include <hwy/foreach_target.h>

#include "model/pass/entry-inl.hpp"
#include "model/pass/predictors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Whether each gene's η is the population's intercept in all the chunk's rows.
HWY_INLINE bool is_flat(const ChunkSource& source) {
    const auto is_zero = [](float value) { return value == 0; };
    for (std::size_t term = 1; term < source.populations.n_terms(); ++term) {
        if (!std::ranges::all_of(source.predictor[term], is_zero)) return false;
    }
    return true;
}

}  // namespace

void add_to_cells(const NegativeBinomial& genes, const ChunkSource& source, Floats* log_likelihoods,
                  Floats* weights) {
    const bool flat = is_flat(source);
    ChunkValues log_xs;
    ChunkValues smalls;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto size = load(genes.size, lane);
        const auto log_psi = load(genes.log_psi, lane);
        const Limits held(log_psi, load(genes.max_eta, lane));
        const auto add = [=](std::size_t row, const Entry& entry) {
            store(entry.plus_log_likelihood(load(log_likelihoods[row], lane)), log_likelihoods[row], lane);
            store(hn::MulAdd(entry.size, entry.share, load(weights[row], lane)), weights[row], lane);
        };
        if (flat) {
            const auto log_x = held(load(source.predictor[0], lane) + log_psi);
            for_each_count(source.counts, source.populations, source.chunk, lane,
                           [=, at = logistic(log_x, exp_minus_abs(log_x))](std::size_t row, FloatVec y) {
                               add(row, {at, y, size, log_x});
                           });
            continue;
        }
        predict_rows(source, lane, log_psi, held, log_xs.data());
#pragma GCC unroll 2
        for (std::size_t row = 0, n = source.chunk.size; row < n; ++row)
            store(exp_minus_abs(load(log_xs[row], lane)), smalls[row], lane);
        for_each_count(source.counts, source.populations, source.chunk, lane,
                       [=, &log_xs, &smalls](std::size_t row, FloatVec y) {
                           const auto log_x = load(log_xs[row], lane);
                           add(row, {logistic(log_x, load(smalls[row], lane)), y, size, log_x});
                       });
    }
}

void add_weights_to_cells(const NegativeBinomial& genes, const ChunkSource& source, Floats* weights) {
    ChunkValues log_xs;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto size = load(genes.size, lane);
        const auto log_psi = load(genes.log_psi, lane);
        predict_rows(source, lane, log_psi, Limits(log_psi, load(genes.max_eta, lane)), log_xs.data());
#pragma GCC unroll 2
        for (std::size_t row = 0, n = source.chunk.size; row < n; ++row) {
            const auto log_x = load(log_xs[row], lane);
            const auto share = logistic(log_x, exp_minus_abs(log_x)).share;
            store(hn::MulAdd(size, share, load(weights[row], lane)), weights[row], lane);
        }
    }
}

void take_cell_sums(Floats* lanes, float* sums, std::size_t n_rows) {
    const hn::CappedTag<float, 4> tag;
    for (std::size_t row = 0; row < n_rows; ++row) {
        std::array<float, 4> quarters{};
        for (std::size_t i = 0; i < quarters.size(); i += hn::Lanes(tag)) {
            const auto part = [&](std::size_t first) {
                return hn::LoadU(tag, lanes[row].data() + first + i);
            };
            hn::StoreU((part(0) + part(4)) + (part(8) + part(12)), tag, quarters.data() + i);
        }
        sums[row] = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            store(splat(0.0F), lanes[row], lane);
    }
}

void working_residuals(const ChunkSource& source, const float* factors, Floats* residuals) {
    const bool flat = is_flat(source);
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto write = [=](std::size_t row, FloatVec y, FloatVec mean) {
            store(splat(factors[row]) * (y - mean) / (mean + splat(0.01F)), residuals[row], lane);
        };
        if (flat) {
            for_each_count(source.counts, source.populations, source.chunk, lane,
                           [=, mean = exp(widest_limits()(load(source.predictor[0], lane)))](
                               std::size_t row, FloatVec y) { write(row, y, mean); });
            continue;
        }
        predict_rows(source, lane, splat(0.0F), widest_limits(), residuals);
        for_each_count(source.counts, source.populations, source.chunk, lane,
                       [=](std::size_t row, FloatVec y) { write(row, y, exp(load(residuals[row], lane))); });
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_to_cells);
HWY_EXPORT(add_weights_to_cells);
HWY_EXPORT(take_cell_sums);
HWY_EXPORT(working_residuals);

void add_to_cells(const NegativeBinomial& genes, const ChunkSource& source, std::span<Floats> log_likelihoods,
                  std::span<Floats> weights) {
    HWY_DYNAMIC_DISPATCH(add_to_cells)(genes, source, log_likelihoods.data(), weights.data());
}

void add_weights_to_cells(const NegativeBinomial& genes, const ChunkSource& source,
                          std::span<Floats> weights) {
    HWY_DYNAMIC_DISPATCH(add_weights_to_cells)(genes, source, weights.data());
}

void take_cell_sums(ChunkValues& lanes, std::span<float> sums) {
    HWY_DYNAMIC_DISPATCH(take_cell_sums)(lanes.data(), sums.data(), sums.size());
}

void working_residuals(const ChunkSource& source, std::span<const float> factors,
                       std::span<Floats> residuals) {
    HWY_DYNAMIC_DISPATCH(working_residuals)(source, factors.data(), residuals.data());
}

}  // namespace spide
#endif
