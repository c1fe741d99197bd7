#include "model/mixed/fit_memo.hpp"

#include <utility>

#include "numerics/stopwatch.hpp"
#include "spide/model/reuse.hpp"

namespace spide {

SharedStage FitMemo::shared_stage(std::size_t bandwidth, StageInputs inputs,
                                  const std::function<SharedStage()>& make) {
    if (const auto found = stages_.find(bandwidth);
        found != stages_.end() && found->second.inputs == inputs) {
        const KeptStage& kept = found->second;
        stage_time_.start += {kept.start_seconds, kept.start_seconds};
        stage_time_.stage += {kept.stage_seconds, kept.stage_seconds};
        return kept.stage;
    }
    stages_.erase(bandwidth);
    const MemoTime before = time().start;
    const Stopwatch stopwatch;
    SharedStage stage = make();
    const MemoTime start = time().start - before;
    const double stage_seconds = stopwatch.seconds() - (start.seconds - start.reused_seconds);
    stage_time_.stage.seconds += stage_seconds;
    stages_[bandwidth] = {std::move(inputs), stage, start.seconds, stage_seconds};
    return stage;
}

FitMemo::Time FitMemo::time() const {
    Time total = stage_time_;
    for (const MemoTime part : {log_densities.time(), histograms.time(), dispersions.time()})
        total.start += part;
    return total;
}

std::shared_ptr<FitMemo> make_fit_memo() {
    return std::make_shared<FitMemo>();
}

FitMemoTime time_of(const FitMemo& memo, const FitMemoTime& earlier) {
    const auto [start, stage] = memo.time();
    return {start.seconds - earlier.start_seconds, stage.seconds - earlier.stage_seconds,
            start.reused_seconds + stage.reused_seconds - earlier.reused_seconds};
}

}  // namespace spide
