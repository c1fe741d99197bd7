#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/work/record.hpp"
#include "spide/work/table.hpp"

namespace spide {

/// One replicate of one task. In a study, a task is an arm at a design point.
struct Job {
    JobId id;
    double cost = 0;  ///< Roughly its seconds on one core; good for ordering, not for a forecast.
    std::size_t memory_bytes = 0;  ///< An estimate of the most that the job holds at once.
    std::uint32_t task = 0;        ///< As its workload numbers them, from 0.
    std::uint32_t replicate = 0;   ///< Counted from 1.
    bool selected = true;          ///< Whether this run is to do it.
    bool in_every_shard = false;   ///< So that a merge can tell whether the shards agree.
    bool uses_hdf5 = false;        ///< Which only one thread of a process may do at a time.
    /// If set, the job ends itself after so many seconds, and its cost says little of its time.
    std::optional<double> timeout{};
    /// If set, the results of the group's jobs decide whether it is needed. They all lie in one shard.
    std::optional<std::uint32_t> group{};
    /// Jobs of one bundle have work in common, which a rank does once if it runs them in a row. No result
    /// depends on that. They all lie in one shard.
    std::optional<std::uint64_t> bundle{};
    /// Jobs of a bundle that have the same number here have most of their work in common.
    std::uint32_t twins = 0;
};

/// How many of a task's first replicates are needed, as far as the results so far tell.
struct Need {
    std::size_t least = 0;
    std::size_t most = 0;
};

/// By task.
using Needs = std::map<std::uint32_t, Need>;

/// Many jobs that can run in any order, on any rank: all that the runner knows of what it runs.
class Workload {
public:
    virtual ~Workload() = default;

    /// Selected or not, needed or not, once each.
    [[nodiscard]] virtual std::span<const Job> jobs() const = 0;
    /// Of each task of a group. Once all the jobs up to `least` have ended, `most` is no higher.
    [[nodiscard]] virtual Needs needs(std::uint32_t /*group*/, const Records& /*records*/) const {
        return {};
    }
    /// What a rank needs before it can run the selected jobs. A Briefer reads it.
    [[nodiscard]] virtual std::string briefing() const = 0;
    /// For messages.
    [[nodiscard]] virtual std::string label(const Job& job) const = 0;
    [[nodiscard]] virtual JobOrigin origin(const Job& job) const = 0;
    /// Why the job's new result cannot stand beside `records`, if so. The job then counts as failed.
    [[nodiscard]] virtual std::optional<std::string> objection(const Job& job, const Record& result,
                                                               const Records& records) const = 0;
    /// How much longer the job would have taken if its rank had not run others of its bundle before it.
    [[nodiscard]] virtual double reused_seconds(const Record& /*result*/) const { return 0; }
    /// What a store holds beside the records. Records of other jobs are passed over.
    [[nodiscard]] virtual std::vector<Table> tables(const Records& records) const = 0;
};

/// Runs a job on the calling thread's OpenMP team.
using JobFunction = std::function<Record(JobId)>;

/// Makes a process ready for a workload, given its briefing. Throws InputError if the host lacks something.
using Briefer = std::function<JobFunction(std::string_view briefing)>;

/// One of `count` parts of a workload, numbered from 1. A job's part follows from its group, or else
/// from its bundle, or else from its hash.
struct Shard {
    std::size_t number = 1;
    std::size_t count = 1;
};

/// The selected jobs of the shard.
[[nodiscard]] std::vector<Job> jobs_to_run(const Workload& workload, Shard shard);

/// Jobs, sorted by whether they are needed. Each list keeps their order.
struct Agenda {
    std::vector<Job> needed;
    std::vector<Job> undecided;  ///< They wait for the results of others.
    std::vector<Job> spared;
};

[[nodiscard]] Agenda agenda_of(const Workload& workload, std::span<const Job> jobs, const Records& records);

}  // namespace spide
