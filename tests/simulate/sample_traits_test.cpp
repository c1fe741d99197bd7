#include "simulate/sample_traits.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "simulate/cohorts.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr Seed seed{31};

/// A digit for each sample.
template <class Samples, class Trait>
std::string digits(const Samples& samples, Trait trait) {
    std::string text;
    for (const auto& sample : samples) text += std::to_string(std::invoke(trait, sample));
    return text;
}

TEST(SampleTraits, SamplesTakeTheStagesInTurnAndEachTurnIsAPatient) {
    const auto stages = draw_traits({.n_samples = 7, .n_stages = 3}, seed);
    const auto unequal = draw_traits({.n_samples = 7, .responder_every = 3}, seed);

    EXPECT_EQ(digits(stages, &SampleTraits::stage), "1021021");
    EXPECT_EQ(digits(stages, &SampleTraits::pair), "0001112");
    EXPECT_EQ(mean_scores(stages), (std::array{0.0, 1.4}));
    EXPECT_EQ(digits(unequal, &SampleTraits::stage), "1001001");
}

TEST(SampleTraits, SlidesHoldTheConditionsInTheStatedShares) {
    const auto slides = [](double share) {
        return digits(draw_traits({.n_samples = 16, .n_slides = 4, .slide_share = share}, seed),
                      &SampleTraits::slide);
    };

    // Responders have the even places.
    EXPECT_EQ(slides(0.5), "0000111122223333");
    EXPECT_EQ(slides(0.75), "0001011122232333");
    EXPECT_EQ(slides(1), "0101010123232323");
}

TEST(SampleTraits, SpilloverVariesBySampleSlideAndCondition) {
    const CohortParameters base{
        .n_samples = 2000, .spillover = 0.1, .spillover_response = 0.1, .n_slides = 1000};
    auto by_sample = base;
    by_sample.spillover_spread = 0.5;
    auto by_slide = base;
    by_slide.spillover_slide_spread = 0.5;
    const auto factors = [](const CohortParameters& parameters) {
        std::array<std::vector<double>, 2> of_conditions;
        for (const auto& sample : draw_traits(parameters, seed))
            of_conditions.at(sample.stage).push_back(sample.spillover / (sample.responder() ? 0.2 : 0.1));
        return of_conditions;
    };

    const auto own = factors(by_sample);
    const auto shared = factors(by_slide);

    for (const auto& uniform : {own[0], own[1], shared[0]}) {
        EXPECT_NEAR(std::ranges::min(uniform), 0.5, 0.01);
        EXPECT_NEAR(std::ranges::max(uniform), 1.5, 0.01);
    }
    EXPECT_NEAR(correlation(own[0], own[1]), 0, 4 / std::sqrt(1000));
    EXPECT_EQ(shared[0], shared[1]);
}

TEST(SampleTraits, ScoresAndCovariatesHaveTheStatedDistributions) {
    const auto traits = draw_traits(
        {.n_samples = 8000, .score_spread = 0.5, .paired = true, .n_covariates = 2, .covariate_shift = 1.5},
        seed);

    std::array<std::vector<double>, 2> scores;
    std::array<std::vector<double>, 2> first;
    std::array<std::vector<double>, 2> second;
    for (const SampleTraits& sample : traits) {
        scores.at(sample.stage).push_back(sample.score);
        first.at(sample.stage).push_back(sample.covariates[0]);
        second.at(sample.stage).push_back(sample.covariates[1]);
    }
    // Four standard errors of 4,000 draws.
    for (const std::size_t stage : {0U, 1U}) {
        const auto r = static_cast<double>(stage);
        EXPECT_NEAR(std::ranges::min(scores[stage]), r - 0.5, 0.003);
        EXPECT_NEAR(std::ranges::max(scores[stage]), r + 0.5, 0.003);
        EXPECT_NEAR(mean(first[stage]), 1.5 * r, 0.064);
        EXPECT_NEAR(mean(second[stage]), 0, 0.064);
        EXPECT_NEAR(standard_deviation(first[stage]), 1, 0.045);
        EXPECT_NEAR(correlation(first[stage], second[stage]), 0, 0.064);
    }
    EXPECT_NEAR(correlation(first[0], first[1]), 0.5, 0.048);
}

TEST(SampleTraits, PairsOrElseSlidesAreTheStrata) {
    auto parameters = test::bright_patches();
    parameters.n_per = 2;
    const auto strata = [&] {
        return digits(simulate_cohort(parameters, seed).cohort.samples, &Sample::stratum);
    };

    EXPECT_EQ(strata(), "00000000");
    parameters.n_slides = 20;
    EXPECT_EQ(strata(), "00112233") << "empty slides leave no gaps";
    parameters.n_slides = 2;
    EXPECT_EQ(strata(), "00001111");
    parameters.paired = true;
    EXPECT_EQ(strata(), "00112233");
    parameters.stratify = false;
    EXPECT_EQ(strata(), "00000000");
}

}  // namespace
}  // namespace spide
