#include "spide/model/labellings.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

namespace spide {
namespace {

/// 0 and 1 are conditions, and a space starts the next stratum.
std::vector<Sample> samples_of(std::string_view design) {
    std::vector<Sample> samples;
    std::uint32_t stratum = 0;
    for (const char c : design) {
        if (c == ' ') {
            ++stratum;
        } else {
            samples.push_back({"", c == '1', stratum});
        }
    }
    return samples;
}

Labellings draw(std::string_view design, std::size_t n_wanted, Shuffle shuffle = Shuffle::any) {
    return other_labellings(samples_of(design), n_wanted, {Seed{1}, Purpose::positions}, shuffle);
}

TEST(Labellings, AreAllTheOthersWhereThereAreFew) {
    // Products of binomial coefficients, halved where all mixed strata are balanced, less the real one.
    const std::pair<const char*, std::size_t> designs[] = {{"00001111", 34}, {"00011", 9},    {"01 01 01", 3},
                                                           {"0011 001", 17}, {"0011 000", 2}, {"01", 0},
                                                           {"00 11", 0}};
    for (const auto& [design, n_others] : designs) {
        const auto samples = samples_of(design);

        const Labellings labellings = draw(design, 100);

        EXPECT_TRUE(labellings.are_all) << design;
        EXPECT_EQ(labellings.labels.size(), n_others) << design;
        EXPECT_EQ(std::set(labellings.labels.begin(), labellings.labels.end()).size(), n_others) << design;
        for (const auto& labels : labellings.labels) {
            std::map<std::uint32_t, int> gained;
            std::size_t n_changed = 0;
            for (std::size_t i = 0; i < samples.size(); ++i) {
                gained[samples[i].stratum] += (labels[i] ? 1 : 0) - (samples[i].responder ? 1 : 0);
                n_changed += labels[i] != samples[i].responder ? 1 : 0;
            }
            for (const auto& [stratum, n] : gained) EXPECT_EQ(n, 0) << design;
            EXPECT_TRUE(n_changed > 0 && n_changed < samples.size()) << design;
        }
    }
}

TEST(Labellings, AreAnEvenSampleWhereThereAreMany) {
    const std::string design = std::string(1000, '0') + std::string(1000, '1');

    const Labellings labellings = draw(design, 200);

    EXPECT_FALSE(labellings.are_all);
    ASSERT_EQ(labellings.labels.size(), 200);
    EXPECT_EQ(draw(design, 3).labels.back(), labellings.labels[2]);
    for (const std::size_t sample : {0U, 999U, 1999U}) {
        const auto n =
            std::ranges::count_if(labellings.labels, [&](const auto& labels) { return labels[sample]; });
        EXPECT_NEAR(static_cast<double>(n), 100, 28);  // Four standard deviations.
    }
}

TEST(Labellings, ThatAreBalancedTradeAsManySamplesAsChanceDoesOnAverage) {
    // The design, its balanced labellings, and how many pairs of samples trade conditions in them.
    const std::tuple<std::string, std::size_t, std::set<std::size_t>> designs[] = {
        {"00001111", 18, {2}}, {"000111", 9, {1, 2}},
        {"00011", 6, {1}},     {"01 01 01", 3, {1, 2}},
        {"0011 001", 9, {2}},  {"0011 000", 2, {1}},
        {"0001", 3, {1}},      {"01", 0, {}},
        {"00 11", 0, {}},      {std::string(1000, '0') + std::string(1000, '1'), 100, {500}}};
    for (const auto& [design, n_balanced, trades] : designs) {
        const auto samples = samples_of(design);

        const Labellings labellings = draw(design, 100, Shuffle::balanced);

        EXPECT_EQ(labellings.are_all, n_balanced < 100) << design;
        EXPECT_EQ(std::set(labellings.labels.begin(), labellings.labels.end()).size(), n_balanced) << design;
        for (const auto& labels : labellings.labels) {
            std::size_t n_trades = 0;
            for (std::size_t i = 0; i < samples.size(); ++i)
                n_trades += labels[i] && !samples[i].responder ? 1 : 0;
            EXPECT_TRUE(trades.contains(n_trades)) << design;
        }
    }
}

}  // namespace
}  // namespace spide
