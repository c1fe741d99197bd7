#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace spide {

/// Threads that join in one thread's work if they get a core in time.
///
/// An OpenMP region ends only once every thread has been through it, and libgomp's threads spin meanwhile,
/// which only the environment can change. Where other programs fill the cores, each region then costs a slice
/// of the scheduler's time. Here nobody waits for a helper that has not begun, and whoever waits soon sleeps.
/// The helpers are still OpenMP's threads, in one long region, so that OMP_PROC_BIND and its kin apply.
class Helpers {
public:
    /// The owner counts as thread 0 of these.
    explicit Helpers(std::size_t n_threads);
    ~Helpers();
    Helpers(const Helpers&) = delete;
    Helpers& operator=(const Helpers&) = delete;

    [[nodiscard]] std::size_t n_threads() const { return n_threads_; }

    /// Calls `work(0)`, and `work(thread)` on each helper that comes before that has returned. Returns once
    /// all those calls have. `work` must not throw.
    void share(const std::function<void(std::size_t)>& work);

private:
    struct Board;

    std::size_t n_threads_;
    std::shared_ptr<Board> board_;
};

}  // namespace spide
