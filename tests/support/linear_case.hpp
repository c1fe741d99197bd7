#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "spide/linear/fit.hpp"

// Checks against lmerTest's tables, which tests/data/msi-analysis-case describes.

namespace spide::test {

/// Expects each row of the table whose model is `model`, and at least one, to be met.
void expect_contrasts(const std::filesystem::path& table, std::string_view model,
                      const linear::Design& design, std::span<const std::string> features,
                      const linear::Fits& fits);

void expect_fits(const std::filesystem::path& table, const linear::Fits& fits);

}  // namespace spide::test
