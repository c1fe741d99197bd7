#include "runner/store_ledger.hpp"

#include <algorithm>
#include <chrono>

#include "runner/process.hpp"

namespace spide {
namespace {

using process::uptime;

/// A loss of power costs at most this many seconds of finished jobs. A kill costs none.
constexpr double sync_seconds = 2;
/// Workers wait during a save, so saves lie at least 50 times their own length apart.
constexpr double min_save_seconds = 30;
constexpr double save_spacing = 50;
/// Making the tables and writing them takes about three times as long as reading the store.
constexpr double reads_per_save = 3;

}  // namespace

double StoreLedger::timed(const auto& write) {
    const double start = uptime();
    write();
    const double seconds = uptime() - start;
    saving_seconds_ += seconds;
    return seconds;
}

StoreLedger::StoreLedger(const Workload& workload, StoreWriter& store, StudyRun& run)
    : workload_(workload), store_(store), run_(run) {
    // With nothing to fold in, there is no save to time.
    store.contents().tables_current ? plan_next_save(reads_per_save * store.reading_seconds()) : save();
}

void StoreLedger::ended(const Job& job, Record record) {
    record.origin = workload_.origin(job);
    record.ended = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    if (!record.error) ++run_.jobs_done;
    store_.add(std::move(record));
    unsaved_ = true;
}

void StoreLedger::vet(const Job& job, Record& result) const {
    if (auto objection = workload_.objection(job, result, store_.contents().records))
        result = {job.id, result.seconds, std::move(objection), {}, {}};
}

void StoreLedger::set_interruptions(JobId job, std::uint32_t count) {
    store_.set_interruptions(job, count);
    unsaved_ = true;
}

void StoreLedger::flush() {
    timed([&] { store_.flush(); });
}

void StoreLedger::tend(bool ending) {
    if (!unsaved_) return;
    if (uptime() >= next_save_ && !ending) {
        save();
    } else if (uptime() >= next_sync_) {
        note_run();
        timed([&] { store_.sync(); });
        next_sync_ = uptime() + sync_seconds;
    }
}

void StoreLedger::close() {
    if (unsaved_) save();
}

void StoreLedger::save() {
    note_run();
    plan_next_save(timed([&] { store_.save(workload_.tables(store_.contents().records)); }));
    unsaved_ = false;
}

void StoreLedger::plan_next_save(double save_seconds) {
    save_seconds_ = save_seconds;
    next_save_ = uptime() + std::max(min_save_seconds, save_spacing * save_seconds);
}

void StoreLedger::note_run() {
    run_.seconds = uptime();
    store_.add(run_);
}

}  // namespace spide
