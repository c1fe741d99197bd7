#include "simulate/count_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/bright_counts.hpp"
#include "simulate/rare_counts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/count_sampler.cpp"
#include <hwy/foreach_target.h>

#include "numerics/compress-inl.hpp"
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

/// Some cells on their way to counts. Each stage is a short loop of its own: the CPU overlaps many short
/// chains of dependent instructions, but few long ones.
struct Batch {
    static constexpr std::size_t max_size = 16 * cells_per_block;

    std::array<Lanes<std::uint32_t>, max_size> bits;
    std::array<Floats, max_size> uniform;    ///< Negative in a lane that is left to another sampler.
    std::array<Floats, max_size> share;      ///< ψμ / (1 + ψμ): the limit of P(k + 1) / P(k).
    std::array<Floats, max_size> zero_mass;  ///< The probability of a count of 0.
};

HWY_INLINE void draw_bits(CountAddress address, std::size_t n_cells, std::size_t lane, Batch& batch) {
    const auto genes = hn::Iota(UintTag{}, static_cast<std::uint32_t>(address.first_gene + lane));
    for (std::size_t i = 0; i < n_cells; i += 2 * cells_per_block) {
        const auto block = static_cast<std::uint32_t>((address.first_cell + i) / cells_per_block);
        const auto random = random_bits<2>(address.seed, Purpose::counts, genes, splat(block));
        for (std::size_t j = 0; j < random.size(); ++j) store(random[j], batch.bits[i + j], lane);
    }
}

HWY_INLINE void start_walks(const Genes& genes, std::span<const Floats> log_means, std::size_t lane,
                            Batch& batch) {
    const auto largest = load(genes.largest_log_mean, lane);
    const auto log_psi = load(genes.log_psi, lane);
    const auto minus_size = hn::Neg(load(genes.size, lane));
    // Until the last stage, `share` holds log ψμ and `zero_mass` what is known of it so far.
    for (std::size_t i = 0; i < log_means.size(); ++i) {
        const auto log_mean = load(log_means[i], lane);
        const auto top_bits = hn::BitCast(IntTag{}, hn::ShiftRight<8>(load(batch.bits[i], lane)));
        const auto uniform = hn::ConvertTo(FloatTag{}, top_bits) * splat(0x1p-24F);
        const auto common = hn::And(uniform < splat(largest_uniform), log_mean <= largest);
        const auto a = hn::Max(hn::Min(log_mean, largest) + log_psi, splat(-60.0F));
        store(hn::IfThenElse(common, uniform, splat(-1.0F)), batch.uniform[i], lane);
        store(a, batch.share[i], lane);
        store(exp_minus_abs(a), batch.zero_mass[i], lane);
    }
    for (std::size_t i = 0; i < log_means.size(); ++i) {
        const auto a = load(batch.share[i], lane);
        const auto x = logistic(a, load(batch.zero_mass[i], lane));
        store(x.share, batch.share[i], lane);
        store(minus_size * (hn::Max(a, splat(0.0F)) + x.bend), batch.zero_mass[i], lane);
    }
    for (std::size_t i = 0; i < log_means.size(); ++i)
        store(exp(load(batch.zero_mass[i], lane)), batch.zero_mass[i], lane);
}

/// One cell's walk up its distribution function.
struct Walk {
    FloatVec mass;   ///< The probability of the count k that the walk has reached.
    FloatVec below;  ///< The probability of a count of at most k.
    UintVec count;
};

/// Takes the cells from `first` on together: they share the ratio of one step, and its branch.
template <std::size_t Size>
HWY_INLINE void finish_walks(const Batch& batch, std::size_t first, FloatVec size, std::size_t lane,
                             Lanes<std::uint32_t>* counts) {
    std::array<Walk, Size> walks;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < Size; ++j) {
        const auto mass = load(batch.zero_mass[first + j], lane);
        walks[j] = {mass, mass, splat(0U)};
    }
    for (float k = 0;; ++k) {
        const auto ratio = (size + splat(k)) * splat(1 / (k + 1));
        auto slack = splat(-1.0F);
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Size; ++j) {
            auto& [mass, below, count] = walks[j];
            const auto uniform = load(batch.uniform[first + j], lane);
            const auto goes_on = below <= uniform;
            count = hn::IfThenElse(hn::RebindMask(UintTag{}, goes_on), count + splat(1U), count);
            // A finished lane must not run down into subnormal numbers, which are slow.
            mass = hn::IfThenElseZero(goes_on, mass * (load(batch.share[first + j], lane) * ratio));
            below = below + mass;
            slack = hn::Max(slack, uniform - below);
        }
        if (hn::AllTrue(FloatTag{}, slack < splat(0.0F))) break;
    }
#pragma GCC unroll 8
    for (std::size_t j = 0; j < Size; ++j) store(walks[j].count, counts[first + j], lane);
}

HWY_INLINE bool has_rare(const Floats& uniforms) {
    auto least = load(uniforms, 0);
    for (std::size_t lane = float_step; lane < tile_width; lane += float_step)
        least = hn::Min(least, load(uniforms, lane));
    return !hn::AllFalse(FloatTag{}, least < splat(0.0F));
}

/// Entries with large means, which wait until there are enough to fill many vectors.
class BrightEntries {
public:
    BrightEntries(const CountAddress& address, const Floats* log_means, const Genes& genes,
                  Lanes<std::uint32_t>* counts)
        : address_(address), log_means_(log_means), genes_(genes), counts_(counts) {}

    /// Takes those of one cell. Returns whether any other lane has a negative uniform.
    HWY_NOINLINE bool take(std::size_t cell, const Floats& uniforms) {
        if (size_ + tile_width > entries_.size()) draw();
        bool has_others = false;
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto is_small = load(log_means_[cell], lane) <= load(genes_.largest_log_mean, lane);
            const auto is_bright = hn::RebindMask(UintTag{}, hn::Not(is_small));
            const auto entries =
                hn::Iota(UintTag{}, 0) + splat(static_cast<std::uint32_t>(cell * tile_width + lane));
            hn::StoreU(compress(entries, is_bright), UintTag{}, &entries_[size_]);
            size_ += hn::CountTrue(UintTag{}, is_bright);
            has_others |= !hn::AllFalse(FloatTag{}, hn::And(is_small, load(uniforms, lane) < splat(0.0F)));
        }
        return has_others;
    }

    void draw() {
        if (size_ == 0) return;
        draw_bright_counts(address_, std::span{entries_}.first(size_), log_means_, genes_.psi, counts_);
        size_ = 0;
    }

private:
    CountAddress address_;
    const Floats* log_means_;
    const Genes& genes_;
    Lanes<std::uint32_t>* counts_;
    std::size_t size_ = 0;
    std::array<std::uint32_t, max_bright_entries> entries_;
};

HWY_NOINLINE void draw_far_tails(const CountAddress& address, const Genes& genes, std::size_t cell,
                                 const Floats& log_means, const Lanes<std::uint32_t>& bits,
                                 const Floats& uniforms, Lanes<std::uint32_t>& counts) {
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        if (uniforms[lane] >= 0 || log_means[lane] > genes.largest_log_mean[lane]) continue;
        Stream stream{address.seed, Purpose::rare_counts, address.first_gene + lane, cell};
        counts[lane] = invert_negative_binomial(std::exp(static_cast<double>(log_means[lane])),
                                                genes.psi[lane], (bits[lane] + stream.uniform()) * 0x1p-32);
    }
}

}  // namespace

void draw_counts(CountAddress address, std::span<const Floats> log_means, const Doubles& psi,
                 Lanes<std::uint32_t>* counts) {
    const Genes genes(psi);
    Batch batch;
    BrightEntries bright(address, log_means.data(), genes, counts);
    for (std::size_t n_done = 0; !log_means.empty();) {
        const std::size_t n = std::min(Batch::max_size, log_means.size());
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            draw_bits(address, n, lane, batch);
            start_walks(genes, log_means.first(n), lane, batch);
            const auto size = load(genes.size, lane);
            std::size_t i = 0;
            for (; i + 2 * cells_per_block <= n; i += 2 * cells_per_block)
                finish_walks<2 * cells_per_block>(batch, i, size, lane, counts);
            if (i < n) finish_walks<cells_per_block>(batch, i, size, lane, counts);
        }
        for (std::size_t i = 0; i < n; ++i) {
            if (has_rare(batch.uniform[i]) && bright.take(n_done + i, batch.uniform[i]))
                draw_far_tails(address, genes, address.first_cell + i, log_means[i], batch.bits[i],
                               batch.uniform[i], counts[i]);
        }
        address.first_cell += n;
        log_means = log_means.subspan(n);
        counts += n;
        n_done += n;
    }
    bright.draw();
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
