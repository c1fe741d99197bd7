#pragma once

#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runner/messages.hpp"
#include "runner/world.hpp"
#include "spide/runner/runner.hpp"

namespace spide {

/// The workers as the master sees them, numbered by rank. Worker 0 is a thread of the master's process.
class Crew {
public:
    struct Report {
        std::size_t worker = 0;
        message::Outcome outcome;
    };
    struct Roster {
        ThreadPlan threads;
        std::set<std::string> simd_targets;
    };

    Crew(const World& world, JobFunction compute);
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    /// Waits for the jobs that are running, drops their results, and dismisses the workers.
    ~Crew();

    [[nodiscard]] std::size_t size() const { return world_.size(); }
    /// Makes every worker ready for orders. Throws InputError if one cannot follow `options`.
    [[nodiscard]] Roster muster(const Study& study, const RunOptions& options);
    /// The worker must be idle.
    void assign(std::size_t worker, const message::Order& order);
    /// The reports that have come; if there are none yet, waits for one for up to `patience`.
    [[nodiscard]] std::vector<Report> collect(std::chrono::milliseconds patience);

private:
    class LocalWorker;

    void tell(std::size_t rank, const std::string& bytes);
    std::string hear(std::size_t rank);

    const World& world_;
    JobFunction compute_;
    std::vector<bool> owes_message_;  ///< For each rank, whether it is its turn to speak.
    std::unique_ptr<LocalWorker> local_;
};

}  // namespace spide
