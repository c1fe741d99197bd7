#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commands.hpp"
#include "output_set.hpp"
#include "spide/io/csv.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "spide/work/job_id.hpp"
#include "stored_scenario.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr Usage export_usage{
    .synopsis = "spide export STORE --out DIR [--scenario N] [--force]",
    .description =
        "Writes each table of a study as DIR/<table>.csv, the values behind them as\n"
        "DIR/replicates.csv, and what each job in the store was as DIR/jobs.csv.\n"
        "It may be used while the study runs.",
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

Table job_table(const Records& records) {
    const auto column = [&](std::string name, const auto& value_of) {
        std::vector<std::decay_t<decltype(value_of(Record{}))>> values;
        values.reserve(records.size());
        for (const auto& entry : records) values.push_back(value_of(entry.second));
        return Column{std::move(name), std::move(values)};
    };
    return {"jobs",
            {column("job", [](const Record& each) { return to_string(each.job); }),
             column("source", [](const Record& each) { return each.origin.source; }),
             column("data", [](const Record& each) { return each.origin.data; }),
             column("arm", [](const Record& each) { return each.origin.arm; }),
             column("options", [](const Record& each) { return each.origin.options; }),
             column("versions", [](const Record& each) { return each.origin.versions; }),
             column("replicate", [](const Record& each) { return std::int64_t{each.origin.replicate}; }),
             column("status", [](const Record& each) { return std::string(each.error ? "failed" : "ok"); }),
             column("message", [](const Record& each) { return each.error.value_or(""); })}};
}

/// Returns the tables, and says what they cover in `summary`.
std::vector<Table> tables_of(StoreContents store, const std::string& path, std::string& summary) {
    std::vector<Table> tables = std::move(store.tables);
    if (store.tables_current && !try_study(store.scenario())) {
        summary = "these are the saved tables; replicates.csv needs the newer spide that wrote them";
    } else {
        const Study study(store.scenario(), path);
        describe_records(study, store.records);
        if (!store.tables_current) tables = study.tables(store.records);
        tables.push_back(study.replicate_table(store.records));
        summary = count_jobs(study, store).summary();
    }
    tables.push_back(job_table(store.records));
    return tables;
}

/// They may be an earlier export's or the user's own, so they are named and left alone.
void note_other_tables(const fs::path& folder, const std::vector<std::string>& written) {
    constexpr std::size_t max_named = 30;
    std::set<std::string> others;
    std::error_code unreadable;
    for (const fs::path& file : fs::directory_iterator(folder, unreadable)) {
        if (file.extension() == ".csv" && std::ranges::count(written, file.filename().string()) == 0)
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
    std::string scenario;
    bool force = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->required()->value_name("DIR"), "the folder to write to");
    add("force", po::bool_switch(&force), "replace existing files of the same names");
    add_scenario_option(options, scenario);
    const auto path = parse(arguments, export_usage, options).front();

    std::string summary;
    const auto tables = tables_of(open_store(path, scenario), path, summary);
    OutputPlan plan{.folder = out, .names = {}, .inputs = {path}, .force = force};
    for (const Table& table : tables) plan.names.push_back(table.name + ".csv");
    OutputSet(plan).write([&](const fs::path& aside) {
        for (std::size_t i = 0; i < tables.size(); ++i) write_table(tables[i], aside / plan.names[i]);
    });
    fmt::print(stderr, "Wrote {} tables to {}: {}\n", tables.size(), out, summary);
    note_other_tables(out, plan.names);
    return ExitCode::done;
}

}  // namespace spide::cli
