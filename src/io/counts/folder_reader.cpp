#include <fmt/format.h>

#include <algorithm>

#include "io/counts/count_source.hpp"
#include "io/counts/matrix_market.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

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

CountSource open_matrix_market(const InputFiles& files) {
    const fs::path& features = files.features;
    const fs::path& barcodes = files.barcodes;
    const fs::path folder = files.counts.parent_path();
    if (features.empty()) {
        throw InputError(
            fmt::format("{}: there is no such file, nor genes.tsv. List the matrix's genes in it.",
                        (folder / (files.prefix + "features.tsv")).string()));
    }
    if (barcodes.empty()) {
        throw InputError(
            fmt::format("{}: there is no such file, so nothing says which cell each column of the matrix is. "
                        "List their ids in it. If cells.csv starts with the ids and is still in the matrix's "
                        "order, this does it: tail -n +2 cells.csv | cut -d, -f1 > barcodes.tsv",
                        (folder / (files.prefix + "barcodes.tsv")).string()));
    }

    CountSource source;
    source.about.matrix = files.counts.filename().string();
    source.features = read_features(features);
    read_list(barcodes, max_cells, [&](const CsvReader& tsv) { source.cell_ids.emplace_back(tsv.text(0)); });
    source.cell_id_file = barcodes;
    const auto reader =
        std::make_shared<MatrixMarketReader>(files.counts, ExpectedSize{source.features.ids.size(), features},
                                             ExpectedSize{source.cell_ids.size(), barcodes});
    source.read = [reader](CountSink& sink) { reader->read(sink); };
    return source;
}

}  // namespace spide
