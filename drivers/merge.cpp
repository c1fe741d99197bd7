#include <fmt/format.h>

#include <limits>

#include "commands.hpp"
#include "spide/runner/coverage.hpp"
#include "spide/runner/tally.hpp"

namespace spide::cli {
namespace {

constexpr Usage usage{.synopsis = "spide merge STORE... --out STORE",
                      .description =
                          "Joins the results of several stores, such as the shards of one study. The tables\n"
                          "follow the scenario of the first. If the output exists, it keeps its results too.",
                      .example = "spide merge results/all-shard*.h5 --out results/all.h5",
                      .min_operands = 1,
                      .max_operands = std::numeric_limits<std::size_t>::max()};

}  // namespace

ExitCode merge_command(Arguments arguments) {
    std::string out;
    po::options_description options;
    options.add_options()("out", po::value(&out)->required()->value_name("STORE"),
                          "the store to write or add to");
    const auto paths = parse(arguments, usage, options);

    auto merged = read_store(paths.front());
    const Study study(merged.scenario, paths.front());
    for (const auto& path : std::span(paths).subspan(1)) {
        auto part = read_store(path);
        if (part.scenario != merged.scenario) {
            fmt::print(stderr,
                       "Note: {} has another scenario than {}. All its results are kept, but the tables use "
                       "only those that the latter names.\n",
                       path, paths.front());
        }
        merged.merge(std::move(part));
    }
    StoreWriter store(out);
    store.merge(std::move(merged));
    store.save(study.resolved(), study.tables(store.contents().records));
    fmt::print(stderr, "{}: {}\n", out, tally(study.jobs(), store.contents()).summary());
    if (const auto note = note_of_unnamed_results(study, store.contents()); !note.empty())
        fmt::print(stderr, "{}\n", note);
    return ExitCode::done;
}

}  // namespace spide::cli
