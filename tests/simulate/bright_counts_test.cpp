#include "simulate/bright_counts.hpp"

#include <algorithm>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "numerics/philox.hpp"
#include "support/same_bits.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// The hat of transformed rejection, over u from −½ to ½.
struct Hat {
    double rate;
    double b = 0.931 + 2.53 * std::sqrt(rate);
    double a = -0.059 + 0.02483 * b;

    [[nodiscard]] double count(double u) const {
        return std::floor((2 * a / (0.5 - std::abs(u)) + b) * u + rate + 0.43);
    }
    [[nodiscard]] double acceptance(double u) const {
        if (count(u) < 0) return 0;
        return pdf(boost::math::poisson(rate), count(u)) * (a / std::pow(0.5 - std::abs(u), 2) + b) /
               (1.01 * (1.1239 + 1.1328 / (b - 3.4)));
    }
};

/// The plain twin of the kernel, for one entry.
struct PlainDraw {
    Seed seed;
    std::uint32_t gene;
    std::uint32_t cell;

    [[nodiscard]] std::array<double, 3> uniforms(std::uint32_t block) const {
        const auto words =
            philox::block({block, cell, gene, static_cast<std::uint32_t>(Purpose::rare_counts)}, seed.value);
        std::array<double, 3> values{};
        for (std::size_t j = 0; j < values.size(); ++j)
            values[j] = (words[j] * 1024.0 + (words[3] >> (10 * j)) % 1024 + 0.5) * 0x1p-42;
        return values;
    }

    [[nodiscard]] double gamma(double shape) const {
        const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
        for (std::uint32_t block = 0;; block += 2) {
            const auto [radius, angle, u] = uniforms(block);
            const double z = -std::sqrt(-2 * std::log(radius)) * std::cos(std::numbers::pi * angle);
            const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
            const double chance = v > 0 ? std::exp(z * z / 2 + d * (1 - v + std::log(v))) : 0;
            if (u <= chance) return d * v * (shape < 1 ? std::pow(u / chance, 1 / shape) : 1);
        }
    }

    [[nodiscard]] double poisson(double rate) const {
        if (rate < 10) {
            double count = 0;
            while (rate > 0 && cdf(boost::math::poisson(rate), count) < uniforms(1)[0]) ++count;
            return count;
        }
        const Hat hat{rate};
        for (std::uint32_t block = 1;; block += 2) {
            const auto u = uniforms(block);
            if (u[1] <= hat.acceptance(u[0] - 0.5)) return hat.count(u[0] - 0.5);
        }
    }
};

constexpr CountAddress address{Seed{0x123456789abcdef}, 48, 4000};

/// Means from 1 to 10⁹, as far as their counts can be stored, and dispersions from 10⁻⁶ to 200.
struct Tile {
    Doubles psi = make_lanes<double>([](std::size_t lane) { return 1e-6 * std::pow(3.575, lane); });
    std::vector<Floats> log_means{max_bright_entries / tile_width};

    explicit Tile(Stream stream) {
        for (Floats& cell : log_means) {
            cell = make_lanes<float>(
                [&](std::size_t lane) { return stream.uniform(0, std::log(1e9 / (1 + 10 * psi[lane]))); });
        }
    }

    /// Every entry, with 7 for those that are not drawn.
    [[nodiscard]] std::vector<std::uint32_t> draw(const std::vector<std::size_t>& entries) const {
        std::vector counts(log_means.size(), Lanes<std::uint32_t>::all(7));
        draw_bright_counts(address, std::vector<std::uint32_t>(entries.begin(), entries.end()),
                           log_means.data(), psi, counts.data());
        std::vector<std::uint32_t> flat;
        for (const auto& cell : counts) flat.insert(flat.end(), cell.begin(), cell.end());
        return flat;
    }
};

class BrightCounts : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(BrightCounts);

TEST_P(BrightCounts, AnyChoiceOfEntriesEqualsThePlainDraws) {
    for (const std::size_t n : {0U, 1U, 7U, 17U, 128U, 129U, 1000U, 1023U, 1024U}) {
        const Tile tile(Stream{Seed{1}, Purpose::gene_means, n});
        const auto entries = Stream{Seed{2}, Purpose::gene_means, n}.choose(max_bright_entries, n);
        std::vector<std::uint32_t> expected(max_bright_entries, 7);
        for (const std::size_t entry : entries) {
            const std::size_t cell = entry / tile_width;
            const std::size_t lane = entry % tile_width;
            const PlainDraw plain{address.seed, static_cast<std::uint32_t>(address.first_gene + lane),
                                  static_cast<std::uint32_t>(address.first_cell + cell)};
            const double mean = std::exp(static_cast<double>(tile.log_means[cell][lane]));
            const double rate = mean * tile.psi[lane] * plain.gamma(1 / tile.psi[lane]);
            expected[entry] = static_cast<std::uint32_t>(plain.poisson(rate));
        }

        EXPECT_EQ(tile.draw(entries), expected) << n << " entries";
    }
}

TEST(BrightDraws, GiveTheSameBitsEverywhere) {
    std::vector<std::size_t> entries(max_bright_entries);
    std::iota(entries.begin(), entries.end(), 0);

    test::expect_same_bits_everywhere([&] {
        std::vector<std::uint32_t> counts;
        for (std::size_t i = 0; i < 100; ++i)
            std::ranges::copy(Tile({Seed{3}, Purpose::gene_means, i}).draw(entries),
                              std::back_inserter(counts));
        return counts;
    });
}

TEST(BrightDraws, TheHatCoversThePoissonDistribution) {
    double highest = 0;

    for (int step = 0; step < 400; ++step) {
        const Hat hat{10 + 0.05 * step + std::expm1(step * step / 7200.0)};
        for (int i = -490; i <= 490; ++i) highest = std::max(highest, hat.acceptance(i / 1000.0));
    }

    EXPECT_LT(highest, 1);
    EXPECT_GT(highest, 0.99);
}

}  // namespace
}  // namespace spide
