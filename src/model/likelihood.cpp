#include "model/likelihood.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/likelihood.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// The quantities of one entry in each lane. With x = ψμ, `share` is x / (1 + x) and `rest` is 1 / (1 + x).
struct Entry : Logistic {
    FloatVec y;
    FloatVec size;
    FloatVec log_x;

    [[nodiscard]] HWY_INLINE FloatVec log1p_x() const { return hn::Max(log_x, splat(0.0F)) + bend; }
    [[nodiscard]] HWY_INLINE FloatVec log_likelihood() const {
        return hn::NegMulAdd(y + size, bend, log_x * hn::IfNegativeThenElse(log_x, y, hn::Neg(size)));
    }
    [[nodiscard]] HWY_INLINE FloatVec weight() const { return size * share; }
    [[nodiscard]] HWY_INLINE FloatVec score() const { return hn::MulSub(y, rest, weight()); }
    [[nodiscard]] HWY_INLINE FloatVec curvature() const { return (y + size) * share * rest; }
};

/// One run's sums for DispersionSums, in one vector of genes.
struct DispersionTerms {
    HWY_INLINE void add(const Entry& entry) {
        const auto excess = entry.size * (entry.log1p_x() - entry.share);
        first = first + hn::NegMulAdd(entry.y, entry.share, excess);
        second = second - hn::MulAdd(entry.share, entry.score(), excess);
    }

    FloatVec first;
    FloatVec second;
};

/// Calls `visit(i, entry)` for each cell, with the vector of genes that starts at `lane`.
template <class Visit>
HWY_INLINE void for_each_entry(const NegativeBinomial& genes, Observed data, std::size_t lane,
                               FloatVec intercept, const Visit& visit) {
    const auto size = load(genes.size, lane);
    const auto shift = load(genes.log_psi, lane) + intercept;
    // The limits hold for η plus the intercept, which keeps log x within the range of exp.
    const auto min_eta = splat(NegativeBinomial::min_eta) - intercept;
    const auto max_eta = load(genes.max_eta, lane) - intercept;
    std::array<FloatVec, Run::max_size> log_x;
    std::array<FloatVec, Run::max_size> small;
    for (std::size_t i = 0; i < data.y.size(); ++i) {
        log_x[i] = hn::Clamp(load(data.eta[i], lane), min_eta, max_eta) + shift;
        small[i] = exp_minus_abs(log_x[i]);
    }
    for (std::size_t i = 0; i < data.y.size(); ++i) {
        visit(i, Entry{logistic(log_x[i], small[i]), load(data.y[i], lane), size, log_x[i]});
    }
}

HWY_INLINE FloatVec mean_at(FloatVec eta) {
    return exp(hn::Clamp(eta, splat(NegativeBinomial::min_eta), splat(NegativeBinomial::no_cap[0])));
}

/// Newton's step for log Σ y/(1 + ψμ) − log Σ μ/(1 + ψμ) = 0. That has the score's root, but is nearly linear
/// in the intercept, so a step of h leaves an error of about h²/10 from any start.
HWY_INLINE FloatVec intercept_step(FloatVec size, FloatVec intercept, std::span<const Floats> y,
                                   std::span<const Floats> bases, std::size_t lane) {
    const auto scale = mean_at(intercept) / size;
    auto counts = splat(0.0F);
    auto counts_slope = counts;
    auto means = counts;
    auto means_slope = counts;
    for (std::size_t i = 0; i < y.size(); ++i) {
        const auto x = scale * load(bases[i], lane);
        const auto rest = splat(1.0F) / (splat(1.0F) + x);
        const auto share = x * rest;
        const auto count = load(y[i], lane) * rest;
        counts = counts + count;
        counts_slope = hn::MulAdd(count, share, counts_slope);
        means = means + share;
        means_slope = hn::MulAdd(share, rest, means_slope);
    }
    const auto gap = log(counts / (means * size));
    const auto slope = hn::Max(counts_slope / counts + means_slope / means, splat(0.25F));
    return hn::IfThenElseZero(counts > splat(0.0F), gap / slope);
}

}  // namespace

void add_to_cells(const NegativeBinomial& genes, const Floats& share, Observed data, Floats* log_likelihoods,
                  Floats* weights) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto included = load(share, lane) > splat(0.0F);
        const auto weight_factor = hn::IfThenElseZero(included, load(genes.size, lane));
        for_each_entry(genes, data, lane, splat(0.0F), [=](std::size_t i, const Entry& entry) {
            add_to(hn::IfThenElseZero(included, entry.log_likelihood()), log_likelihoods[i], lane);
            store(hn::MulAdd(weight_factor, entry.share, load(weights[i], lane)), weights[i], lane);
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

void working_residuals(Observed data, const float* factors, Floats* residuals) {
    for (std::size_t i = 0; i < data.y.size(); ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto mean = mean_at(load(data.eta[i], lane));
            store(splat(factors[i]) * (load(data.y[i], lane) - mean) / (mean + splat(0.01F)), residuals[i],
                  lane);
        }
    }
}

void newton_terms(const NegativeBinomial& genes, Observed data, Floats* scores, Floats* curvatures,
                  NewtonSums& sums) {
    Floats log_likelihood;
    Floats first;
    Floats second;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto sum = splat(0.0F);
        auto least = load(sums.least_eta, lane);
        auto greatest = load(sums.greatest_eta, lane);
        DispersionTerms dispersion{sum, sum};
        for_each_entry(genes, data, lane, splat(0.0F), [&](std::size_t i, const Entry& entry) {
            least = hn::Min(least, load(data.eta[i], lane));
            greatest = hn::Max(greatest, load(data.eta[i], lane));
            sum = sum + entry.log_likelihood();
            dispersion.add(entry);
            store(entry.score(), scores[i], lane);
            store(entry.curvature(), curvatures[i], lane);
        });
        store(sum, log_likelihood, lane);
        store(least, sums.least_eta, lane);
        store(greatest, sums.greatest_eta, lane);
        store(dispersion.first, first, lane);
        store(dispersion.second, second, lane);
    }
    add_widened(log_likelihood, sums.log_likelihood);
    add_widened(first, sums.dispersion.first);
    add_widened(second, sums.dispersion.second);
}

void fisher_terms(const NegativeBinomial& genes, Observed data, Floats* weights, FitSums& sums) {
    Floats log_likelihood;
    Floats weight;
    Floats pearson;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto log_likelihood_sum = splat(0.0F);
        auto weight_sum = splat(0.0F);
        auto pearson_sum = splat(0.0F);
        for_each_entry(genes, data, lane, splat(0.0F), [&](std::size_t i, const Entry& entry) {
            log_likelihood_sum = log_likelihood_sum + entry.log_likelihood();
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

void sandwich_terms(const NegativeBinomial& genes, Observed data, Floats* scores, Floats* weights,
                    Floats* squares) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_entry(genes, data, lane, splat(0.0F), [=](std::size_t i, const Entry& entry) {
            store(entry.score(), scores[i], lane);
            store(entry.weight(), weights[i], lane);
            store(entry.score() * entry.score(), squares[i], lane);
        });
    }
}

void add_shifted_fit(const NegativeBinomial& genes, Observed data, const Floats& intercept, FitSums& sums) {
    Floats log_likelihood;
    Floats weight;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto log_likelihood_sum = splat(0.0F);
        auto share_sum = splat(0.0F);
        for_each_entry(genes, data, lane, load(intercept, lane), [&](std::size_t /*i*/, const Entry& entry) {
            log_likelihood_sum = log_likelihood_sum + entry.log_likelihood();
            share_sum = share_sum + entry.share;
        });
        store(log_likelihood_sum, log_likelihood, lane);
        store(share_sum * load(genes.size, lane), weight, lane);
    }
    add_widened(log_likelihood, sums.log_likelihood);
    add_widened(weight, sums.weight);
}

void add_dispersion_derivatives(const NegativeBinomial& genes, Observed data, DispersionSums& sums) {
    Floats first;
    Floats second;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        DispersionTerms terms{splat(0.0F), splat(0.0F)};
        for_each_entry(genes, data, lane, splat(0.0F),
                       [&](std::size_t /*i*/, const Entry& entry) { terms.add(entry); });
        store(terms.first, first, lane);
        store(terms.second, second, lane);
    }
    add_widened(first, sums.first);
    add_widened(second, sums.second);
}

void fit_intercepts(const NegativeBinomial& genes, std::span<const Floats> y, std::span<const Floats> bases,
                    Floats& intercepts) {
    constexpr int max_steps = 30;
    constexpr float last_step = 0.03F;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto intercept = load(intercepts, lane);
        // A gene stops on its own, so its result does not depend on which others share its vector.
        auto moving = hn::FirstN(FloatTag{}, float_step);
        for (int steps = 0; steps < max_steps && !hn::AllFalse(FloatTag{}, moving); ++steps) {
            const auto step = intercept_step(load(genes.size, lane), intercept, y, bases, lane);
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

HWY_EXPORT(add_to_cells);
HWY_EXPORT(working_residuals);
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

void add_to_cells(const NegativeBinomial& genes, const Floats& share, const Observed& data,
                  std::span<Floats> log_likelihoods, std::span<Floats> weights) {
    HWY_DYNAMIC_DISPATCH(add_to_cells)(genes, share, data, log_likelihoods.data(), weights.data());
}

void working_residuals(const Observed& data, std::span<const float> factors, std::span<Floats> residuals) {
    HWY_DYNAMIC_DISPATCH(working_residuals)(data, factors.data(), residuals.data());
}

void newton_terms(const NegativeBinomial& genes, const Observed& data, std::span<Floats> scores,
                  std::span<Floats> curvatures, NewtonSums& sums) {
    HWY_DYNAMIC_DISPATCH(newton_terms)(genes, data, scores.data(), curvatures.data(), sums);
}

void fisher_terms(const NegativeBinomial& genes, const Observed& data, std::span<Floats> weights,
                  FitSums& sums) {
    HWY_DYNAMIC_DISPATCH(fisher_terms)(genes, data, weights.data(), sums);
}

void sandwich_terms(const NegativeBinomial& genes, const Observed& data, SandwichTerms& terms) {
    HWY_DYNAMIC_DISPATCH(sandwich_terms)
    (genes, data, terms.scores.data(), terms.weights.data(), terms.squares.data());
}

void add_shifted_fit(const NegativeBinomial& genes, const Observed& data, const Floats& intercept,
                     FitSums& sums) {
    HWY_DYNAMIC_DISPATCH(add_shifted_fit)(genes, data, intercept, sums);
}

void add_dispersion_derivatives(const NegativeBinomial& genes, const Observed& data, DispersionSums& sums) {
    HWY_DYNAMIC_DISPATCH(add_dispersion_derivatives)(genes, data, sums);
}

void means_of(std::span<const Floats> eta, std::span<Floats> means) {
    HWY_DYNAMIC_DISPATCH(means_of)(eta, means.data());
}

Floats fit_intercepts(const NegativeBinomial& genes, std::span<const Floats> y, std::span<const Floats> bases,
                      const Floats& start) {
    Floats intercepts = start;
    HWY_DYNAMIC_DISPATCH(fit_intercepts)(genes, y, bases, intercepts);
    return intercepts;
}

}  // namespace spide
#endif
