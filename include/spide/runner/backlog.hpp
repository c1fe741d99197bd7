#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "spide/runner/queue.hpp"
#include "spide/store/contents.hpp"

namespace spide {

/// Some jobs, and the sum of their Job::cost.
struct Effort {
    std::size_t n_jobs = 0;
    double cost = 0;
};

/// Holds a run's jobs back until they are known to be needed, and releases each at most once. A group is
/// looked at again whenever all the jobs released from it have ended.
class Backlog {
public:
    struct Release {
        std::vector<QueuedJob> jobs;
        std::size_t n_done = 0;  ///< Further needed jobs, which have a result already.
    };

    /// Both must outlive it. `store` gains the record of each job as it ends.
    Backlog(const Workload& workload, const StoreContents& store) : workload_(workload), store_(store) {}

    /// Takes all the jobs of the run, and returns those that are needed now.
    [[nodiscard]] Release open(std::span<const Job> jobs);
    /// A released job has ended, with a result or a failure. Returns those that are needed next.
    [[nodiscard]] Release ended(const Job& job);
    /// The jobs without a result that it holds, and that may yet be needed.
    [[nodiscard]] Effort undecided() const;

private:
    struct Group {
        std::vector<Job> held;
        Effort undecided;
        std::size_t n_awaited = 0;
    };

    const Workload& workload_;
    const StoreContents& store_;
    std::map<std::uint32_t, Group> groups_;
};

}  // namespace spide
