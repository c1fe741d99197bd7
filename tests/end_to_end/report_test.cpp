#include "spide/report/page.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

using Report = TinyStudy;

TEST_F(Report, IsWrittenWhenAStudyEndsAndReplacesOnlyAReport) {
    const auto beside = folder / "results/tiny.html";
    const auto notes = folder.write("notes.html", "my notes");

    const auto ended = run(spide_mpi + Words{"--replicates", "1"});

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_TRUE(ended.out.ends_with("Report: " + fs::canonical(beside).string() + "\n")) << ended.out;
    EXPECT_TRUE(says(read_file(beside), "5 of 20 jobs done"));
    const Words command = spide + Words{"report", store};
    EXPECT_TRUE(exits(run(command), 0));
    EXPECT_TRUE(exits(run(command + Words{"--out", "new/folder/page.html"}), 0));
    EXPECT_EQ(read_file(folder / "new/folder/page.html"), read_file(beside));
    for (const Words& wrong : {Words{notes}, Words{"results"}, Words{store, "--force"}}) {
        EXPECT_TRUE(exits(run(command + Words{"--out"} + wrong), 2)) << wrong.front();
    }
    EXPECT_EQ(read_file(notes), "my notes");
    EXPECT_EQ(read_store(store).records.size(), 5);
    EXPECT_TRUE(exits(run(command + Words{"--out", notes, "--force"}), 0));
    EXPECT_TRUE(report::is_page(notes));
}

TEST_F(Report, ThatCannotBeWrittenLeavesTheStudyDone) {
    fs::create_directory(folder / "results");
    const auto notes = folder.write("results/tiny.html", "my notes");

    const auto ended = run(spide_mpi);

    EXPECT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.err, "The results are saved"));
    EXPECT_EQ(read_file(notes), "my notes");
    EXPECT_TRUE(is_complete());
}

}  // namespace
}  // namespace spide::test
