#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "runner/messages.hpp"
#include "runner/world.hpp"

namespace spide {

/// Carries out orders on the thread that made it.
class Worker {
public:
    /// Sets the SIMD target, and that thread's mask and number of OpenMP threads.
    Worker(message::Setup setup, message::Threads threads, const Briefer& briefer);

    /// An exception becomes the error of the record.
    [[nodiscard]] message::Outcome carry_out(const message::Order& order) const;

private:
    message::Setup setup_;
    message::Threads threads_;
    JobFunction compute_;
};

/// A Worker on a thread of its own, so that its rank can be heard and dismissed in the middle of a job.
class WorkerThread {
public:
    explicit WorkerThread(Briefer briefer);

    /// Threads, which get no answer, a Setup or an Order. It must not be busy.
    void give(message::Letter letter);
    /// The Ready or the Outcome, if it comes within `patience`.
    [[nodiscard]] std::optional<message::Letter> answer(std::chrono::microseconds patience);
    /// From give() until its answer is taken. Destruction would wait for that long.
    [[nodiscard]] bool is_busy() const { return busy_; }

private:
    void serve(const std::stop_token& stop);
    [[nodiscard]] message::Letter follow(const message::Letter& task);

    Briefer briefer_;
    message::Threads threads_{};
    std::optional<Worker> worker_;
    bool busy_ = false;
    std::mutex mutex_;
    std::condition_variable_any given_;
    std::condition_variable answered_;
    std::optional<message::Letter> task_;
    std::optional<message::Letter> answer_;
    std::jthread thread_;
};

/// The life of a rank other than 0, until it is dismissed.
void serve_master(World& world, WorkerThread& worker);

}  // namespace spide
