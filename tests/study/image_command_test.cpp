// An imaging arm that is a user's command.

#include <fmt/format.h>

#include "studies.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

class RoiCommand : public testing::Test {
protected:
    /// The donut of an image of 10 × 10 pixels.
    static constexpr const char* donut = R"(awk -F, 'NR == 1 { print "x,y"; next }
        { d = ($1 - 5) ^ 2 + ($2 - 5) ^ 2; if (d > 4 && d <= 16) print $1 "," $2 }' "$1" >"$2")";

    [[nodiscard]] Study load(const std::string& script, const std::string& keys = R"("input": "csv")") const {
        folder.write("roi.sh", script);
        return load_study(folder.write("study.json", R"({"replicates": 1,
            "data": {"n_features": 60, "width": 10, "height": 10},
            "arms": {"mine": {"command": ["sh", "roi.sh", "{input}", "{output}", "{seed}"], )" +
                                                         keys + R"(}},
            "families": {"msi": {"arms": ["mine", "oracle"]}}})"));
    }
    [[nodiscard]] Record run(const std::string& script, const std::string& keys = R"("input": "csv")") const {
        const Study study = load(script, keys);
        return study.run(study.jobs()[0]);
    }

    ScratchFolder folder;
};

TEST_F(RoiCommand, ThatDrawsTheDonutScoresAsTheOracle) {
    const Study study = load(donut);

    const Record mine = study.run(study.jobs()[0]);

    ASSERT_EQ(mine.error.value_or(""), "");
    EXPECT_EQ(mine.metrics.at("score"), 1);
    EXPECT_EQ(mine.arrays, study.run(study.jobs()[1]).arrays);
    EXPECT_TRUE(differ_in_result(mine, run(R"(printf 'x,y\n1,1\n' >"$2")")));
}

TEST_F(RoiCommand, IsNotTurnedRoundByTheTruthAndGetsImzmlAndASeedForEachImage) {
    const Record record = run(R"sh(grep -q mzML "$1" && test -s "${1%.imzML}.ibd" && echo "$3" >>seeds &&
                                 test -z "$(sort seeds | uniq -d)" && printf 'x,y\n1,1\n' >"$2")sh",
                              R"("input": "imzml")");

    ASSERT_EQ(record.error.value_or(""), "");
    EXPECT_LT(record.metrics.at("score"), 0);
}

TEST_F(RoiCommand, FailsItsJobWithTheCause) {
    const auto fails = [&](const std::string& script, std::string_view cause,
                           const std::string& keys = R"("input": "csv")") {
        const std::string error = run(script, keys).error.value_or("");
        EXPECT_NE(error.find(cause), std::string::npos) << error;
    };

    fails(R"(test -e once || printf 'x,y\n1,1\n' >"$2"; touch once)", "wrote no file");
    fails(R"(echo x,y >"$2")", "the ROI is empty");
    fails(R"(printf 'x,y\n99,99\n' >"$2")",
          "sample 1, an unusable output.csv, line 2: the image has no pixel");
    fails(R"(sleep 0.1; printf 'x,y\n1,1\n' >"$2")", "was killed after 0.5 s",
          R"("input": "csv", "timeout": 0.5)");
    EXPECT_TRUE(refuses([&] { return load(donut, R"("timeout": 9)"); }, R"("input" is imzml or csv)"));
}

}  // namespace
}  // namespace spide::test
