#include "support/real_files.hpp"

#include <fmt/format.h>

#include "spide/io/csv.hpp"
#include "spide/io/image_csv.hpp"
#include "spide/segment/methods.hpp"
#include "support/imaging_study.hpp"
#include "support/linear_case.hpp"
#include "support/reference_case.hpp"
#include "support/scratch_folder.hpp"

namespace spide::compare {
namespace {

class CoresRealFiles : public test::WithRealFiles {
protected:
    [[nodiscard]] std::filesystem::path cores(std::string_view name) const {
        return reference / "real/imaging/tma" / name;
    }

    [[nodiscard]] Sheet sheet() const {
        const test::CsvTable design(cores("design.csv"));
        CsvWriter csv(folder / "design.csv");
        csv.row("file", "mask", "region", "subject", "tissue");
        for (std::size_t i = 0; i < design.n_rows(); ++i) {
            csv.row(cores("Combat_40pixel.imzML").string(), cores("pixels.csv").string(),
                    design.text("sample")[i], design.text("subject")[i], design.text("tissue")[i]);
        }
        csv.close();
        return read_sheet(folder / "design.csv", SheetOf::images);
    }

    /// `csv` is at the row of the first sample.
    static void expect_means(CsvReader& csv, const Measurements& measured) {
        for (std::size_t sample = 0; sample < measured.means.n_samples(); ++sample) {
            ASSERT_TRUE(csv.next());
            for (std::size_t j = 0; j < measured.modelled.size(); ++j) {
                const double expected = csv.number_or_nan(csv.column(measured.name(j)));
                const double found = measured.means.of(j)[sample];
                ASSERT_TRUE(std::isnan(expected) ? std::isnan(found)
                                                 : std::abs(found - expected) <= 1e-6 * expected)
                    << measured.name(j) << " is " << found << " on line " << csv.line();
            }
        }
    }

    test::ScratchFolder folder;
};

TEST_F(CoresRealFiles, MeansAndTestsMatchLmerTest) {
    Options options = test::plain_means(RoiSource::mask);
    options.min_pixels = options.min_roi = 0;

    const Results results = test::compare_images(sheet(), options);

    CsvReader means(cores("means.csv"), {"sample"});
    expect_means(means, results.measured);
    test::expect_fits(cores("fits.csv"), results.fits);
    test::expect_contrasts(cores("contrasts.csv"), "mixed", results.sheet.design,
                           std::span(means.header()).subspan(1), results.fits);
}

TEST_F(CoresRealFiles, EveryNormalisationMatches) {
    CsvReader means(cores("means_normalised.csv"), {"sample"});
    for (const Normalise normalise : {Normalise::tic, Normalise::rms, Normalise::median}) {
        for (const Zeros zeros : {Zeros::missing, Zeros::counted}) {
            const Measurements measured = measure_images(
                sheet(), {.roi = RoiSource::mask, .min_roi = 0, .normalise = normalise, .zeros = zeros});

            EXPECT_EQ(measured.modelled.size(), 388);
            expect_means(means, measured);
        }
    }
    EXPECT_EQ(measure_images(sheet(), {.roi = RoiSource::mask}).modelled.size(), 381);
}

using PlaquesRealFiles = test::WithRealFiles;

TEST_F(PlaquesRealFiles, MarkerClassesMatch) {
    const Image image = read_image_csv(reference / "real/imaging/plaques/image.csv.gz").image;
    const test::CsvTable table(reference / "real/imaging/plaques/labels.csv.gz");
    for (const std::size_t k : {2, 5}) {
        const Labels labels = segment(image, Markers{{2}, {}}, {.k = k}).labels;

        const std::vector<double> expected = table.numbers(fmt::format("k{}", k));
        std::size_t n_different = 0;
        for (std::size_t i = 0; i < labels.size(); ++i) n_different += labels[i] + 1 != expected[i] ? 1 : 0;
        // Intensities are held in single precision.
        EXPECT_LE(n_different, 10);
    }
}

}  // namespace
}  // namespace spide::compare
