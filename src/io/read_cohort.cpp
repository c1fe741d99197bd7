#include "spide/io/cohort_input.hpp"

#include "io/cells/join.hpp"
#include "io/cells/select_cells.hpp"
#include "io/counts/count_source.hpp"

namespace spide {

CohortInput read_cohort(const std::filesystem::path& path, const CohortReadOptions& options) {
    CountSource source = open_counts(path, options);
    KeptGenes genes = select_genes(source.features, options.gene_ids);
    CohortInput input;
    input.format = source.format;
    input.matrix = source.matrix;
    input.dropped_features = std::move(genes.dropped);
    input.n_renamed_genes = genes.n_renamed;
    input.cohort.genes = std::move(genes.names);
    const Subset cells = select_cells(join_tables(source, options), options, input);

    CountSink sink(path, genes.selection, cells);
    source.read(sink);
    input.cohort.counts = std::move(sink).finish();
    return input;
}

std::vector<std::filesystem::path> cohort_input_files(const std::filesystem::path& path,
                                                      const CohortReadOptions& options) {
    std::error_code unreadable;
    const MatrixFolderFiles found = std::filesystem::is_directory(path, unreadable)
                                        ? find_matrix_files(path)
                                        : MatrixFolderFiles{path, {}, {}, {}};
    std::vector files{found.matrix, found.features, found.barcodes,
                      options.cells.empty() ? found.cells : options.cells, options.samples};
    std::erase(files, std::filesystem::path{});
    return files;
}

}  // namespace spide
