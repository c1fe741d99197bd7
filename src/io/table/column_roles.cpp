#include "io/table/column_roles.hpp"

#include <fmt/format.h>

#include "spide/error.hpp"

namespace spide {
namespace {

constexpr std::string_view id_names[] = {
    "cell_id", "barcode",  "barcodes",  "cell",       "cell_name",
    "id",      "EntityID", "obs_names", "Unnamed: 0", MetadataTable::index_name};
constexpr std::string_view sample_names[] = {
    "sample_id",  "sample", "samples", "patient", "patient_id", "donor", "donor_id", "subject",
    "subject_id", "case",   "case_id", "animal",  "animal_id",  "mouse", "mouse_id", "individual"};
constexpr std::string_view section_names[] = {"section", "section_id", "image",     "image_id",
                                              "slice",   "slice_id",   "library_id"};
constexpr std::string_view condition_names[] = {"condition", "group",  "treatment", "response", "disease",
                                                "diagnosis", "status", "stage",     "genotype"};
constexpr std::string_view stratum_names[] = {"stratum", "strata"};
constexpr std::string_view type_names[] = {"cell_type", "cell_types", "cell_class", "annotation", "cluster"};
// Columns in pixels are left to be named, so that nobody takes them for micrometres unawares.
constexpr std::string_view x_names[] = {"x",          vendor_x,          "x_centroid",
                                        "centroid_x", "center_x",        "spatial_x",
                                        "sdimx",      "obsm/spatial[0]", "obsm/X_spatial[0]"};
constexpr std::string_view y_names[] = {"y",          vendor_y,          "y_centroid",
                                        "centroid_y", "center_y",        "spatial_y",
                                        "sdimy",      "obsm/spatial[1]", "obsm/X_spatial[1]"};
constexpr std::string_view part_names[] = {"fov",   "roi",      "roi_id",     "core", "core_id",
                                           "slide", "slide_id", "orig.ident", "batch"};
constexpr std::string_view input_names[] = {"section_id", "input",    "folder", "file",
                                            "slide",      "slide_id", "region"};

}  // namespace

namespace roles {
const Role cell_id{"cell ids", "--id-column", &CohortColumns::cell_id, id_names};
const Role sample{"samples", "--sample-column", &CohortColumns::sample, sample_names};
const Role section{"sections", "--section-column", &CohortColumns::section, section_names};
const Role condition{"conditions", "--condition-column", &CohortColumns::condition, condition_names};
const Role stratum{"strata", "--strata-column", &CohortColumns::stratum, stratum_names};
const Role cell_type{"cell types", "--type-column", &CohortColumns::cell_type, type_names};
const Role x{"x coordinates", "--x-column", &CohortColumns::x, x_names};
const Role y{"y coordinates", "--y-column", &CohortColumns::y, y_names};
}  // namespace roles

std::span<const std::string_view> possible_section_names() {
    return part_names;
}

std::span<const std::string_view> usual_input_names() {
    return input_names;
}

std::string obsm_column(std::string_view entry, std::size_t axis) {
    return fmt::format("obsm/{}[{}]", entry, axis);
}

CohortColumns named_columns(const CohortReadOptions& options) {
    CohortColumns columns = options.columns;
    if (columns.x.empty() != columns.y.empty())
        throw InputError("--x-column and --y-column go together. Give both, or neither.");
    if (!columns.x.empty() && columns.x == columns.y)
        throw InputError("--x-column and --y-column are the same. Name two columns.");
    if (!options.obsm.empty()) {
        if (!columns.x.empty())
            throw InputError("--obsm and --x-column both give coordinates. Leave one out.");
        columns.x = obsm_column(options.obsm, 0);
        columns.y = obsm_column(options.obsm, 1);
    }
    return columns;
}

WantedColumns wanted_columns(const CohortReadOptions& options) {
    const CohortColumns named = named_columns(options);
    WantedColumns wanted;
    const auto want = [&](std::set<std::string>& names, const Role& role) {
        if (!(named.*role.column).empty()) names.insert(folded(named.*role.column));
        for (const std::string_view name : role.usual_names) names.insert(folded(name));
    };
    using namespace roles;
    for (const Role* role : {&cell_id, &sample, &section, &condition, &stratum, &cell_type})
        want(wanted.labels, *role);
    for (const Role* role : {&x, &y}) want(wanted.numbers, *role);
    for (const std::string_view name : part_names) wanted.labels.insert(folded(name));
    for (const std::string_view name : input_names) wanted.labels.insert(folded(name));
    for (const std::string& name : options.covariates) wanted.labels.insert(folded(name));
    return wanted;
}

}  // namespace spide
