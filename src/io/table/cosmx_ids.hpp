#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/table/metadata_table.hpp"

namespace spide {

/// "1000_12" for cell 1000 of field of view 12, as squidpy, spatialdata-io and Seurat spell it.
[[nodiscard]] std::string cosmx_id(std::string_view cell, std::string_view fov);

/// The same for AtoMx's "c_1_12_1000", whose first number is the slide's; nothing for any other text.
[[nodiscard]] std::optional<std::string> from_atomx_id(std::string_view id);

/// Whether the column's first id is one of AtoMx.
[[nodiscard]] bool has_atomx_ids(const MetadataColumn& column);

/// A column of them, made from the columns `cell_ID` and `fov`, if the table has both.
[[nodiscard]] std::optional<MetadataColumn> paired_cosmx_ids(const MetadataTable& table);

}  // namespace spide
