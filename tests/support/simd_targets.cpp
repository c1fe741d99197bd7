#include "support/simd_targets.hpp"

namespace spide::test {

ScopedSimdTarget::ScopedSimdTarget(const std::string& target) : before_(simd_target()) {
    use_simd_target(target);
}

ScopedSimdTarget::~ScopedSimdTarget() {
    use_simd_target(before_);
}

}  // namespace spide::test
