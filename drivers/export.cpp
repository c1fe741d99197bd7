#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commands.hpp"
#include "outputs.hpp"
#include "spide/io/csv.hpp"
#include "spide/runner/tally.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr Usage usage{.synopsis = "spide export STORE --out DIR [--force]",
                      .description =
                          "Writes each table of a study as DIR/<table>.csv, and the values behind them as\n"
                          "DIR/replicates.csv. It may be used while the study runs.",
                      .example = "spide export results/all.h5 --out results/all",
                      .min_operands = 1,
                      .max_operands = 1};

void write_table(const Table& table, const fs::path& path) {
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

/// They may be an earlier export's or the user's own, so they are named and left alone.
void note_other_tables(const fs::path& folder, const std::vector<fs::path>& written) {
    constexpr std::size_t max_named = 30;
    std::set<std::string> others;
    std::error_code unreadable;
    for (const fs::path& file : fs::directory_iterator(folder, unreadable)) {
        if (file.extension() == ".csv" && std::ranges::count(written, file) == 0)
            others.insert(file.filename());
    }
    if (others.empty()) return;
    const auto last =
        std::next(others.begin(), static_cast<std::ptrdiff_t>(std::min(others.size(), max_named)));
    fmt::print(stderr, "Note: {} also holds CSV files that are not from this export: {}{}\n", folder.string(),
               fmt::join(others.begin(), last, ", "), last == others.end() ? "" : ", ...");
}

}  // namespace

ExitCode export_command(Arguments arguments) {
    std::string out;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->required()->value_name("DIR"), "the folder to write to");
    add("force", po::bool_switch(&force), "replace existing files of the same names");
    const auto path = parse(arguments, usage, options).front();

    auto store = read_store(path);
    const Study study(store.scenario, path);
    // The saved tables outlive a release that changes a method, and with it the hashes of its jobs.
    auto tables = store.tables_current ? std::move(store.tables) : study.tables(store.records);
    tables.push_back(study.replicate_table(store.records));
    std::vector<fs::path> files(tables.size());
    std::ranges::transform(tables, files.begin(),
                           [&](const Table& table) { return fs::path(out) / (table.name + ".csv"); });
    refuse_to_overwrite(files, force);
    create_output_folder(out);
    for (std::size_t i = 0; i < tables.size(); ++i) write_table(tables[i], files[i]);
    fmt::print(stderr, "Wrote {} tables and replicates.csv to {}: {}\n", tables.size() - 1, out,
               tally(study.jobs(), store).summary());
    note_other_tables(out, files);
    return ExitCode::done;
}

}  // namespace spide::cli
