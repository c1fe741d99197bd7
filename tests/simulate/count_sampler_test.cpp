#include "simulate/count_sampler.hpp"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <cmath>

#include "simulate/rare_counts.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

struct Case {
    double mean;
    double psi;

    [[nodiscard]] auto distribution() const {
        // The sampler is given the log mean in single precision.
        const double given = std::exp(static_cast<double>(static_cast<float>(std::log(mean))));
        return boost::math::negative_binomial(1 / psi, 1 / (1 + psi * given));
    }
};

constexpr std::size_t batch_size = 4096;

std::vector<Lanes<std::uint32_t>> draw_batch(const Case& c, const CountAddress& address) {
    const std::vector log_means(batch_size, Floats::all(static_cast<float>(std::log(c.mean))));
    std::vector<Lanes<std::uint32_t>> counts(batch_size);
    draw_counts(address, log_means, Doubles::all(c.psi), counts);
    return counts;
}

/// The last count of each bin: twentieths of the distribution, then ever thinner slices of both tails, down
/// to 10 expected draws.
std::vector<double> bin_ends(const Case& c, double n_draws) {
    std::vector<double> ends;
    for (int i = 1; i < 20; ++i) ends.push_back(quantile(c.distribution(), i / 20.0));
    for (int halvings = 5; std::ldexp(n_draws, -halvings) > 20; ++halvings) {
        ends.push_back(quantile(c.distribution(), std::ldexp(1, -halvings)));
        ends.push_back(std::max(quantile(complement(c.distribution(), std::ldexp(1, -halvings))) - 1, 0.0));
    }
    std::ranges::sort(ends);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    return ends;
}

/// Pearson's goodness-of-fit test against Boost's distribution function.
double fit_p_value(const Case& c, std::size_t n_batches) {
    const auto n_draws = static_cast<double>(n_batches * batch_size * tile_width);
    const auto ends = bin_ends(c, n_draws);
    std::vector<double> observed(ends.size() + 1);
    // Nearly all counts find their bin in this table, which is much faster than a search.
    std::vector<std::size_t> bins(std::size_t{1} << 16U);
    const auto bin_of = [&](std::size_t count) {
        return static_cast<std::size_t>(std::ranges::lower_bound(ends, static_cast<double>(count)) -
                                        ends.begin());
    };
    for (std::size_t count = 0; count < bins.size(); ++count) bins[count] = bin_of(count);
    for (std::size_t batch = 0; batch < n_batches; ++batch) {
        for (const auto& cell : draw_batch(c, {Seed{11}, 0, batch * batch_size})) {
            for (const std::size_t count : cell)
                ++observed[count < bins.size() ? bins[count] : bin_of(count)];
        }
    }
    double statistic = 0;
    double below = 0;
    for (std::size_t bin = 0; bin < observed.size(); ++bin) {
        const double through = bin == ends.size() ? 1 : cdf(c.distribution(), ends[bin]);
        const double expected = n_draws * (through - std::exchange(below, through));
        statistic += (observed[bin] - expected) * (observed[bin] - expected) / expected;
    }
    return cdf(complement(boost::math::chi_squared(static_cast<double>(ends.size())), statistic));
}

/// About 65 tests of fit run here, so a sound sampler would fail one at this level for one seed in 150.
constexpr double least_p = 1e-4;

class CountSampler : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(CountSampler);

TEST_P(CountSampler, SmallMeansFitTheDistribution) {
    for (const Case c : {Case{0.02, 54}, {0.25, 5.3}, {1.5, 1.25}, {12, 2}, {31, 0.01}, {3, 1e-7}}) {
        EXPECT_GT(fit_p_value(c, 16), least_p) << "mean " << c.mean << ", psi " << c.psi;
    }
}

TEST_P(CountSampler, LargeMeansFitTheDistribution) {
    for (const Case c : {Case{33, 0.01}, {12, 3}, {0.5, 100}, {400, 1.2}, {5000, 0.1}, {1e6, 1e-4}}) {
        EXPECT_GT(fit_p_value(c, 4), least_p) << "mean " << c.mean << ", psi " << c.psi;
    }
}

TEST_P(CountSampler, ExtremeMeansAndDispersionsFitTheDistribution) {
    for (const Case c : {Case{40, 1e-9}, {4.29e9, 1e-9}, {1e9, 0.05}, {1e8, 1}, {1e7, 20}, {100, 1e4}}) {
        EXPECT_GT(fit_p_value(c, 4), least_p) << "mean " << c.mean << ", psi " << c.psi;
    }
}

TEST_P(CountSampler, ACountDoesNotDependOnItsNeighbours) {
    constexpr double psi = 0.4;
    constexpr std::array means{0.5, 30.0, 35.0, 4000.0};
    const CountAddress address{Seed{5}, 16, 8};
    std::vector<std::vector<Lanes<std::uint32_t>>> alike;
    alike.reserve(means.size());
    for (const double mean : means) alike.push_back(draw_batch({mean, psi}, address));
    Stream stream{Seed{6}, Purpose::gene_means};
    std::vector<Floats> log_means(batch_size);
    std::vector<Lanes<std::uint32_t>> expected(batch_size);
    for (std::size_t cell = 0; cell < batch_size; ++cell) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const std::size_t choice = stream.below(means.size());
            log_means[cell][lane] = static_cast<float>(std::log(means[choice]));
            expected[cell][lane] = alike[choice][cell][lane];
        }
    }

    std::vector<Lanes<std::uint32_t>> counts(batch_size);
    draw_counts(address, log_means, Doubles::all(psi), counts);

    EXPECT_TRUE(counts == expected);
}

TEST_P(CountSampler, ACountTooLargeToStoreIsAnErrorNotClipped) {
    for (const Case c : {Case{4.295e9, 1e-9}, {1e9, 1}, {1e12, 0.1}, {1e300, 5}, {INFINITY, 1}, {NAN, 1}}) {
        EXPECT_THROW(draw_batch(c, {}), std::range_error) << "mean " << c.mean << ", psi " << c.psi;
    }
}

TEST_P(CountSampler, InvertsTheUniformsOfTheScalarStream) {
    const Case c{2.5, 0.7};
    const CountAddress address{Seed{0x123456789abcdef}, 32, 8};

    const auto counts = draw_batch(c, address);

    std::size_t n_different = 0;
    for (std::size_t i = 0; i < batch_size; i += cells_per_block) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            Stream stream{address.seed, Purpose::counts, 32 + lane, (8 + i) / cells_per_block};
            for (std::size_t j = i; j < i + cells_per_block; ++j) {
                n_different +=
                    counts[j][lane] != invert_negative_binomial(c.mean, c.psi, stream.bits() * 0x1p-32);
            }
        }
    }
    // A uniform within single-precision rounding of a step, a few in a million, may fall on its other side.
    EXPECT_LE(n_different, 2U);
}

TEST(FarTail, FitsDownToOneDrawInFourMillion) {
    for (const Case c : {Case{0.05, 22}, {1, 1.7}}) {
        EXPECT_GT(fit_p_value(c, 1300), least_p) << "mean " << c.mean;
    }
}

TEST(FarTail, LargeMeansFitDownToOneDrawInAMillion) {
    for (const Case c : {Case{33, 1e-3}, {15, 2.5}, {3000, 0.1}}) {
        EXPECT_GT(fit_p_value(c, 400), least_p) << "mean " << c.mean;
    }
}

TEST(FarTail, InversionMatchesTheDistributionBeyondSinglePrecision) {
    const Case c{0.3, 4};
    for (const double tail : {1e-4, 1e-7, 1e-10, 1e-12}) {
        const double count = invert_negative_binomial(c.mean, c.psi, 1 - tail);

        EXPECT_LT(cdf(complement(c.distribution(), count)), tail);
        EXPECT_GE(cdf(complement(c.distribution(), count - 1)), tail);
    }
}

}  // namespace
}  // namespace spide
