#include "study/cohort/leftovers.hpp"

#include "numerics/stopwatch.hpp"
#include "study/sources/draw.hpp"

namespace spide::study {

void Leftovers::keep_for(std::optional<std::uint64_t> bundle) {
    if (!bundle || bundle != bundle_) *this = {};
    bundle_ = bundle;
}

const Leftovers::Drawn& Leftovers::draw(const Task& task, const JobContext& job) {
    if (drawn_) {
        drawn_->reused = true;
        return *drawn_;
    }
    const Stopwatch stopwatch;
    return drawn_.emplace(Drawn{draw_cohort(task, job), stopwatch.seconds()});
}

}  // namespace spide::study
