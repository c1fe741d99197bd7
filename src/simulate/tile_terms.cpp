#include "simulate/tile_terms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/tile_terms.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void apply_terms(const TileTerms& terms, std::span<const SimulatedCell> cells, Floats* log_means) {
    const auto narrowed = [](double value) { return splat(static_cast<float>(value)); };
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto level = load(terms.level, lane);
        const auto on_potential = load(terms.on_potential, lane);
        const auto on_zeta = load(terms.on_zeta, lane);
        for (Floats* out = log_means; const SimulatedCell& cell : cells) {
            store(level + narrowed(cell.log_library) + on_potential * narrowed(cell.potential) +
                      on_zeta * narrowed(cell.zeta),
                  *out++, lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(apply_terms);

void apply_terms(const TileTerms& terms, std::span<const SimulatedCell> cells, std::span<Floats> log_means) {
    HWY_DYNAMIC_DISPATCH(apply_terms)(terms, cells, log_means.data());
}

}  // namespace spide
#endif
