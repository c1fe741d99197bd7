#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "spide/segment/fastmap.hpp"
#include "spide/segment/kmeans.hpp"
#include "spide/segment/skm.hpp"
#include "spide/segment/ssc.hpp"
#include "support/msi_case.hpp"

// Cardinal works in double precision, and spide keeps intensities and sums their squares in single
// precision, whose unit is 6e-8. Each tolerance here is a few tens of such units of the quantity's scale.
// Labels and counts must be identical.

namespace spide {
namespace {

struct Case {
    const char* folder;
    const Image& (*image)();
    int r;
    Weights weights;
};

class Cardinal : public testing::TestWithParam<Case> {
protected:
    [[nodiscard]] static test::CsvTable table(std::string_view name) {
        return test::msi_table(fmt::format("{}/{}", GetParam().folder, name));
    }

    /// The column, counted from 0.
    template <class Index = std::size_t>
    [[nodiscard]] static std::vector<Index> indices(const test::CsvTable& from, std::string_view column) {
        std::vector<Index> values;
        for (const double value : from.numbers(column)) values.push_back(static_cast<Index>(value) - 1);
        return values;
    }

    [[nodiscard]] static Labels labels(std::string_view column) {
        return indices<Label>(table("labels.csv.gz"), column);
    }

    [[nodiscard]] std::vector<SscFit> fit_ssc(Underflow underflow) const {
        return shrunken_centroids(image, neighbourhoods, labels("ssc_init"),
                                  {.s = table("ssc_summary.csv").numbers("s"), .underflow = underflow});
    }

    /// For each row of the table, the fit with its s.
    [[nodiscard]] static std::vector<const SscFit*> by_row(const std::vector<SscFit>& fits,
                                                           const test::CsvTable& rows) {
        std::vector<const SscFit*> found;
        for (const double s : rows.numbers("s")) found.push_back(&*std::ranges::find(fits, s, &SscFit::s));
        return found;
    }

    const Image& image = GetParam().image();
    Neighbourhoods neighbourhoods{image, GetParam().r, GetParam().weights};
};

INSTANTIATE_TEST_SUITE_P(Reference, Cardinal,
                         testing::Values(Case{"adaptive", test::narrow_image, 1, Weights::adaptive},
                                         Case{"gaussian", test::narrow_image, 2, Weights::gaussian},
                                         Case{"wide", test::wide_image, 1, Weights::adaptive}),
                         [](const auto& test) { return test.param.folder; });

TEST_P(Cardinal, Weights) {
    const auto expected = table("weights.csv");
    const auto pixels = indices(expected, "pixel");
    const auto neighbours = indices(expected, "neighbour");

    for (const auto& [column, kind] :
         {std::pair{"gaussian", Weights::gaussian}, std::pair{"adaptive", Weights::adaptive}}) {
        const Neighbourhoods found(image, GetParam().r, kind);
        const auto weights = expected.numbers(column);
        for (std::size_t row = 0; row < pixels.size(); ++row) {
            const auto list = found.of(pixels[row]);
            const auto neighbour = std::ranges::find(list, neighbours[row], &Neighbour::pixel);
            ASSERT_EQ(std::ssize(list), std::ranges::count(pixels, pixels[row]));
            ASSERT_NE(neighbour, list.end());
            EXPECT_NEAR(neighbour->weight, weights[row], kind == Weights::gaussian ? 1e-9 : 1e-6);
        }
    }
}

TEST_P(Cardinal, FastMapAndKMeans) {
    const auto pivots = table("fastmap_pivots.csv");
    const auto lengths = pivots.numbers("length");
    const auto scores = table("fastmap_scores.csv.gz");

    FastMap map(image, neighbourhoods);
    for (std::size_t n = 0; n < lengths.size(); ++n) {
        const double length =
            map.add_component({indices(pivots, "pivot_a")[n], indices(pivots, "pivot_b")[n]});

        EXPECT_NEAR(length, lengths[n], 1e-6 * lengths[0]);
        const auto expected = scores.numbers(fmt::format("C{}", n + 1));
        for (std::size_t i = 0; i < expected.size(); ++i) {
            ASSERT_NEAR(map.components()[n][i], expected[i], 1e-6 * lengths[0]) << n << ' ' << i;
        }
    }
    EXPECT_EQ(kmeans(map.components(), indices(table("skm_clusters.csv"), "start_pixel")), labels("skm"));
}

TEST_P(Cardinal, SkmTopFeatures) {
    const auto expected = table("skm_top.csv");
    const auto features = indices(expected, "feature");
    const auto clusters = indices(expected, "cluster");
    const auto values = expected.numbers("correlation");

    const auto correlations = class_correlations(Classes(image, labels("skm")));
    const auto top = top_features(correlations, values.size());

    for (std::size_t rank = 0; rank < values.size(); ++rank) {
        EXPECT_NEAR(top[rank].statistic, values[rank], 1e-7);
        EXPECT_NEAR(correlations[clusters[rank]][features[rank]], values[rank], 1e-7);
    }
}

TEST_P(Cardinal, SscLabelsAndCounts) {
    const auto summary = table("ssc_summary.csv");

    const auto fits = fit_ssc(Underflow::upstream);

    ASSERT_EQ(fits.size(), summary.n_rows());
    for (std::size_t n = 0; n < fits.size(); ++n) {
        const SscFit& fit = fits[n];
        std::ptrdiff_t n_nonzero = 0;
        for (const auto& row : fit.statistics) n_nonzero += std::ssize(row) - std::ranges::count(row, 0.0);
        EXPECT_EQ(fit.labels, labels(fmt::format("ssc_s{}", fit.s)));
        EXPECT_EQ(fit.n_passes, summary.numbers("passes")[n]);
        EXPECT_EQ(fit.statistics.size(), summary.numbers("classes")[n]);
        EXPECT_EQ(n_nonzero, summary.numbers("nonzero_statistics")[n]);
        EXPECT_EQ(fit.n_underflows, summary.numbers("underflow_pixels")[n]);
    }
}

TEST_P(Cardinal, NearestRuleDiffersOnlyWherePixelsUnderflow) {
    const char* prefix = &image == &test::wide_image() ? "nearest" : "ssc";

    for (const SscFit& fit : fit_ssc(Underflow::nearest)) {
        EXPECT_EQ(fit.labels, labels(fmt::format("{}_s{}", prefix, fit.s)));
    }
}

TEST_P(Cardinal, SscStatistics) {
    const auto expected = table("ssc_statistics.csv.gz");
    const auto classes = indices(expected, "class");
    const auto features = indices(expected, "feature");
    const auto statistics = expected.numbers("statistic");
    const auto centroids = expected.numbers("centroid");
    const auto sds = expected.numbers("pooled_sd");

    const auto fits = fit_ssc(Underflow::upstream);

    const auto fit = by_row(fits, expected);
    for (std::size_t row = 0; row < fit.size(); ++row) {
        ASSERT_NEAR(fit[row]->statistics[classes[row]][features[row]], statistics[row], 1e-5);
        ASSERT_NEAR(fit[row]->centroids[classes[row]][features[row]], centroids[row], 5e-5);
        ASSERT_NEAR(fit[row]->pooled_sd[features[row]], sds[row], 1e-5);
    }
}

TEST_P(Cardinal, SscScores) {
    const auto expected = table("ssc_scores.csv");
    const auto classes = indices(expected, "class");
    const auto pixels = indices(expected, "pixel");
    const auto scores = expected.numbers("Q");

    const auto fits = fit_ssc(Underflow::upstream);

    const auto fit = by_row(fits, expected);
    for (std::size_t row = 0; row < fit.size(); ++row) {
        EXPECT_NEAR(fit[row]->scores[classes[row]][pixels[row]], scores[row], 1e-6 * scores[row]);
    }
}

TEST_P(Cardinal, SscTopFeatures) {
    const auto expected = table("ssc_top.csv");
    const auto ranks = indices(expected, "rank");
    const auto classes = indices(expected, "class");
    const auto features = indices(expected, "feature");
    const auto statistics = expected.numbers("statistic");

    const auto fits = fit_ssc(Underflow::upstream);

    const auto fit = by_row(fits, expected);
    for (std::size_t row = 0; row < fit.size(); ++row) {
        EXPECT_NEAR(top_features(fit[row]->statistics, ranks[row] + 1).back().statistic, statistics[row],
                    1e-5);
        EXPECT_NEAR(fit[row]->statistics[classes[row]][features[row]], statistics[row], 1e-5);
    }
}

}  // namespace
}  // namespace spide
