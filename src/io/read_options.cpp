#include <fmt/format.h>

#include <array>

#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

using Options = CohortReadOptions;
using enum ReadOption::Type;

template <auto Member>
void set(Options& options, const std::string& text) {
    options.*Member = text;
}

template <auto Column>
void set_column(Options& options, const std::string& text) {
    options.columns.*Column = text;
}

/// Commas separate the names, and `\,` is a comma within one.
template <auto Member>
void set_list(Options& options, const std::string& text) {
    std::vector<std::string> names(1);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == ',') {
            names.emplace_back();
        } else {
            names.back() += text[text.compare(i, 2, "\\,") == 0 ? ++i : i];
        }
    }
    for (std::string& item : names) item = std::string(trimmed(item));
    options.*Member = std::move(names);
}

void set_pixel_size(Options& options, const std::string& text) {
    options.pixel_size = parse_number<double>(text).value_or(0);
    if (!(options.pixel_size >= 0.01 && options.pixel_size <= 10))
        throw InputError(fmt::format("--pixel-size is {}; give micrometres from 0.01 to 10, such as 0.12028.",
                                     excerpt(text)));
}

constexpr auto table = std::to_array<ReadOption>({
    {"cells", file, "a CSV or TSV with a row for each cell, joined by id; may be repeated",
     [](Options& options, const std::string& text) { options.cells.emplace_back(text); }, true},
    {"samples", file, "a CSV or TSV with a row for each sample, joined by name", set<&Options::samples>},
    {"layer", name, "where an .h5ad has its counts: X (default), raw or a layer", set<&Options::layer>},
    {"gene-ids", flag, "call genes by their ids, not their names",
     [](Options& options, const std::string& /*text*/) { options.gene_ids = true; }},
    {"reference", name,
     "the condition to compare with (default: the lower number, or the first in the alphabet)",
     set<&Options::reference_condition>},
    {"tested", name, "the other condition, if there are more than two", set<&Options::tested_condition>},
    {"levels", name, "the conditions to use, between commas, with the reference first",
     set_list<&Options::levels>},
    {"trend", flag, "the condition is a number, or the stages in --levels",
     [](Options& options, const std::string& /*text*/) { options.trend = true; }},
    {"covariates", name, "columns of the samples to adjust for, between commas",
     set_list<&Options::covariates>},
    {"id-column", name, "the column of cell ids in the table of cells", set_column<&CohortColumns::cell_id>},
    {"sample-column", name, "the column of patients, who are the replicates",
     set_column<&CohortColumns::sample>},
    {"section-column", name, "the column of tissue sections, each with its own coordinates; or none",
     set_column<&CohortColumns::section>},
    {"condition-column", name, "the column of conditions", set_column<&CohortColumns::condition>},
    {"strata-column", name, "the column of batches to compare conditions within; or none",
     set_column<&CohortColumns::stratum>},
    {"type-column", name, "the column of cell types", set_column<&CohortColumns::cell_type>},
    {"x-column", name, "the column of x coordinates", set_column<&CohortColumns::x>},
    {"y-column", name, "the column of y coordinates", set_column<&CohortColumns::y>},
    {"obsm", name, "the entry of an .h5ad's obsm that holds x and y (default: spatial)", set<&Options::obsm>},
    {"pixel-size", name, "micrometres to a pixel, for CosMx flat files that do not tell it", set_pixel_size},
});

}  // namespace

std::span<const ReadOption> read_options() {
    return table;
}

}  // namespace spide
