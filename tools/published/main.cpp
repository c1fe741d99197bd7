// Sets a store beside the published tables of the spiDE study (Bhuva and Tan).

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>
#include <cstdlib>

#include "command_line.hpp"
#include "published/report.hpp"
#include "spide/error.hpp"
#include "spide/store/store.hpp"
#include "spide/study/study.hpp"
#include "spide/study/table_view.hpp"

namespace spide::published {
namespace {

/// The keys do not tell a cut-down study from the published one, which keeps nearly all its 10,000 genes.
bool is_full_size(std::span<const Table> tables) {
    const TableView outcomes(tables, "gene_outcomes");
    for (std::size_t row = 0; row < outcomes.n_rows(); ++row) {
        const double n_genes = outcomes.number(row, "n_genes");
        if (n_genes < 9'000 || n_genes > 10'000) return false;
    }
    return true;
}

cli::ExitCode run(cli::Arguments arguments) {
    const cli::Usage usage{"compare_published STORE [--reference DIR] [--cells FILE]",
                           "Compares a full-size run of scenarios/all.json, or of a part of it, with the "
                           "published tables.",
                           "compare_published results/all.h5 --cells cells.csv", 1, 1};
    const char* from_environment = std::getenv("SPIDE_REFERENCE_DIR");
    std::string reference = from_environment ? from_environment : "";
    std::string cells_path;
    cli::po::options_description options;
    auto add = options.add_options();
    add("reference", cli::po::value(&reference)->value_name("DIR"),
        "the folder that holds published/ (default: SPIDE_REFERENCE_DIR)");
    add("cells", cli::po::value(&cells_path)->value_name("FILE"), "also write every compared mean as CSV");
    const std::string store_path = cli::parse(arguments, usage, options).front();
    if (reference.empty()) {
        fmt::print("Skipped: the published tables need --reference or SPIDE_REFERENCE_DIR.\n");
        return cli::ExitCode::done;
    }
    if (!cells_path.empty() && !cells_path.ends_with(".csv")) {
        throw InputError("--cells replaces its file, so the name must end in .csv.");
    }

    const StoreContents store = read_store(store_path);
    const std::vector<Table> tables = Study(store.scenario(), store_path).tables(store.records);
    const std::vector<Cell> cells = compare(tables, std::filesystem::path(reference) / "published");
    if (cells.empty()) {
        throw InputError(store_path + " has no result at a published design point. Run scenarios/all.json.");
    }
    if (!cells_path.empty()) write_cells(cells, cells_path);
    if (!is_full_size(tables)) {
        fmt::print("**This study is not of the published 10,000 genes, so its means need not agree.**\n\n");
    }
    fmt::print("{}{}", agreement_report(cells), later_arms_report(tables));
    return cli::ExitCode::done;
}

}  // namespace
}  // namespace spide::published

int main(int argc, char** argv) {
    return spide::cli::run_main("compare_published", argc, argv, spide::published::run);
}
