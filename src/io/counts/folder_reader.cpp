#include <fmt/format.h>

#include <algorithm>

#include "io/counts/count_source.hpp"
#include "io/counts/matrix_market.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

/// The first of the names that the folder has, each as given or with `.gz` added or removed; or empty.
fs::path find_file(const fs::path& folder, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        const fs::path named = folder / name;
        const fs::path other = named.extension() == ".gz" ? folder / named.stem() : fs::path{named} += ".gz";
        std::error_code unreadable;
        for (const fs::path& path : {named, other}) {
            if (fs::exists(path, unreadable) || unreadable) return path;
        }
    }
    return {};
}

[[noreturn]] void refuse_folder_without_matrix(const fs::path& folder) {
    if (!find_file(folder, {".zgroup", "zarr.json"}).empty()) {
        throw InputError(
            fmt::format("{}: it is a Zarr store, which is not read. Load its table in Python, and save it "
                        "with write_h5ad(\"cohort.h5ad\").",
                        folder.string()));
    }
    std::vector<std::string> candidates;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
        const fs::path name = entry.path().filename();
        if (name.extension() == ".h5" || name.extension() == ".h5ad" ||
            lower_case(name.string()).find("exprmat") != std::string::npos ||
            (entry.is_directory(unreadable) && name.string().find("matrix") != std::string::npos)) {
            candidates.push_back(name.string());
        }
    }
    std::ranges::sort(candidates);
    throw InputError(fmt::format(
        "{}: there is no such file. A matrix folder has matrix.mtx, features.tsv and barcodes.tsv, gzipped "
        "or not.{}",
        (folder / "matrix.mtx.gz").string(),
        candidates.empty() ? ""
                           : fmt::format(" Or give what holds the counts here: {}.", listed(candidates))));
}

/// Calls `use(tsv)` on each row of a list, whose first column must hold an id.
template <class Use>
void read_list(const fs::path& path, std::size_t limit, const Use& use) {
    auto tsv = CsvReader::without_header(path, '\t');
    std::size_t n_rows = 0;
    while (tsv.next()) {
        if (tsv.text(0).empty()) tsv.fail("the first column is empty. Give every row an id.");
        if (++n_rows > limit) tsv.fail(fmt::format("the limit is {} ids. Keep fewer.", limit));
        use(tsv);
    }
    if (n_rows == 0) fail_at_line(path, 1, "the file is empty. It needs one id on each line.");
}

Features read_features(const fs::path& path) {
    Features features{path};
    read_list(path, max_genes, [&](const CsvReader& tsv) {
        features.ids.emplace_back(tsv.text(0));
        features.names.emplace_back(tsv.text(1));
        features.types.emplace_back(tsv.text(2));
    });
    // Some lists have no names, and the type comes second.
    if (std::ranges::count(features.names, "Gene Expression") > 0) {
        features.types = std::exchange(features.names, features.ids);
    }
    return features;
}

}  // namespace

MatrixFolderFiles find_matrix_files(const fs::path& folder) {
    return {.matrix = find_file(folder, {"matrix.mtx.gz"}),
            .features = find_file(folder, {"features.tsv", "genes.tsv", "genes.txt"}),
            .barcodes = find_file(folder, {"barcodes.tsv", "barcodes.txt"}),
            .cells = find_file(folder, {"cells.csv", "cells.tsv"})};
}

CountSource open_matrix_folder(const fs::path& folder) {
    const auto [matrix, features, barcodes, cells] = find_matrix_files(folder);
    if (matrix.empty()) refuse_folder_without_matrix(folder);
    if (features.empty()) {
        throw InputError(
            fmt::format("{}: there is no such file, nor genes.tsv. List the matrix's genes in it.",
                        (folder / "features.tsv").string()));
    }
    if (barcodes.empty()) {
        throw InputError(fmt::format(
            "{}: there is no such file, so nothing says which cell each column of the matrix is. List their "
            "ids in it. If cells.csv starts with the ids and is still in the matrix's order, this does it: "
            "tail -n +2 cells.csv | cut -d, -f1 > barcodes.tsv",
            (folder / "barcodes.tsv").string()));
    }

    CountSource source;
    source.matrix = matrix.filename().string();
    source.features = read_features(features);
    read_list(barcodes, max_cells, [&](const CsvReader& tsv) { source.cell_ids.emplace_back(tsv.text(0)); });
    source.cell_id_file = barcodes;
    source.default_cells = cells;
    const auto reader =
        std::make_shared<MatrixMarketReader>(matrix, ExpectedSize{source.features.ids.size(), features},
                                             ExpectedSize{source.cell_ids.size(), barcodes});
    source.read = [reader](CountSink& sink) { reader->read(sink); };
    return source;
}

}  // namespace spide
