#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "spide/work/table.hpp"

namespace spide::test {

/// Succeeds if there are tables and they agree bit for bit, apart from those of wall times.
[[nodiscard]] testing::AssertionResult same_tables(std::vector<Table> actual, std::vector<Table> expected);

}  // namespace spide::test
