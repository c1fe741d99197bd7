#include "spide/runner/threads.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace spide {
namespace {

using Counts = std::vector<std::size_t>;

/// A rank that may use `n` CPUs from `first` on a host of 16.
RankPlace rank(std::uint32_t first, std::uint32_t n, const std::string& host = "a") {
    RankPlace place{host, std::vector<std::uint32_t>(n), std::vector<std::uint32_t>(16)};
    std::iota(place.cpus.begin(), place.cpus.end(), first);
    std::iota(place.launcher_cpus.begin(), place.launcher_cpus.end(), 0);
    return place;
}

void expect_plan(const std::vector<RankPlace>& places, const ThreadRequest& request, const Counts& threads,
                 const std::vector<std::string>& notices = {}) {
    const auto plan = plan_threads(places, request);
    Counts counts;
    for (const auto& each : plan.ranks) counts.push_back(each.n_threads);
    EXPECT_EQ(counts, threads);
    ASSERT_EQ(plan.notices.size(), notices.size());
    for (std::size_t i = 0; i < notices.size(); ++i) {
        EXPECT_NE(plan.notices[i].find(notices[i]), std::string::npos) << plan.notices[i];
    }
}

TEST(Threads, UnboundRanksShareTheirOwnHostWithNoCoreLeftOver) {
    expect_plan({rank(0, 16), rank(0, 16, "b"), rank(0, 16), rank(0, 16)}, {}, {6, 16, 5, 5});
}

TEST(Threads, RanksBoundToASocketShareThatSocket) {
    expect_plan({rank(0, 8), rank(8, 8), rank(0, 8)}, {}, {4, 8, 4});
}

TEST(Threads, RanksBoundToACoreReportTheIdleOnes) {
    expect_plan({rank(0, 1), rank(1, 1)}, {}, {1, 1}, {"14 of 16 cores will be idle"});
}

TEST(Threads, MoreRanksThanCoresGetOneThreadEachAndANotice) {
    expect_plan(std::vector(20, rank(0, 16)), {}, Counts(20, 1), {"20 threads share 16 cores"});
}

TEST(Threads, SlurmsGrantBoundsAWiderMask) {
    auto place = rank(0, 16);
    place.allocated_cpus = 4;

    expect_plan({place, place}, {}, {2, 2});
}

TEST(Threads, OpenMpsVariableOnlyLowersTheShare) {
    expect_plan({rank(0, 8), rank(8, 8)}, {std::nullopt, 16}, {8, 8});
    expect_plan({rank(0, 8), rank(8, 8)}, {std::nullopt, 2}, {2, 2}, {"OMP_NUM_THREADS"});
}

TEST(Threads, AnExactRequestLiftsOnlyTheDefaultBinding) {
    auto place = rank(0, 1);
    expect_plan({place}, {16, 1}, {16}, {"16 threads share 1 core", "--bind-to none"});

    place.bound_by_default = true;

    expect_plan({place}, {16, 1}, {16});
    EXPECT_TRUE(plan_threads({&place, 1}, {16, 1}).ranks[0].unbind);
    EXPECT_FALSE(plan_threads({&place, 1}, {1, 1}).ranks[0].unbind);
}

TEST(Threads, ABindingThatOneHostSawRequestedHoldsOnAll) {
    auto far = rank(0, 1, "b");
    far.bound_by_default = true;

    EXPECT_FALSE(plan_threads(std::vector{rank(0, 1), far}, {16, 1}).ranks[1].unbind);
}

}  // namespace
}  // namespace spide
