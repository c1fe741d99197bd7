#include <algorithm>
#include <fstream>

#include "published/report.hpp"
#include "studies.hpp"
#include "support/real_files.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

using Texts = std::vector<std::string>;
using Numbers = std::vector<double>;

TEST(Published, MeansAgreeWithinThreeStandardErrorsOrTheFloor) {
    const ScratchFolder folder;
    std::ofstream(folder.path() / "null_type1.csv")
        << "design,layout,S,method,df.method,type1,type1_sd,type1_n\n"
           "celltype-response,random,4,fixed,between,0.05,0.02,40\n"
           "celltype-response,random,6,fixed,between,0.05,0.02,40\n"
           "celltype-response,random,8,fixed,between,0.05,0.0001,40\n"
           "celltype-response,random,9,fixed,between,0.05,0.02,40\n";
    const std::vector<Table> tables{{"null_type1",
                                     {{"design", Texts(3, "celltype-response")},
                                      {"layout", Texts(3, "random")},
                                      {"S", std::vector<std::int64_t>{8, 6, 4}},
                                      {"method", Texts(3, "fixed")},
                                      {"df.method", Texts(3, "between")},
                                      {"type1", Numbers{0.054, 0.028, 0.07}},
                                      {"type1_n", Numbers(3, 10)}}}};

    const std::vector<published::Cell> cells = published::compare(tables, folder.path());

    // The standard error is 0.02 · √(1/40 + 1/10) = 0.00707.
    ASSERT_EQ(cells.size(), 3U);
    EXPECT_NEAR(cells[0].z(), 2.828, 1e-3);
    EXPECT_NEAR(cells[1].z(), -3.111, 1e-3);
    EXPECT_TRUE(cells[0].agrees());
    EXPECT_FALSE(cells[1].agrees());
    EXPECT_TRUE(cells[2].agrees());
    EXPECT_TRUE(published::agreement_report(cells).starts_with("2 of 3 target means agree (66.7%)"));
}

using PublishedRealFiles = WithRealFiles;

TEST_F(PublishedRealFiles, TheWholeStudyHasARowForEveryPublishedMean) {
    const Study study = load_study("scenarios/all.json");
    const Study small = study_of(small_scenario(R"("families": {"pql": {}})"));
    const Record stand_in = small.run(small.jobs()[0]);
    Records records;
    for (const Job& job : study.jobs()) {
        if (job.replicate == 1) records[job.id] = stand_in;
    }
    const std::vector<Table> tables = study.tables(records);

    const auto cells = published::compare(tables, reference / "published");

    // Each of 180 power rows has 13 means, and 19 more by category. The combiner's null rows have no recall.
    EXPECT_EQ(cells.size(), 100U + 180 * (13 + 19) + 32 * 3 - 16 + 24 + 5);
    EXPECT_EQ(std::ranges::count(cells, true, &published::Cell::is_target), 50 + 90 + 360);
    EXPECT_EQ(published::later_arms_report(tables).find("nan"), std::string::npos);
}

}  // namespace
}  // namespace spide::test
