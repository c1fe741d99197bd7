#pragma once

#include "published/cells.hpp"

namespace spide::published {

/// Markdown: how many means agree, in all and by metric and arm, and the targets that do not.
[[nodiscard]] std::string agreement_report(std::span<const Cell> cells);

/// Markdown: the figures that the report of spiDE 0.99.17 quotes for its later arms, and ours.
[[nodiscard]] std::string later_arms_report(std::span<const Table> tables);

/// A CSV with a row for each cell.
void write_cells(std::span<const Cell> cells, const std::filesystem::path& path);

}  // namespace spide::published
