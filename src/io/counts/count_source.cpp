#include "io/counts/count_source.hpp"

#include <fmt/format.h>

#include "io/counts/unread_formats.hpp"
#include "io/hdf5/node.hpp"
#include "io/table/column_roles.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

void refuse_option(const fs::path& path, std::string_view option, const std::string& value) {
    if (value.empty()) return;
    throw InputError(fmt::format("{}: it is not an .h5ad, so {} {} has no meaning. Leave it out.",
                                 path.string(), option, excerpt(value)));
}

CountSource open_hdf5(const fs::path& path, const CohortReadOptions& options) {
    if (!fs::is_regular_file(path) || !Hdf5Node::is_hdf5(path)) refuse_input(path);
    const Hdf5Node root(path);
    if (root.find("obs") || root.find("var")) return open_h5ad(root, options);
    refuse_option(path, "--obsm", options.obsm);
    return open_tenx(root, options.layer);
}

/// Some Xenium folders have their cells only in Parquet.
void refuse_parquet_cells(const InputFiles& files) {
    for (const char* name : {"cells.parquet", "cells.parquet.gz"}) {
        const fs::path cells =
            (files.given == files.counts ? files.given.parent_path() : files.given) / (files.prefix + name);
        if (fs::exists(cells)) refuse_binary_table(cells);
    }
}

}  // namespace

CountSource open_counts(const InputFiles& files, const CohortReadOptions& options, bool alone) {
    using enum InputFiles::Layout;
    const fs::path& path = files.given;
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) {
        throw InputError(fmt::format(
            "{}: {}. Check the path.", path.string(),
            status.type() == fs::file_type::not_found ? "there is no such file or folder" : error.message()));
    }
    if (files.layout == other) return open_hdf5(path, options);
    refuse_option(path, "--obsm", options.obsm);
    if (files.layout != xenium) refuse_option(path, "--layer", options.layer);
    if (files.layout == cosmx) return open_cosmx(files, options);
    if (files.layout == merscope) return open_merscope(files, options);

    CountSource source =
        files.layout == xenium ? open_hdf5(files.counts, options) : open_matrix_market(files);
    if (source.table) return source;
    if (files.cells.empty()) {
        if (options.cells.empty() || files.given != files.counts) refuse_parquet_cells(files);
    } else if (is_xenium_table(files.cells)) {
        add_xenium_table(files.cells, options, source);
    } else if (options.cells.empty() || !alone || (files.layout == xenium && files.given != files.counts)) {
        source.table = read_table(files.cells, wanted_columns(options));
        source.table_ids = options.cells.empty() ? options.columns.cell_id : "";
    }
    return source;
}

}  // namespace spide
