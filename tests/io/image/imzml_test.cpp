#include "spide/io/imzml.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <limits>
#include <numeric>

#include "support/input_error.hpp"
#include "support/msi_case.hpp"
#include "support/real_files.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

struct Spectrum {
    std::vector<double> mz;
    std::vector<double> intensities;
};

/// A processed data set, written without the product's writer, with its terms on the arrays themselves.
struct Files {
    std::string ibd = "0123456789abcdef";
    std::string xml = R"(<mzML><fileDescription><fileContent>
        <cvParam accession="IMS:1000080" value="{30313233-3435-3637-3839-616263646566}"/>
        </fileContent></fileDescription><run><spectrumList>)";

    template <class Number = float>
    static Files of(const std::vector<Spectrum>& spectra, const char* type = "MS:1000521",
                    bool zlib = false) {
        Files files;
        int x = 0;
        for (const auto& [mz, intensities] : spectra) {
            files.xml +=
                fmt::format(R"(<spectrum><scanList><scan><cvParam accession="IMS:1000050" value="{}"/>
                <cvParam accession="IMS:1000051" value="1"/></scan></scanList><binaryDataArrayList>)",
                            ++x);
            files.add("MS:1000514", "MS:1000523", mz, zlib);
            files.add("MS:1000515", type, std::vector<Number>(intensities.begin(), intensities.end()), zlib);
            files.xml += "</binaryDataArrayList></spectrum>";
        }
        files.xml += "</spectrumList></run></mzML>";
        return files;
    }

    template <class Number>
    void add(const char* kind, const char* type, const std::vector<Number>& values, bool zlib) {
        std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number));
        if (zlib) {
            std::vector<Bytef> packed(compressBound(bytes.size()));
            uLongf size = packed.size();
            EXPECT_EQ(compress(packed.data(), &size, reinterpret_cast<Bytef*>(bytes.data()), bytes.size()),
                      Z_OK);
            bytes.assign(packed.data(), packed.data() + size);
        }
        xml += fmt::format(R"(<binaryDataArray><cvParam accession="{}"/><cvParam accession="{}"/>
            <cvParam accession="{}" name="a compression"/><cvParam accession="IMS:1000102" value="{}"/>
            <cvParam accession="IMS:1000103" value="{}"/><cvParam accession="IMS:1000104" value="{}"/>
            </binaryDataArray>)",
                           kind, type, zlib ? "MS:1000574" : "MS:1000576", ibd.size(), values.size(),
                           bytes.size());
        ibd += bytes;
    }
};

class Imzml : public testing::Test {
protected:
    ImzmlImage read(const Files& files, const Binning& binning = {}) {
        folder.write("a.ibd", files.ibd);
        return read_imzml(folder.write("a.imzML", files.xml), binning);
    }

    Files written(const Image& image) {
        write_imzml(folder / "b.imzML", image);
        return {test::read_file(folder / "b.ibd"), test::read_file(folder / "b.imzML")};
    }

    testing::AssertionResult refused(const Files& files, std::string_view message) {
        return test::refuses([&] { return read(files); }, message);
    }

    test::ScratchFolder folder;
    std::vector<Spectrum> pair{{{100, 200, 300}, {1, 0, 3}}, {{100, 200, 300}, {4, 5, 6}}};
};

using ImzmlRealFiles = test::WithRealFiles;

TEST_F(ImzmlRealFiles, ReadsTheFormatsOwnExamples) {
    struct Facts {
        double total;
        long n_nonzero;
        double at_637;
        long highest_at;
        double highest_mz;
        double highest;
    };
    const std::vector<Facts> expected{{121.850390, 1798, 0.850697815, 635, 152.916672, 3.05081797},
                                      {182.318354, 2810, 4.75507593, 637, 153.083328, 4.75507593},
                                      {161.809190, 2844, 2.18525028, 636, 153.000000, 3.48223042},
                                      {200.963328, 2836, 4.59729624, 637, 153.083328, 4.59729624},
                                      {135.305842, 2540, 1.23237419, 2747, 328.916687, 2.37836695},
                                      {108.395974, 2157, 1.00505733, 855, 171.250000, 1.96954930},
                                      {127.846644, 2405, 1.86219013, 638, 153.166672, 2.26777148},
                                      {168.270181, 2812, 1.98747730, 636, 153.000000, 3.83073211},
                                      {243.539507, 3168, 9.24460411, 637, 153.083328, 9.24460411}};

    for (const char* mode : {"Continuous", "Processed"}) {
        const Image image = read_imzml(reference / fmt::format("imzml/Example_{}.imzML", mode)).image;

        ASSERT_EQ(image.n_pixels(), 9);
        ASSERT_EQ(image.n_features(), 8399);
        for (std::size_t i = 0; i < 9; ++i) {
            const auto values = image.spectrum(i);
            const auto highest = static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
            EXPECT_EQ(image.pixels()[i].x, i % 3 + 1);
            EXPECT_EQ(image.pixels()[i].y, i / 3 + 1);
            EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / expected[i].total, 1, 1e-7);
            EXPECT_EQ(8399 - std::ranges::count(values, 0.0F), expected[i].n_nonzero);
            EXPECT_NEAR(values[636] / expected[i].at_637, 1, 1e-7);
            EXPECT_EQ(highest + 1, expected[i].highest_at);
            EXPECT_NEAR(std::stod(image.features()[highest]) / expected[i].highest_mz, 1, 1e-7);
            EXPECT_NEAR(values[highest] / expected[i].highest, 1, 1e-7);
        }
    }
}

TEST_F(Imzml, ReadsEveryNumberTypeCompressedOrNot) {
    for (const bool zlib : {false, true}) {
        for (const Files& files :
             {Files::of<float>(pair, "MS:1000521", zlib), Files::of<double>(pair, "MS:1000523", zlib),
              Files::of<std::int8_t>(pair, "IMS:1100000", zlib),
              Files::of<std::int16_t>(pair, "IMS:1100001", zlib),
              Files::of<std::int32_t>(pair, "MS:1000519", zlib),
              Files::of<std::int64_t>(pair, "MS:1000522", zlib)}) {
            const auto [image, binning, peaks_picked] = read(files);

            EXPECT_EQ(test::values_of(image), (std::vector<float>{1, 0, 3, 4, 5, 6}));
            EXPECT_EQ(image.features()[2], "300");
            EXPECT_FALSE(binning);
        }
    }
}

TEST_F(Imzml, ReadsHeadersAsOtherWritersSpellThem) {
    const std::vector<std::vector<std::string>> edits{
        {R"(value="16")", R"(value="1.6e+01")"},
        {R"(value="1")", R"(value="1.0")"},
        {"30313233-3435-3637", "33323130-3534-3736"},
        {"<mzML>", "<indexedmzML><mzML>", "</mzML>", "</mzML></indexedmzML>"},
        {"<scanList><scan>", "", "</scan></scanList>", ""},
        {R"("MS:1000521")", R"("MS:1000523" name="32-bit float")"},
        {R"("MS:1000521")", R"("MS:1000521" name="64-bit float")"}};

    for (const auto& edit : edits) {
        Files files = Files::of(pair);
        for (std::size_t i = 0; i < edit.size(); i += 2) boost::replace_all(files.xml, edit[i], edit[i + 1]);
        EXPECT_EQ(test::values_of(read(files).image), (std::vector<float>{1, 0, 3, 4, 5, 6})) << edit[1];
    }
}

TEST_F(Imzml, OneChecksumThatMatchesOutweighsAStaleOne) {
    Files files = written(test::blank_image(2, 2, 3));
    boost::replace_all(files.xml, "</fileContent>",
                       R"(<cvParam accession="IMS:1000090" value="00"/></fileContent>)");

    EXPECT_EQ(read(files).image.n_pixels(), 4);
    files.ibd.back() = 1;
    EXPECT_TRUE(refused(files, "checksum"));
}

TEST_F(Imzml, RefusesSpectraOfTwoKinds) {
    for (const auto& [first, second] :
         {std::pair{"MS:1000130", "MS:1000129"}, {"MS:1000127", "MS:1000128"}}) {
        Files files = Files::of(pair);
        for (const char* term : {first, second})
            boost::replace_first(files.xml, "<spectrum>",
                                 fmt::format(R"(<spectrum ><cvParam accession="{}"/>)", term));
        EXPECT_TRUE(refused(files, "but an earlier one is a"));
    }
}

TEST_F(Imzml, ProfilesOnShiftingAxesBecomeTheirPeaks) {
    std::vector<Spectrum> spectra(10);
    for (std::size_t i = 0; i < spectra.size(); ++i) {
        for (int point = 0; point < 100; ++point) {
            const double mz = spectra[i].mz.emplace_back(200 + 0.01 * point + 0.001 * static_cast<double>(i));
            spectra[i].intensities.push_back(1 + 100 * std::exp(-std::pow((mz - 200.5) / 0.02, 2) / 2));
        }
    }
    const auto as_profiles = [&](const std::vector<Spectrum>& these) {
        Files files = Files::of(these);
        boost::replace_all(files.xml, "<spectrum>", R"(<spectrum><cvParam accession="MS:1000128"/>)");
        return read(files).image;
    };

    const Image image = as_profiles(spectra);

    ASSERT_EQ(image.n_features(), 1);
    EXPECT_NEAR(std::stod(image.features()[0]), 200.5, 1e-4);
    EXPECT_GT(std::ranges::min(test::values_of(image)), 97);
    EXPECT_EQ(as_profiles({spectra[0], spectra[0]}).n_features(), 100);
    EXPECT_EQ(as_profiles({{{1, 2}, {1, 1}}, {{3, 4}, {1, 1}}}).n_features(), 4);
}

TEST_F(Imzml, WhatIsWrittenReadsBack) {
    const Image& image = test::narrow_image();

    const Image again = read(written(image)).image;

    EXPECT_EQ(test::values_of(again), test::values_of(image));
    EXPECT_TRUE(std::ranges::equal(again.pixels(), image.pixels()));
    EXPECT_EQ(again.features().back(), "60");
}

TEST_F(Imzml, BinsToTheToleranceAndAddsPeaksInABin) {
    const auto files =
        Files::of({{{100, 100.0002, 100.003}, {1, 2, 4}}, {{}, {}}, {{500, 99.9998}, {16, 8}}});

    const auto usual = read(files);
    const auto coarse = read(files, {.tolerance = 0.01, .units = MzUnits::mz});
    const auto common = read(files, {.min_peaks = 2});

    EXPECT_EQ(usual.binning.value_or(Binning{}).tolerance, 10);
    EXPECT_EQ(test::values_of(usual.image), (std::vector<float>{3, 4, 0, 0, 0, 0, 8, 0, 16}));
    EXPECT_NEAR(std::stod(usual.image.features()[0]), (100 + 2 * 100.0002 + 8 * 99.9998) / 11, 1e-7);
    EXPECT_EQ(test::values_of(coarse.image), (std::vector<float>{7, 0, 0, 0, 8, 16}));
    EXPECT_EQ(test::values_of(common.image), (std::vector<float>{3, 0, 8}));
}

TEST_F(Imzml, AnIonThatScattersStaysOneFeatureWhereverItLies) {
    Stream stream(Seed{1}, Purpose::image_noise);
    std::vector<Spectrum> spectra(50);
    for (auto& [mz, intensities] : spectra) {
        for (int ion = 0; ion < 200; ++ion) {
            mz.push_back((100 + 3.7 * ion) * (1 + stream.uniform(-4e-6, 4e-6)));
            intensities.push_back(stream.uniform(1, 100));
        }
    }

    const Image image = read(Files::of(spectra)).image;

    EXPECT_EQ(image.n_features(), 200);
    EXPECT_EQ(std::ranges::count(test::values_of(image), 0.0F), 0);
}

TEST_F(Imzml, ReadsOffsetsBeyondFourGigabytes) {
    constexpr std::int64_t far = (std::int64_t{1} << 32) + 16;
    Files files = Files::of({pair[1]});
    boost::replace_first(files.xml, R"(value="40")", fmt::format(R"(value="{}")", far));
    // The gap is a hole, and takes no room.
    std::ofstream ibd(folder / "a.ibd", std::ios::binary);
    (ibd << files.ibd.substr(0, 40)).seekp(far) << files.ibd.substr(40) << std::flush;

    const Image image = read_imzml(folder.write("a.imzML", files.xml)).image;

    EXPECT_EQ(test::values_of(image), (std::vector<float>{4, 5, 6}));
}

TEST_F(Imzml, RefusesEveryTruncation) {
    for (const bool zlib : {false, true}) {
        Files files = Files::of(pair, "MS:1000521", zlib);
        while (!files.ibd.empty()) {
            files.ibd.pop_back();
            ASSERT_TRUE(refused(files, "truncated")) << files.ibd.size();
        }
    }
    Files files = Files::of(pair);
    files.xml.resize(files.xml.size() / 2);
    EXPECT_TRUE(refused(files, "cannot read it as XML"));
}

TEST_F(Imzml, RefusesABinaryFileThatIsNotItsOwn) {
    Files other = Files::of(pair);
    other.ibd[3] = 'x';
    Files changed = written(test::blank_image(2, 2, 3));
    changed.ibd.back() = 1;
    Files damaged = Files::of(pair, "MS:1000521", true);
    damaged.ibd.back() ^= 1;

    EXPECT_TRUE(
        test::refuses([&] { return read_imzml(folder.write("c.imzML", other.xml)); }, "c.ibd: cannot open"));
    EXPECT_TRUE(refused(other, "do not belong together"));
    EXPECT_TRUE(refused(changed, "SHA1 checksum"));
    EXPECT_TRUE(refused(damaged, "spectrum 2: the zlib data"));
}

TEST_F(Imzml, RefusesHeadersThatDoNotDescribeTheData) {
    const std::vector<std::array<std::string, 3>> edits{
        {R"(value="16")", R"(value="-16")", "external offset is \"-16\""},
        {R"(value="16")", R"(value="8")", "within the UUID"},
        {R"(value="16")", R"(value="9223372036854775807")", "truncated"},
        {R"(value="3")", R"(value="4611686018427387907")", "the limit is"},
        {R"(value="12")", R"(value="8")", "gives 8 bytes for 3 values"},
        {R"(value="2")", R"(value="1")", "spectra 1 and 2 are both at x = 1, y = 1"},
        {"IMS:1000051", "IMS:1", "spectrum 1: the position y (IMS:1000051) is missing"},
        {"MS:1000521", "MS:1000520", "not of 32- or 64-bit"},
        {"</binaryDataArrayList>",
         R"(<binaryDataArray><cvParam accession="MS:1003006"/></binaryDataArray></binaryDataArrayList>)",
         "ion mobilities"},
        {"MS:1000576", "MS:1002312", "zlib or no compression"},
        {"MS:1000515", "MS:1", "no intensity array"},
        {"<spectrumList>", R"(<spectrumList count="3">)", "announces 3 spectra"},
        {"spectrumList", "other", "no spectra"},
        {"</fileContent>", R"(<cvParam accession="IMS:1000090" value="00"/></fileContent>)", "MD5 checksum"},
        {"</fileContent>", R"(<cvParam accession="IMS:1000092" value="00"/></fileContent>)",
         "SHA256 checksum"}};

    for (const auto& [from, to, message] : edits) {
        Files files = Files::of(pair);
        boost::replace_all(files.xml, from, to);
        EXPECT_TRUE(refused(files, message));
    }
}

TEST_F(Imzml, RefusesValuesThatCannotBeSegmented) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();

    EXPECT_TRUE(refused(Files::of({{{1}, {nan}}}), "the intensity nan"));
    EXPECT_TRUE(refused(Files::of({{{1}, {1}}, {{nan}, {1}}}), "spectrum 2: it has the m/z nan"));
    EXPECT_TRUE(refused(Files::of({{{1, 2}, {1}}}), "2 m/z values but 1 intensities"));
    EXPECT_TRUE(refused(Files::of({{{}, {}}}), "no peaks"));
}

}  // namespace
}  // namespace spide
