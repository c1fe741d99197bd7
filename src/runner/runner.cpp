#include "spide/runner/runner.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <system_error>
#include <utility>

#include "runner/master.hpp"
#include "runner/process.hpp"
#include "runner/progress.hpp"
#include "runner/store_ledger.hpp"
#include "spide/store/job_counts.hpp"

namespace spide {
namespace {

auto thread_range(const ThreadPlan& plan) {
    const auto [fewest, most] = std::ranges::minmax(plan.ranks, {}, &RankThreads::n_threads);
    return std::pair(fewest.n_threads, most.n_threads);
}

void describe(StudyRun& run, const Crew& crew, const ThreadPlan& threads) {
    std::random_device random;
    run.id = std::uint64_t{random()} << 32 | random();
    run.simd = fmt::format("{}", fmt::join(crew.simd_targets(), " and "));
    run.start = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
    run.ranks = static_cast<std::int64_t>(crew.size());
    run.threads = static_cast<std::int64_t>(thread_range(threads).second);
}

std::string first_line(const StudyRun& run, const ThreadPlan& plan) {
    const auto [fewest, most] = thread_range(plan);
    return fmt::format("spide {}: {} rank{} × {}{} thread{}, {}", run.version, run.ranks,
                       run.ranks == 1 ? "" : "s", fewest < most ? fmt::format("{} to ", fewest) : "", most,
                       most == 1 ? "" : "s", run.simd);
}

struct MemoryLedger : Ledger {
    void ended(const Job& job, Record record) override { records[job.id] = std::move(record); }

    Records records;
};

}  // namespace

Runner::Runner(Crew& crew, RunOptions options) : crew_(crew), options_(std::move(options)) {
    if (options_.walltime) crew_.set_deadline(*options_.walltime);
}

std::size_t Runner::n_ranks() const {
    return crew_.size();
}

double Runner::seconds() {
    return process::uptime();
}

void Runner::brief(const Workload& workload) {
    if (std::exchange(mustered_, true)) return crew_.brief(workload.briefing(), options_.simd);
    const ThreadPlan threads = crew_.muster({options_.threads, process::thread_limit()});
    crew_.brief(workload.briefing(), options_.simd);
    describe(options_.provenance, crew_, threads);
    say(first_line(options_.provenance, threads));
    for (const auto& notice : threads.notices) say("Note: " + notice);
}

void Runner::run(const Workload& workload, std::span<const Job> jobs, StoreWriter& store,
                 std::string_view name) {
    brief(workload);
    Backlog backlog(workload, store.contents());
    const Backlog::Release first = backlog.open(jobs);
    const std::size_t n_undecided = backlog.undecided().n_jobs;
    say(fmt::format("{}: {} of {} jobs to run", name, count_text(first.jobs.size(), n_undecided),
                    count_text(first.jobs.size() + first.n_done, n_undecided)));
    try {
        StoreLedger ledger(workload, store, options_.provenance);
        run_jobs(workload, first, backlog, crew_, ledger);
        ledger.close();
        saving_seconds_ += ledger.saving_seconds();
    } catch (const std::system_error& error) {
        throw std::runtime_error(fmt::format(
            "{}. The store keeps what was written to it; mend the cause and run the same command again.",
            error.what()));
    }
}

Records Runner::repeat(const Workload& workload, std::span<const Job> jobs, std::string_view purpose) {
    brief(workload);
    say(fmt::format("Repeating {} job{}, {}", jobs.size(), jobs.size() == 1 ? "" : "s", purpose));
    return run_unstored(workload, jobs);
}

Records Runner::run_unstored(const Workload& workload, std::span<const Job> jobs) {
    brief(workload);
    // Outside their groups they wait for no other results.
    std::vector<Job> ungrouped(jobs.begin(), jobs.end());
    for (Job& job : ungrouped) job.group.reset();
    const StoreContents nothing;
    Backlog backlog(workload, nothing);
    MemoryLedger ledger;
    run_jobs(workload, backlog.open(ungrouped), backlog, crew_, ledger);
    return std::move(ledger.records);
}

}  // namespace spide
