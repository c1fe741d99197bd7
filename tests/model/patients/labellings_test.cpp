#include "spide/model/labellings.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

namespace spide {
namespace {

/// Digits are conditions, and a space starts the next stratum.
std::vector<SampleLabel> samples_of(std::string_view design) {
    std::vector<SampleLabel> samples;
    std::uint32_t stratum = 0;
    for (const char c : design) {
        if (c == ' ') {
            ++stratum;
        } else {
            samples.push_back({static_cast<double>(c - '0'), stratum});
        }
    }
    return samples;
}

struct Drawn {
    std::vector<std::vector<double>> labels;
    bool are_all = false;
};

Drawn draw(std::string_view design, std::size_t n_wanted, Shuffle shuffle = Shuffle::any) {
    const auto samples = samples_of(design);
    const auto [all_donors, are_all] =
        other_labellings(samples, n_wanted, {Seed{1}, Purpose::positions}, shuffle);
    Drawn drawn{{}, are_all};
    for (const Donors& donors : all_donors) {
        std::ranges::transform(donors, std::back_inserter(drawn.labels.emplace_back()),
                               [&](std::uint32_t donor) { return samples[donor].value; });
    }
    return drawn;
}

TEST(Labellings, AreAllTheOthersWhereThereAreFew) {
    // Products of multinomial coefficients, halved where all strata are symmetric, less the real one.
    const std::pair<const char*, std::size_t> designs[] = {
        {"00001111", 34}, {"00011", 9}, {"01 01 01", 3}, {"0011 001", 17}, {"0011 000", 2},
        {"01", 0},        {"00 11", 0}, {"001122", 44},  {"0137", 23},     {"012 012", 17}};
    for (const auto& [design, n_others] : designs) {
        const auto samples = samples_of(design);

        const Drawn labellings = draw(design, 100);

        EXPECT_TRUE(labellings.are_all) << design;
        EXPECT_EQ(labellings.labels.size(), n_others) << design;
        EXPECT_EQ(std::set(labellings.labels.begin(), labellings.labels.end()).size(), n_others) << design;
        for (const auto& labels : labellings.labels) {
            std::map<std::uint32_t, double> gained;
            std::size_t n_changed = 0;
            for (std::size_t i = 0; i < samples.size(); ++i) {
                gained[samples[i].stratum] += labels[i] - samples[i].value;
                n_changed += labels[i] != samples[i].value ? 1 : 0;
            }
            for (const auto& [stratum, n] : gained) EXPECT_EQ(n, 0) << design;
            EXPECT_GT(n_changed, 0) << design;
        }
    }
}

TEST(Labellings, AreAnEvenSampleWhereThereAreMany) {
    const std::string design = std::string(1000, '0') + std::string(1000, '1');

    const Drawn labellings = draw(design, 200);

    EXPECT_FALSE(labellings.are_all);
    ASSERT_EQ(labellings.labels.size(), 200);
    EXPECT_EQ(draw(design, 3).labels.back(), labellings.labels[2]);
    for (const std::size_t sample : {0U, 999U, 1999U}) {
        const auto n =
            std::ranges::count_if(labellings.labels, [&](const auto& labels) { return labels[sample] > 0; });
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

        const Drawn labellings = draw(design, 100, Shuffle::balanced);

        EXPECT_EQ(labellings.are_all, n_balanced < 100) << design;
        EXPECT_EQ(std::set(labellings.labels.begin(), labellings.labels.end()).size(), n_balanced) << design;
        for (const auto& labels : labellings.labels) {
            std::size_t n_trades = 0;
            for (std::size_t i = 0; i < samples.size(); ++i) n_trades += labels[i] > samples[i].value ? 1 : 0;
            EXPECT_TRUE(trades.contains(n_trades)) << design;
        }
    }
}

}  // namespace
}  // namespace spide
