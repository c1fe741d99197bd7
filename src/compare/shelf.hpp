#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <type_traits>
#include <vector>

namespace spide::compare {

/// Keeps arrays in a nameless file under TMPDIR, so that what is known of each image's pixels takes no
/// memory between passes. Threads may share it. Failures are std::system_error.
class Shelf {
public:
    template <class Item>
    struct Place {
        std::uint64_t offset = 0;
        std::size_t size = 0;
    };

    Shelf();

    template <class Item>
    [[nodiscard]] Place<Item> put(const std::vector<Item>& items) {
        static_assert(std::is_trivially_copyable_v<Item>);
        return {write(items.data(), items.size() * sizeof(Item)), items.size()};
    }

    template <class Item>
    [[nodiscard]] std::vector<Item> get(Place<Item> place) const {
        std::vector<Item> items(place.size);
        read(place.offset, items.data(), items.size() * sizeof(Item));
        return items;
    }

private:
    std::uint64_t write(const void* bytes, std::size_t n_bytes);
    void read(std::uint64_t offset, void* bytes, std::size_t n_bytes) const;

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    std::atomic<std::uint64_t> end_ = 0;
};

}  // namespace spide::compare
