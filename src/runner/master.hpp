#pragma once

#include "runner/crew.hpp"
#include "spide/runner/backlog.hpp"

namespace spide {

/// Where the master notes what becomes of jobs.
class Ledger {
public:
    virtual ~Ledger() = default;

    virtual void ended(const Job& job, Record record) = 0;
    /// May turn a result into a failure, before it is counted.
    virtual void vet(const Job& /*job*/, Record& /*result*/) const {}
    /// How many of the job's starts count as interrupted, should the run die now.
    virtual void set_interruptions(JobId /*job*/, std::uint32_t /*count*/) {}
    /// Called before jobs start: from then on, what it was told must survive the death of the process.
    virtual void flush() {}
    /// Called several times a second, for slower work.
    virtual void tend(bool /*ending*/) {}
    /// How long it will need once the last job has ended.
    [[nodiscard]] virtual double closing_seconds() const { return 0; }
};

/// Rank 0's part: hands the `first` jobs out to the briefed crew, and then those that the backlog releases,
/// until all have ended or the run must stop.
void run_jobs(const Workload& workload, const Backlog::Release& first, Backlog& backlog, Crew& crew,
              Ledger& ledger);

}  // namespace spide
