#pragma once

#include <cstdint>
#include <map>

#include "spide/work/workload.hpp"

namespace spide {

/// How long a job may take before it counts as hung, judging by those that have ended. To be wrong costs
/// little: the job goes on, and another rank starts it too.
class Patience {
public:
    void note(const Job& job, double seconds);

    [[nodiscard]] double seconds_for(const Job& job) const;
    [[nodiscard]] double longest_job() const { return longest_; }

private:
    std::map<std::uint32_t, double> longest_of_task_;
    double longest_ = 0;
    double slowest_pace_ = 1;  ///< Seconds for each unit of Job::cost.
};

}  // namespace spide
