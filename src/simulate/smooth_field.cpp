#include "simulate/smooth_field.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/smooth_field.cpp"
#include <hwy/foreach_target.h>

#include "simulate/box_muller-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// In turns, for positions in units of the field's length.
struct Wave {
    FloatVec along_x;
    FloatVec along_y;
    FloatVec phase;
};

HWY_INLINE Wave draw_wave(const std::array<UintVec, 4>& bits) {
    const NormalPair along = normal_pair(bits[0], bits[1], std::numbers::inv_pi_v<float> / 2);
    return {along.x, along.y, to_uniform(bits[2])};
}

}  // namespace

void add_smooth_field(const SmoothField& field, std::span<const SimulatedCell> cells, Floats* values) {
    const auto height = splat(static_cast<float>(field.sd * std::sqrt(2.0 / n_waves)));
    const double per_length = 1 / field.length;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto gene = hn::Iota(UintTag{}, static_cast<std::uint32_t>(field.first_gene + lane));
        std::array<Wave, n_waves> waves;
        for (std::size_t j = 0; j < n_waves; ++j) {
            const auto number = splat(static_cast<std::uint32_t>(field.sample * n_waves + j));
            waves[j] = draw_wave(random_bits(field.seed, field.purpose, gene, number));
        }
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const auto x = splat(static_cast<float>(cells[i].cell.x * per_length));
            const auto y = splat(static_cast<float>(cells[i].cell.y * per_length));
            auto sum = splat(0.0F);
            for (const Wave& wave : waves)
                sum =
                    sum + cos_of_turns(hn::MulAdd(wave.along_x, x, hn::MulAdd(wave.along_y, y, wave.phase)));
            add_to(height * sum, values[i], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_smooth_field);

void add_smooth_field(const SmoothField& field, std::span<const SimulatedCell> cells,
                      std::span<Floats> values) {
    HWY_DYNAMIC_DISPATCH(add_smooth_field)(field, cells, values.data());
}

std::vector<double> smooth_fields(SmoothField field, std::size_t n, std::span<const SimulatedCell> cells) {
    std::vector<double> values(cells.size() * n);
    for (std::size_t tile = 0; tile < tiles_for(n); ++tile, field.first_gene += tile_width) {
        std::vector<Floats> of_tile(cells.size());
        add_smooth_field(field, cells, of_tile);
        for (std::size_t i = 0; i < cells.size(); ++i)
            std::copy_n(of_tile[i].begin(), genes_in_tile(tile, n), &values[i * n + tile * tile_width]);
    }
    return values;
}

}  // namespace spide
#endif
