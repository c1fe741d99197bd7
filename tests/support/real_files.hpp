#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace spide::test {

/// For tests of other people's files, which the repository cannot hold. The name of such a suite ends in
/// RealFiles, by which tools/test leaves it out where there are none.
class WithRealFiles : public testing::Test {
protected:
    void SetUp() override {
        const char* variable = std::getenv("SPIDE_REFERENCE_DIR");
        if (variable == nullptr || *variable == '\0') GTEST_SKIP() << "SPIDE_REFERENCE_DIR is not set";
        reference = std::filesystem::absolute(variable);
    }

    std::filesystem::path reference;
};

}  // namespace spide::test
