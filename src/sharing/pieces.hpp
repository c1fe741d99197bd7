#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "spide/analysis/null_sets.hpp"
#include "spide/work/record.hpp"

namespace spide::sharing {

/// One job of a fit: an index type, or a null data set.
struct Piece {
    std::optional<NullKind> null;  ///< Empty for an index type.
    std::uint32_t number = 0;

    [[nodiscard]] static Piece of(JobId id);
    [[nodiscard]] JobId id() const;
    [[nodiscard]] std::string file_name() const;
};

/// The file appears whole or not at all, and has a checksum.
void save_piece(const std::filesystem::path& folder, Piece piece, std::string_view bytes);

/// Nothing if the file is missing or damaged.
[[nodiscard]] std::optional<std::string> load_piece(const std::filesystem::path& folder, Piece piece);

}  // namespace spide::sharing
