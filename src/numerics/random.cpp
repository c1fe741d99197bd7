#include "spide/numerics/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numerics/philox.hpp"

namespace spide {

Stream::Stream(Seed seed, Purpose purpose, std::size_t index, std::size_t subindex)
    : seed_(seed),
      counter_{0, static_cast<std::uint32_t>(subindex), static_cast<std::uint32_t>(index),
               static_cast<std::uint32_t>(purpose)} {}

std::uint32_t Stream::bits() {
    if (used_ == block_.size()) {
        block_ = philox::block(counter_, seed_.value);
        ++counter_[0];
        used_ = 0;
    }
    return block_[used_++];
}

double Stream::uniform() {
    const std::uint64_t high = bits();
    const std::uint64_t low = bits();
    return (static_cast<double>((high << 20U) | (low >> 12U)) + 0.5) * 0x1p-52;
}

std::size_t Stream::below(std::size_t n) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(n));
}

double Stream::normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<std::size_t> Stream::choose(std::size_t n, std::size_t k) {
    // Selection sampling (Knuth's Algorithm S), which gives the order for free.
    std::vector<std::size_t> chosen;
    chosen.reserve(std::min(n, k));
    for (std::size_t i = 0; i < n && chosen.size() < k; ++i) {
        if (below(n - i) < k - chosen.size()) chosen.push_back(i);
    }
    return chosen;
}

}  // namespace spide
