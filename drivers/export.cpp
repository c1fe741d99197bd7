#include <fmt/core.h>

#include "commands.hpp"
#include "outputs.hpp"
#include "spide/io/csv.hpp"
#include "spide/runner/tally.hpp"

namespace spide::cli {
namespace {

constexpr Usage usage{.synopsis = "spide export STORE --out DIR",
                      .description =
                          "Writes each table of a study as DIR/<table>.csv, and the values behind them as\n"
                          "DIR/replicates.csv. It may be used while the study runs.",
                      .example = "spide export results/all.h5 --out results/all",
                      .min_operands = 1,
                      .max_operands = 1};

void write_table(const Table& table, const std::filesystem::path& path) {
    CsvWriter csv(path);
    std::size_t n_rows = 0;
    for (const auto& column : table.columns) {
        csv.field(column.name);
        n_rows =
            std::max(n_rows, std::visit([](const auto& values) { return values.size(); }, column.values));
    }
    csv.end_row();
    for (std::size_t row = 0; row < n_rows; ++row) {
        for (const auto& column : table.columns) {
            std::visit([&](const auto& values) { csv.field(values.at(row)); }, column.values);
        }
        csv.end_row();
    }
    csv.close();
}

}  // namespace

ExitCode export_command(Arguments arguments) {
    std::string out;
    po::options_description options;
    options.add_options()("out", po::value(&out)->required()->value_name("DIR"), "the folder to write to");
    const auto path = parse(arguments, usage, options).front();

    auto store = read_store(path);
    const Study study(store.scenario, path);
    // The saved tables outlive a release that changes a method, and with it the hashes of its jobs.
    const auto tables = store.tables_current ? std::move(store.tables) : study.tables(store.records);
    create_output_folder(out);
    const std::filesystem::path folder(out);
    for (const auto& table : tables) write_table(table, folder / (table.name + ".csv"));
    write_table(study.replicate_table(store.records), folder / "replicates.csv");
    fmt::print(stderr, "Wrote {} tables and replicates.csv to {}: {}\n", tables.size(), out,
               tally(study.jobs(), store).summary());
    return ExitCode::done;
}

}  // namespace spide::cli
