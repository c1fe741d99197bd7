#include "cohort_arguments.hpp"

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

namespace spide::cli {

void add_cohort_options(po::options_description& options, CohortReadOptions& read_options) {
    // Boost would read a path only up to its first space.
    const auto file = [](std::filesystem::path& path) {
        return po::value<std::string>()->value_name("FILE")->notifier(
            [&path](const std::string& text) { path = text; });
    };
    const auto name = [](std::string& text) { return po::value(&text)->value_name("NAME"); };
    CohortColumns& columns = read_options.columns;
    auto add = options.add_options();
    add("cells", file(read_options.cells), "a CSV or TSV with a row for each cell, joined by id");
    add("samples", file(read_options.samples), "a CSV or TSV with a row for each sample, joined by name");
    add("layer", name(read_options.layer), "where an .h5ad has its counts: X (default), raw or a layer");
    add("gene-ids", po::bool_switch(&read_options.gene_ids), "call genes by their ids, not their names");
    add("reference", name(read_options.reference_condition),
        "the condition to compare with (default: the lower number, or the first in the alphabet)");
    add("tested", name(read_options.tested_condition), "the other condition, if there are more than two");
    add("id-column", name(columns.cell_id), "the column of cell ids in the table of cells");
    add("sample-column", name(columns.sample), "the column of patients, who are the replicates");
    add("section-column", name(columns.section),
        "the column of tissue sections, each with its own coordinates; or none");
    add("condition-column", name(columns.condition), "the column of conditions");
    add("strata-column", name(columns.stratum),
        "the column of batches to compare conditions within; or none");
    add("type-column", name(columns.cell_type), "the column of cell types");
    add("x-column", name(columns.x), "the column of x coordinates");
    add("y-column", name(columns.y), "the column of y coordinates");
    add("obsm", name(read_options.obsm),
        "the entry of an .h5ad's obsm that holds x and y (default: spatial)");
}

void print_input_notes(const CohortInput& input) {
    for (const std::string& line : describe(input)) fmt::print("{}\n", line);
}

}  // namespace spide::cli
