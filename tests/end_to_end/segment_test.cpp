#include <fmt/format.h>

#include "support/msi_case.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

class Imaging : public TinyStudy {
protected:
    Ended simulate(const std::string& out) const {
        return run(spide + Words{"simulate", "--out", out, "--sample", "5", "--set", "n_features=40", "--set",
                                 "width=20", "--set", "height=15", "--set", "feature_noise=5"});
    }

    Ended segment(const std::string& image, const std::string& method, const Words& more = {}) const {
        return run(spide + Words{"segment", image, "--out", "out", "--method", method} + more);
    }
};

TEST_F(Imaging, SegmentGivesCardinalsLabelsAndTopFeatures) {
    const auto pixels = msi_table("pixels.csv.gz");
    const auto expected = msi_table("gaussian/labels.csv.gz");
    std::string init = "x,y,label\n";
    for (std::size_t i = pixels.n_rows(); i-- > 0;) {
        init +=
            fmt::format("{},{},{}\n", pixels.text("x")[i], pixels.text("y")[i], expected.text("ssc_init")[i]);
    }
    folder.write("init.csv", init);

    const auto ended = segment(std::filesystem::absolute("tests/data/msi-case/image.csv.gz"), "ssc",
                               {"--set", "init=init.csv", "--set", "s=7,1,3,5", "--set", "r=2", "--set",
                                "weights=gaussian", "--set", "top=20"});

    ASSERT_TRUE(exits(ended, 0));
    const CsvTable labels(folder / "out/labels.csv");
    ASSERT_EQ(labels.header(), (Words{"x", "y", "ssc_s1", "ssc_s3", "ssc_s5", "ssc_s7"}));
    for (const char* fit : {"ssc_s1", "ssc_s7"}) EXPECT_EQ(labels.text(fit), expected.text(fit));
    const CsvTable top(folder / "out/top_features.csv");
    const auto expected_top = msi_table("gaussian/ssc_top.csv");
    EXPECT_EQ(top.text("class"), expected_top.text("class"));
    EXPECT_EQ(top.text("feature").back(), "f" + expected_top.text("feature").back());
}

TEST_F(Imaging, ASimulatedImageSegmentsAlikeAsImzmlAndCsv) {
    ASSERT_TRUE(says(simulate("a.imzML").out, "sample 5 (treated), 300 pixels"));
    ASSERT_TRUE(exits(simulate("b.csv.gz"), 0));

    ASSERT_TRUE(exits(segment("a.imzML", "skm"), 0));
    const std::string from_imzml = read_file(folder / "out/labels.csv");
    ASSERT_TRUE(exits(segment("b.csv.gz", "skm", {"--force"}), 0));

    EXPECT_EQ(read_file(folder / "out/labels.csv"), from_imzml);
    EXPECT_TRUE(exits(segment("a.imzML", "ssc", {"--force", "--set", "init=b_roi.csv"}), 0));
}

TEST_F(Imaging, PositionsCountInTheirCommonStepOrAreRefused) {
    const auto labels = [&](double step_x, double step_y) {
        std::string csv = "x,y,a,b\n";
        for (int x = 0; x < 12; ++x) {
            for (int y = 0; y < 12; ++y) {
                csv += fmt::format("{:.0f},{:.0f},{},{}\n", x * step_x - 7, y * step_y + 3,
                                   (x * 7 + y * y * 5) % 11 + (x < 6 ? 0 : 4), (x * y) % 5);
            }
        }
        folder.write("a.csv", csv);
        const auto ended = segment("a.csv", "skm", {"--force", "--set", "k=3"});
        return ended.code == 0 ? CsvTable(folder / "out/labels.csv").text("skm") : Words{ended.err};
    };
    const Words in_pixels = labels(1, 1);

    ASSERT_EQ(in_pixels.size(), 144U);
    EXPECT_EQ(labels(50, 50), in_pixels);
    EXPECT_EQ(labels(1, 20), in_pixels);
    EXPECT_TRUE(says(labels(33.3, 33.3).at(0), "a.csv: 144 of the 144 pixels have no neighbour"));
}

TEST_F(Imaging, BadInputWritesNothingAndNothingIsOverwritten) {
    ASSERT_TRUE(exits(simulate("a.imzML"), 0));
    folder.write("b.ibd", "kept");

    EXPECT_TRUE(exits(simulate("b.imzML"), 2));
    EXPECT_TRUE(says(segment("a.imzML", "kmeans").err, "ssc or skm"));
    EXPECT_TRUE(says(segment("a.ibd", "skm").err, "Give its .imzML"));
    EXPECT_TRUE(says(segment("a.imzML", "skm", {"--set", "init=a_roi.csv"}).err, "only ssc"));
    EXPECT_TRUE(says(segment("a.imzML", "ssc", {"--set", "init=a_roi.csv", "--set", "k=3"}).err, "k is 3"));
    std::filesystem::resize_file(folder / "a.ibd", 5000);
    EXPECT_TRUE(exits(segment("a.imzML", "ssc"), 2));

    EXPECT_EQ(read_file(folder / "b.ibd"), "kept");
    EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

}  // namespace
}  // namespace spide::test
