#pragma once

#include "runner/master.hpp"
#include "spide/store/store.hpp"

namespace spide {

/// Journals each job at once, and now and then saves the store with the workload's tables.
class StoreLedger : public Ledger {
public:
    /// `run` is kept up to date, and listed in the store.
    StoreLedger(const Workload& workload, StoreWriter& store, StudyRun& run);

    void ended(const Job& job, Record record) override;
    void vet(const Job& job, Record& result) const override;
    void set_interruptions(JobId job, std::uint32_t count) override;
    void flush() override;
    void tend(bool ending) override;
    [[nodiscard]] double closing_seconds() const override { return save_seconds_; }

    /// Saves what is not yet saved.
    void close();
    [[nodiscard]] double saving_seconds() const { return saving_seconds_; }

private:
    void save();
    void plan_next_save(double save_seconds);
    void note_run();
    double timed(const auto& write);

    const Workload& workload_;
    StoreWriter& store_;
    StudyRun& run_;
    bool unsaved_ = true;
    double save_seconds_ = 0;  ///< Of one save.
    double saving_seconds_ = 0;
    double next_save_ = 0;
    double next_sync_ = 0;
};

}  // namespace spide
