#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "spide/store/store.hpp"

namespace spide::test {

[[nodiscard]] Record example_record(std::uint64_t job);
[[nodiscard]] HeldScenario example_scenario();
[[nodiscard]] std::vector<Table> example_tables();

/// Leaves a store with one of everything, and a journal with one more of everything. The files in
/// tests/data/store-v1 were written by this, so its values must stay.
void write_example(const std::filesystem::path& path);

/// Whether `contents` is exactly what write_example wrote, but for tables that it knows to be damaged.
[[nodiscard]] testing::AssertionResult is_example(const StoreContents& contents);

}  // namespace spide::test
