#include "model/pass/likelihood.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/likelihood.cpp"
#include <hwy/foreach_target.h>

#include "model/pass/entry-inl.hpp"
#include "model/pass/predictors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// One chunk's sums for DispersionSums, in one vector of genes.
struct DispersionTerms {
    HWY_INLINE void add(const Entry& entry) {
        // In a bright gene this nearly equals y · share, so their separate sums would lose the difference.
        const auto excess = entry.size * (entry.log1p_x() - entry.share);
        first = first + hn::NegMulAdd(entry.y, entry.share, excess);
        second = second - hn::MulAdd(entry.share, entry.score(), excess);
    }

    FloatVec first;
    FloatVec second;
};

/// Calls `visit(i, entry)` for each cell, with the vector of genes that starts at `lane`.
template <class Visit>
HWY_INLINE void for_each_entry(const NegativeBinomial& genes, const Entries& data, std::size_t lane,
                               const Visit& visit) {
    const auto size = load(genes.size, lane);
    for (std::size_t i = 0, n = data.n_rows; i < n; ++i) {
        const auto log_x = load(data.log_x[i], lane);
        visit(i, Entry{logistic(log_x, load(data.small[i], lane)), load(data.y[i], lane), size, log_x});
    }
}

HWY_INLINE FloatVec mean_at(FloatVec eta) {
    return exp(widest_limits()(eta));
}

/// Newton's step for log Σ y/(1 + ψμ) − log Σ μ/(1 + ψμ) = 0. That has the score's root, but is nearly linear
/// in the intercept, so a step of h leaves an error of about h²/10 from any start.
HWY_INLINE FloatVec intercept_step(FloatVec size, FloatVec intercept, const PooledRows& rows,
                                   std::size_t lane) {
    const auto scale = mean_at(intercept) / size;
    auto counts = splat(0.0F);
    auto counts_slope = counts;
    auto means = counts;
    auto means_slope = counts;
    for (std::size_t i = 0; i < rows.y.size(); ++i) {
        const auto x = scale * load(rows.bases[i], lane);
        const auto rest = splat(1.0F) / (splat(1.0F) + x);
        const auto share = x * rest;
        const auto count = load(rows.y[i], lane) * rest;
        const auto shares = splat(rows.n_cells[i]) * share;
        counts = counts + count;
        counts_slope = hn::MulAdd(count, share, counts_slope);
        means = means + shares;
        means_slope = hn::MulAdd(shares, rest, means_slope);
    }
    const auto gap = log(counts / (means * size));
    const auto slope = hn::Max(counts_slope / counts + means_slope / means, splat(0.25F));
    return hn::IfThenElseZero(counts > splat(0.0F), gap / slope);
}

}  // namespace

void load_entries(const NegativeBinomial& genes, const ChunkSource& source, Entries& entries) {
    entries.n_rows = source.chunk.size;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto log_psi = load(genes.log_psi, lane);
        predict_rows(source, lane, log_psi, Limits(log_psi, load(genes.max_eta, lane)), entries.log_x.data());
        for_each_count(source.counts, source.populations, source.chunk, lane,
                       [lane, to = &entries](std::size_t row, FloatVec y) {
                           store(y, to->y[row], lane);
                           store(exp_minus_abs(load(to->log_x[row], lane)), to->small[row], lane);
                       });
    }
}

void means_of(std::span<const Floats> eta, Floats* means) {
    for (std::size_t i = 0; i < eta.size(); ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            store(mean_at(load(eta[i], lane)), means[i], lane);
        }
    }
}

void newton_terms(const NegativeBinomial& genes, const Entries& data, Floats* scores, Floats* curvatures,
                  NewtonSums& sums) {
    Floats log_likelihood;
    Floats first;
    Floats second;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto sum = splat(0.0F);
        auto least = load(data.log_x[0], lane);
        auto greatest = least;
        DispersionTerms dispersion{sum, sum};
        for_each_entry(genes, data, lane, [&](std::size_t i, const Entry& entry) {
            least = hn::Min(least, entry.log_x);
            greatest = hn::Max(greatest, entry.log_x);
            sum = entry.plus_log_likelihood(sum);
            dispersion.add(entry);
            store(entry.score(), scores[i], lane);
            store(entry.curvature(), curvatures[i], lane);
        });
        store(sum, log_likelihood, lane);
        const auto log_psi = load(genes.log_psi, lane);
        store(hn::Min(least - log_psi, load(sums.least_eta, lane)), sums.least_eta, lane);
        store(hn::Max(greatest - log_psi, load(sums.greatest_eta, lane)), sums.greatest_eta, lane);
        store(dispersion.first, first, lane);
        store(dispersion.second, second, lane);
    }
    add_widened(log_likelihood, sums.log_likelihood);
    add_widened(first, sums.dispersion.first);
    add_widened(second, sums.dispersion.second);
}

void fisher_terms(const NegativeBinomial& genes, const Entries& data, Floats* weights, FitSums& sums) {
    Floats log_likelihood;
    Floats weight;
    Floats pearson;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto log_likelihood_sum = splat(0.0F);
        auto weight_sum = splat(0.0F);
        auto pearson_sum = splat(0.0F);
        for_each_entry(genes, data, lane, [&](std::size_t i, const Entry& entry) {
            log_likelihood_sum = entry.plus_log_likelihood(log_likelihood_sum);
            weight_sum = weight_sum + entry.weight();
            pearson_sum = hn::MulAdd(entry.score(), entry.score() / entry.weight(), pearson_sum);
            store(entry.weight(), weights[i], lane);
        });
        store(log_likelihood_sum, log_likelihood, lane);
        store(weight_sum, weight, lane);
        store(pearson_sum, pearson, lane);
    }
    add_widened(log_likelihood, sums.log_likelihood);
    add_widened(weight, sums.weight);
    add_widened(pearson, sums.pearson);
}

void sandwich_terms(const NegativeBinomial& genes, const Entries& data, Floats* scores, Floats* weights) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_entry(genes, data, lane, [=](std::size_t i, const Entry& entry) {
            store(entry.score(), scores[i], lane);
            store(entry.weight(), weights[i], lane);
        });
    }
}

void add_shifted_fit(const NegativeBinomial& genes, const PooledRows& rows, const Floats& intercept,
                     FitSums& sums) {
    Entries entries;
    for (std::size_t first = 0; first < rows.y.size(); first += Chunk::max_size) {
        const std::size_t n = entries.n_rows = std::min(Chunk::max_size, rows.y.size() - first);
        const Floats* y = &rows.y[first];
        const Floats* offsets = &rows.offsets[first];
        Floats log_likelihood;
        Floats weight;
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const Limits held(load(genes.log_psi, lane), load(genes.max_eta, lane));
            const auto shift = load(genes.log_psi, lane) + load(intercept, lane);
            for (std::size_t i = 0; i < n; ++i) {
                const auto log_x = held(load(offsets[i], lane) + shift);
                store(load(y[i], lane), entries.y[i], lane);
                store(log_x, entries.log_x[i], lane);
                store(exp_minus_abs(log_x), entries.small[i], lane);
            }
            auto log_likelihood_sum = splat(0.0F);
            auto weight_sum = splat(0.0F);
            for_each_entry(genes, entries, lane, [&](std::size_t i, Entry entry) {
                // The sum of n counts of one mean has n times the size.
                entry.size = entry.size * splat(rows.n_cells[first + i]);
                log_likelihood_sum = entry.plus_log_likelihood(log_likelihood_sum);
                weight_sum = hn::MulAdd(entry.size, entry.share, weight_sum);
            });
            store(log_likelihood_sum, log_likelihood, lane);
            store(weight_sum, weight, lane);
        }
        add_widened(log_likelihood, sums.log_likelihood);
        add_widened(weight, sums.weight);
    }
}

void add_dispersion_derivatives(const NegativeBinomial& genes, const Entries& data, DispersionSums& sums) {
    Floats first;
    Floats second;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        DispersionTerms terms{splat(0.0F), splat(0.0F)};
        for_each_entry(genes, data, lane, [&](std::size_t /*i*/, const Entry& entry) { terms.add(entry); });
        store(terms.first, first, lane);
        store(terms.second, second, lane);
    }
    add_widened(first, sums.first);
    add_widened(second, sums.second);
}

void fit_intercepts(const NegativeBinomial& genes, const PooledRows& rows, Floats& intercepts) {
    constexpr int max_steps = 30;
    constexpr float last_step = 0.03F;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto intercept = load(intercepts, lane);
        // A gene stops on its own, so its result does not depend on which others share its vector.
        auto moving = hn::FirstN(FloatTag{}, float_step);
        for (int steps = 0; steps < max_steps && !hn::AllFalse(FloatTag{}, moving); ++steps) {
            const auto step = intercept_step(load(genes.size, lane), intercept, rows, lane);
            intercept = hn::IfThenElse(moving, intercept + step, intercept);
            moving = hn::And(moving, hn::Abs(step) > splat(last_step));
        }
        store(intercept, intercepts, lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(load_entries);
HWY_EXPORT(newton_terms);
HWY_EXPORT(fisher_terms);
HWY_EXPORT(sandwich_terms);
HWY_EXPORT(add_shifted_fit);
HWY_EXPORT(add_dispersion_derivatives);
HWY_EXPORT(means_of);
HWY_EXPORT(fit_intercepts);

NegativeBinomial::NegativeBinomial(const Doubles& psi, const Floats& cap)
    : size(make_lanes<float>([&](std::size_t lane) { return 1 / psi[lane]; })),
      log_psi(make_lanes<float>([&](std::size_t lane) { return std::log(psi[lane]); })),
      max_eta(
          make_lanes<float>([&](std::size_t lane) { return std::clamp(cap[lane], min_eta, no_cap[lane]); })) {
}

void load_entries(const NegativeBinomial& genes, const ChunkSource& source, Entries& entries) {
    HWY_DYNAMIC_DISPATCH(load_entries)(genes, source, entries);
}

void newton_terms(const NegativeBinomial& genes, const Entries& data, std::span<Floats> scores,
                  std::span<Floats> curvatures, NewtonSums& sums) {
    HWY_DYNAMIC_DISPATCH(newton_terms)(genes, data, scores.data(), curvatures.data(), sums);
}

void fisher_terms(const NegativeBinomial& genes, const Entries& data, std::span<Floats> weights,
                  FitSums& sums) {
    HWY_DYNAMIC_DISPATCH(fisher_terms)(genes, data, weights.data(), sums);
}

void sandwich_terms(const NegativeBinomial& genes, const Entries& data, SandwichTerms& terms) {
    HWY_DYNAMIC_DISPATCH(sandwich_terms)
    (genes, data, terms.scores.data(), terms.weights.data());
}

void add_shifted_fit(const NegativeBinomial& genes, const PooledRows& rows, const Floats& intercept,
                     FitSums& sums) {
    HWY_DYNAMIC_DISPATCH(add_shifted_fit)(genes, rows, intercept, sums);
}

void add_dispersion_derivatives(const NegativeBinomial& genes, const Entries& data, DispersionSums& sums) {
    HWY_DYNAMIC_DISPATCH(add_dispersion_derivatives)(genes, data, sums);
}

PooledRows::PooledRows(std::vector<Floats> cell_counts, std::vector<Floats> cell_offsets)
    : y(std::move(cell_counts)), offsets(std::move(cell_offsets)) {
    for (std::size_t cell = 0; cell < y.size(); ++cell) {
        if (const std::size_t n = n_cells.size(); n > 0 && offsets[cell] == offsets[n - 1]) {
            y[n - 1] = make_lanes<float>([&](std::size_t lane) { return y[n - 1][lane] + y[cell][lane]; });
            ++n_cells.back();
        } else {
            y[n] = y[cell];
            offsets[n] = offsets[cell];
            n_cells.push_back(1);
        }
    }
    y.resize(n_cells.size());
    offsets.resize(n_cells.size());
    bases.resize(n_cells.size());
    HWY_DYNAMIC_DISPATCH(means_of)(offsets, bases.data());
}

Floats fit_intercepts(const NegativeBinomial& genes, const PooledRows& rows, const Floats& start) {
    Floats intercepts = start;
    HWY_DYNAMIC_DISPATCH(fit_intercepts)(genes, rows, intercepts);
    return intercepts;
}

}  // namespace spide
#endif
