#include "spide/data/image.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "numerics/memory_limit.hpp"
#include "spide/error.hpp"

namespace spide {

Image::Image(std::vector<Pixel> pixels, std::vector<std::string> features)
    : pixels_(std::move(pixels)), features_(std::move(features)), values_(nullptr, Unmap{0}) {
    const std::size_t n_bytes = n_pixels() * n_tiles() * sizeof(Lanes<float>);
    if (n_bytes == 0) return;
    if (const auto shortage = memory_shortage(n_bytes)) {
        throw InputError(
            fmt::format("an image of {} pixels and {} features takes {}. Keep fewer features or "
                        "pixels, or use more memory.",
                        n_pixels(), n_features(), *shortage));
    }
    // Fresh pages are zero without a pass over them, and each is faulted in by the thread that fills it.
    void* pages = mmap(nullptr, n_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    values_ = {static_cast<float*>(pages), Unmap{n_bytes}};
#ifdef MADV_HUGEPAGE
    // Only a hint: where it is refused, small pages give the same results.
    static_cast<void>(madvise(pages, n_bytes, MADV_HUGEPAGE));
#endif
}

void Image::Unmap::operator()(float* values) const {
    munmap(values, n_bytes);
}

PixelIndex::PixelIndex(std::span<const Pixel> pixels) {
    sorted_.reserve(pixels.size());
    for (std::size_t i = 0; i < pixels.size(); ++i) sorted_.push_back({pixels[i], i});
    std::ranges::stable_sort(sorted_, {}, &Entry::position);
}

std::span<const PixelIndex::Entry> PixelIndex::column(std::int32_t x, std::int32_t y_first,
                                                      std::int32_t y_last) const {
    const auto first = std::ranges::lower_bound(sorted_, Pixel{x, y_first}, {}, &Entry::position);
    return {first, std::find_if(first, sorted_.end(), [&](const Entry& entry) {
                return entry.position > Pixel{x, y_last};
            })};
}

std::optional<std::size_t> PixelIndex::find(Pixel position) const {
    const auto found = column(position.x, position.y, position.y);
    if (found.empty()) return std::nullopt;
    return found.front().index;
}

std::optional<std::pair<std::size_t, std::size_t>> PixelIndex::repeated() const {
    const auto first = std::ranges::adjacent_find(sorted_, {}, &Entry::position);
    if (first == sorted_.end()) return std::nullopt;
    return std::pair{first[0].index, first[1].index};
}

}  // namespace spide
