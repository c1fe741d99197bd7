#include "spide/io/cohort_folder.hpp"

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

void write_genes(const fs::path& folder, const Cohort& cohort) {
    CsvWriter features(folder / features_name, '\t');
    for (const std::string& gene : cohort.genes) features.row(gene, gene, "Gene Expression");
    features.close();
}

void write_cells(const fs::path& folder, const Cohort& cohort) {
    const auto ids = numbered_cell_ids(cohort.cells.size());
    const auto columns = cell_labels(cohort);
    const auto numbers = cell_values(cohort);
    CsvWriter barcodes(folder / barcodes_name, '\t');
    CsvWriter cells(folder / cells_name);
    cells.field("cell_id");
    for (const CellLabels& column : columns) cells.field(column.name);
    for (const CellValues& column : numbers) cells.field(column.name);
    cells.row("x", "y");
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        barcodes.row(ids[i]);
        cells.field(ids[i]);
        for (const CellLabels& column : columns) cells.field(column.levels[column.codes[i]]);
        for (const CellValues& column : numbers) cells.field(column.values[i]);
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
    write_matrix_market(folder / matrix_name, cohort);
}

std::vector<fs::path> cohort_folder_files(const fs::path& folder) {
    return {folder / matrix_name, folder / features_name, folder / barcodes_name, folder / cells_name};
}

}  // namespace spide
