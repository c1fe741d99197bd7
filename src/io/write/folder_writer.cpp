#include "spide/io/cohort_folder.hpp"

#include <array>

#include "io/counts/matrix_market.hpp"
#include "io/write/label_columns.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view matrix_name = "matrix.mtx.gz";
constexpr std::string_view features_name = "features.tsv";
constexpr std::string_view barcodes_name = "barcodes.tsv";
constexpr std::string_view cells_name = "cells.csv";

std::string_view name_of(GeneCategory category) {
    switch (category) {
        case GeneCategory::marker:
            return "marker";
        case GeneCategory::housekeeping:
            return "housekeeping";
        case GeneCategory::background:
            break;
    }
    return "background";
}

std::string_view name_of(StressEffect effect) {
    constexpr std::array names{"none", "shared", "level", "density", "potential"};
    return names.at(static_cast<std::size_t>(effect));
}

void write_genes(const fs::path& folder, const Cohort& cohort) {
    CsvWriter features(folder / features_name, '\t');
    for (const std::string& gene : cohort.genes) features.row(gene, gene, "Gene Expression");
    features.close();
}

void write_cells(const fs::path& folder, const Cohort& cohort) {
    const auto ids = numbered_cell_ids(cohort.cells.size());
    const auto columns = cell_labels(cohort);
    CsvWriter barcodes(folder / barcodes_name, '\t');
    CsvWriter cells(folder / cells_name);
    cells.field("cell_id");
    for (const CellLabels& column : columns) cells.field(column.name);
    cells.row("x", "y");
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        barcodes.row(ids[i]);
        cells.field(ids[i]);
        for (const CellLabels& column : columns) cells.field(column.levels[column.codes[i]]);
        cells.row(cohort.cells[i].x, cohort.cells[i].y);
    }
    barcodes.close();
    cells.close();
}

}  // namespace

void write_cohort_folder(const fs::path& folder, const Cohort& cohort) {
    fs::create_directories(folder);
    // The matrix goes first and comes last, so an interrupted write never leaves a mix of two cohorts
    // that can be read.
    fs::remove(folder / matrix_name);
    write_genes(folder, cohort);
    write_cells(folder, cohort);
    write_matrix_market(folder / matrix_name, cohort.counts);
}

void write_truth(const fs::path& path, const Cohort& cohort, const Truth& truth) {
    CsvWriter csv(path);
    csv.row("gene", "category", "marker_of", "planted", "mean", "psi", "flat", "stress");
    for (std::size_t g = 0; g < cohort.genes.size(); ++g) {
        const GeneTruth& gene = truth.genes.at(g);
        csv.row(cohort.genes[g], name_of(gene.category),
                gene.marker_of ? cohort.types[*gene.marker_of] : "NA",
                int{gene.effect == GeneEffect::planted}, gene.mean, gene.psi,
                int{gene.effect == GeneEffect::flat}, name_of(gene.stress));
    }
    csv.close();
}

std::vector<fs::path> cohort_folder_files(const fs::path& folder) {
    return {folder / matrix_name, folder / features_name, folder / barcodes_name, folder / cells_name};
}

}  // namespace spide
