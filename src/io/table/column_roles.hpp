#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/table/metadata_table.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// A fact that a column can hold.
struct Role {
    std::string_view what;    ///< Its name in messages, such as "cell types".
    std::string_view option;  ///< The option that names its column, such as "--type-column".
    std::string CohortColumns::*column;
    /// The names that are tried by default. The first is that of a cohort folder.
    std::span<const std::string_view> usual_names;
};

namespace roles {
extern const Role cell_id, sample, section, condition, stratum, cell_type;
/// Their usual names come in pairs.
extern const Role x, y;
}  // namespace roles

/// What an option says to read no column of sections or strata.
inline constexpr std::string_view no_column = "none";

/// Columns that tell sections apart in some data sets, and parts of one section in others.
[[nodiscard]] std::span<const std::string_view> possible_section_names();

/// Columns that may say to which of several inputs a row belongs.
[[nodiscard]] std::span<const std::string_view> usual_input_names();

/// Columns that the readers of vendors' files add: the centroids in micrometres, in the slide's frame; and
/// the groups of fields of view that touch each other.
inline constexpr std::string_view vendor_x = "vendor_x";
inline constexpr std::string_view vendor_y = "vendor_y";
inline constexpr std::string_view vendor_fields = "vendor_fields";

/// What the table of an .h5ad calls the first or the second column of an entry of obsm.
[[nodiscard]] std::string obsm_column(std::string_view entry, std::size_t axis);

/// The columns that the options name, --obsm included. Throws InputError if they contradict each other.
[[nodiscard]] CohortColumns named_columns(const CohortReadOptions& options);

/// All that could be chosen.
[[nodiscard]] WantedColumns wanted_columns(const CohortReadOptions& options);

}  // namespace spide
