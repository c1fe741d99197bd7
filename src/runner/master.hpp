#pragma once

#include <vector>

#include "runner/crew.hpp"
#include "spide/runner/queue.hpp"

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

/// Rank 0's part: hands `jobs` out to the briefed crew, until all have ended or the run must stop. Progress
/// counts from `n_done`.
void run_jobs(const Workload& workload, std::vector<QueuedJob> jobs, std::size_t n_done, Crew& crew,
              Ledger& ledger);

}  // namespace spide
