#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "commands.hpp"
#include "spide/error.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/store/store.hpp"
#include "spide/study/history.hpp"

namespace spide::cli {
namespace {

constexpr Usage merge_usage{
    .synopsis = "spide merge STORE... --out STORE [--salvage]",
    .description =
        "Joins the results and scenarios of several stores, such as the shards of one study.\n"
        "The tables follow the scenario of the first. If the output exists, it keeps its\n"
        "results too, and its scenario if that is another study's.",
    .example = "spide merge results/all-shard*.h5 --out results/all.h5",
    .min_operands = 1,
    .max_operands = std::numeric_limits<std::size_t>::max()};

void describe_own_records(StoreContents& store) {
    const auto has_origin = [](const auto& entry) { return !entry.second.origin.data.empty(); };
    if (store.scenarios.empty() || std::ranges::all_of(store.records, has_origin)) return;
    if (const auto study = try_study(store.scenario())) describe_records(*study, store.records);
}

StoreContents read_input(const std::string& path, bool salvage) {
    StoreContents store = salvage ? salvage_store(path) : read_store(path);
    if (salvage) fmt::print(stderr, "{}: {} intact records\n", path, store.records.size());
    describe_own_records(store);
    return store;
}

}  // namespace

ExitCode merge_command(Arguments arguments) {
    std::string out;
    bool salvage = false;
    po::options_description options;
    auto add = options.add_options();
    add("out", po::value(&out)->required()->value_name("STORE"), "the store to write or add to");
    add("salvage", po::bool_switch(&salvage), "take all that is intact from a damaged store");
    const auto paths = parse(arguments, merge_usage, options);

    auto code = ExitCode::done;
    const auto merge = [&](StoreContents& store, StoreContents other, std::string_view name) {
        for (const std::string& command : merge_stores(store, std::move(other))) {
            fmt::print(stderr,
                       "The {} changed between the runs of the stores, so its results in {} are left "
                       "out. Resume {} with spide_mpi, which checks the rest and runs what is missing.\n",
                       command, name, out);
            code = ExitCode::stopped;
        }
    };

    StoreContents inputs;
    for (const std::string& path : paths) {
        StoreContents part = read_input(path, salvage);
        if (inputs.scenarios.empty()) inputs.current = part.current;
        merge(inputs, std::move(part), path);
    }
    if (inputs.scenarios.empty()) {
        throw InputError(fmt::format(
            "{} has no intact scenario{}", paths.front(),
            inputs.records.empty() ? " or result. Restore it from a copy."
                                   : ". Name a store of the same study after it, even an unfinished one."));
    }
    const HeldScenario offered = inputs.scenario();

    StoreWriter writer(out);
    StoreContents& store = writer.edit();
    describe_own_records(store);
    if (store.scenarios.empty()) {
        store.current = inputs.current;
    } else {
        offer_scenario(offered, store);
    }
    merge(store, std::move(inputs), "the inputs");
    const Study study(store.scenario(), out);
    describe_records(study, store.records);
    writer.save(study.tables(store.records));

    fmt::print(stderr, "{}: {}\n", out, count_jobs(study, store).summary());
    if (!store.scenario().has_jobs_of(offered)) {
        fmt::print(
            stderr,
            "Note: {} keeps its own tables, which show other results. The scenario of {} is its number {}.\n",
            out, paths.front(), store.add(offered) + 1);
    } else if (const auto note = note_of_other_results(study, store); !note.empty()) {
        fmt::print(stderr, "{}\n", note);
    }
    return code;
}

}  // namespace spide::cli
