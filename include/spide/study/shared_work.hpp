#pragma once

#include "spide/work/record.hpp"

namespace spide {

/// The parts of a job's time that it can have in common with others of its bundle, in the seconds that they
/// took whichever job did them. Its record holds them as metrics.
struct SharedWork {
    double bundle_seconds = 0;  ///< The cohort, and what all mixed models of it start with.
    double twin_seconds = 0;    ///< The rest of the shared fit.
    double reused_seconds =
        0;  ///< How much of those an earlier job did. Record::seconds does not include it.
};

/// All 0 for a job that can share nothing.
[[nodiscard]] SharedWork shared_work_of(const Record& record);
void set_shared_work(Record& record, const SharedWork& work);

}  // namespace spide
