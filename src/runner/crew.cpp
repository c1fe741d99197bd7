#include "runner/crew.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "runner/process.hpp"
#include "runner/worker.hpp"
#include "spide/error.hpp"
#include "spide/numerics/simd.hpp"

namespace spide {

class Crew::LocalWorker {
public:
    LocalWorker(const Study& study, const message::Setup& setup, const JobFunction& compute)
        : thread_([=, this](const std::stop_token& stop) { serve(Worker(study, setup, compute), stop); }) {}

    void assign(const message::Order& order) {
        const std::lock_guard lock(mutex_);
        order_ = order;
        ordered_.notify_one();
    }

    std::optional<message::Outcome> wait(std::chrono::microseconds patience) {
        std::unique_lock lock(mutex_);
        if (patience.count() > 0) finished_.wait_for(lock, patience, [&] { return outcome_.has_value(); });
        return std::exchange(outcome_, std::nullopt);
    }

private:
    void serve(const Worker& worker, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (ordered_.wait(lock, stop, [&] { return order_.has_value(); })) {
            const auto order = *std::exchange(order_, std::nullopt);
            lock.unlock();
            auto outcome = worker.carry_out(order);
            lock.lock();
            outcome_ = std::move(outcome);
            finished_.notify_one();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any ordered_;
    std::condition_variable finished_;
    std::optional<message::Order> order_;
    std::optional<message::Outcome> outcome_;
    std::jthread thread_;
};

Crew::Crew(const World& world, JobFunction compute)
    : world_(world), compute_(std::move(compute)), owes_message_(world.size(), true) {}

Crew::~Crew() {
    // Ranks spin in MPI_Finalize, so none is dismissed until all can be.
    local_.reset();
    for (std::size_t rank = 1; rank < size(); ++rank) {
        if (owes_message_[rank]) hear(rank);
    }
    for (std::size_t rank = 1; rank < size(); ++rank) tell(rank, "");
}

Crew::Roster Crew::muster(const Study& study, const RunOptions& options) {
    std::vector places{process::place()};
    for (std::size_t rank = 1; rank < size(); ++rank) {
        places.push_back(message::decode<message::Hello>(hear(rank)).place);
    }
    Roster roster{plan_threads(places, {options.threads, process::thread_limit()}), {simd_target()}};
    std::vector<JobId> commands;
    for (const Job& job : study.jobs()) {
        if (job.selected && job.replicate == 1 && study.runs_command(job)) commands.push_back(job.id);
    }
    const auto setup = [&](std::size_t rank) {
        return message::Setup{study.resolved(), study.site().folder, options.simd, roster.threads.ranks[rank],
                              commands};
    };
    for (std::size_t rank = 1; rank < size(); ++rank) tell(rank, message::encode(setup(rank)));
    for (std::size_t rank = 1; rank < size(); ++rank) {
        const auto ready = message::decode<message::Ready>(hear(rank));
        if (!ready.error.empty())
            throw InputError(fmt::format("rank {} on {}: {}", rank, places[rank].host, ready.error));
        roster.simd_targets.insert(ready.simd);
    }
    local_ = std::make_unique<LocalWorker>(study, setup(0), compute_);
    return roster;
}

void Crew::assign(std::size_t worker, const message::Order& order) {
    if (worker == 0) {
        local_->assign(order);
    } else {
        tell(worker, message::encode(order));
    }
}

std::vector<Crew::Report> Crew::collect(std::chrono::milliseconds patience) {
    // A finished rank idles until the master's next look, so these pauses are shorter than a worker's.
    const Backoff backoff(std::chrono::milliseconds{3});
    std::vector<Report> reports;
    for (std::chrono::microseconds pause{0};; pause = size() == 1 ? patience : backoff.pause()) {
        if (auto outcome = local_->wait(pause)) reports.push_back({0, std::move(*outcome)});
        while (const auto rank = world_.next_sender()) {
            reports.push_back({*rank, message::decode<message::Outcome>(hear(*rank))});
        }
        if (!reports.empty() || backoff.waited() >= patience) return reports;
    }
}

void Crew::tell(std::size_t rank, const std::string& bytes) {
    world_.send(rank, bytes);
    owes_message_[rank] = true;
}

std::string Crew::hear(std::size_t rank) {
    owes_message_[rank] = false;
    return world_.receive(rank);
}

}  // namespace spide
