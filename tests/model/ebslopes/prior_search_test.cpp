#include "model/ebslopes/prior_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "spide/numerics/random.hpp"

namespace spide {
namespace {

using Effect = std::array<double, 2>;

constexpr Effect shift{-0.7, 0.4};

/// Two slopes with unit variances and a correlation of 0.6, around a shift. Every fifth gene adds `effect`.
SlopeContrasts draw_contrasts(std::size_t n_genes, Effect effect, Seed seed) {
    SlopeContrasts contrasts;
    contrasts.n_slopes = 2;
    Stream stream{seed, Purpose::counts};
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
        const double first = stream.normal();
        const Effect noise{first, 0.6 * first + 0.8 * stream.normal()};
        for (std::size_t j = 0; j < 2; ++j)
            contrasts.estimates.push_back(shift[j] + noise[j] + (gene % 5 == 0 ? effect[j] : 0));
        for (const float entry : {1.0F, -0.6F, 1.0F}) contrasts.precisions.push_back(entry / 0.64F);
        contrasts.abundances.push_back(stream.uniform());
    }
    return contrasts;
}

TEST(EffectPrior, RecoversTheShiftThatAFifthOfTheGenesWouldBias) {
    const EffectPosteriors effects = learn_effects(draw_contrasts(3000, {3, 0}, Seed{1}));

    // The plain mean would be off by 0.6; four standard errors are about 0.1.
    EXPECT_NEAR(effects.shift[0], shift[0], 0.1);
    EXPECT_NEAR(effects.shift[1], shift[1], 0.1);
}

TEST(EffectPrior, LocalFdrsPredictTheFalseCallsAndSpareACorrelatedSlope) {
    const EffectPosteriors effects = learn_effects(draw_contrasts(6000, {-2.5, 0}, Seed{2}));

    double n_called = 0;
    double n_false = 0;
    double predicted = 0;
    for (std::size_t gene = 0; gene < 6000; ++gene) {
        ASSERT_EQ(effects.local_fdr[2 * gene + 1], 1);
        if (effects.local_fdr[2 * gene] > 0.3) continue;
        ++n_called;
        n_false += gene % 5 != 0;
        predicted += effects.local_fdr[2 * gene];
        ASSERT_LT(effects.means[2 * gene], 0);
    }
    EXPECT_GT(n_called, 800);
    EXPECT_NEAR(n_false, predicted, 4 * std::sqrt(predicted));
}

TEST(EffectPrior, RanksEvenTheSurestEffects) {
    const EffectPosteriors effects = learn_effects(draw_contrasts(1000, {12, 0}, Seed{9}));

    for (std::size_t gene = 0; gene < 1000; gene += 5) {
        ASSERT_LT(effects.local_fdr[2 * gene], 1e-17);
        ASSERT_GT(effects.local_fdr[2 * gene], 0);
    }
}

TEST(EffectPrior, LearnsAnEffectOnBothSlopes) {
    const EffectPosteriors effects = learn_effects(draw_contrasts(2000, {4, -2}, Seed{3}));

    EXPECT_LT(effects.local_fdr[1], 0.01);
    EXPECT_NEAR(effects.means[1] / effects.means[0], -0.5, 0.1);
}

TEST(EffectPrior, FindsALoneLargeEffect) {
    SlopeContrasts contrasts = draw_contrasts(1000, {0, 0}, Seed{4});
    contrasts.estimates[2 * 17 + 1] += 9;

    const EffectPosteriors effects = learn_effects(contrasts);

    EXPECT_LT(effects.local_fdr[2 * 17 + 1], 1e-3);
    EXPECT_EQ(std::ranges::count_if(effects.local_fdr, [](double value) { return value < 0.5; }), 1);
}

TEST(EffectPrior, SeldomFindsAnythingInNoise) {
    int n_with_a_finding = 0;

    for (std::uint64_t trial = 0; trial < 100; ++trial) {
        n_with_a_finding +=
            std::ranges::min(learn_effects(draw_contrasts(300, {0, 0}, Seed{trial})).local_fdr) < 0.05;
    }

    EXPECT_LE(n_with_a_finding, 5);
}

TEST(EffectPrior, KeepsManyPatternsApart) {
    constexpr std::size_t n = 5;
    double n_called = 0;
    double n_false = 0;
    for (std::uint64_t trial = 0; trial < 8; ++trial) {
        // Independent errors. Every fifth gene has an effect of either sign and any size on one slope.
        SlopeContrasts contrasts;
        contrasts.n_slopes = n;
        std::vector<bool> is_null;
        Stream stream{Seed{trial}, Purpose::gene_means};
        for (std::size_t gene = 0; gene < 600; ++gene) {
            const std::size_t slope = gene % 5 == 0 ? stream.below(n) : n;
            const double effect = stream.uniform(3, 9) * (stream.uniform() < 0.5 ? -1 : 1);
            for (std::size_t a = 0; a < n; ++a) {
                is_null.push_back(a != slope);
                contrasts.estimates.push_back(stream.normal() + (a == slope ? effect : 0));
                for (std::size_t b = 0; b <= a; ++b) contrasts.precisions.push_back(a == b ? 1 : 0);
            }
            contrasts.abundances.push_back(stream.uniform());
        }

        const EffectPosteriors effects = learn_effects(contrasts);

        for (std::size_t i = 0; i < is_null.size(); ++i) {
            n_called += effects.local_fdr[i] < 0.05;
            n_false += effects.local_fdr[i] < 0.05 && is_null[i];
        }
    }
    EXPECT_GT(n_called, 8 * 120 * 0.8);
    EXPECT_LT(n_false / n_called, 0.05);
}

}  // namespace
}  // namespace spide
