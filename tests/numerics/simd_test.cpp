#include "spide/error.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

TEST(Simd, SwitchesToEachTargetAndBack) {
    const auto targets = simd_targets();

    for (const auto& target : targets) {
        const test::ScopedSimdTarget scope(target);
        EXPECT_EQ(simd_target(), target);
    }

    EXPECT_EQ(simd_target(), targets.front());
}

TEST(Simd, RefusesAnUnknownTarget) {
    EXPECT_THROW(use_simd_target("MMX"), InputError);
}

}  // namespace
}  // namespace spide
