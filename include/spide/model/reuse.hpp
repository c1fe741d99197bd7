#pragma once

#include <memory>

#include "spide/model/options.hpp"

namespace spide {

/// An empty memo for FitOptions::memo. It must serve one cohort and one seed alone, and one fit at a time.
[[nodiscard]] std::shared_ptr<FitMemo> make_fit_memo();

/// What the results that a memo has handed out took to make, each counted whenever it was asked for.
struct FitMemoTime {
    double start_seconds = 0;   ///< Of those that all mixed models have in common.
    double stage_seconds = 0;   ///< Of the rest of the shared fits.
    double reused_seconds = 0;  ///< The part of both that the memo saved.
};

/// Since the memo's time was `earlier`.
[[nodiscard]] FitMemoTime time_of(const FitMemo& memo, const FitMemoTime& earlier = {});

}  // namespace spide
