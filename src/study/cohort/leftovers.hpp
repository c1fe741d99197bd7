#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "spide/model/reuse.hpp"
#include "spide/simulate/cohort.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// What the jobs of one bundle leave for the next of them: their cohort, and what their fits have in common.
class Leftovers {
public:
    struct Drawn {
        SimulatedCohort data;
        double seconds = 0;  ///< That drawing took.
        bool reused = false;
    };

    /// Drops everything, unless it is of that bundle.
    void keep_for(std::optional<std::uint64_t> bundle);

    /// The result of draw_cohort, which only the first job of a bundle calls.
    [[nodiscard]] const Drawn& draw(const Task& task, const JobContext& job);
    [[nodiscard]] FitMemo& memo() { return *memo_; }

private:
    std::optional<std::uint64_t> bundle_;
    std::optional<Drawn> drawn_;
    std::shared_ptr<FitMemo> memo_ = make_fit_memo();
};

}  // namespace spide::study
