// Studies small enough to average by hand.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "spide/io/imzml.hpp"
#include "support/imaging_study.hpp"
#include "support/input_error.hpp"
#include "support/msi_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide::compare {
namespace {

using Spectra = std::vector<std::vector<float>>;

/// Four files, a to d, each a row of pixels. The first two are controls.
class SmallStudy : public testing::Test {
protected:
    SmallStudy() { write_all(); }

    void write(char name, const std::vector<double>& mz, const Spectra& spectra,
               bool processed = true) const {
        Image image = test::blank_image(static_cast<int>(spectra.size()), 1, mz.size());
        for (std::size_t i = 0; i < spectra.size(); ++i)
            std::ranges::copy(spectra[i], image.spectrum(i).begin());
        write_imzml(folder / fmt::format("{}.imzML", name), image, {mz, processed});
    }
    void write_all(const std::vector<double>& mz = {100, 200, 300},
                   const Spectra& spectra = {{1, 2, 4}, {2, 0, 6}}, bool processed = true) const {
        for (const char name : {'a', 'b', 'c', 'd'}) write(name, mz, spectra, processed);
    }
    void edit(const std::string& file, std::string_view from, std::string_view to) const {
        folder.write(file, boost::replace_all_copy(test::read_file(folder / file), from, to));
    }

    [[nodiscard]] Results run(const Options& options = plain) const {
        return test::compare_images(read_sheet(folder.write("design.csv", sheet), SheetOf::images), options);
    }
    [[nodiscard]] testing::AssertionResult refused(std::string_view cause,
                                                   const Options& options = plain) const {
        return test::refuses([&] { return run(options); }, cause);
    }
    /// Whether it is refused before any spectrum is read.
    [[nodiscard]] testing::AssertionResult refused_at_once(std::string_view cause,
                                                           const Options& options) const {
        const Observer observer{[](std::string_view stage) { ADD_FAILURE() << stage; }};
        const auto path = folder.write("design.csv", sheet);
        return test::refuses(
            [&] { return measure_images(read_sheet(path, SheetOf::images), options, observer); }, cause);
    }
    static std::vector<double> first_sample(const Results& results) {
        std::vector<double> means(results.measured.modelled.size());
        for (std::size_t j = 0; j < means.size(); ++j) means[j] = results.measured.means.of(j)[0];
        return means;
    }
    static bool warns(const Results& results, std::string_view text) {
        return std::ranges::any_of(results.measured.notes, [&](const Note& note) {
            return note.is_warning && note.text.find(text) != std::string::npos;
        });
    }

    static inline const Options plain = test::plain_means(RoiSource::whole);
    test::ScratchFolder folder;
    std::string sheet = "file,subject,condition\na.imzML,1,x\nb.imzML,2,x\nc.imzML,3,y\nd.imzML,4,y\n";
};

TEST_F(SmallStudy, IonsThatAllRiseOrAllFallDoNotMoveTheOthers) {
    for (const float change : {0.2F, 2.0F, 50.0F}) {
        std::vector<double> mz;
        std::vector<float> control;
        std::vector<float> treated;
        for (int j = 0; j < 50; ++j) {
            mz.push_back(100 + j);
            control.push_back(std::pow(1.1F, static_cast<float>(j)));
            treated.push_back(3 * control.back() * (j % 5 == 3 ? change : 1));
        }
        write_all(mz, {control, control});
        for (const char name : {'c', 'd'}) write(name, mz, {treated, treated});
        const auto ratio = [&](const Options& options, std::size_t ion) {
            const Results results = run(options);
            return results.measured.means.of(ion)[2] / results.measured.means.of(ion)[0];
        };

        EXPECT_GT(std::abs(ratio({.normalise = Normalise::median}, 0) - 1), 0.05);
        EXPECT_NEAR(ratio({}, 0), 1, 1e-5);
        EXPECT_NEAR(ratio({}, 3) / change, 1, 1e-5);
    }
}

TEST_F(SmallStudy, EachNormalisationAndRuleForZeros) {
    using Means = std::vector<double>;
    for (const bool processed : {false, true}) {
        write_all({100, 200, 300}, {{1, 2, 4}, {2, 0, 6}}, processed);

        EXPECT_EQ(first_sample(run()), (Means{1.5, 1, 5}));
        EXPECT_EQ(first_sample(run({.normalise = Normalise::none})), (Means{1.5, 2, 5}));
        // The medians are 2 and 4, and so their median is 3.
        EXPECT_EQ(first_sample(run({})), (Means{1.5, 3, 5.25}));
        EXPECT_EQ(first_sample(run({.standards = {"100"}, .normalise = Normalise::standards})),
                  (Means{3, 5.25}));
        // Without the standard, both pixels sum to 6.
        EXPECT_DOUBLE_EQ(first_sample(run({.standards = {"100"}, .normalise = Normalise::tic}))[1], 5);
        EXPECT_EQ(run().measured.detected.of(1)[0], 0.5);
    }
}

TEST_F(SmallStudy, PeaksOfOneFeatureAreAddedAndCountOnceInAnyOrder) {
    write_all({200, 100.0001, 100}, {{5, 2, 1}, {5, 0, 0}});

    const Results results = run({.normalise = Normalise::none});

    EXPECT_EQ(first_sample(results), (std::vector<double>{3, 5}));
    EXPECT_EQ(results.measured.detected.of(0)[0], 0.5);
}

TEST_F(SmallStudy, FilesWithinTheToleranceShareEveryFeatureWhereverTheBinsEdgesFall) {
    std::vector<double> mz(200);
    for (const char name : {'a', 'b', 'c', 'd'}) {
        for (std::size_t j = 0; j < mz.size(); ++j)
            mz[j] = (100 + 3.7 * static_cast<double>(j)) * (name < 'c' ? 1 - 4.99e-6 : 1 + 4.99e-6);
        write(name, mz, {std::vector<float>(mz.size(), 1)});
    }

    const Results results = run();

    EXPECT_EQ(results.measured.listed.size(), 200);
    EXPECT_EQ(results.measured.modelled.size(), 200);
    EXPECT_NEAR(results.measured.files[0].offset_ppm, -4.99, 1e-3);
    EXPECT_NEAR(results.measured.files[3].offset_ppm, 4.99, 1e-3);
}

TEST_F(SmallStudy, AFileThatIsFarOffIsNamed) {
    Options listed = plain;
    listed.mz_list = {100, 300};
    write('c', {100.0007, 200.0014, 300.0021}, {{1, 1, 1}});
    EXPECT_EQ(first_sample(run(listed)), (std::vector<double>{1.5, 5}));
    EXPECT_TRUE(warns(run(listed), "\"c.imzML\" are off"));

    write('c', {100.01, 200.02, 300.03}, {{1, 1, 1}});
    EXPECT_TRUE(refused("c.imzML has 0 of the 2", listed));
    EXPECT_TRUE(refused("widen the tolerance"));
}

TEST_F(SmallStudy, FiltersListWhatTheyRemoveWithItsRateInEachGroup) {
    const std::vector<double> mz{100, 101.00335, 200, 300, 400};
    const Spectra spectra{
        {9, 1, 1, 1, 1}, {9, 1, 1, 0, 1}, {0, 1, 1, 0, 1}, {0, 1, 1, 0, 1}, {0, 1, 1, 0, 1}};
    write_all(mz, spectra);
    for (const char name : {'c', 'd'}) write(name, {100, 101.00335, 200.1, 300, 400}, spectra);

    const Results results = run({.markers = {"100"}, .exclude = {"400", "500"}});

    using enum Fate;
    std::vector<Fate> fates;
    for (const ListedFeature& feature : results.measured.listed) fates.push_back(feature.fate);
    EXPECT_EQ(fates,
              (std::vector{marker, modelled, rare_in_a_file, rare_in_a_file, rare_in_an_roi, excluded}));
    EXPECT_EQ(results.measured.listed[2].detected, (std::vector<double>{1, 0}));
    EXPECT_TRUE(warns(results, "in one group: \"200.0000\""));
    EXPECT_FALSE(warns(results, "\"300.0000\""));
    EXPECT_TRUE(warns(results, "may be an isotope of the marker 100.0000"));
    EXPECT_TRUE(warns(results, "No feature is \"500\""));
}

TEST_F(SmallStudy, FaintFeaturesAreLowInBothMeanAndSd) {
    write_all({100, 200, 300, 400, 500, 600}, {{1, 0.1F, 50, 10, 20, 30}, {1.1F, 4, 50, 20, 40, 60}});
    Options options = plain;
    options.faint = Faint::drop;

    const Results results = run(options);

    EXPECT_EQ(results.measured.count(Fate::faint), 1);
    EXPECT_EQ(results.measured.listed[0].fate, Fate::faint);
}

TEST_F(SmallStudy, LogsAreOfMeansAndAMeanOfZeroIsMissing) {
    write('a', {100, 200, 300}, {{1, 0, 2}, {7, 0, 2}});
    write('b', {100, 200, 300}, {{16, 1, 2}});
    Options options = plain;
    options.scale = Scale::log2;
    options.min_pixels = options.min_roi = 0;

    const Results results = run(options);

    // The geometric means are 8 and 1.5.
    EXPECT_NEAR(results.percent(results.fits.contrasts[0][0]), 100 * (1.5 / 8 - 1), 1e-9);
    EXPECT_EQ(results.fits.features[1].n_units, 3);
}

TEST_F(SmallStudy, PixelsWithoutADivisorAreLeftOutAndCounted) {
    write('a', {100, 200, 300}, {{0, 0, 0}, {3, 3, 3}});
    EXPECT_EQ(run({.zeros = Zeros::counted}).measured.means.of(0)[0], 3);
    EXPECT_TRUE(warns(run({}), "nothing to be normalised by: 1."));

    write('a', {100, 200, 300}, {{0, 1, 1}});
    EXPECT_TRUE(
        refused("line 2: no pixel of its ROI", {.standards = {"100"}, .normalise = Normalise::standards}));
}

TEST_F(SmallStudy, NoPixelWithATinyDivisorOutweighsTheOthers) {
    for (const Normalise normalise : {Normalise::median, Normalise::standards}) {
        for (const float tiny : {1e-15F, 1e-3F}) {
            write_all({100, 200, 300}, {{2, 2, 6}, {2, 2, 6}});
            write('a', {100, 200, 300}, {{2, 2, 6}, {tiny, tiny, 6}, {2, 2, 6}});
            Options options{.normalise = normalise};
            if (normalise == Normalise::standards) options.standards = {"100"};

            const Results results = run(options);

            EXPECT_EQ(first_sample(results).back(), 6);
            EXPECT_EQ(results.measured.samples[0].n_dropped, 1);
        }
    }
}

TEST_F(SmallStudy, ProfilesAreTestedByTheirPeaks) {
    for (const char name : {'a', 'b', 'c', 'd'}) {
        std::vector<double> mz;
        std::vector<float> profile;
        for (int i = 0; i < 200; ++i) {
            mz.push_back(200 + 0.01 * i + 0.002 * (name - 'a'));
            const auto at = [&](double top) { return std::exp(-std::pow((mz.back() - top) / 0.02, 2) / 2); };
            profile.push_back(static_cast<float>(1 + 100 * at(200.5) + 50 * at(201.5)));
        }
        write(name, mz, {profile});
        edit(fmt::format("{}.imzML", name), "MS:1000127", "MS:1000128");
    }

    const Results results = run();

    ASSERT_EQ(results.measured.listed.size(), 2);
    EXPECT_NEAR(std::stod(results.measured.name(1)), 201.5, 2e-4);
    EXPECT_EQ(first_sample(results), (std::vector<double>{101, 51}));
    edit("c.imzML", "MS:1000128", "MS:1000127");
    EXPECT_TRUE(refused_at_once("c.imzML has centroided spectra, but", plain));
}

TEST_F(SmallStudy, RefusesFilesThatDoNotBelongTogetherBeforeReadingSpectra) {
    edit("b.imzML", "MS:1000579", "MS:1000130");
    EXPECT_NO_THROW(std::ignore = run());
    edit("d.imzML", "MS:1000579", "MS:1000129");
    EXPECT_TRUE(refused_at_once("d.imzML has negative polarity", plain));

    write_all();
    edit("b.imzML", "MS:1000127", "MS:1");
    EXPECT_TRUE(refused_at_once("spectra=centroid", plain));
    EXPECT_NO_THROW(std::ignore = run({.peaks = {SpectrumType::centroid}}));

    write_all();
    EXPECT_TRUE(refused_at_once("snr, smoothing and baseline do nothing", {.peaks = {.snr = 3}}));
    std::filesystem::resize_file(folder / "d.ibd", 30);
    EXPECT_TRUE(refused_at_once("truncated", plain));
    boost::replace_all(sheet, "d.imzML", "./a.imzML");
    EXPECT_TRUE(refused_at_once("line 5: line 2 has the same file", plain));
}

TEST_F(SmallStudy, RefusesRoisThatAreEmptyOrShared) {
    EXPECT_TRUE(refused_at_once("line 2: it has no mask", {.roi = RoiSource::mask}));
    write('c', {100, 200, 300}, {{0, 1, 1}, {0, 2, 1}});
    EXPECT_TRUE(refused("line 4: the markers are absent", {.roi = RoiSource::markers, .markers = {"100"}}));
    EXPECT_TRUE(refused("The nearest is 100.0000", {.roi = RoiSource::markers, .markers = {"100.1"}}));

    sheet =
        "file,subject,tissue,mask,region\na.imzML,1,x,m.csv,p\na.imzML,1,y,m.csv,q\n"
        "b.imzML,2,x,m.csv,p\nb.imzML,2,y,m.csv,q\n";
    folder.write("m.csv", "x,y,region\n1,1,p\n2,1,q\n");
    EXPECT_EQ(run(test::plain_means(RoiSource::mask)).measured.means.of(0)[1], 2);
    folder.write("m.csv", "x,y,region\n1,1,p\n2,1,r\n");
    EXPECT_TRUE(refused_at_once("the ROI is empty", {.roi = RoiSource::mask}));
    folder.write("m.csv", "x,y,region\n1,1,p\n1,1,q\n");
    EXPECT_TRUE(refused_at_once("both have the pixel at x = 1, y = 1", {.roi = RoiSource::mask}));
}

TEST_F(SmallStudy, RefusesAnIbdThatHasChanged) {
    std::string bytes = test::read_file(folder / "b.ibd");
    bytes.back() ^= 1;
    folder.write("b.ibd", bytes);

    EXPECT_TRUE(refused("b.ibd: its SHA1 checksum"));
}

}  // namespace
}  // namespace spide::compare
