// Rejection sampling across lanes. A round makes one attempt at every draw of a dense list, and packs those
// that it rejects into the list of the next round, so that no lane waits for another.

#include "simulate/bright_counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/bright_counts.cpp"
#include <hwy/foreach_target.h>

#include "numerics/double_math-inl.hpp"
#include "numerics/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

constexpr double largest_count = std::numeric_limits<std::uint32_t>::max();
/// The constants of transformed rejection hold from this rate on.
constexpr double least_rejection_rate = 10;
/// The result of an attempt that failed.
constexpr double rejected = -1;

/// Draws that are still to be made.
struct Pending {
    std::size_t size = 0;
    std::array<std::uint32_t, max_bright_entries + tile_width> entries;
    std::array<double, max_bright_entries + tile_width> parameters;  ///< A log mean, or a Poisson rate.

    /// Without a branch, which no CPU could predict.
    void add_if(bool wanted, std::uint32_t entry, double parameter) {
        entries[size] = entry;
        parameters[size] = parameter;
        size += static_cast<std::size_t>(wanted);
    }
};

constexpr std::size_t run_size = 8 * tile_width;

/// One value for each draw of a run.
struct alignas(Doubles) Column : std::array<double, run_size> {
    [[nodiscard]] HWY_INLINE DoubleVec get(std::size_t i) const { return hn::LoadU(DoubleTag{}, data() + i); }
    HWY_INLINE void set(std::size_t i, DoubleVec value) { hn::StoreU(value, DoubleTag{}, data() + i); }
};

/// Some pending draws, few enough to stay in the L1 cache, and the random bits of one attempt at each.
/// An attempt is several short loops over them: the CPU overlaps many short chains of dependent instructions,
/// but few long ones.
class Run {
public:
    Run(const CountAddress& address, std::uint32_t block, const Pending& pending, std::size_t first,
        std::size_t size)
        : entries_(&pending.entries[first], size), parameters_(&pending.parameters[first]) {
        for (std::size_t i = 0; i < size; i += float_step) {
            const auto entry = hn::LoadU(UintTag{}, entries_.data() + i);
            static_assert(tile_width == 16);
            const auto gene =
                hn::And(entry, splat(15U)) + splat(static_cast<std::uint32_t>(address.first_gene));
            const auto cell =
                hn::ShiftRight<4>(entry) + splat(static_cast<std::uint32_t>(address.first_cell));
            const auto words = random_bits(address.seed, Purpose::rare_counts, gene, cell, block);
            for (std::size_t j = 0; j < words.size(); ++j) hn::StoreU(words[j], UintTag{}, &words_[j][i]);
        }
    }

    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] std::span<const std::uint32_t> entries() const { return entries_; }
    [[nodiscard]] HWY_INLINE DoubleVec parameter(std::size_t i) const {
        return hn::LoadU(DoubleTag{}, parameters_ + i);
    }

    /// One of three uniforms on the open interval (0, 1): a word of the block, and 10 bits of its last word.
    template <int Which>
    [[nodiscard]] HWY_INLINE DoubleVec uniform(std::size_t i) const {
        const auto extra = hn::And(hn::ShiftRight<10 * Which>(word(3, i)), splat(std::uint64_t{1023}));
        const auto fraction = hn::Or(hn::ShiftLeft<20>(word(Which, i)), hn::ShiftLeft<10>(extra));
        return hn::Or(hn::BitCast(DoubleTag{}, fraction), splat(1.0)) - splat(1 - 0x1p-43);
    }

private:
    [[nodiscard]] HWY_INLINE hn::Vec<WordTag> word(std::size_t j, std::size_t i) const {
        return hn::PromoteTo(WordTag{}, hn::LoadU(hn::Rebind<std::uint32_t, WordTag>{}, &words_[j][i]));
    }

    std::span<const std::uint32_t> entries_;
    const double* parameters_;
    alignas(Doubles) std::array<std::array<std::uint32_t, run_size>, 4> words_;
};

/// The lesser of the two, and `limit` for a NaN.
HWY_INLINE DoubleVec at_most(DoubleVec x, double limit) {
    return hn::IfThenElse(x < splat(limit), x, splat(limit));
}

/// Gamma rates with the shape 1/ψ and the run's log means, by Marsaglia and Tsang (2000): d(1 + x)³, where x
/// is normal with the variance 1/9d, and d is the shape less 1/3.
HWY_INLINE void attempt_gamma(const Run& run, const Doubles& gene_psi, Column& rates) {
    Column psi;
    Column d;
    Column root;
    Column slack;
    std::fill_n(&psi[(run.size() - 1) / double_step * double_step], double_step, 1.0);
    for (std::size_t i = 0; i < run.size(); ++i) psi[i] = gene_psi[run.entries()[i] % tile_width];
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        // A shape below 1 is raised by 1 here, and lowered again at the end.
        const auto offset = hn::IfThenElse(psi.get(i) > splat(1.0), splat(2.0 / 3), splat(-1.0 / 3));
        d.set(i, splat(1.0) / psi.get(i) + offset);
        root.set(i, log(run.uniform<0>(i)));
    }
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        const auto radius = hn::Sqrt(root.get(i) * splat(-2.0 / 9) / d.get(i));
        const auto angle = (run.uniform<1>(i) - splat(0.5)) * splat(std::numbers::pi);
        root.set(i, hn::MulAdd(radius, sin(angle), splat(1.0)));
    }
    for (std::size_t i = 0; i < run.size(); i += double_step) slack.set(i, log(run.uniform<2>(i)));
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        // The paper's log chance of acceptance, without the terms that cancel. A root that is not positive
        // gets one below e⁻⁴⁰⁰, which no uniform meets.
        const auto positive = hn::Max(root.get(i), splat(1e-100));
        const auto x = positive - splat(1.0);
        const auto log_chance = hn::MulAdd(splat(3.0), log(positive) - x, x * x * (splat(1.5) - x));
        slack.set(i, hn::NegMulAdd(d.get(i), log_chance, slack.get(i)));
    }
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        // Given acceptance, the slack is the log of a new uniform, whose ψth power lowers the shape by 1.
        const auto lowering = hn::IfThenElseZero(psi.get(i) > splat(1.0), slack.get(i) * psi.get(i));
        const auto scale = exp(hn::Max(at_most(run.parameter(i) + lowering, 300), splat(-300.0)));
        const auto cube = root.get(i) * root.get(i) * root.get(i);
        // Any count from a rate above this limit is too large to store.
        const auto rate = at_most(psi.get(i) * d.get(i) * cube * scale, 2 * largest_count);
        rates.set(i, hn::IfThenElse(slack.get(i) > splat(0.0), splat(rejected), rate));
    }
}

/// Poisson counts by Hörmann's (1993) transformed rejection, PTRS. It has no squeeze, since some lane would
/// nearly always fail it. The hat is 1% above the paper's, which falls up to 0.6% short at rates below 1,000.
HWY_INLINE void attempt_poisson(const Run& run, Column& counts) {
    Column height;  // Under the hat, as the fraction height / base.
    Column base;
    Column shifted;
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        const auto rate = run.parameter(i);
        const auto b = hn::MulAdd(splat(2.53), hn::Sqrt(rate), splat(0.931));
        const auto a = hn::MulAdd(splat(0.02483), b, splat(-0.059));
        const auto u = run.uniform<0>(i) - splat(0.5);
        const auto steepness = splat(1.0) / (splat(0.5) - hn::Abs(u));
        counts.set(i, hn::Floor(hn::MulAdd(hn::MulAdd(a + a, steepness, b), u, rate + splat(0.43))));
        const auto hat = hn::MulAdd(splat(1.01 * 1.1239), b - splat(3.4), splat(1.01 * 1.1328));
        height.set(i, run.uniform<1>(i) * hat);
        base.set(i, hn::MulAdd(a * steepness, steepness, b) * (b - splat(3.4)));
    }
    // P(k) = P(k + 8) · (k + 1)···(k + 8) / λ⁸, and Stirling's series gives Γ(m) to 10⁻¹³ from m = k + 9 on:
    // log P(m − 1) = (m − 1) log(λ/m) + m − λ − log(2πm)/2 − series(m).
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        const auto k = hn::Min(hn::Max(counts.get(i), splat(0.0)), splat(4 * largest_count));
        const auto m = k + splat(9.0);
        const auto pair = k * m;  // (k + j)(k + 9 − j) is this and j(9 − j).
        const auto rising =
            ((pair + splat(8.0)) * (pair + splat(14.0))) * ((pair + splat(18.0)) * (pair + splat(20.0)));
        const auto square = run.parameter(i) * run.parameter(i);
        const auto above = height.get(i) * ((square * square) * (square * square));
        const auto below = base.get(i) * rising;
        height.set(i, above * above * (m * splat(2 * std::numbers::pi)));
        base.set(i, below * below);
        shifted.set(i, m);
    }
    for (std::size_t i = 0; i < run.size(); i += double_step)
        height.set(i, splat(0.5) * log_ratio(height.get(i), base.get(i)));
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        static constexpr std::array stirling{1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                             -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
        const auto rate = run.parameter(i);
        const auto m = shifted.get(i);
        const auto inverse = splat(1.0) / m;
        const auto rest = hn::NegMulAdd(inverse, power_series(inverse * inverse, stirling), m - rate);
        const auto fails = height.get(i) > hn::MulAdd(m - splat(1.0), log_ratio(rate, m), rest);
        counts.set(i, hn::IfThenElse(fails, splat(rejected), counts.get(i)));
    }
}

/// Poisson counts of small rates, by inversion, which rejects none.
HWY_INLINE void invert_poisson(const Run& run, Column& counts) {
    Column zero_mass;
    for (std::size_t i = 0; i < run.size(); i += double_step)
        zero_mass.set(i, exp(hn::Neg(run.parameter(i))));
    for (std::size_t i = 0; i < run.size(); i += double_step) {
        // No uniform can tell these floors from 0, and they keep out subnormal numbers, which are slow.
        const auto negligible = splat(1e-100);
        const auto rate = hn::Max(run.parameter(i), negligible);
        auto mass = zero_mass.get(i);
        auto left = run.uniform<0>(i) - mass;
        auto count = splat(0.0);
        for (double k = 1; !hn::AllFalse(DoubleTag{}, left > splat(0.0)); ++k) {
            count = hn::IfThenElse(left > splat(0.0), splat(k), count);
            mass = hn::Max(mass * (rate * splat(1 / k)), negligible);
            left = left - mass;
        }
        counts.set(i, count);
    }
}

/// Makes attempts until none is pending, and gives `take` the entry and result of each, negative if rejected.
/// An entry's attempts use every second block of its stream, from `first_block` on.
template <class Attempt, class Take>
HWY_INLINE void run_rounds(const CountAddress& address, std::uint32_t first_block, Pending& pending,
                           const Attempt& attempt, const Take& take) {
    for (std::uint32_t block = first_block; pending.size > 0; block += 2) {
        const std::size_t n = std::exchange(pending.size, 0);
        // The last vector's spare lanes repeat a draw, and are not read.
        std::fill_n(&pending.entries[n], float_step, pending.entries[n - 1]);
        std::fill_n(&pending.parameters[n], double_step, pending.parameters[n - 1]);
        for (std::size_t first = 0; first < n; first += run_size) {
            const Run run(address, block, pending, first, std::min(run_size, n - first));
            Column results;
            attempt(run, results);
            for (std::size_t i = 0; i < run.size(); ++i) {
                const std::uint32_t entry = pending.entries[first + i];
                take(entry, results[i]);
                pending.add_if(results[i] < 0, entry, pending.parameters[first + i]);
            }
        }
    }
}

[[noreturn]] void refuse_count(double log_mean) {
    throw std::range_error(fmt::format(
        "a mean of {:.3g} gave a count above the limit of {}. Lower the means, the effects or the SDs.",
        std::exp(log_mean), largest_count));
}

}  // namespace

void draw_bright_counts(const CountAddress& address, std::span<const std::uint32_t> entries,
                        const Floats* log_means, const Doubles& psi, Lanes<std::uint32_t>* counts) {
    const auto log_mean = [&](std::uint32_t entry) {
        return log_means[entry / tile_width][entry % tile_width];
    };
    Pending means;
    for (const std::uint32_t entry : entries) means.add_if(true, entry, log_mean(entry));

    Pending low_rates;
    Pending high_rates;
    run_rounds(
        address, 0, means, [&](const Run& run, Column& rates) { attempt_gamma(run, psi, rates); },
        [&](std::uint32_t entry, double rate) {
            const bool is_high = rate >= least_rejection_rate;
            high_rates.add_if(is_high, entry, rate);
            low_rates.add_if(is_high != (rate >= 0), entry, rate);
        });

    // A later round overwrites what a rejected attempt leaves.
    const auto take_count = [&](std::uint32_t entry, double count) {
        if (count > largest_count) refuse_count(log_mean(entry));
        counts[entry / tile_width][entry % tile_width] =
            static_cast<std::uint32_t>(static_cast<std::int64_t>(count));
    };
    run_rounds(
        address, 1, low_rates, [](const Run& run, Column& drawn) { invert_poisson(run, drawn); }, take_count);
    run_rounds(
        address, 1, high_rates, [](const Run& run, Column& drawn) { attempt_poisson(run, drawn); },
        take_count);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(draw_bright_counts);

void draw_bright_counts(const CountAddress& address, std::span<const std::uint32_t> entries,
                        const Floats* log_means, const Doubles& psi, Lanes<std::uint32_t>* counts) {
    if (entries.size() > max_bright_entries) throw std::length_error("too many bright entries at once");
    HWY_DYNAMIC_DISPATCH(draw_bright_counts)(address, entries, log_means, psi, counts);
}

}  // namespace spide
#endif
