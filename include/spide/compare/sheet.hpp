#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/linear/design.hpp"

namespace spide::compare {

/// One ROI of one file, or one row of a table of means.
struct SheetRow {
    std::string name;  ///< No other row has it.
    linear::SampleLabels labels;
    /// Both exist, unless they are empty.
    std::filesystem::path file{};
    std::filesystem::path mask{};
    std::string region{};
    std::size_t line = 0;
};

struct Sheet {
    std::filesystem::path path;
    std::vector<std::string> columns{};
    /// Those that are neither a covariate nor known by their name.
    std::vector<std::string> unused_columns{};
    std::vector<SheetRow> rows{};
    std::vector<linear::Covariate> covariates{};
    /// The ions that the masks were drawn from, where the sheet is an earlier run's samples.csv.
    std::vector<std::string> drawn_from{};
    linear::Design design{};

    [[nodiscard]] bool has_masks() const;
    /// Throws InputError("PATH, line N: message").
    [[noreturn]] void fail(const SheetRow& row, std::string_view message) const;
};

/// What a sheet's rows stand for, and so whether it needs the column `file` or `sample`.
enum class SheetOf { images, means };

/// Paths count from the sheet's folder. Throws InputError, also for a design that cannot be fitted.
[[nodiscard]] Sheet read_sheet(const std::filesystem::path& path, SheetOf rows,
                               std::span<const std::string> covariates = {});

/// The column `mz`, ascending and without repeats. Throws InputError.
[[nodiscard]] std::vector<double> read_mz_list(const std::filesystem::path& path);

}  // namespace spide::compare
