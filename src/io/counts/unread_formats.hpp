#pragma once

#include <filesystem>

namespace spide {

/// Throws InputError for a file or a folder whose counts are not read, with what converts it.
[[noreturn]] void refuse_input(const std::filesystem::path& path);

/// Throws InputError, with what converts it, if the file's name is that of Parquet or a spreadsheet.
void refuse_binary_table(const std::filesystem::path& file);

}  // namespace spide
