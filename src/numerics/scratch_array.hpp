#pragma once

#include <memory>
#include <memory_resource>

namespace spide {

/// This thread's. It holds no values, so no result depends on it.
[[nodiscard]] inline std::pmr::memory_resource& scratch_pool() {
    thread_local std::pmr::unsynchronized_pool_resource pool({.largest_required_pool_block = 1U << 17U});
    return pool;
}

/// Unset SIMD vectors, each aligned to its size, for a temporary that stays on its thread. The C library's
/// own aligned allocation takes longer than a product of small matrices.
template <class T>
class ScratchArray {
public:
    explicit ScratchArray(std::size_t size)
        : values_(static_cast<T*>(scratch_pool().allocate(size * sizeof(T), sizeof(T))), {size}) {}

    [[nodiscard]] T& operator[](std::size_t i) { return values_.get()[i]; }
    [[nodiscard]] const T& operator[](std::size_t i) const { return values_.get()[i]; }

private:
    struct Release {
        std::size_t size;
        void operator()(T* values) const { scratch_pool().deallocate(values, size * sizeof(T), sizeof(T)); }
    };

    std::unique_ptr<T, Release> values_;
};

}  // namespace spide
