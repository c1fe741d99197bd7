#include "model/ebslopes/prior_kernels.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "numerics/lane_arrays.hpp"
#include "numerics/lane_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/prior_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as each of Highway's -inl headers must be.
#include <hwy/contrib/math/math-inl.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using Eigen::Index;

/// 1 / Var t
constexpr double size_precision = 1 / (ebslopes_constants.size_spread * ebslopes_constants.size_spread);

/// Ratios beyond e²⁰⁰ do not matter, and must neither overflow nor become subnormal.
constexpr double log_ratio_limit = 200;

HWY_INLINE DoubleVec ratio_of(DoubleVec log_ratio) {
    return hn::Exp(DoubleTag{}, hn::Clamp(log_ratio, splat(-log_ratio_limit), splat(log_ratio_limit)));
}

/// Calls `visit(tile, lane)` for each vector of genes. Each step of a pass is such a loop of its own: the CPU
/// overlaps many short chains of dependent instructions, but few long ones.
template <class Visit>
HWY_INLINE void for_each_vector(std::size_t n_tiles, const Visit& visit) {
    for (std::size_t tile = 0; tile < n_tiles; ++tile) {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) visit(tile, lane);
    }
}

/// A sum over genes, with each lane's part in a register.
class GeneSum {
public:
    HWY_INLINE GeneSum() { parts_.fill(splat(0.0)); }

    HWY_INLINE void add(DoubleVec value, std::size_t lane) { parts_[lane / double_step] += value; }

    [[nodiscard]] HWY_INLINE double total() const {
        Doubles lanes;
        for (std::size_t i = 0; i < parts_.size(); ++i) store(parts_[i], lanes, i * double_step);
        return sum_over_lanes(lanes);
    }

private:
    std::array<DoubleVec, tile_width / double_step> parts_;
};

/// Σ log value(tile, lane), as the log of a product whose binary exponent is kept apart. The values must lie
/// between 10⁻³⁰⁰ and 10³⁰⁰.
template <class Value>
HWY_INLINE double sum_of_logs(std::size_t n_tiles, const Value& value) {
    const hn::RebindToUnsigned<DoubleTag> bits;
    const auto fraction = hn::BitCast(DoubleTag{}, hn::Set(bits, (std::uint64_t{1} << 52U) - 1));
    constexpr double bias = 1023;
    GeneSum sum;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        auto product = splat(1.0);
        auto exponents = hn::Zero(bits);
        for (std::size_t tile = 0; tile < n_tiles; ++tile) {
            product *= value(tile, lane);
            exponents += hn::ShiftRight<52>(hn::BitCast(bits, product));
            product = hn::Or(hn::And(product, fraction), splat(1.0));
        }
        const auto exponent =
            hn::ConvertTo(DoubleTag{}, hn::BitCast(hn::RebindToSigned<DoubleTag>{}, exponents)) -
            splat(bias * static_cast<double>(n_tiles));
        sum.add(hn::MulAdd(exponent, splat(std::numbers::ln2), hn::Log(DoubleTag{}, product)), lane);
    }
    return sum.total();
}

/// A weighted sum of some of a band's values.
class Combination {
public:
    explicit Combination(std::size_t capacity) { terms_.reserve(capacity); }

    void add(double weight, const BandValues& values) { terms_.push_back({weight, values.data()}); }

    [[nodiscard]] HWY_INLINE DoubleVec operator()(std::size_t tile, std::size_t lane) const {
        auto sum = splat(0.0);
        for (const Term& term : terms_)
            sum = hn::MulAdd(splat(term.weight), load(term.values[tile], lane), sum);
        return sum;
    }

private:
    struct Term {
        double weight;
        const Doubles* values;
    };
    std::vector<Term> terms_;
};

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

/// Calls `visit(tile, lane, size)` for each vector of genes, as if they belonged to the component.
template <class Visit>
HWY_INLINE void for_each_size(const EffectBand& band, const Eigen::VectorXd& shift,
                              const EffectComponent& component, const Visit& visit) {
    const auto& [mean, free, shares] = component;
    Combination score(free.size() * (1 + band.scores.size()));
    Combination information(packed_size(free.size()));
    for (const Index a : free) {
        score.add(mean[a], band.score(a));
        for (Index b = 0; b < shift.size(); ++b) score.add(-mean[a] * shift[b], band.precision(a, b));
        for (const Index b : free) {
            if (b <= a) information.add((b < a ? 2 : 1) * mean[a] * mean[b], band.precision(a, b));
        }
    }
    for_each_vector(tiles_for(band.n_genes), [&](std::size_t tile, std::size_t lane) {
        visit(tile, lane, Size(score(tile, lane), information(tile, lane)));
    });
}

/// Leaves the moments of t, and in `probabilities` the share times the Bayes factor without its exponential.
/// Raises the offsets to where no exponent exceeds them by more than the limit. Where that is needed, no
/// effect is less likely than matters, so its own term needs no offset.
void begin_membership(const EffectBand& band, const Eigen::VectorXd& shift, const EffectComponent& component,
                      double share, Membership& own, Doubles* offsets) {
    for_each_size(band, shift, component, [&](std::size_t tile, std::size_t lane, const Size& size) {
        store(size.mean, own.sizes[tile], lane);
        store(hn::MulAdd(size.mean, size.mean, size.variance), own.squared_sizes[tile], lane);
        store(size.exponent, own.exponents[tile], lane);
        store(size.factor * splat(share), own.probabilities[tile], lane);
        store(hn::Max(load(offsets[tile], lane), size.exponent - splat(log_ratio_limit)), offsets[tile],
              lane);
    });
}

void add_to_totals(Membership& own, BandPosterior& posterior) {
    for_each_vector(posterior.totals.size(), [&](std::size_t tile, std::size_t lane) {
        const auto term = load(own.probabilities[tile], lane) *
                          ratio_of(load(own.exponents[tile], lane) - load(posterior.offsets[tile], lane));
        store(term, own.probabilities[tile], lane);
        add_to(term, posterior.totals[tile], lane);
    });
}

void finish_membership(const BandValues& totals, std::size_t n_genes, Membership& own) {
    GeneSum sum;
    for_each_vector(totals.size(), [&](std::size_t tile, std::size_t lane) {
        const auto is_gene = hn::FirstN(
            DoubleTag{}, std::min(n_genes - std::min(n_genes, tile * tile_width + lane), double_step));
        const auto p =
            hn::IfThenElseZero(is_gene, load(own.probabilities[tile], lane) / load(totals[tile], lane));
        store(p, own.probabilities[tile], lane);
        store(p * load(own.sizes[tile], lane), own.sizes[tile], lane);
        store(p * load(own.squared_sizes[tile], lane), own.squared_sizes[tile], lane);
        sum.add(p, lane);
    });
    own.n_genes = sum.total();
}

}  // namespace

void expect_band(const EffectBand& band, Index number, const Eigen::VectorXd& shift,
                 std::span<const EffectComponent> components, BandPosterior& posterior) {
    const std::size_t n_tiles = tiles_for(band.n_genes);
    double null_share = 1;
    for (const EffectComponent& component : components) null_share -= component.shares[number];
    posterior.totals.resize(n_tiles);
    posterior.offsets.resize(n_tiles);
    for_each_vector(n_tiles, [&](std::size_t tile, std::size_t lane) {
        store(splat(null_share), posterior.totals[tile], lane);
        store(splat(0.0), posterior.offsets[tile], lane);
    });

    posterior.components.resize(components.size());
    for (std::size_t k = 0; Membership & own : posterior.components) {
        for (BandValues* values : {&own.probabilities, &own.sizes, &own.squared_sizes, &own.exponents})
            values->resize(n_tiles);
        const EffectComponent& component = components[k++];
        begin_membership(band, shift, component, component.shares[number], own, posterior.offsets.data());
    }
    for (Membership& own : posterior.components) add_to_totals(own, posterior);
    for (Membership& own : posterior.components) finish_membership(posterior.totals, band.n_genes, own);

    GeneSum offsets;
    for_each_vector(n_tiles, [&](std::size_t tile, std::size_t lane) {
        offsets.add(load(posterior.offsets[tile], lane), lane);
    });
    posterior.log_ratio = offsets.total() + sum_of_logs(n_tiles, [&](std::size_t tile, std::size_t lane) {
                              return load(posterior.totals[tile], lane);
                          });
}

void likelihood_ratios(const EffectBand& band, const BandValues& log_ratios, const Eigen::VectorXd& shift,
                       const EffectComponent& component, BandValues& ratios) {
    for_each_size(band, shift, component, [&](std::size_t tile, std::size_t lane, const Size& size) {
        store(size.factor * ratio_of(size.exponent - load(log_ratios[tile], lane)), ratios[tile], lane);
    });
}

double gain_of_share(std::span<const Doubles> ratios, double share) {
    return sum_of_logs(ratios.size(), [&](std::size_t tile, std::size_t lane) {
        return hn::MulAdd(splat(share), load(ratios[tile], lane), splat(1 - share));
    });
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
    HWY_DYNAMIC_DISPATCH(expect_band)(band, number, shift, components, posterior);
}

BandValues log_ratios(const BandPosterior& posterior) {
    BandValues logs = posterior.totals;
    take_logs(logs);
    for (std::size_t tile = 0; tile < logs.size(); ++tile) logs[tile] += posterior.offsets[tile];
    return logs;
}

void sum_component(const EffectBand& band, const Membership& membership, std::span<const Eigen::Index> slopes,
                   ComponentSums& sums) {
    const auto dot = [](const BandValues& x, const BandValues& y) { return sum_over_lanes(dot_lanes(x, y)); };
    const Eigen::Index n = std::ssize(band.scores);
    sums.score.setZero(n);
    sums.linear.setZero(n, n);
    sums.square.setZero(n, n);
    for (const Eigen::Index a : slopes) {
        sums.score[a] = dot(membership.sizes, band.score(a));
        for (Eigen::Index b = 0; b < n; ++b) sums.linear(a, b) = dot(membership.sizes, band.precision(a, b));
        for (const Eigen::Index b : slopes) {
            if (b <= a)
                sums.square(a, b) = sums.square(b, a) = dot(membership.squared_sizes, band.precision(a, b));
        }
    }
}

BandValues likelihood_ratios(const EffectBand& band, const BandValues& log_ratios,
                             const Eigen::VectorXd& shift, const EffectComponent& component) {
    BandValues ratios(log_ratios.size());
    HWY_DYNAMIC_DISPATCH(likelihood_ratios)(band, log_ratios, shift, component, ratios);
    return ratios;
}

double gain_of_share(std::span<const Doubles> ratios, double share) {
    return HWY_DYNAMIC_DISPATCH(gain_of_share)(ratios, share);
}

}  // namespace spide
#endif
