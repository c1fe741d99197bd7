#pragma once

#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <new>
#include <utility>

namespace spide {

/// A thread's freed blocks, by size. A product of small matrices takes less time than an aligned allocation
/// by the C library or by std::pmr, and the block that was freed last is still in the cache.
class SpareBlocks {
public:
    SpareBlocks() = default;
    SpareBlocks(const SpareBlocks&) = delete;
    SpareBlocks& operator=(const SpareBlocks&) = delete;
    ~SpareBlocks() {
        for (Block* block : shelves_) {
            while (block != nullptr) operator delete(std::exchange(block, block->next), alignment);
        }
    }

    [[nodiscard]] static SpareBlocks& of_this_thread() {
        thread_local SpareBlocks blocks;
        return blocks;
    }

    [[nodiscard]] void* take(std::size_t n_bytes) {
        Block*& top = shelf(n_bytes);
        if (top == nullptr) return operator new(std::bit_ceil(n_bytes), alignment);
        return std::exchange(top, top->next);
    }

    void give(void* block, std::size_t n_bytes) noexcept {
        shelf(n_bytes) = new (block) Block{shelf(n_bytes)};
    }

private:
    struct Block {
        Block* next;
    };
    static constexpr std::align_val_t alignment{128};

    [[nodiscard]] Block*& shelf(std::size_t n_bytes) { return shelves_[std::bit_width(n_bytes - 1)]; }

    std::array<Block*, std::numeric_limits<std::size_t>::digits> shelves_{};
};

/// One or more SIMD vectors, which are not set.
template <class T>
class ScratchArray {
public:
    explicit ScratchArray(std::size_t size)
        : values_(static_cast<T*>(SpareBlocks::of_this_thread().take(size * sizeof(T))), {size}) {}

    [[nodiscard]] T& operator[](std::size_t i) { return values_.get()[i]; }
    [[nodiscard]] const T& operator[](std::size_t i) const { return values_.get()[i]; }

private:
    struct Release {
        std::size_t size;
        void operator()(T* values) const { SpareBlocks::of_this_thread().give(values, size * sizeof(T)); }
    };

    std::unique_ptr<T, Release> values_;
};

}  // namespace spide
