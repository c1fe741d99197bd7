#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "segment/kernels.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/segment/kmeans.hpp"
#include "spide/segment/marker.hpp"
#include "spide/segment/skm.hpp"
#include "spide/segment/ssc.hpp"
#include "support/msi_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

Stream stream_for(std::uint64_t seed) {
    return {Seed{seed}, Purpose::segmentation};
}

Image random_image(int width, int height, std::size_t n_features) {
    Image image = test::blank_image(width, height, n_features);
    Stream stream = stream_for(7);
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        for (float& value : image.spectrum(i)) value = static_cast<float>(stream.uniform(0, 100));
    }
    return image;
}

std::vector<SscFit> fit_ssc(const Image& image, const SegmentOptions& options = {}, std::uint64_t seed = 1) {
    const Neighbourhoods neighbourhoods(image, options.r, options.weights);
    Stream stream = stream_for(seed);
    return shrunken_centroids(image, neighbourhoods, spatial_kmeans(image, neighbourhoods, 4, stream),
                              options);
}

std::vector<std::size_t> class_sizes(const Labels& labels) {
    std::vector<std::size_t> sizes(std::ranges::max(labels) + 1);
    for (const auto label : labels) ++sizes[label];
    return sizes;
}

class Kernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Kernels);

double plain_square(std::span<const float> x, const float* centre, const float* scale) {
    double sum = 0;
    for (std::size_t j = 0; j < x.size(); ++j)
        sum += std::pow(double{x[j]} * (scale ? scale[j] : 1) - centre[j], 2);
    return sum;
}

TEST_P(Kernels, DistancesMatchPlainSumsAtEveryBlockShape) {
    const Image image = random_image(4, 5, 277);
    std::vector<const float*> all;
    for (std::size_t i = 0; i < image.n_pixels(); ++i) all.push_back(image.spectrum(i).data());

    for (const float* scale : {static_cast<const float*>(nullptr), all[8]}) {
        for (std::size_t n = 1; n <= 11; ++n) {
            const auto spectra = std::span(all).first(n % 7 + 1);
            const auto centres = std::span(all).last(n);
            std::vector<double> squares(spectra.size() * n);
            squared_distances(spectra, centres, scale, image.n_tiles(), squares);

            for (std::size_t at = 0; at < squares.size(); ++at) {
                const double expected = plain_square(image.spectrum(at / n), centres[at % n], scale);
                EXPECT_NEAR(squares[at], expected, 1e-6 * expected);  // Single precision.
            }
        }
    }
}

TEST_P(Kernels, ClassesFollowMovesAndDropWhatEmpties) {
    Image image = test::blank_image(1, 6, 19);
    for (std::size_t i = 0; i < 6; ++i) image.spectrum(i)[18] = static_cast<float>(i * i);
    Classes classes(image, {0, 0, 3, 3, 4, 4});

    classes.relabel({0, 2, 2, 0, 2, 2});

    EXPECT_EQ(classes.labels(), (Labels{0, 1, 1, 0, 1, 1}));
    EXPECT_DOUBLE_EQ(classes.mean()[18], 55.0 / 6);
    EXPECT_DOUBLE_EQ(classes.total_squares()[18], 979 - 55.0 * 55 / 6);
    EXPECT_DOUBLE_EQ(classes.deviation(0, 18), 4.5 - 55.0 / 6);
    EXPECT_DOUBLE_EQ(classes.deviation(1, 18), 11.5 - 55.0 / 6);
}

TEST(Segmentation, IsIdenticalOverThreadsAndFusedTargets) {
    const Image& image = test::wide_image();
    const std::size_t threads_before = thread_count();
    set_thread_count(1);
    const auto expected = fit_ssc(image).back();

    set_thread_count(3);
    for (const auto& target : simd_targets()) {
        if (target == "scalar") continue;
        const test::ScopedSimdTarget scope(target);
        const auto fit = fit_ssc(image).back();

        EXPECT_EQ(fit.scores, expected.scores) << target;
        EXPECT_EQ(fit.statistics, expected.statistics) << target;
    }
    set_thread_count(threads_before);
}

// If this fails, the methods have changed: raise segmentation_version and note the new values.
TEST(Segmentation, VersionMatchesItsGoldenResults) {
    const Image& image = test::narrow_image();
    Stream stream = stream_for(1);

    const auto skm = spatial_kmeans(image, Neighbourhoods(image, 1, Weights::adaptive), 7, stream);
    const auto ssc = fit_ssc(image, {.s = {2, 4}}).back();
    const auto marker = segment_by_markers(image, {{0}, {5}});

    EXPECT_EQ(segmentation_version, 1);
    EXPECT_EQ(class_sizes(skm), (std::vector<std::size_t>{185, 61, 125, 147, 167, 100, 115}));
    EXPECT_EQ(class_sizes(ssc.labels), (std::vector<std::size_t>{367, 242, 146, 145}));
    EXPECT_NEAR(ssc.scores[0][0], 23.50199, 1e-4);
    EXPECT_EQ(class_sizes(marker), (std::vector<std::size_t>{320, 580}));
}

TEST(Neighbourhoods, FollowPositionsInAnyOrderAndAcrossGaps) {
    Image image({{5, 5}, {-3, 0}, {4, 6}, {7, 5}, {5, 4}}, {"a"});
    image.spectrum(2)[0] = 4;
    image.spectrum(4)[0] = 2;

    const Neighbourhoods found(image, 1, Weights::adaptive);

    // The Gaussian's variance is 9/16, and λ is 2.
    const auto around = found.of(0);
    ASSERT_EQ(around.size(), 3);
    EXPECT_EQ(around[0].pixel, 2);
    EXPECT_NEAR(around[0].weight, std::exp(-16.0 / 9 - 2), 1e-8);
    EXPECT_EQ(around[1].pixel, 4);
    EXPECT_NEAR(around[1].weight, std::exp(-8.0 / 9 - 0.5), 1e-8);
    ASSERT_EQ(found.of(1).size(), 1);
    EXPECT_EQ(found.of(1)[0].weight, 1);
    EXPECT_EQ(found.of(3).size(), 1);
}

TEST(Ssc, DoesNotDependOnTheOrderOfPixels) {
    const Image& image = test::narrow_image();
    Image reversed({image.pixels().rbegin(), image.pixels().rend()}, std::vector<std::string>(60));
    Labels start;
    for (std::size_t i = 0; i < 900; ++i) {
        std::ranges::copy(image.spectrum(i), reversed.spectrum(899 - i).begin());
        start.push_back(image.spectrum(i)[0] > 80 ? 1 : 0);
    }
    const auto fit = [](const Image& of, const Labels& from) {
        return shrunken_centroids(of, Neighbourhoods(of, 2, Weights::adaptive), from, {.s = {3}})
            .back()
            .labels;
    };

    const Labels backwards = fit(reversed, {start.rbegin(), start.rend()});

    EXPECT_EQ(Labels(backwards.rbegin(), backwards.rend()), fit(image, start));
}

TEST(Ssc, SeparatesRegionsWithoutNoiseAmongEmptyFeatures) {
    Image image = test::blank_image(10, 10, 20);
    Labels halves(100);
    for (std::size_t i = 50; i < 100; ++i) {
        image.spectrum(i)[3] = 1000;
        halves[i] = 1;
    }

    const auto fits = shrunken_centroids(image, Neighbourhoods(image, 1, Weights::adaptive), halves, {});

    EXPECT_EQ(fits.back().labels, halves);
    EXPECT_EQ(top_features(fits.back().statistics, 1)[0].feature, 3);
}

TEST(Segmentation, DegenerateImagesGiveFiniteResults) {
    const std::array images{test::blank_image(4, 4, 5), random_image(1, 1, 5), random_image(1, 2, 1),
                            random_image(3, 1, 40), random_image(9, 9, 1)};

    for (const Image& image : images) {
        for (const SscFit& fit : fit_ssc(image, {.s = {0, 1e6}})) {
            for (const auto& values : {fit.scores, fit.statistics, class_correlations({image, fit.labels})}) {
                for (const auto& row : values)
                    EXPECT_TRUE(std::isfinite(std::reduce(row.begin(), row.end())));
            }
        }
    }
}

TEST(KMeans, EndsWhereNoSingleMoveHelps) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const Image image = random_image(5, 8, 3);
        Coordinates points(3);
        for (std::size_t at = 0; at < 120; ++at) points[at % 3].push_back(image.spectrum(at / 3)[at % 3]);
        const auto between_squares = [&](const Labels& labels) {
            const Classes classes(image, labels);
            double sum = 0;
            for (std::size_t at = 0; at < 3 * classes.n_classes(); ++at) {
                sum += static_cast<double>(classes.size(at / 3)) *
                       std::pow(classes.deviation(at / 3, at % 3), 2);
            }
            return sum;
        };
        Stream stream = stream_for(seed);
        const auto k = static_cast<Label>(2 + seed % 4);

        const Labels labels = kmeans(points, random_starts(points, k, stream));

        const double best = between_squares(labels);
        for (Label move = 0; move < 40 * k; ++move) {
            Labels moved = labels;
            moved[move / k] = move % k;
            ASSERT_LE(between_squares(moved), best * (1 + 1e-12)) << seed;
        }
    }
}

TEST(KMeans, StartsLieAtDistinctPlaces) {
    Coordinates points{std::vector<double>(50)};
    points[0][7] = 1;
    points[0][31] = 2;
    Stream stream = stream_for(1);

    const auto starts = random_starts(points, 5, stream);

    ASSERT_EQ(starts.size(), 3);
    EXPECT_EQ((std::set{points[0][starts[0]], points[0][starts[1]], points[0][starts[2]]}).size(), 3);
}

TEST(TopFeatures, AreSignedAndBreakTiesByClassThenFeature) {
    const auto top = top_features({{-9, 1, 1}, {1, 2, 0}}, 4);

    std::vector<std::pair<std::size_t, std::size_t>> pairs(top.size());
    std::ranges::transform(top, pairs.begin(), [](const auto& t) { return std::pair{t.label, t.feature}; });
    EXPECT_EQ(pairs, (decltype(pairs){{1, 1}, {0, 1}, {0, 2}, {1, 0}}));
}

TEST(Markers, AContrastCancelsWhatFeaturesShare) {
    Image image = test::blank_image(1, 4, 2);
    const std::vector<std::vector<float>> spectra{{0, 1}, {1, 0}, {100, 101}, {101, 100}};
    for (std::size_t i = 0; i < 4; ++i) std::ranges::copy(spectra[i], image.spectrum(i).begin());

    EXPECT_EQ(segment_by_markers(image, {{0}, {1}}), (Labels{1, 0, 1, 0}));
    EXPECT_EQ(segment_by_markers(image, {{0, 1}, {}}), (Labels{1, 1, 0, 0}));
    EXPECT_EQ(segment_by_markers(image, {{0}, {0}}), (Labels{0, 0, 0, 0}));
}

}  // namespace
}  // namespace spide
