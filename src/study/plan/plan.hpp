#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spide/study/study.hpp"
#include "study/scenario/scenario.hpp"

namespace spide::study {

/// One arm at one design point of one family. Several cases may share a task.
struct Case {
    const Family* family = nullptr;
    const Sweep* sweep = nullptr;  ///< Null if the family has none.
    const ArmUse* use = nullptr;
    std::size_t point = 0;  ///< Shared by the cases that differ only in the arm, which are neighbours.
    Settings settings{};    ///< As Row::settings.
    std::uint32_t task = 0;
    std::optional<std::uint32_t> reference_task{};  ///< See Replicate::reference.

    /// The parameters that its grid, its sweep and its entry in `arms` set.
    [[nodiscard]] Names varied() const;
    /// Such as "power: intercept, S=10".
    [[nodiscard]] std::string label() const;
};

/// The cases of one design point of one family.
using Point = std::span<const Case>;

/// Such as "power: S=10".
[[nodiscard]] std::string point_label(Point point);

/// A scenario spread out into jobs. It points into itself, so it stays where it was made.
struct Plan {
    /// Throws InputError where the scenario is too large, or where its settings do not fit together.
    Plan(Scenario checked, const Versions& given);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    [[nodiscard]] std::size_t job_index(std::size_t task, std::size_t replicate) const {
        return (replicate - 1) * tasks.size() + task;
    }

    Scenario scenario;
    std::string resolved;
    Versions versions;        ///< Those that its tasks have: the given ones, or else this build's.
    std::vector<Case> cases;  ///< In the order of the scenario.
    std::vector<Task> tasks;
    std::vector<std::vector<const Case*>> cases_of_task;
    /// For each task with a generator: those, itself included, that must get the same data from it.
    std::map<std::uint32_t, std::vector<std::uint32_t>> tasks_on_same_data;
    std::vector<Point> points;
    /// With targets of precision: for each Job::group, the design points that share its data.
    std::vector<std::vector<Point>> groups;
    std::vector<Job> jobs;
    std::vector<const Job*> jobs_by_id;
};

/// Sets Job::selected and Job::in_every_shard. Throws InputError for an unknown name, or if nothing is left.
void select_jobs(Plan& plan, const Selection& selection);

}  // namespace spide::study
