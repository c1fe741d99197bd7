#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spide/study/image_settings.hpp"
#include "study/image/rois.hpp"
#include "study/studies.hpp"
#include "support/input_error.hpp"
#include "support/msi_case.hpp"

namespace spide::study {
namespace {

using test::cell;

Study image_study(const std::string& family, int replicates = 1) {
    return test::study_of(R"({"data": {"n_features": 120, "width": 24, "height": 20}, "replicates": )" +
                          std::to_string(replicates) + R"(, "families": {"msi": )" + family + "}}");
}

Records run_all(const Study& study) {
    Records records;
    for (const Job& job : study.jobs()) {
        records[job.id] = study.run(job);
        EXPECT_EQ(records[job.id].error.value_or(""), "");
    }
    return records;
}

TEST(Rois, BestClassesAndScoresMatchTheReference) {
    for (const std::string folder : {"adaptive/", "gaussian/", "wide/"}) {
        const auto summary = test::msi_table(folder + "ssc_summary.csv");
        const auto scores = summary.numbers("best_score");
        std::vector<Segmentation> fits;
        for (const std::string& s : summary.text("s")) {
            const auto labels = test::msi_table(folder + "labels.csv.gz").numbers("ssc_s" + s);
            fits.push_back({.labels = {labels.begin(), labels.end()}});
        }

        const Roi best = best_roi(fits, test::msi_donut());

        EXPECT_EQ(best.fit, std::ranges::max_element(scores) - scores.begin());
        for (std::size_t n = 0; n < fits.size(); ++n) {
            const Roi roi = best_roi({&fits[n], 1}, test::msi_donut());
            EXPECT_NEAR(roi.score, scores[n], 1e-9);
            EXPECT_EQ(roi.pixels.size(), summary.numbers("best_size")[n]);
        }
    }
}

TEST(Rois, TheBestFourOfEachConditionAreKeptAndTiesGoToTheEarlier) {
    std::vector<double> scores(16, 0.5);
    scores[10] = 0.9;
    scores[4] = 0.1;

    EXPECT_EQ(keep_best(scores), (KeptSamples{{{10, 0, 1, 2}, {5, 6, 7, 12}}}));
}

TEST(Rois, TestsMatchR) {
    // p.adjust of t.test(var.equal = TRUE) on each column.
    const std::vector<std::vector<double>> means{{1, 5, 3}, {2, 7, 1}, {3, 6, 4}, {4, 9, 1},
                                                 {7, 4, 5}, {9, 6, 9}, {8, 8, 2}, {12, 5, 6}};

    const auto tests = test_condition(means, {{{0, 1, 2, 3}, {4, 5, 6, 7}}});
    const auto counts = count_calls(tests.q, std::vector<double>{-3, 1, 0}, 0.2);

    EXPECT_EQ(tests.estimate, (std::vector<double>{6.5, -1, 3.25}));
    EXPECT_NEAR(tests.q[0], 0.006249519074, 1e-9);
    EXPECT_NEAR(tests.q[1], 0.439314585715, 1e-9);
    EXPECT_NEAR(tests.q[2], 0.139018341719, 1e-9);
    EXPECT_EQ((std::array{counts.tp, counts.fp, counts.fn, counts.tn}), (std::array{1.0, 1.0, 1.0, 0.0}));
}

TEST(ImageStudy, TablesHaveARowForEachArmAndForTheOracleOnSsc) {
    const Study study = image_study("{}", 2);

    const auto tables = study.tables(run_all(study));

    for (const char* method : {"oracle", "ssc", "oracle-on-ssc", "skm", "marker"}) {
        const auto count = [&](const char* column) {
            return cell(tables, "msi_confusion", {{"method", method}, {"fdr", "0.05"}}, column);
        };
        EXPECT_EQ(count("tp") + count("fn"), 20);
        EXPECT_EQ(count("fp") + count("tn"), 100);
        EXPECT_DOUBLE_EQ(count("tpr"), count("tp") / 20);
        EXPECT_EQ(count("fdp_n"), 2);
    }
    EXPECT_EQ(cell(tables, "msi_roi", {{"method", "oracle"}}, "score"), 1);
    EXPECT_EQ(cell(tables, "msi_roi", {{"method", "oracle-on-ssc"}}, "size"),
              cell(tables, "msi_roi", {{"method", "oracle"}}, "size"));
    EXPECT_GT(cell(tables, "msi_roi", {{"method", "marker"}}, "score"), 0.9);
    EXPECT_EQ(TableView(tables, "msi_overlap").n_rows(), 2);
}

TEST(ImageStudy, TheOracleTestsTheTrueMeansOfTheFirstEightSamples) {
    const Study study = image_study(R"({"arms": ["oracle"]})");
    const DataSet data = study.data_set(study.jobs()[0]);
    const ImageSimulator simulator(parse_image_parameters(data.assignments), data.seed);

    const Record record = study.run(study.jobs()[0]);

    EXPECT_EQ(record.arrays.at("kept"), (std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8}));
    for (std::size_t j = 0; j < 120; ++j) {
        double expected = 0;
        for (std::size_t m = 0; m < 8; ++m) expected += simulator.targets(m).roi_mean[j] / (m < 4 ? -4 : 4);
        EXPECT_NEAR(record.arrays.at("estimate")[j], expected, 1e-4);
    }
}

TEST(ImageStudy, OnlyTheFirstReplicateKeepsFigures) {
    const Study study = image_study(R"({"arms": ["ssc"]})", 2);

    const auto first = study.run(study.jobs()[0]).arrays;
    const auto second = study.run(study.jobs()[1]).arrays;

    EXPECT_EQ(first.at("ion_images").size(), 6 * 480);
    EXPECT_EQ(first.at("oracle-on-q").size(), 120);
    for (unsigned sample = 0; sample < 16; ++sample) {
        const auto in_roi = [&](float mask) { return (static_cast<unsigned>(mask) >> sample & 1U) != 0; };
        EXPECT_EQ(std::ranges::count_if(first.at("roi_masks"), in_roi), first.at("sizes")[sample]);
    }
    for (const char* name : {"ion_images", "roi_masks", "q"}) EXPECT_FALSE(second.contains(name));
}

/// Of a method whose top features in sample m are m, m + 1 and, twice, 100.
Record made_up_record(const std::vector<float>& kept) {
    Record record;
    record.metrics["n_roi_features"] = 4;
    record.arrays = {{"kept", kept}, {"confusion", std::vector<float>(16)}};
    record.arrays["oracle-on-confusion"].resize(16);
    for (std::size_t m = 1; m <= 16; ++m) {
        auto& top = record.arrays["top_features"];
        top.insert(top.end(), {static_cast<float>(m), static_cast<float>(m + 1), 100, 100});
        top.resize(m * n_top_pairs);
    }
    return record;
}

TEST(ImageStudy, VennsCompareTheBestSamplesThatBothMethodsKept) {
    const Study study = image_study(R"({"arms": ["ssc", "skm"]})");
    const Study alone = image_study(R"({"arms": ["ssc"]})");
    // The best shared control is 4; no treated sample is shared, so SSC's best, 5, is taken.
    Records records{{study.jobs()[0].id, made_up_record({9, 4, 1, 2, 5, 6, 7, 8})}};
    const auto waiting = study.tables(records);
    records[study.jobs()[1].id] = made_up_record({1, 4, 3, 10, 13, 14, 15, 16});

    const auto tables = study.tables(records);

    for (const char* method : {"ssc", "skm"}) {
        const auto count = [&](const char* column) {
            return cell(tables, "msi_overlap", {{"method", method}}, column);
        };
        EXPECT_EQ(count("n_control"), 3);
        EXPECT_EQ(count("control_treated"), 2);
        EXPECT_EQ(count("control_roi"), 1);
        EXPECT_EQ(count("treated_roi"), 0);
        EXPECT_EQ(count("all_three"), 0);
    }
    EXPECT_EQ(cell(waiting, "msi_overlap", {}, "all_three_n"), 0);
    EXPECT_EQ(cell(alone.tables(records), "msi_overlap", {}, "control_treated"), 1);
}

TEST(ImageStudy, WithoutAnEffectNothingIsDifferential) {
    const Study study = image_study(R"({"data": {"effect": 0}, "arms": ["oracle"]})");

    const auto tables = study.tables(run_all(study));

    EXPECT_EQ(cell(tables, "msi_confusion", {{"fdr", "0.05"}}, "fn"), 0);
    EXPECT_EQ(cell(tables, "msi_confusion", {{"fdr", "0.05"}}, "tpr_n"), 0);
}

TEST(ImageStudy, OptionsThatAMethodIgnoresMakeNoNewJob) {
    EXPECT_EQ(image_study(R"({"grid": {"underflow": ["nearest", "upstream"]}})").jobs().size(), 5);
}

TEST(ImageStudy, RefusesSettingsThatDoNotFit) {
    const auto marker = [](const std::string& options) {
        return image_study(R"({"arms": [{"arm": "marker", )" + options + "}]}");
    };
    const auto settings = [](const std::vector<std::string>& given) {
        return parse_segment_settings("ssc", given);
    };

    EXPECT_TRUE(test::refuses([&] { return marker(R"("markers.raised": 3)"); }, "2 are raised"));
    EXPECT_TRUE(
        test::refuses([&] { return marker(R"("markers.raised": 0, "markers.lowered": 0)"); }, "both 0"));
    EXPECT_TRUE(test::refuses([&] { return settings({"units=mz"}); }, "no default tolerance"));
    EXPECT_TRUE(test::refuses([] { return parse_segment_settings("SKM", {{"s=3"}}); }, "skm ignores s"));
    EXPECT_TRUE(test::refuses([&] { return settings({"tolerance=1e-300"}); }, "at least"));
    EXPECT_EQ(settings({"k=3", "init=b,a.csv"}).init, "b,a.csv");
}

}  // namespace
}  // namespace spide::study
