#include "example.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "support/same_tables.hpp"

namespace spide::test {
namespace {

Record failure(std::uint64_t job) {
    return {{job}, 0.5, "no convergence: ψ < 0", {}, {}};
}

StudyRun example_run(std::uint64_t id) {
    return {id, "0.1.0", "abc123", "spide_mpi a.json", "AVX2", "2027-01-31T12:00:00Z", 3, 2, 7, 1.5};
}

auto fields(const Record& record) {
    return std::tie(record.job, record.seconds, record.error, record.metrics, record.arrays);
}

auto fields(const StudyRun& run) {
    return std::tie(run.id, run.version, run.commit, run.command, run.simd, run.start, run.ranks, run.threads,
                    run.jobs_done, run.seconds);
}

constexpr std::uint64_t largest_job = std::numeric_limits<std::uint64_t>::max();

}  // namespace

Record example_record(std::uint64_t job) {
    const auto small = static_cast<float>(job % 7);
    return {{job},
            0.25,
            std::nullopt,
            {{"tpr", small / 3.0}, {"only in " + std::to_string(job), -1e-300}},
            {{"empty", {}}, {"t", std::vector<float>(job % 7 + 1, small)}}};
}

HeldScenario example_scenario() {
    return {R"({"families": {"größe": {"kind": "null"}}})"};
}

std::vector<Table> example_tables() {
    const std::vector<double> means{0.1, std::numeric_limits<double>::quiet_NaN()};
    return {{"power",
             {{"method", std::vector<std::string>{"größe", ""}},
              {"S", std::vector<std::int64_t>{4, -1}},
              {"tpr", means}}},
            {"empty", {{"re.prop", std::vector<double>{}}}}};
}

void write_example(const std::filesystem::path& path) {
    StoreWriter store(path);
    store.add(example_record(1));
    store.add(example_record(largest_job));
    store.add(failure(2));
    store.set_interruptions({3}, 1);
    store.add(example_run(10));
    store.edit().hold(example_scenario());
    store.save(example_tables());
    store.add(example_record(4));
    store.add(failure(5));
    store.set_interruptions({6}, 2);
    store.add(example_run(11));
    store.sync();
}

testing::AssertionResult is_example(const StoreContents& contents) {
    const std::vector records{example_record(1), failure(2), example_record(4), failure(5),
                              example_record(largest_job)};
    const std::vector runs{example_run(10), example_run(11)};
    const auto same_record = [](const auto& entry, const Record& record) {
        return entry.first == record.job && fields(entry.second) == fields(record);
    };
    const auto same_run = [](const StudyRun& a, const StudyRun& b) { return fields(a) == fields(b); };
    if (contents.scenario().text != example_scenario().text)
        return testing::AssertionFailure() << "the scenario differs";
    if (!std::ranges::equal(contents.records, records, same_record))
        return testing::AssertionFailure() << "the records differ";
    if (!std::ranges::equal(contents.runs, runs, same_run))
        return testing::AssertionFailure() << "the runs differ";
    if (contents.interruptions != Interruptions{{{3}, 1}, {{6}, 2}})
        return testing::AssertionFailure() << "the interruptions differ";
    if (contents.tables_damaged) return testing::AssertionSuccess();
    return same_tables(contents.tables, example_tables());
}

}  // namespace spide::test
