#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "spide/error.hpp"

namespace spide::test {

/// Succeeds if `action` throws an InputError whose message holds `expected`.
template <class Action>
[[nodiscard]] testing::AssertionResult refuses(Action action, std::string_view expected) {
    try {
        static_cast<void>(action());
    } catch (const InputError& error) {
        if (std::string_view{error.what()}.find(expected) != std::string_view::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure() << "expected \"" << expected << "\" in: " << error.what();
    }
    return testing::AssertionFailure() << "accepted; expected \"" << expected << '"';
}

}  // namespace spide::test
