#include <boost/algorithm/string/replace.hpp>

#include "support/imaging_study.hpp"
#include "support/reference_case.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

class Compare : public TinyStudy {
protected:
    Compare() {
        write_imaging_study(folder.path(), {.n_features = 60, .width = 16, .height = 16}, Seed{1});
        std::ignore = sheet_of_tissues(folder.path());
    }

    Ended compare(const std::string& sheet, const std::string& out, const Words& more = {}) const {
        return run(spide + Words{"compare", sheet, "--out", out} + more);
    }
    [[nodiscard]] std::string contrasts(const std::string& out) const {
        return read_file(folder / out / "contrasts.csv");
    }

    const Words markers{"--roi", "markers", "--markers", "300", "--lowered", "300.25"};
};

TEST_F(Compare, ItsOwnMasksAndMeansGiveTheSameTestsAndNoneOfAMarker) {
    const Ended ended = compare("design.csv", "first", markers);

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.out, "58 of 60 features go to the model. Markers: 2."));
    EXPECT_EQ(CsvTable(folder / "first/contrasts.csv").n_rows(), 5 * 58);
    ASSERT_TRUE(exits(compare("first/samples.csv", "masks"), 0));
    ASSERT_TRUE(exits(compare("first/samples.csv", "means", {"--means", "first/means.csv"}), 0));
    EXPECT_EQ(contrasts("masks"), contrasts("first"));
    EXPECT_EQ(contrasts("means"), contrasts("first"));
}

TEST_F(Compare, AnEditedMaskCountsAndIsNeverOverwritten) {
    ASSERT_TRUE(exits(compare("design.csv", "out", markers), 0));
    const std::string edited = boost::replace_all_copy(read_file(folder / "out/roi_m3.csv"), ",0\n", ",1\n");
    folder.write("out/roi_m3.csv", edited);
    std::filesystem::copy(folder / "out/samples.csv", folder / "out/again.csv");

    EXPECT_TRUE(says(compare("out/again.csv", "out", {"--force"}).err, "would replace the input"));
    EXPECT_TRUE(says(compare("design.csv", "out").err, "exists already"));
    ASSERT_TRUE(exits(compare("out/again.csv", "new"), 0));

    EXPECT_EQ(read_file(folder / "out/roi_m3.csv"), edited);
    EXPECT_EQ(CsvTable(folder / "new/samples.csv").text("roi_pixels")[2], "256");
}

TEST_F(Compare, RefusesOptionsThatHaveNoOneMeaning) {
    const std::vector<std::pair<Words, std::string>> cases{
        {{"--markers", "300"}, "--roi mask or --roi markers"},
        {{"--roi", "markers"}, "Add --markers"},
        {{"--roi", "ssc"}, "Clustering on all features is not offered"},
        {{"--fdr", "5"}, "between 0 and 1"},
        {{"--set", "k=3"}, "drawn from markers"},
        {markers + Words{"--set", "brightest=2"}, "Raise k"},
        {{"--set", "normalise=standards"}, "Add --set standards"},
        {{"--covariates", "condition"}, "cannot be told from theirs"}};

    for (const auto& [options, cause] : cases) {
        const Ended ended = compare("design.csv", "out", options);
        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, cause));
    }
    for (const char* column : {"Masks", "mask file", "ROI"}) {
        folder.write("slip.csv", boost::replace_first_copy(read_file(folder / "design.csv"), "mask", column));
        EXPECT_TRUE(says(compare("slip.csv", "out").err, "but no column mask"));
    }
    EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_F(Compare, SegmentDrawsTheSameRoiFromTheSameMarkers) {
    ASSERT_TRUE(exits(
        compare("design.csv", "out", markers + Words{"--set", "normalise=none", "--set", "zeros=counted"}),
        0));

    ASSERT_TRUE(exits(run(spide + Words{"segment", "m1.imzML", "--out", "one", "--method", "marker",
                                        "--markers", "300", "--lowered", "300.25"}),
                      0));

    std::vector<double> in_roi = CsvTable(folder / "one/labels.csv").numbers("marker");
    for (double& label : in_roi) label = 2 - label;
    EXPECT_EQ(in_roi, CsvTable(folder / "out/roi_m1.csv").numbers("roi"));
    const CsvTable means(folder / "out/means.csv");
    EXPECT_NEAR(CsvTable(folder / "one/class_means.csv").numbers("mean")[59],
                means.numbers(means.header().back())[0], 1e-9);
}

}  // namespace
}  // namespace spide::test
