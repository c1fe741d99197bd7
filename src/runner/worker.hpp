#pragma once

#include "runner/messages.hpp"
#include "runner/world.hpp"
#include "spide/runner/runner.hpp"

namespace spide {

/// Carries out orders on the thread that made it.
class Worker {
public:
    /// Sets that thread's mask and its number of OpenMP threads.
    Worker(Study study, message::Setup setup, JobFunction compute);
    /// For a process that has only the message; it also chooses the SIMD target.
    [[nodiscard]] static Worker from_setup(const message::Setup& setup, const JobFunction& compute);

    /// An exception becomes the error of the record.
    [[nodiscard]] message::Outcome carry_out(const message::Order& order) const;

private:
    Study study_;
    message::Setup setup_;
    JobFunction compute_;
};

/// The life of a rank other than 0.
void serve_master(const World& world, const JobFunction& compute);

}  // namespace spide
