#include "spide/runner/queue.hpp"

#include <gtest/gtest.h>

#include <random>

#include "spide/runner/patience.hpp"

namespace spide {
namespace {

QueuedJob job(std::uint64_t id, double cost, std::uint32_t task = 0, std::uint32_t interruptions = 0) {
    return {{.id = {id}, .cost = cost, .task = task}, interruptions};
}

QueuedJob in_bundle(std::uint64_t bundle, std::uint32_t twins, QueuedJob job) {
    job.bundle = bundle;
    job.twins = twins;
    return job;
}

/// Jobs 1 and 3 are twins.
std::vector<QueuedJob> two_bundles() {
    return {in_bundle(8, 0, job(5, 3.5)), in_bundle(7, 1, job(3, 2)), in_bundle(7, 2, job(2, 3)),
            in_bundle(7, 1, job(1, 4)), in_bundle(7, 3, job(4, 0.25))};
}

/// The next job, which must be `id` with `isolation`.
Assignment expect_next(JobQueue& queue, std::uint64_t id, Isolation isolation, std::size_t worker = 0) {
    const auto assignment = queue.take(worker).value();
    EXPECT_EQ(assignment.job.id.value, id);
    EXPECT_EQ(assignment.isolation, isolation) << "job " << id;
    return assignment;
}

TEST(JobQueue, HandsOutTheLongestFirstAndEarlierFailuresLast) {
    JobQueue queue({job(1, 1), {job(2, 9), 0, true}, job(3, 5), job(4, 1)});

    for (const auto id : {3U, 1U, 4U, 2U}) expect_next(queue, id, Isolation::none);

    EXPECT_FALSE(queue.take(0));
    EXPECT_EQ(queue.n_running(), 4U);
}

TEST(JobQueue, GivesLaterJobsTheirPlaceAmongThoseThatWait) {
    JobQueue queue({job(1, 5), job(2, 3), job(3, 1)});
    queue.put_back(expect_next(queue, 1, Isolation::none));

    queue.add(std::vector{job(4, 9), job(5, 3), job(6, 9, 1, 2)});

    for (const auto id : {1U, 4U, 2U, 5U, 3U}) queue.finished(expect_next(queue, id, Isolation::none));
    expect_next(queue, 6, Isolation::alone);
}

TEST(JobQueue, IsolatesATaskUntilItsInterruptedJobHasFinished) {
    JobQueue queue({job(1, 2, 0, 0), job(2, 2, 0, 1), job(3, 2, 0, 0), job(4, 3, 1, 0)});

    expect_next(queue, 4, Isolation::none);
    const auto suspect = expect_next(queue, 2, Isolation::own_process);
    expect_next(queue, 1, Isolation::own_process);
    queue.finished(suspect);
    expect_next(queue, 3, Isolation::none);
}

TEST(JobQueue, SetsAJobAsideOnlyOnceItHasDiedAlone) {
    JobQueue queue({job(1, 2, 0, 1), job(2, 1, 1, 0)});

    EXPECT_TRUE(queue.died(expect_next(queue, 1, Isolation::own_process)));
    const auto other = expect_next(queue, 2, Isolation::none);
    EXPECT_FALSE(queue.take(0));
    queue.finished(other);

    EXPECT_FALSE(queue.died(expect_next(queue, 1, Isolation::alone)));
    EXPECT_FALSE(queue.take(0));
}

TEST(JobQueue, TheMostOftenInterruptedGoesLast) {
    JobQueue queue({job(1, 9, 0, 5), job(2, 1, 1, 2)});

    queue.finished(expect_next(queue, 2, Isolation::alone));
    expect_next(queue, 1, Isolation::alone);
}

TEST(JobQueue, AJobThatIsPutBackGoesNextUnlessItIsWithdrawn) {
    JobQueue queue({job(1, 3), job(2, 2), job(3, 1)});

    queue.put_back(expect_next(queue, 1, Isolation::none));
    queue.put_back(expect_next(queue, 1, Isolation::none));

    EXPECT_EQ(queue.n_running(), 0U);
    EXPECT_TRUE(queue.withdraw({1}));
    EXPECT_FALSE(queue.withdraw({1}));
    expect_next(queue, 2, Isolation::none);
}

TEST(JobQueue, AWorkerGoesThroughABundleWithTwinsInARow) {
    JobQueue queue(two_bundles());

    for (const auto id : {1U, 3U, 2U, 4U, 5U}) queue.finished(expect_next(queue, id, Isolation::none));

    EXPECT_FALSE(queue.take(0));
}

TEST(JobQueue, IdleWorkersSplitABundleButNeverPartTwins) {
    JobQueue queue(two_bundles());

    expect_next(queue, 1, Isolation::none, 0);
    expect_next(queue, 5, Isolation::none, 1);
    expect_next(queue, 2, Isolation::none, 2);
    expect_next(queue, 4, Isolation::none, 3);

    EXPECT_FALSE(queue.take(4));
    expect_next(queue, 3, Isolation::none, 0);
}

TEST(JobQueue, ABundleThatWouldEndLastIsSplitBeforeShortOnesBegin) {
    auto jobs = two_bundles();
    jobs.front().cost = 1;
    JobQueue queue(jobs);

    expect_next(queue, 1, Isolation::none, 0);
    expect_next(queue, 2, Isolation::none, 1);
}

TEST(JobQueue, TheRestOfAStuckWorkersBundleGoesToAnother) {
    JobQueue queue(two_bundles());
    queue.put_back(expect_next(queue, 1, Isolation::none, 0));

    queue.relieve(0);

    for (const auto id : {1U, 5U, 2U, 3U, 4U}) expect_next(queue, id, Isolation::none, 1);
}

TEST(JobQueue, WhatIsLeftOfAnInterruptedBundleGoesFirst) {
    auto jobs = two_bundles();
    jobs.push_back(in_bundle(9, 0, job(6, 1, 1, 1)));
    JobQueue queue(jobs);

    expect_next(queue, 6, Isolation::own_process);
}

TEST(Patience, FollowsTheTasksOwnJobsThenAllJobsAndNeverCutsATimeoutShort) {
    Patience patience;
    EXPECT_EQ(patience.seconds_for(job(1, 0.1)), 30);

    patience.note(job(1, 2), 8);

    EXPECT_EQ(patience.seconds_for(job(2, 2)), 80);
    EXPECT_EQ(patience.seconds_for(job(3, 5, 1)), 30 * 4 * 5);
    EXPECT_GT(patience.seconds_for({.id = {4}, .cost = 2, .timeout = 3600}), 3600);
}

TEST(JobQueue, EndsEveryJobOnceAndRunsNothingBesideALoneJob) {
    std::mt19937 random(1);
    const auto below = [&](std::size_t n) { return static_cast<std::uint32_t>(random() % n); };
    for (int round = 0; round < 200; ++round) {
        std::vector<QueuedJob> jobs;
        for (std::uint64_t id = 0; id < 30; ++id) {
            const QueuedJob plain = job(id, 1.0 + below(5), below(6), below(8) / 3);
            jobs.push_back(below(3) == 0 ? plain : in_bundle(below(4), below(3), plain));
        }
        JobQueue queue(jobs);
        const std::size_t n_workers = 1 + below(8);
        std::map<std::size_t, Assignment> running;
        std::vector<int> n_ends(jobs.size());

        while (true) {
            for (std::size_t worker = 0; worker < n_workers; ++worker) {
                if (running.contains(worker)) continue;
                if (const auto next = queue.take(worker)) running[worker] = *next;
            }
            if (running.empty()) break;
            for (const auto& each : running)
                ASSERT_TRUE(each.second.isolation != Isolation::alone || running.size() == 1);
            const auto slot = running.extract(std::next(running.begin(), below(running.size())));
            if (below(5) == 0) queue.relieve(slot.key());
            const Assignment& ended = slot.mapped();
            const bool dies = ended.isolation != Isolation::none && below(3) == 0;
            if (!dies) queue.finished(ended);
            if (!dies || !queue.died(ended)) ++n_ends[ended.job.id.value];
        }

        ASSERT_EQ(n_ends, std::vector<int>(jobs.size(), 1));
    }
}

}  // namespace
}  // namespace spide
