#include "simulate/smooth_field.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/smooth_field.cpp"
#include <hwy/foreach_target.h>

#include "numerics/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// cos 2πt, to 10⁻⁶, as the sine of what is left to a quarter turn.
HWY_INLINE FloatVec cos_of_turns(FloatVec t) {
    const auto left = splat(0.25F) - hn::Abs(t - hn::Round(t));
    return left * polynomial(left * left, 6.28316404F, -41.3371423F, 81.3407679F, -70.993423F);
}

/// Uniform on (0, 1).
HWY_INLINE FloatVec to_uniform(UintVec bits) {
    const auto whole = hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, hn::ShiftRight<9>(bits)));
    return (whole + splat(0.5F)) * splat(0x1p-23F);
}

/// In turns, for positions in units of the field's length.
struct Wave {
    FloatVec along_x;
    FloatVec along_y;
    FloatVec phase;
};

HWY_INLINE Wave draw_wave(const std::array<UintVec, 4>& bits) {
    // Box and Muller's transform. The logarithm's error may take it just above 0.
    const auto squared = hn::Max(splat(-2.0F) * log(to_uniform(bits[0])), splat(0.0F));
    const auto size = hn::Sqrt(squared) * splat(std::numbers::inv_pi_v<float> / 2);
    const auto direction = to_uniform(bits[1]);
    return {size * cos_of_turns(direction), size * cos_of_turns(direction - splat(0.25F)),
            to_uniform(bits[2])};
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
            waves[j] = draw_wave(random_bits(field.seed, Purpose::smooth_field, gene, number));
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

}  // namespace spide
#endif
