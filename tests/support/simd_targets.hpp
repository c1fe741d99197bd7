#pragma once

#include <gtest/gtest.h>

#include <string>

#include "spide/numerics/simd.hpp"

namespace spide::test {

/// Switches to a SIMD target, and back to the one before at the end of the scope.
class ScopedSimdTarget {
public:
    explicit ScopedSimdTarget(const std::string& target);
    ScopedSimdTarget(const ScopedSimdTarget&) = delete;
    ScopedSimdTarget& operator=(const ScopedSimdTarget&) = delete;
    ~ScopedSimdTarget();

private:
    std::string before_;
};

/// Derive a fixture from this and pass it to SPIDE_TEST_EACH_TARGET: its TEST_Ps then run once on each
/// SIMD target that this CPU has.
class EachTarget : public testing::TestWithParam<std::string> {
    ScopedSimdTarget target_{GetParam()};
};

}  // namespace spide::test

#define SPIDE_TEST_EACH_TARGET(Fixture)                                                 \
    INSTANTIATE_TEST_SUITE_P(Simd, Fixture, testing::ValuesIn(::spide::simd_targets()), \
                             [](const auto& test) { return test.param; })
