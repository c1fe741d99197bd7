#include "simulate/count_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/rare_counts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/count_sampler.cpp"
#include <hwy/foreach_target.h>

#include "numerics/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Inversion takes as many steps as the count. With μ and ψμ below this, that is at most a few hundred.
constexpr double largest_inverted = 32;
/// The single-precision distribution function is trusted up to here.
constexpr float largest_uniform = 1 - 0x1p-10F;

/// What inversion needs of the genes.
struct Genes {
    explicit Genes(const Doubles& dispersions)
        // The floor keeps 1/ψ finite; no sample tells it from Poisson.
        : psi(make_lanes<double>([&](std::size_t lane) { return std::max(dispersions[lane], 1e-9); })),
          size(make_lanes<float>([&](std::size_t lane) { return 1 / psi[lane]; })),
          log_psi(make_lanes<float>([&](std::size_t lane) { return std::log(psi[lane]); })),
          largest_log_mean(make_lanes<float>([&](std::size_t lane) {
              return std::log(largest_inverted) - std::max(log_psi[lane], 0.0F);
          })) {}

    Doubles psi;
    Floats size;
    Floats log_psi;
    Floats largest_log_mean;
};

/// One cell's walk up its distribution function.
struct Walk {
    FloatVec uniform;  ///< Negative in a lane that is left to draw_rare.
    FloatVec share;    ///< ψμ / (1 + ψμ)
    FloatVec mass;     ///< P(k)
    FloatVec below;    ///< P(0) + ... + P(k)
    FloatVec count;
};

HWY_INLINE Walk start_walk(const Genes& genes, std::size_t lane, FloatVec log_mean, UintVec bits) {
    const auto largest = load(genes.largest_log_mean, lane);
    const auto uniform =
        hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, hn::ShiftRight<8>(bits))) * splat(0x1p-24F);
    const auto common = hn::And(uniform < splat(largest_uniform), log_mean <= largest);
    const auto a = hn::Max(hn::Min(log_mean, largest) + load(genes.log_psi, lane), splat(-60.0F));
    const auto x = logistic(a, exp_minus_abs(a));
    const auto zero_mass = exp(hn::Neg(load(genes.size, lane)) * (hn::Max(a, splat(0.0F)) + x.bend));
    return {hn::IfThenElse(common, uniform, splat(-1.0F)), x.share, zero_mass, zero_mass, splat(0.0F)};
}

/// Takes a block's cells together: they share the ratio of one step, and one hard-to-predict branch.
HWY_INLINE void finish_walks(std::array<Walk, cells_per_block>& walks, FloatVec size) {
    for (int k = 0;; ++k) {
        const auto ratio = (size + splat(static_cast<float>(k))) * splat(1 / static_cast<float>(k + 1));
        auto any_left = hn::FirstN(FloatTag{}, 0);
        for (Walk& walk : walks) {
            walk.count = hn::IfThenElse(walk.below <= walk.uniform, walk.count + splat(1.0F), walk.count);
            // A finished lane must not run down into subnormal numbers, which are slow.
            walk.mass = hn::IfThenElseZero(walk.below <= walk.uniform, walk.mass * (walk.share * ratio));
            walk.below = walk.below + walk.mass;
            any_left = hn::Or(any_left, walk.below <= walk.uniform);
        }
        if (hn::AllFalse(FloatTag{}, any_left)) return;
    }
}

HWY_NOINLINE void draw_rare(const CountAddress& address, const Genes& genes, std::size_t cell,
                            const Floats& log_means, const Lanes<std::uint32_t>& bits, const Floats& uniforms,
                            Lanes<std::uint32_t>& counts) {
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        if (uniforms[lane] >= 0) continue;
        Stream stream{address.seed, Purpose::rare_counts, address.first_gene + lane, cell};
        const double mean = std::exp(static_cast<double>(log_means[lane]));
        counts[lane] =
            log_means[lane] <= genes.largest_log_mean[lane]
                ? invert_negative_binomial(mean, genes.psi[lane], (bits[lane] + stream.uniform()) * 0x1p-32)
                : draw_negative_binomial(mean, genes.psi[lane], stream);
    }
}

}  // namespace

void draw_counts(const CountAddress& address, std::span<const Floats> log_means, const Doubles& psi,
                 Lanes<std::uint32_t>* counts) {
    const Genes genes(psi);
    for (std::size_t i = 0; i < log_means.size(); i += cells_per_block) {
        const auto block = splat(static_cast<std::uint32_t>((address.first_cell + i) / cells_per_block));
        std::array<Lanes<std::uint32_t>, cells_per_block> bits;
        std::array<Floats, cells_per_block> uniforms;
        auto least_uniform = splat(0.0F);
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto gene = hn::Iota(UintTag{}, static_cast<std::uint32_t>(address.first_gene + lane));
            const auto random = random_bits(address.seed, Purpose::counts, gene, block);
            std::array<Walk, cells_per_block> walks;
#pragma GCC unroll 4
            for (std::size_t j = 0; j < cells_per_block; ++j) {
                walks[j] = start_walk(genes, lane, load(log_means[i + j], lane), random[j]);
                store(random[j], bits[j], lane);
                store(walks[j].uniform, uniforms[j], lane);
                least_uniform = hn::Min(least_uniform, walks[j].uniform);
            }
            finish_walks(walks, load(genes.size, lane));
            for (std::size_t j = 0; j < cells_per_block; ++j) {
                store(hn::BitCast(UintTag{}, hn::NearestInt(walks[j].count)), counts[i + j], lane);
            }
        }
        if (hn::AllFalse(FloatTag{}, least_uniform < splat(0.0F))) continue;
        for (std::size_t j = 0; j < cells_per_block; ++j) {
            draw_rare(address, genes, address.first_cell + i + j, log_means[i + j], bits[j], uniforms[j],
                      counts[i + j]);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(draw_counts);

void draw_counts(const CountAddress& address, std::span<const Floats> log_means, const Doubles& psi,
                 std::span<Lanes<std::uint32_t>> counts) {
    HWY_DYNAMIC_DISPATCH(draw_counts)(address, log_means, psi, counts.data());
}

}  // namespace spide
#endif
