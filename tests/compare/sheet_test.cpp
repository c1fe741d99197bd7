#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "spide/compare/tables.hpp"
#include "spide/io/mask.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::compare {
namespace {

class Sheets : public testing::Test {
protected:
    [[nodiscard]] Sheet read(const std::string& text, SheetOf rows = SheetOf::means) const {
        return read_sheet(folder.write("design.csv", text), rows, std::vector<std::string>{"age"});
    }
    [[nodiscard]] Measurements means(const std::string& text, const Options& options = {}) const {
        return read_means(folder.write("means.csv", text), read(clean), options);
    }
    [[nodiscard]] std::vector<std::size_t> roi(const std::string& text, std::string_view region = "") const {
        const std::vector<Pixel> pixels{{1, 1}, {2, 1}, {3, 1}};
        const PixelIndex index(pixels);
        return Mask(folder.write("mask.csv", text), index).pixels_in(region);
    }

    const std::string clean =
        "sample,subject,condition,age\na,1,wt,30.5\nb,2,wt,41\nc,3,null,35\nd,4,null,52\n";
    test::ScratchFolder folder;
};

TEST_F(Sheets, AreReadAsSpreadsheetsSaveThem) {
    const Sheet sheet = read(
        "\xEF\xBB\xBFKnees;;;\r\n\r\nSample;Subject; CONDITION ;Age\r\na;1.0;wt;30,5\r\n;;;\r\nb;2;wt ;41\r\n"
        "c;3;null;35\r\nd;4;null;52\r\n");

    EXPECT_EQ(sheet.design.subjects, (std::vector<std::string>{"1", "2", "3", "4"}));
    EXPECT_EQ(sheet.design.contrasts.at(0).name, "null-wt|all");
    EXPECT_EQ(sheet.covariates.at(0).numbers, read(clean).covariates.at(0).numbers);
}

TEST_F(Sheets, SlipsAreRefusedWithTheirLine) {
    const std::vector<std::array<std::string, 3>> edits{
        {"2,wt", "2,WT", R"(line 3: column "condition" has "WT", but line 2 has "wt")"},
        {"2,wt", "NA,wt", "line 3: column \"subject\" has no value"},
        {"b,", "a,", "line 3: an earlier sample is \"a\""},
        {"41", "", "line 3: column \"age\" has no value"},
        {"41", "41 y", "line 3: the covariate \"age\" has both numbers and words"},
        {"41", "1e200", "Scale it down"},
        {"condition", "group", "neither a column condition nor a column tissue"},
        {"age", "years", "no column \"age\""},
        {"null", "wt", "design.csv: all samples have the same condition"}};

    for (const auto& edit : edits) {
        const std::string text = boost::replace_all_copy(clean, edit[0], edit[1]);
        EXPECT_TRUE(test::refuses([&] { return read(text); }, edit[2]));
    }
}

TEST_F(Sheets, NameFilesThatExistAndMasksThatDiffer) {
    std::string text = "file,subject,condition,age,region\n";
    for (const std::string row :
         {"1/a.imzML,1,x,1", "2/a.imzML,2,x,2", "2/A.imzML,3,y,4", "2/=b c.imzML,4,y,3"}) {
        std::filesystem::create_directory(folder / row.substr(0, 1));
        folder.write(row.substr(0, row.find(',')), "");
        text += row + "\n";
    }
    const auto refused = [&](const std::string& row, std::string_view cause) {
        return test::refuses([&] { return read(text + row, SheetOf::images); }, cause);
    };

    EXPECT_EQ(mask_names(read(text, SheetOf::images)),
              (std::vector<std::string>{"roi_a.csv", "roi_a_2.csv", "roi_A_3.csv", "roi__b_c.csv"}));
    EXPECT_TRUE(refused("e.imzML,5,y,1", "line 6: there is no file"));
    EXPECT_TRUE(refused("design.csv,5,y,1", "must name an .imzML"));
    EXPECT_TRUE(refused("1/a.imzML,5,y,1,core", "names a region, but no mask"));
}

TEST_F(Sheets, MeansAreJoinedByNameAndWhatDescribesSamplesIsNoFeature) {
    const std::string table =
        "...1,sample,Age,1,200.5\n1,d,52,4,1\n2,b,41,NA,1\n3,e,1,1,1\n4,a,30,1,1\n5,c,35,3,1\n";

    const Measurements measured = means(table, {.markers = {"200.5001"}});

    ASSERT_EQ(measured.modelled.size(), 1);
    EXPECT_EQ(measured.name(0), "1");
    EXPECT_EQ(measured.means.of(0)[3], 4);
    EXPECT_TRUE(std::isnan(measured.means.of(0)[1]));
    EXPECT_TRUE(measured.notes.back().text.starts_with("The sheet lacks \"e\""));
    EXPECT_TRUE(test::refuses([&] { return means("sample,f\na,1\n"); }, "no row for the sample \"b\""));
    EXPECT_TRUE(test::refuses([&] { return means("sample,f\na,1\na,2\n"); }, "also on line 2"));
    EXPECT_TRUE(test::refuses([&] { return means("sample,f\na,Inf\n"); }, "line 2: \"f\" is inf"));
    EXPECT_TRUE(test::refuses([&] { return means("sample,f,f\n"); }, "two columns"));
}

TEST_F(Sheets, AMarkerIsKnownHoweverItsColumnWasSaved) {
    for (const std::string name : {"200.5", "200,5000", "X200.5"}) {
        const Measurements measured =
            means("sample;f;" + name + "\na;1;1\nb;2;2\nc;3;3\nd;5;5\n", {.markers = {"200.5"}});

        EXPECT_EQ(measured.listed.at(1).fate, Fate::marker) << name;
    }
}

TEST_F(Sheets, MasksHaveOneReadingOrAreRefused) {
    const std::vector<std::size_t> ends{0, 2};
    const auto refused = [&](const std::string& text, std::string_view region, std::string_view cause) {
        return test::refuses([&] { return roi(text, region); }, cause);
    };

    EXPECT_EQ(roi("x,y\n3,1\n1,1\n"), ends);
    EXPECT_EQ(roi("X;Y;ROI\n1;1;TRUE\n2;1;false\n3;1;1\n9;9;0\n"), ends);
    EXPECT_EQ(roi("x,y,label\n1,1,core\n2,1,\n3,1,core\n"), ends);
    EXPECT_EQ(roi("x,y,region,note\n1,1,Core,\n2,1,rim,\n3,1,Core,\n", "core"), ends);
    EXPECT_EQ(roi("x,y,marker\n1,1,1.0\n2,1,2\n3,1,1\n", "1"), ends);
    EXPECT_TRUE(refused("x,y,marker\n1,1,1\n2,1,2\n", "", R"(the regions "1", "2")"));
    EXPECT_TRUE(refused("x,y,roi\n1,1,0\n", "", "the ROI is empty"));
    EXPECT_TRUE(refused("x,y,roi\n1,1,0\n1,1,1\n", "", "also on line 2"));
    EXPECT_TRUE(refused("x,y\n7,7\n", "", "line 2: the image has no pixel"));
    EXPECT_TRUE(refused("x,y,region\n1,1,core\n2,1,Core\n", "core", "Spell them alike"));
    EXPECT_TRUE(refused("x,y,a,b\n1,1,1,1\n", "", "no column \"region\""));
}

TEST_F(Sheets, AMaskThatCountsFromZeroIsRefusedThoughItsRoiLiesOnTheImage) {
    for (const int first : {1, 40}) {
        std::vector<Pixel> pixels;
        std::string from_zero = "x,y,roi\n";
        for (int i = 0; i < 25; ++i) {
            pixels.push_back({first + i / 5, first + i % 5});
            from_zero += fmt::format("{},{},{:d}\n", pixels.back().x - 1, pixels.back().y - 1, i == 12);
        }
        const auto path = folder.write("mask.csv", from_zero);
        const PixelIndex index(pixels);

        EXPECT_TRUE(test::refuses([&] { return Mask(path, index).pixels_in(""); }, "count from 0"));
    }
}

TEST_F(Sheets, ColumnsThatNothingUsesAreNamedOrHoldTheMeans) {
    const auto path = folder.write(
        "both.csv", "sample,subject,Condition,100.5,200\na,1,x,1,2\nb,2,x,3,4\nc,3,y,5,6\nd,4,y,7,9\n");
    const Sheet sheet = read_sheet(path, SheetOf::means);

    const Measurements own = read_means(path, sheet, {});
    const Measurements other =
        read_means(folder.write("means.csv", "sample,f\na,1\nb,2\nc,3\nd,5\n"), sheet, {});

    EXPECT_EQ(own.modelled.size(), 2);
    EXPECT_EQ(own.means.of(1)[3], 9);
    EXPECT_EQ(other.notes.at(0).text, R"(These columns of the sheet are not used: "100.5", "200".)");
}

}  // namespace
}  // namespace spide::compare
