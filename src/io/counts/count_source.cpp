#include "io/counts/count_source.hpp"

#include <fmt/format.h>

#include "io/hdf5/node.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

std::string_view remedy_for(const fs::path& path) {
    const std::string name = lower_case(path.filename().string());
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (has(".mtx")) return "Give the folder that holds it.";
    if (has("exprmat"))
        return "Convert CosMx's flat files first: squidpy.read.nanostring(...).write_h5ad(\"cohort.h5ad\").";
    if (has(".csv") || has(".tsv"))
        return "A table of cells goes after --cells. Convert a table of counts to an .h5ad first.";
    if (has(".rds") || has(".rda")) return "Save it from R with zellkonverter::writeH5AD().";
    if (has(".h5") && name.ends_with(".gz")) return "Unpack it with gunzip first.";
    return has(".h5") ? "It does not start as HDF5 does; copy or export it again."
                      : "Convert it to one of them.";
}

void refuse_option(const fs::path& path, std::string_view option, const std::string& value) {
    if (value.empty()) return;
    throw InputError(fmt::format("{}: it is not an .h5ad, so {} {} has no meaning. Leave it out.",
                                 path.string(), option, excerpt(value)));
}

}  // namespace

CountSource open_counts(const fs::path& path, const CohortReadOptions& options) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) {
        throw InputError(fmt::format(
            "{}: {}. Check the path.", path.string(),
            status.type() == fs::file_type::not_found ? "there is no such file or folder" : error.message()));
    }
    if (fs::is_directory(status)) {
        refuse_option(path, "--layer", options.layer);
        refuse_option(path, "--obsm", options.obsm);
        return open_matrix_folder(path);
    }
    if (!fs::is_regular_file(status) || !Hdf5Node::is_hdf5(path)) {
        throw InputError(fmt::format("{}: it is not an .h5ad, a 10x .h5 or a matrix folder. {}",
                                     path.string(), remedy_for(path)));
    }
    const Hdf5Node root(path);
    if (root.find("obs") || root.find("var")) return open_h5ad(root, options);
    refuse_option(path, "--obsm", options.obsm);
    return open_tenx(root, options.layer);
}

}  // namespace spide
