#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "spide/work/table.hpp"

namespace spide::published {

/// One published mean, and ours.
struct Cell {
    std::string table;
    std::string metric;
    std::string design;
    std::string arm;    ///< The method, with its df method and combiner where the table has them.
    std::string point;  ///< The design point: the table's remaining keys.
    double published = 0;
    double ours = 0;
    double n_ours = 0;
    double se = 0;     ///< Of the difference, with the published SD on both sides.
    double floor = 0;  ///< A difference up to this is too small to matter.
    /// Type-I error, raw power and recall of the celltype-response design: what the study is judged by.
    bool is_target = false;

    /// NaN where the published replicates were all alike.
    [[nodiscard]] double z() const;
    /// Within three standard errors, or the floor.
    [[nodiscard]] bool agrees() const;
};

/// Every mean of the published CSV files in `folder` that `tables` has too. Throws InputError where a file
/// is missing or damaged, or where two of our rows answer to one published row.
[[nodiscard]] std::vector<Cell> compare(std::span<const Table> tables, const std::filesystem::path& folder);

}  // namespace spide::published
