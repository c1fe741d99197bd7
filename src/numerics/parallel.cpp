#include "spide/numerics/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "numerics/helpers.hpp"
#include "numerics/parallel_time.hpp"
#include "numerics/stopwatch.hpp"

namespace spide {
namespace {

using LoopBody = std::function<void(std::size_t, std::size_t)>;

/// The calls of one parallel_for, for any thread to take.
class Loop {
public:
    Loop(std::size_t n, const LoopBody& body) : n_(n), body_(body), error_at_(n) {}

    void take_calls(std::size_t thread) {
        for (std::size_t i = next_++; i < n_; i = next_++) {
            try {
                body_(i, thread);
            } catch (...) {
                const std::lock_guard lock(mutex_);
                if (i < error_at_) {
                    error_at_ = i;
                    error_ = std::current_exception();
                }
            }
        }
    }

    void rethrow() const {
        if (error_) std::rethrow_exception(error_);
    }

private:
    std::size_t n_;
    const LoopBody& body_;
    std::atomic<std::size_t> next_ = 0;
    std::mutex mutex_;
    std::size_t error_at_;
    std::exception_ptr error_;
};

struct ThreadState {
    bool in_shared_loop = false;
    std::optional<Helpers> helpers;
    ParallelTime time;
};

ThreadState& thread_state() {
    thread_local ThreadState state;
    return state;
}

void share_loop(Loop& loop) {
    const Stopwatch stopwatch;
    ThreadState& own = thread_state();
    const auto take_part = [&](std::size_t thread) {
        thread_state().in_shared_loop = true;
        loop.take_calls(thread);
        thread_state().in_shared_loop = false;
    };
    if (const std::size_t n_threads = thread_count(); n_threads == 1) {
        take_part(0);
    } else {
        if (!own.helpers || own.helpers->n_threads() != n_threads) own.helpers.emplace(n_threads);
        own.helpers->share(take_part);
    }
    ++own.time.n_loops;
    own.time.seconds += stopwatch.seconds();
}

}  // namespace

std::size_t thread_count() {
    return static_cast<std::size_t>(omp_get_max_threads());
}

void set_thread_count(std::size_t n_threads) {
    omp_set_num_threads(static_cast<int>(n_threads));
}

void parallel_for(std::size_t n, const std::function<void(std::size_t, std::size_t)>& body) {
    Loop loop(n, body);
    n > 1 && !thread_state().in_shared_loop ? share_loop(loop) : loop.take_calls(0);
    loop.rethrow();
}

void parallel_for(std::size_t n, const std::function<void(std::size_t)>& body) {
    parallel_for(n, [&](std::size_t i, std::size_t /*thread*/) { body(i); });
}

ParallelTime parallel_time() {
    return thread_state().time;
}

}  // namespace spide
