// The work that the jobs of one replicate share.

#include <algorithm>
#include <map>
#include <random>

#include "spide/study/shared_work.hpp"
#include "studies.hpp"
#include "support/same_tables.hpp"

namespace spide::test {
namespace {

/// Its jobs are by replicate, then by S, then by arm.
Study bundled_study() {
    return study_of(small_scenario(R"("replicates": 2, "families": {"power": {"grid": {"S": [6, 8]},
        "arms": ["converged-only", "intercept", "nested-only", "nested-converged", "fixed", "twostage",
                 {"arm": "intercept", "design": "niche-only"}]}})"));
}

constexpr std::size_t n_bundled_arms = 7;

TEST(Bundles, HoldTheArmsOfOneReplicateOfOnePoint) {
    const Study study = bundled_study();
    const auto jobs = study.jobs();

    for (std::size_t a = 0; a < jobs.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            const bool same_data = a / n_bundled_arms == b / n_bundled_arms;
            ASSERT_EQ(jobs[a].bundle == jobs[b].bundle, same_data);
            const bool are_twins = a == b + 1 && (a % n_bundled_arms == 1 || a % n_bundled_arms == 3);
            ASSERT_EQ(same_data && jobs[a].twins == jobs[b].twins, are_twins);
        }
    }
}

TEST(Bundles, LieInOneShard) {
    const Study study = bundled_study();

    for (std::size_t number = 1; number <= 3; ++number) {
        std::map<std::optional<std::uint64_t>, std::size_t> sizes;
        for (const Job& job : jobs_to_run(study, {number, 3})) ++sizes[job.bundle];

        for (const auto& [bundle, size] : sizes) EXPECT_EQ(size, n_bundled_arms);
    }
}

TEST(Bundles, GiveTheSameTablesInAnyOrderAsJobsThatShareNothing) {
    const Study study = bundled_study();
    Records alone;
    for (const Job& job : study.jobs()) alone[job.id] = study.run(job);
    std::vector<Job> jobs(study.jobs().begin(), study.jobs().end());
    std::mt19937 random(1);

    for (int order = 0; order < 3; ++order) {
        const Study rank = Study::from_briefing(study.briefing());
        Records shared;
        for (const Job& job : jobs) shared[job.id] = rank.run(job);

        EXPECT_TRUE(same_tables(study.tables(shared), study.tables(alone)));
        order == 0 ? std::ranges::reverse(jobs) : std::ranges::shuffle(jobs, random);
    }
}

TEST(Bundles, AJobIsChargedForTheFitThatItsTwinMade) {
    const Study study = bundled_study();
    const Study rank = Study::from_briefing(study.briefing());

    const Record converged = rank.run(study.jobs()[0]);
    const Record plain = rank.run(study.jobs()[1]);
    const Record elsewhere = rank.run(study.jobs()[n_bundled_arms]);

    const SharedWork made = shared_work_of(converged);
    EXPECT_EQ(made.reused_seconds, 0);
    EXPECT_GT(made.twin_seconds, 0);
    EXPECT_NEAR(study.reused_seconds(plain), made.bundle_seconds + made.twin_seconds, 1e-9);
    EXPECT_GT(plain.metrics.at("fit_seconds"), made.twin_seconds);
    EXPECT_EQ(study.reused_seconds(elsewhere), 0);
}

}  // namespace
}  // namespace spide::test
