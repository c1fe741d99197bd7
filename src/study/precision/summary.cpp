// What became of a study's targets of precision, in words.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spide/store/job_counts.hpp"
#include "study/precision/points.hpp"

namespace spide {
namespace {

/// Its stop then stands only until the job is tried again.
bool has_failure(const study::Plan& plan, study::Point point, std::size_t n_replicates,
                 const Records& records) {
    for (const study::Case& each : point) {
        for (std::size_t replicate = 1; replicate <= n_replicates; ++replicate) {
            const auto found = records.find(plan.jobs[plan.job_index(each.task, replicate)].id);
            if (found != records.end() && found->second.error) return true;
        }
    }
    return false;
}

}  // namespace

std::string Study::precision_summary(const Records& records) const {
    using study::Stop;
    constexpr std::size_t max_named = 10;
    const auto& precision = plan_->scenario.precision;
    if (!precision) return {};

    std::vector<std::size_t> precise;
    std::vector<std::string> at_max;
    std::size_t n_undecided = 0;
    std::size_t n_without_target = 0;
    for (const study::Point point : plan_->points) {
        const auto applies = [&](const auto& target) {
            return point.front().family->kind->table_of_target(target.first) != nullptr;
        };
        const Stop stop = stop_of(*plan_, point, records);
        if (std::ranges::none_of(precision->targets, applies)) {
            ++n_without_target;
        } else if (stop.reason == Stop::Reason::precise &&
                   !has_failure(*plan_, point, stop.replicates, records)) {
            precise.push_back(stop.replicates);
        } else if (stop.reason == Stop::Reason::reached_max) {
            at_max.push_back(point_label(point));
        } else {
            ++n_undecided;
        }
    }

    std::vector<std::string> targets;
    for (const auto& [metric, se] : precision->targets) targets.push_back(fmt::format("{} {}", metric, se));
    std::string text =
        fmt::format("Target standard errors: {}. Design points that stopped within them: {} of {}",
                    fmt::join(targets, ", "), precise.size(), plan_->points.size());
    if (!precise.empty()) {
        const auto [fewest, most] = std::ranges::minmax(precise);
        text += fmt::format(", after {} replicates", count_text(fewest, most - fewest));
    }
    if (n_undecided > 0) text += fmt::format(". With jobs still to run, or failed: {}", n_undecided);
    if (n_without_target > 0)
        text += fmt::format(". With none of these metrics, and so {} replicates: {}", precision->min,
                            n_without_target);
    if (!at_max.empty()) {
        text += fmt::format(". Less precise even at the max of {} replicates: {} ({}{})", replicates(),
                            at_max.size(),
                            fmt::join(std::span(at_max).first(std::min(at_max.size(), max_named)), "; "),
                            at_max.size() > max_named ? "; ..." : "");
    }
    return text + ".";
}

}  // namespace spide
