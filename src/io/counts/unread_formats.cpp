#include "io/counts/unread_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/counts/input_files.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

/// The lines name the file as Python and R would quote it.
std::string quoted_path(const fs::path& path) {
    return fmt::format("{:?}", path.string());
}

[[noreturn]] void refuse_path(const fs::path& path, std::string_view message) {
    throw InputError(fmt::format("{}: {}", path.string(), message));
}

bool name_has(const fs::path& path, std::string_view part) {
    return lower_case(path.filename().string()).find(part) != std::string::npos;
}

[[noreturn]] void refuse_zarr(const fs::path& path) {
    refuse_path(path,
                fmt::format("it is a Zarr store, which is not read. Convert it in Python:\n"
                            "  import anndata\n"
                            "  anndata.read_zarr({}).write_h5ad(\"cohort.h5ad\")\n"
                            "In a SpatialData store, add the table to the path, as in \"/tables/table\".",
                            quoted_path(path)));
}

[[noreturn]] void refuse_folder(const fs::path& folder) {
    std::error_code unreadable;
    const auto has = [&](const char* name) { return fs::exists(folder / name, unreadable); };
    if (has(".zgroup") || has("zarr.json")) refuse_zarr(folder);
    if (has("binned_outputs") || has("spatial/tissue_positions.parquet")) {
        refuse_path(
            folder,
            fmt::format(
                "it is Visium HD's, whose bins are not cells, and whose positions are in Parquet. To take "
                "bins of 8 µm for cells, convert it in Python, and give their types with --cells:\n"
                "  import pandas, scanpy\n"
                "  bins = {}\n"
                "  a = scanpy.read_10x_h5(bins + \"/filtered_feature_bc_matrix.h5\")\n"
                "  at = pandas.read_parquet(bins + "
                "\"/spatial/tissue_positions.parquet\").set_index(\"barcode\")\n"
                "  a.obsm[\"spatial\"] = 8.0 * at.loc[a.obs_names, [\"array_col\", "
                "\"array_row\"]].to_numpy()\n"
                "  a.write_h5ad(\"section.h5ad\")",
                quoted_path(has("binned_outputs") ? folder / "binned_outputs/square_008um" : folder)));
    }
    std::vector<std::string> candidates;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
        const fs::path& path = entry.path();
        if (name_has(path, "matrix.tar") || (name_has(path, ".h5") && path.extension() == ".gz"))
            refuse_path(path, name_has(path, ".tar") ? "Unpack it with tar -xf first."
                                                     : "Unpack it with gunzip first.");
        if (name_has(path, ".h5") || entry.is_directory(unreadable))
            candidates.push_back(path.filename().string());
    }
    std::ranges::sort(candidates);
    refuse_path(
        folder,
        fmt::format("it holds no matrix.mtx.gz, nor Xenium's cell_feature_matrix.h5, CosMx's "
                    "*_exprMat_file.csv or MERSCOPE's cell_by_gene.csv. Give the files or folders that hold "
                    "the counts{}.",
                    candidates.empty() ? "" : fmt::format("; here there are {}", listed(candidates, 6))));
}

}  // namespace

void refuse_binary_table(const fs::path& file) {
    if (name_has(file, ".parquet")) {
        const std::string_view unpack =
            file.extension() == ".gz" ? "Unpack it with gunzip, and convert" : "Convert";
        refuse_path(file,
                    fmt::format("Parquet is not read. {} it in Python:\n"
                                "  import pandas\n"
                                "  t = pandas.read_parquet({})\n"
                                "  t.apply(lambda c: c.map(lambda v: v.decode() if isinstance(v, bytes) else "
                                "v)).to_csv({}, index=False)",
                                unpack, quoted_path(file.parent_path() / (bare_name(file) + ".parquet")),
                                quoted_path(file.parent_path() / (bare_name(file) + ".csv.gz"))));
    }
    if (lower_case(file.extension().string()).starts_with(".xls"))
        refuse_path(file, "a workbook is not read. Save it as \"CSV UTF-8\".");
}

void refuse_input(const fs::path& path) {
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable)) refuse_folder(path);
    refuse_binary_table(path);
    if (name_has(path, ".zarr")) refuse_zarr(path);
    if (name_has(path, ".rds") || name_has(path, ".rda")) {
        refuse_path(
            path,
            fmt::format("R objects are not read. Convert it in R, with the coordinates as columns x and y of "
                        "the cells:\n"
                        "  x <- {}\n"
                        "  if (inherits(x, \"Seurat\")) x <- Seurat::as.SingleCellExperiment(x)\n"
                        "  zellkonverter::writeH5AD(x, \"cohort.h5ad\", X_name = \"counts\")",
                        fmt::format(fmt::runtime(name_has(path, ".rds") ? "readRDS({})" : "get(load({}))"),
                                    quoted_path(path))));
    }
    std::string_view remedy = "Convert it to one of them.";
    if (name_has(path, ".h5")) remedy = "It does not start as HDF5 does; copy or export it again.";
    if (name_has(path, ".h5") && path.extension() == ".gz") remedy = "Unpack it with gunzip first.";
    if (name_has(path, ".tar") || name_has(path, ".zip")) remedy = "Unpack it first.";
    if (name_has(path, ".mtx")) remedy = "Call it matrix.mtx, and give the folder that holds it.";
    if (name_has(path, ".csv") || name_has(path, ".tsv"))
        remedy = "A table of cells goes after --cells. Convert a table of counts to an .h5ad first.";
    refuse_path(
        path, fmt::format("it is not an .h5ad, a 10x .h5, a matrix folder or a vendor's folder. {}", remedy));
}

}  // namespace spide
