#include "spide/numerics/parallel.hpp"

#include <omp.h>

#include <exception>

namespace spide {

std::size_t thread_count() {
    return static_cast<std::size_t>(omp_get_max_threads());
}

void set_thread_count(std::size_t n_threads) {
    omp_set_num_threads(static_cast<int>(n_threads));
}

void parallel_for(std::size_t n, const std::function<void(std::size_t, std::size_t)>& body) {
    std::exception_ptr error;
    std::size_t error_at = n;
#pragma omp parallel for schedule(dynamic) if (n > 1)
    for (std::size_t i = 0; i < n; ++i) {
        try {
            body(i, static_cast<std::size_t>(omp_get_thread_num()));
        } catch (...) {
#pragma omp critical(spide_parallel_for_error)
            if (i < error_at) {
                error_at = i;
                error = std::current_exception();
            }
        }
    }
    if (error) std::rethrow_exception(error);
}

void parallel_for(std::size_t n, const std::function<void(std::size_t)>& body) {
    parallel_for(n, [&](std::size_t i, std::size_t /*thread*/) { body(i); });
}

}  // namespace spide
