#pragma once

#include <gtest/gtest.h>

#include "spide/io/cohort_input.hpp"

namespace spide::test {

/// Four samples and three types. Half of the counts are 0, and a few need two or four bytes.
[[nodiscard]] Cohort random_cohort(std::size_t n_genes, std::size_t n_cells, unsigned seed = 1);

[[nodiscard]] testing::AssertionResult same(const Cohort& actual, const Cohort& expected);

/// Succeeds if read_cohort throws an InputError whose message holds `expected`.
[[nodiscard]] testing::AssertionResult refused(const std::filesystem::path& path,
                                               const CohortReadOptions& options, std::string_view expected);

}  // namespace spide::test
