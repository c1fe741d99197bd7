#include "model/mixture_sweep.hpp"

#include <algorithm>

#include "numerics/lane_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/mixture_sweep.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as each of Highway's -inl headers must be.
#include <hwy/contrib/math/math-inl.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using Eigen::Index;

/// 1 / Var t: the genes of a component differ in size by 30%.
constexpr double size_precision = 1 / (0.3 * 0.3);

/// Ratios beyond e²⁰⁰ do not matter, and must neither overflow nor become subnormal.
HWY_INLINE DoubleVec ratio_of(DoubleVec log_ratio) {
    return hn::Exp(DoubleTag{}, hn::Clamp(log_ratio, splat(-200.0), splat(200.0)));
}

/// The normal posterior of t, from mean · P (x − shift) and mean · P mean.
struct Size {
    HWY_INLINE Size(DoubleVec score, DoubleVec information)
        : variance(splat(1.0) / (information + splat(size_precision))),
          mean((score + splat(size_precision)) * variance),
          exponent(splat(0.5) * hn::MulSub(score + splat(size_precision), mean, splat(size_precision))),
          factor(hn::Sqrt(splat(size_precision) * variance)) {}

    DoubleVec variance;
    DoubleVec mean;
    /// The Bayes factor against no effect is factor · exp(exponent).
    DoubleVec exponent;
    DoubleVec factor;
};

/// One tile of a band, and where its posterior goes.
struct Tile {
    Index n;
    const Doubles* precisions;
    Doubles* scores;
    Doubles* probabilities;
    Doubles* sizes;
};

/// What a component's pass over one tile leaves for the next.
struct Scratch {
    Doubles exponent;
    Doubles squared_size;
};

HWY_INLINE Size size_under(const EffectComponent& component, const Tile& tile, std::size_t lane) {
    auto score = splat(0.0);
    auto information = score;
    for (const Index a : component.free) {
        const double mean = component.mean[a];
        score = hn::MulAdd(splat(mean), load(tile.scores[a], lane), score);
        for (const Index b : component.free)
            information = hn::MulAdd(splat(mean * component.mean[b]),
                                     load(tile.precisions[a * tile.n + b], lane), information);
    }
    return {score, information};
}

/// Lane by lane, the sums of ComponentSums: `right` and `diagonal`, then `linear` and `square` for each free
/// slope.
HWY_INLINE void add_terms(const EffectComponent& component, const Tile& tile, std::size_t lane,
                          DoubleVec size, DoubleVec squared_size, Doubles* sums) {
    const auto add = [&](DoubleVec factor, const Doubles* values, Index stride) {
        for (Index a = 0; a < tile.n; ++a, ++sums)
            store(hn::MulAdd(factor, load(values[a * stride], lane), load(*sums, lane)), *sums, lane);
    };
    add(size, tile.scores, 1);
    add(squared_size, tile.precisions, tile.n + 1);
    for (const Index b : component.free) {
        add(size, tile.precisions + b * tile.n, 1);
        add(squared_size, tile.precisions + b * tile.n, 1);
    }
}

ComponentSums total_of(std::span<const Doubles> lanes, Index n) {
    Eigen::MatrixXd totals(n, std::ssize(lanes) / n);
    std::transform(lanes.begin(), lanes.end(), totals.data(), sum_over_lanes);
    const Index n_free = totals.cols() / 2 - 1;
    return {totals.col(0), totals.col(1), totals(Eigen::indexing::all, Eigen::seqN(2, n_free, 2)),
            totals(Eigen::indexing::all, Eigen::seqN(3, n_free, 2))};
}

}  // namespace

void expect_band(const EffectBand& band, Index number, const Eigen::VectorXd& shift,
                 std::span<const EffectComponent> components, BandPosterior& posterior) {
    const auto n = static_cast<std::size_t>(shift.size());
    const std::size_t n_components = components.size();
    double null_share = 1;
    std::vector<std::vector<Doubles>> sums;
    for (const EffectComponent& component : components) {
        null_share -= component.shares[number];
        sums.emplace_back(2 * n * (1 + component.free.size()));
    }
    std::vector<Doubles> n_genes(n_components);
    std::vector<Scratch> scratch(n_components);
    Doubles log_ratio{};

    for (std::size_t t = 0; t < posterior.log_ratios.size(); ++t) {
        const Tile tile{shift.size(), &band.precisions[t * n * n], &posterior.scores[t * n],
                        posterior.probabilities.data() + t * n_components,
                        posterior.sizes.data() + t * n_components};
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            for (std::size_t a = 0; a < n; ++a) {
                auto score = load(band.scores[t * n + a], lane);
                for (std::size_t b = 0; b < n; ++b)
                    score =
                        hn::NegMulAdd(load(tile.precisions[a * n + b], lane), splat(shift.data()[b]), score);
                store(score, tile.scores[a], lane);
            }
            auto largest = splat(0.0);
            for (std::size_t k = 0; k < n_components; ++k) {
                const Size size = size_under(components[k], tile, lane);
                store(size.mean, tile.sizes[k], lane);
                store(hn::MulAdd(size.mean, size.mean, size.variance), scratch[k].squared_size, lane);
                store(size.exponent, scratch[k].exponent, lane);
                store(size.factor * splat(components[k].shares[number]), tile.probabilities[k], lane);
                largest = hn::Max(largest, size.exponent);
            }
            auto total = splat(null_share) * ratio_of(hn::Neg(largest));
            for (std::size_t k = 0; k < n_components; ++k) {
                const auto term =
                    load(tile.probabilities[k], lane) * ratio_of(load(scratch[k].exponent, lane) - largest);
                store(term, tile.probabilities[k], lane);
                total = total + term;
            }
            store(largest + hn::Log(DoubleTag{}, total), posterior.log_ratios[t], lane);
            add_to(load(posterior.log_ratios[t], lane), log_ratio, lane);

            const auto gene = hn::Iota(DoubleTag{}, static_cast<double>(t * tile_width + lane));
            const auto scale =
                hn::IfThenElseZero(gene < splat(static_cast<double>(band.n_genes)), splat(1.0) / total);
            for (std::size_t k = 0; k < n_components; ++k) {
                const auto p = load(tile.probabilities[k], lane) * scale;
                store(p, tile.probabilities[k], lane);
                add_to(p, n_genes[k], lane);
                add_terms(components[k], tile, lane, p * load(tile.sizes[k], lane),
                          p * load(scratch[k].squared_size, lane), sums[k].data());
            }
        }
    }

    posterior.log_ratio = sum_over_lanes(log_ratio);
    for (std::size_t k = 0; k < n_components; ++k) {
        posterior.n_genes[k] = sum_over_lanes(n_genes[k]);
        posterior.sums[k] = total_of(sums[k], shift.size());
    }
}

void likelihood_ratios(const EffectBand& band, const BandPosterior& posterior, std::size_t slope, double mean,
                       std::span<Doubles> ratios) {
    const std::size_t n = band.scores.size() / ratios.size();
    for (std::size_t t = 0; t < ratios.size(); ++t) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const Size size(splat(mean) * load(posterior.scores[t * n + slope], lane),
                            splat(mean * mean) * load(band.precisions[(t * n + slope) * n + slope], lane));
            store(size.factor * ratio_of(size.exponent - load(posterior.log_ratios[t], lane)), ratios[t],
                  lane);
        }
    }
}

double gain_of_share(std::span<const Doubles> ratios, double share) {
    Doubles sums{};
    for (const Doubles& tile : ratios) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            add_to(hn::Log(DoubleTag{}, hn::MulAdd(splat(share), load(tile, lane), splat(1 - share))), sums,
                   lane);
    }
    return sum_over_lanes(sums);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(expect_band);
HWY_EXPORT(likelihood_ratios);
HWY_EXPORT(gain_of_share);

void expect_band(const EffectBand& band, Eigen::Index number, const Eigen::VectorXd& shift,
                 std::span<const EffectComponent> components, BandPosterior& posterior) {
    const std::size_t n_tiles = tiles_for(band.n_genes);
    posterior.scores.resize(band.scores.size());
    posterior.probabilities.resize(n_tiles * components.size());
    posterior.sizes.resize(n_tiles * components.size());
    posterior.log_ratios.resize(n_tiles);
    posterior.n_genes.resize(components.size());
    posterior.sums.resize(components.size());
    HWY_DYNAMIC_DISPATCH(expect_band)(band, number, shift, components, posterior);
}

std::vector<Doubles> likelihood_ratios(const EffectBand& band, const BandPosterior& posterior,
                                       Eigen::Index slope, double mean) {
    std::vector<Doubles> ratios(posterior.log_ratios.size());
    HWY_DYNAMIC_DISPATCH(likelihood_ratios)(band, posterior, static_cast<std::size_t>(slope), mean, ratios);
    return ratios;
}

double gain_of_share(std::span<const Doubles> ratios, double share) {
    return HWY_DYNAMIC_DISPATCH(gain_of_share)(ratios, share);
}

}  // namespace spide
#endif
