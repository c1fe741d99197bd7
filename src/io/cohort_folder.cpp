#include "spide/io/cohort_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "io/cell_table.hpp"
#include "io/matrix_market.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view matrix_name = "matrix.mtx.gz";
constexpr std::string_view features_name = "features.tsv";
constexpr std::string_view barcodes_name = "barcodes.tsv";
constexpr std::string_view cells_name = "cells.csv";
constexpr std::string_view truth_name = "truth.csv";

constexpr std::size_t max_genes = 1'000'000;
constexpr std::size_t max_cells = 100'000'000;

/// The named file or, failing that, the same with `.gz` added or removed.
fs::path find_file(const fs::path& folder, std::string_view name) {
    const fs::path named = folder / name;
    const fs::path other = named.extension() == ".gz" ? folder / named.stem() : fs::path{named} += ".gz";
    std::error_code unreadable;
    for (const fs::path& path : {named, other}) {
        if (fs::exists(path, unreadable) || unreadable) return path;
    }
    throw InputError(fmt::format("{}: there is no such file. A cohort is a folder with {}, {}, {} and {}.",
                                 named.string(), matrix_name, features_name, barcodes_name, cells_name));
}

IdList read_ids(const fs::path& path, std::size_t limit) {
    IdList list{path, {}, {}};
    std::unordered_map<std::string, std::size_t> first_lines;
    auto tsv = CsvReader::without_header(path, '\t');
    while (tsv.next()) {
        const std::string_view id = tsv.text(0);
        if (id.empty()) tsv.fail("the first column is empty. Give every row an id.");
        if (list.ids.size() == limit) tsv.fail(fmt::format("the limit is {} ids. Keep fewer.", limit));
        if (const auto [first, is_new] = first_lines.emplace(id, tsv.line()); !is_new) {
            tsv.fail(fmt::format("the id {} is also on line {}. Make the ids unique.", excerpt(id),
                                 first->second));
        }
        list.ids.emplace_back(id);
        list.lines.push_back(tsv.line());
    }
    if (list.ids.empty()) fail_at_line(path, 1, "the file is empty. It needs one id on each line.");
    return list;
}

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

void write_genes(const fs::path& folder, const Cohort& cohort, const Truth& truth) {
    CsvWriter features(folder / features_name, '\t');
    CsvWriter truths(folder / truth_name);
    truths.row("gene", "category", "marker_of", "planted", "mean", "psi", "flat", "stress");
    for (std::size_t g = 0; g < cohort.genes.size(); ++g) {
        const GeneTruth& gene = truth.genes.at(g);
        features.row(cohort.genes[g], cohort.genes[g], "Gene Expression");
        truths.row(cohort.genes[g], name_of(gene.category),
                   gene.marker_of ? cohort.types[*gene.marker_of] : "NA",
                   int{gene.effect == GeneEffect::planted}, gene.mean, gene.psi,
                   int{gene.effect == GeneEffect::flat}, name_of(gene.stress));
    }
    features.close();
    truths.close();
}

void write_cells(const fs::path& folder, const Cohort& cohort) {
    CsvWriter barcodes(folder / barcodes_name, '\t');
    CsvWriter cells(folder / cells_name);
    cells.row("cell_id", "sample_id", "condition", "cell_type", "x", "y");
    const std::size_t digits = std::max<std::size_t>(5, std::to_string(cohort.cells.size()).size());
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const Cell& cell = cohort.cells[i];
        const Sample& sample = cohort.samples[cell.sample];
        const std::string id = fmt::format("c{:0{}}", i + 1, digits);
        barcodes.row(id);
        cells.row(id, sample.name, sample.responder ? cohort.tested_condition : cohort.reference_condition,
                  cohort.types[cell.type], cell.x, cell.y);
    }
    barcodes.close();
    cells.close();
}

}  // namespace

Cohort read_cohort_folder(const fs::path& folder, const CohortReadOptions& options) {
    const fs::path matrix = find_file(folder, matrix_name);
    IdList genes = read_ids(find_file(folder, features_name), max_genes);
    const IdList barcodes = read_ids(find_file(folder, barcodes_name), max_cells);
    Cohort cohort = read_cell_table(find_file(folder, cells_name), barcodes, options);
    cohort.counts =
        read_matrix_market(matrix, {genes.ids.size(), genes.path}, {barcodes.ids.size(), barcodes.path});
    cohort.genes = std::move(genes.ids);
    return cohort;
}

void write_cohort_folder(const fs::path& folder, const Cohort& cohort, const Truth& truth) {
    fs::create_directories(folder);
    // The matrix goes first and comes last, so an interrupted write never leaves a mix of two cohorts
    // that can be read.
    fs::remove(folder / matrix_name);
    write_genes(folder, cohort, truth);
    write_cells(folder, cohort);
    write_matrix_market(folder / matrix_name, cohort.counts);
}

std::vector<fs::path> cohort_folder_files(const fs::path& folder) {
    return {folder / matrix_name, folder / features_name, folder / barcodes_name, folder / cells_name,
            folder / truth_name};
}

}  // namespace spide
