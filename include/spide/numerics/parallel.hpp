#pragma once

#include <cstddef>
#include <functional>

namespace spide {

/// The OpenMP threads that parallel_for uses when called from this thread.
[[nodiscard]] std::size_t thread_count();

/// Sets thread_count() for the calling thread alone, as OpenMP does.
void set_thread_count(std::size_t n_threads);

/// Calls `body(i)` for each i below `n`, in any order and on any thread, so each call must write its
/// own slots. If calls throw, the exception of the lowest i is rethrown after all have ended.
void parallel_for(std::size_t n, const std::function<void(std::size_t)>& body);

/// The same, and passes the number of the thread, below thread_count(), to pick a workspace with.
void parallel_for(std::size_t n, const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace spide
