#include "spide/io/image_csv.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/input_error.hpp"
#include "support/msi_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

class ImageCsv : public testing::Test {
protected:
    CsvImage read(std::string_view text) { return read_image_csv(folder.write("image.csv", text)); }

    std::vector<std::uint32_t> labels(std::string_view text) {
        return read_pixel_labels(folder.write("init.csv", text), std::vector<Pixel>{{1, 1}, {1, 2}, {2, 1}},
                                 2);
    }

    test::ScratchFolder folder;
};

TEST_F(ImageCsv, WhatIsWrittenReadsBack) {
    const Image& image = test::narrow_image();

    write_image_csv(folder / "image.csv.gz", image);
    const Image again = read_image_csv(folder / "image.csv.gz").image;

    EXPECT_EQ(test::values_of(again), test::values_of(image));
    EXPECT_TRUE(std::ranges::equal(again.pixels(), image.pixels()));
    EXPECT_TRUE(std::ranges::equal(again.features(), image.features()));
}

TEST_F(ImageCsv, RowNumbersAndWordsAreNotFeatures) {
    const auto [image, skipped] = read(";Pixel;Y;X;153,08;tissue;b\r\n1;7;2;-4;0,5;cortex;3\r\n");

    EXPECT_EQ(skipped, (std::vector<std::string>{"", "Pixel", "tissue"}));
    EXPECT_EQ(image.pixels()[0], (Pixel{-4, 2}));
    EXPECT_EQ(test::values_of(image), (std::vector<float>{0.5, 3}));
}

TEST_F(ImageCsv, RefusesWhatIsNotAnImage) {
    for (const auto& fault : std::vector<std::pair<const char*, const char*>>{
             {"x,y\n1,1\n", "no features"},
             {"x,y,a\n", "no pixels"},
             {"x,y,a,b\n1,1,2,n.d.\n1,2,2,3\n", "a word in the first row"},
             {"x,y,a,a\n1,1,2,3\n", "two columns are named \"a\""},
             {"x,y,a\n1,1,2\n1,2,2\n1,1,3\n", "line 4: x = 1, y = 1 is also on line 2"},
             {"x,y,a\n1.5,1,2\n", "whole pixels"},
             {"x,y,a\n1,3e9,2\n", "whole pixels"},
             {"x,y,a\n1,1,1e30\n", "Scale the intensities"},
             {"x,y,a,b\n1,1,2\n", "line 2"}}) {
        EXPECT_TRUE(test::refuses([&] { return read(fault.first); }, fault.second));
    }
}

TEST_F(ImageCsv, LabelsAreMatchedByPositionAndOrderedByValue) {
    using Classes = std::vector<std::uint32_t>;

    EXPECT_EQ(labels("x,y,other,label\n2,1,0,9\n1,1,0,10\n1,2,0,9.0\n"), (Classes{1, 0, 0}));
    EXPECT_EQ(labels("x,y,skm\n1,1,tumour\n1,2,stroma\n2,1,tumour\n"), (Classes{1, 0, 1}));
}

TEST_F(ImageCsv, RefusesLabelsThatDoNotCoverTheImageOnce) {
    for (const auto& fault : std::vector<std::pair<const char*, const char*>>{
             {"x,y,label\n1,1,1\n1,2,1\n", "x = 2, y = 1 has no row"},
             {"x,y,label\n1,1,1\n1,1,2\n", "also on line 2"},
             {"x,y,label\n0,1,1\n", "no pixel at x = 0"},
             {"x,y,label\n1,1,NA\n", "label is missing"},
             {"x,y,a,b\n1,1,1,1\n", "label"},
             {"x,y,label\n1,1,1\n1,2,2\n2,1,3\n", "3 different labels"}}) {
        EXPECT_TRUE(test::refuses([&] { return labels(fault.first); }, fault.second));
    }
}

TEST(Image, LargerThanMemoryIsRefused) {
    EXPECT_TRUE(test::refuses([] { return test::blank_image(2000, 2000, 1'000'000); }, "16000.0 GB"));
}

}  // namespace
}  // namespace spide
