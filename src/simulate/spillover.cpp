#include "simulate/spillover.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/spillover.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// `means` is room for as many values as `log_means` has.
void mix_means(const Neighbours& neighbours, float share, std::span<Floats> log_means, Floats* means) {
    // Beyond this a mean gives no count, or one that is too large to hold.
    const auto limit = splat(60.0F);
    // Three short loops, so that the CPU overlaps the work of many cells.
    for (const std::uint32_t i : neighbours.mixed) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            store(exp(hn::Clamp(load(log_means[i], lane), hn::Neg(limit), limit)), means[i], lane);
    }
    for (const std::uint32_t i : neighbours.mixed) {
        const auto others = neighbours.of(i);
        const auto each = splat(share / static_cast<float>(others.size()));
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            auto sum = splat(0.0F);
            for (const std::uint32_t j : others) sum = sum + load(means[j], lane);
            store(hn::MulAdd(each, sum, splat(1 - share) * load(means[i], lane)), log_means[i], lane);
        }
    }
    for (const std::uint32_t i : neighbours.mixed) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            store(log(load(log_means[i], lane)), log_means[i], lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(mix_means);

Neighbours find_neighbours(std::span<const SimulatedCell> cells, double radius) {
    // In bands of the radius's height, each sorted by x, the candidates are one range in each of three.
    const auto place = [&](std::uint32_t i) {
        return std::pair{std::floor(cells[i].cell.y / radius), cells[i].cell.x};
    };
    std::vector<std::uint32_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, place);

    Neighbours neighbours;
    for (std::uint32_t i = 0; i < cells.size(); ++i) {
        const auto [own_band, x] = place(i);
        for (const double band : {own_band - 1, own_band, own_band + 1}) {
            const auto first = std::ranges::lower_bound(order, std::pair{band, x - radius}, {}, place);
            const auto last = std::ranges::upper_bound(order, std::pair{band, x + radius}, {}, place);
            for (const std::uint32_t j : std::span{first, last}) {
                const double dx = cells[j].cell.x - x;
                const double dy = cells[j].cell.y - cells[i].cell.y;
                if (j != i && dx * dx + dy * dy <= radius * radius) neighbours.cells.push_back(j);
            }
        }
        neighbours.starts.push_back(neighbours.cells.size());
    }
    std::erase_if(order, [&](std::uint32_t i) { return neighbours.of(i).empty(); });
    std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return neighbours.of(i).size(); });
    neighbours.mixed = std::move(order);
    return neighbours;
}

void spill_over(const Neighbours& neighbours, double share, std::span<Floats> log_means) {
    std::vector<Floats> means(log_means.size());
    HWY_DYNAMIC_DISPATCH(mix_means)(neighbours, static_cast<float>(share), log_means, means.data());
}

}  // namespace spide
#endif
