#pragma once

#include <array>
#include <cstdint>

/// The constants of Philox4x32-10: Salmon, Moraes, Dror and Shaw (2011), "Parallel random numbers: as easy as
/// 1, 2, 3".
namespace spide::philox {

inline constexpr int n_rounds = 10;
inline constexpr std::array<std::uint32_t, 2> multipliers{0xD2511F53U, 0xCD9E8D57U};
inline constexpr std::array<std::uint32_t, 2> key_steps{0x9E3779B9U, 0xBB67AE85U};

/// The random block of a counter and a key.
[[nodiscard]] constexpr std::array<std::uint32_t, 4> block(std::array<std::uint32_t, 4> x,
                                                           std::uint64_t key) {
    const auto low = [](std::uint64_t wide) { return static_cast<std::uint32_t>(wide); };
    const auto high = [](std::uint64_t wide) { return static_cast<std::uint32_t>(wide >> 32U); };
    std::uint32_t key_low = low(key);
    std::uint32_t key_high = high(key);
#pragma GCC unroll 10
    for (int round = 0; round < n_rounds; ++round) {
        const std::uint64_t first = std::uint64_t{x[0]} * multipliers[0];
        const std::uint64_t second = std::uint64_t{x[2]} * multipliers[1];
        x = {high(second) ^ x[1] ^ key_low, low(second), high(first) ^ x[3] ^ key_high, low(first)};
        key_low += key_steps[0];
        key_high += key_steps[1];
    }
    return x;
}

}  // namespace spide::philox
