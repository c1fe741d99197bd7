#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "report/study/cohort_summary.hpp"
#include "spide/stats/summary.hpp"
#include "spide/study/study.hpp"
#include "spide/study/table_view.hpp"
#include "studies.hpp"

namespace spide::test {
namespace {

using namespace report;

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

Page page_of(const StoreContents& store) {
    return study_page(store, "study.h5", "1.0");
}

template <class Kind>
Kind titled(const Page& page, std::string_view title) {
    for (const Kind& block : blocks_of<Kind>(page)) {
        if (block.title == title) return block;
    }
    throw std::runtime_error("nothing is titled " + std::string(title));
}

std::vector<Table> tables_of(const StoreContents& store) {
    return Study(store.scenario(), "test").tables(store.records);
}

const Plot& plot_at(const Figure& figure, std::size_t row, std::size_t column) {
    return std::get<Plot>(figure.rows.at(row).panels.at(column).content);
}

TEST(StudyPage, GivesAnyParameterItsAxisAndPanels) {
    const auto store = finished_store(R"("arms": {"mine": {"method": "fixed"}}, "families": {"power":
        {"sweeps": {"noise": {"sample_sd": [0.6, 0.2]}}, "grid": {"sigma": [30, 60]}, "arms": ["mine"]}})");
    const auto tables = tables_of(store);
    const TableView points(tables, "power_points");

    const auto figure = titled<Figure>(page_of(store), "False calls, recall and raw power");

    ASSERT_EQ(figure.rows.size(), 2);
    EXPECT_EQ(figure.rows[1].title, "sigma = 60");
    const Plot& plot = plot_at(figure, 1, 2);
    EXPECT_EQ(plot.x.label, "sample_sd");
    ASSERT_EQ(plot.series.size(), 1);
    EXPECT_EQ(plot.series[0].name, "mine");
    EXPECT_EQ(plot.series[0].x, (Numbers{0.2, 0.6}));
    const std::size_t row = points.rows_where({{"sigma", "60"}, {"sample_sd", "0.6"}}).at(0);
    EXPECT_EQ(plot.series[0].y[1], points.number(row, "power_raw"));
    EXPECT_DOUBLE_EQ(plot.series[0].y_error[1], points.number(row, "power_raw_sd") / std::sqrt(2.0));
}

TEST(StudyPage, PutsEachStressScenarioAndArmInItsOwnCell) {
    const auto store = finished_store(R"("families": {"stress": {"grid": {"beta": [0, 2]},
        "sweeps": {"spill": {"spillover": [0.3]}, "patients": {"slope_sd": [1, 3]}},
        "arms": ["fixed", {"arm": "fixed", "sigma": 90}]}})");
    const auto tables = tables_of(store);
    const TableView stress(tables, "stress");
    const Page page = page_of(store);

    const auto figure = titled<Figure>(page, "Type-I error under stress");
    const auto verdicts = titled<TextTable>(page, "Type-I error against its level");

    const auto& map = std::get<Heatmap>(figure.rows.at(0).panels.at(1).content);
    EXPECT_EQ(map.y.names, (Texts{"spill", "patients, slope_sd = 1", "patients, slope_sd = 3"}));
    EXPECT_EQ(map.x.names, (Texts{"fixed", "fixed (sigma = 90)"}));
    const std::size_t row = stress.rows_where({{"beta", "2"}, {"slope_sd", "3"}, {"sigma", "50"}}).at(0);
    EXPECT_EQ(map.values.at(2 * 2), stress.number(row, "type1"));
    EXPECT_NEAR(std::stod(verdicts.rows.at(5).cells.at(2).text), stress.number(row, "type1"), 5e-4);
}

TEST(StudyPage, CallsNoValueCommonThatAnySweepVaries) {
    const auto store = finished_store(R"("families": {"power": {"data": {"beta": 3, "sample_sd": 0.4},
        "sweeps": {"effect": {"beta": [1]}, "samples": {"S": [6]}}, "arms": ["fixed"]}})");

    const std::string caption = titled<TextTable>(page_of(store), "What was run").caption;

    EXPECT_NE(caption.find("sample_sd=0.4"), std::string::npos);
    EXPECT_EQ(caption.find("beta="), std::string::npos);
}

TEST(StudyPage, TheScorecardSumsUpExactlyThePointsThatFiguresShowAtEveryLevel) {
    const auto store = finished_store(R"("fdr": [0.05, 0.2], "families": {
        "null": {"grid": {"S": [4, 6]}, "arms": ["fixed", "intercept"]},
        "power": {"data": {"S": 12, "n_per": 100}, "grid": {"beta": [0.01, 2, 5]}, "arms": ["fixed", "intercept"]}})");
    const Page usual = page_of(store);
    ASSERT_EQ(usual.levels.size(), 2);
    ASSERT_TRUE(usual.levels[0].sections.empty());
    const std::string power = "False calls, recall and raw power";
    const std::string unjudged = "The planted pair, and calls that are not judged";
    const std::vector<std::pair<std::string, std::size_t>> panel_of_column{
        {"False discoveries where nothing is planted", 0},
        {"Type-I error", 0},
        {power, 0},
        {power, 1},
        {unjudged, 1}};
    const auto tables = tables_of(store);
    const TableView source(tables, "power_fdr");

    for (const auto& [fdr, page] :
         {std::pair{"0.05", usual}, std::pair{"0.2", Page{.sections = usual.levels[1].sections}}}) {
        const auto card = titled<TextTable>(page, "Scorecard of the arms");
        for (std::size_t column = 0; column < panel_of_column.size(); ++column) {
            const auto& [title, panel] = panel_of_column[column];
            const Plot plot = plot_at(titled<Figure>(page, title), 0, panel);
            for (std::size_t arm = 0; arm < 2; ++arm) {
                const Numbers& drawn = plot.series.at(arm).y;
                const std::string& text = card.rows.at(arm).cells.at(column + 1).text;
                const auto [lowest, highest] = std::ranges::minmax(drawn);
                EXPECT_NEAR(std::stod(text), mean(drawn), 5.1e-4) << title;
                EXPECT_TRUE(text.ends_with(fmt::format("\n{:.3f} to {:.3f}", lowest, highest))) << text;
            }
        }
        const std::size_t row = source.rows_where({{"method", "fixed"}, {"beta", "5"}, {"fdr", fdr}}).at(0);
        EXPECT_EQ(plot_at(titled<Figure>(page, power), 0, 0).series.at(0).y.at(2),
                  source.number(row, "fdp_all"));
    }
}

/// The opening of a power study of two design points, whose tables are made up: each arm's FDP and recall.
std::string findings_for(const Numbers& fdp, const Numbers& recall, double se, double n = 25) {
    auto store = finished_store(
        R"("families": {"power": {"grid": {"S": [4, 6]}, "arms": ["fixed", "slope", "twostage"]}})");
    store.tables = {{"power_fdr",
                     {{"family", Texts(6, "power")},
                      {"S", Numbers{4, 6, 4, 6, 4, 6}},
                      {"method", Texts{"fixed", "fixed", "slope", "slope", "twostage", "twostage"}},
                      {"fdp_all", fdp},
                      {"fdp_all_se", Numbers(6, se)},
                      {"fdp_all_n", Numbers(6, n)},
                      {"tpr", recall},
                      {"tpr_se", Numbers(6, se)},
                      {"tpr_n", Numbers(6, n)}}}};
    return study_findings(Study(store.scenario(), "test"), store);
}

TEST(StudyFindings, ChooseOnlyAmongArmsThatKeepTheFdr) {
    const Numbers fdp{0.5, 0.7, 0.04, 0.05, 0.01, 0.03};
    const Numbers recall{0.8, 0.9, 0.1, 0.2, 0.05, 0.65};
    const auto says = [](const std::string& text, std::string_view part) {
        return text.find(part) != std::string::npos;
    };

    EXPECT_EQ(findings_for(fdp, recall, 0.01),
              "Arms that keep the FDR of 0.05, as far as this study can tell: slope, twostage. Of these, "
              "twostage finds most: "
              "its recall runs from 0.050 at S = 4 to 0.650 at S = 6. On average that is 0.200 more than "
              "slope; it is ahead at 1 of the 2 design points.\n\n"
              "Too many false calls, as a mean share of all calls: fixed has 0.600 in the power family.\n\n");
    // One bad point does not hide in a good mean.
    EXPECT_PRED2(says, findings_for({0.5, 0.7, 0.04, 0.05, 0.1, 0}, recall, 0.01),
                 "twostage has 0.100 at S = 4 in the power family");
    EXPECT_PRED2(says, findings_for(fdp, recall, 0.15), "than slope, which may be chance");
    EXPECT_PRED2(says, findings_for(fdp, recall, 0.15), "rule out twice that FDR for slope, twostage.");
    EXPECT_PRED2(says, findings_for(Numbers(6, 0.0), recall, 0, 4), "too few replicates");
    EXPECT_PRED2(says, findings_for(Numbers(6, 0.5), recall, 0.01), "No arm keeps");
    EXPECT_PRED2(says, findings_for(fdp, Numbers(6, 0.0), 0.01), "None of these finds any");
    // Only the point that both have counts.
    EXPECT_PRED2(says, findings_for(fdp, {0.8, 0.9, 0.1, NAN, 0.05, 0.65}, 0.01), "slope finds most");
    EXPECT_EQ(findings_for(fdp, recall, NAN, 1), "");
}

TEST(StudyPage, OpensWithItsFindingsAndJudgesAllStressFamiliesApart) {
    auto store = finished_store(R"("families": {"null": {"arms": ["fixed"]},
        "a": {"kind": "stress", "arms": ["fixed"]},
        "b": {"kind": "stress", "data": {"S": 6}, "arms": ["fixed"]}})");
    store.tables = tables_of(store);

    const Page page = page_of(store);

    const auto& blocks = page.sections.front().blocks;
    const std::string findings = study_findings(Study(store.scenario(), "test"), store);
    EXPECT_TRUE(findings.starts_with(std::get<Paragraph>(blocks.front()).text + "\n")) << findings;
    EXPECT_NE(findings.find("FDR of 0.05 under stress"), std::string::npos) << findings;
    const auto card = titled<TextTable>(page, "Scorecard of the arms");
    EXPECT_EQ(card.headings.size(), 5);
    EXPECT_NE(card.rows.at(0).cells.at(4).text.find(" to "), std::string::npos);
}

TEST(StudyPage, SubtractsTheBaselineWhereverItStandsAmongTheArms) {
    const auto store = finished_store(R"("families": {"null": {"arms": ["fixed", "intercept", "slope"]}})");
    const Page page = page_of(store);
    const auto levels = plot_at(titled<Figure>(page, "Type-I error"), 0, 0).series;

    const auto gaps =
        plot_at(titled<Figure>(page, "Differences in type-I error from intercept"), 0, 0).series;

    ASSERT_EQ(gaps.size(), 2);
    ASSERT_NE(levels.at(0).y, levels.at(1).y);
    EXPECT_EQ(gaps[0].name, "fixed");
    EXPECT_NEAR(gaps[0].y.at(0), levels.at(0).y.at(0) - levels.at(1).y.at(0), 1e-12);
    EXPECT_NEAR(gaps[1].y.at(0), levels.at(2).y.at(0) - levels.at(1).y.at(0), 1e-12);
}

TEST(StudyPage, ContrastsOnlyArmsThatWereRunBothWays) {
    for (const std::string grid : {"", R"("grid": {"S": [4, 6]}, )"}) {
        const auto store =
            finished_store(R"("families": {"null": {)" + grid + R"("arms": ["fixed", "intercept"]}})");

        const auto figure = titled<Figure>(page_of(store), "Type-I error by df method");

        ASSERT_EQ(figure.rows.at(0).panels.size(), 1);
        const std::vector<Series>& series = plot_at(figure, 0, 0).series;
        ASSERT_EQ(series.size(), 2);
        EXPECT_EQ(series[0].name + ", " + series[0].style, "intercept, df.method = satterthwaite");
        EXPECT_EQ(series[1].name + ", " + series[1].style, "intercept, df.method = between");
    }
}

TEST(StudyPage, MarksOnlyErrorRatesThatChanceDoesNotExplain) {
    auto store = finished_store(
        R"("families": {"null": {"grid": {"S": [4, 6]}, "arms": ["fixed", "intercept", "slope"]}})");
    store.tables_current = true;
    store.tables = {{"null_type1",
                     {{"family", Texts(5, "null")},
                      {"S", Numbers{4, 6, 4, 6, 4}},
                      {"method", Texts{"intercept", "intercept", "fixed", "fixed", "slope"}},
                      {"type1", Numbers{0.06, 0.08, 0.055, 0.065, 0.001}},
                      {"type1_se", Numbers{0.006, 0.008, 0.006, 0.008, 0.001}},
                      {"type1_n", Numbers(5, 25)}}}};

    const auto rows = titled<TextTable>(page_of(store), "Scorecard of the arms").rows;

    // √(0.006² + 0.008²) / 2 = 0.005. At 44.5 df the 95% interval reaches 2.015 of those, just over 0.01.
    ASSERT_EQ(rows.size(), 3);
    EXPECT_EQ(rows[0].cells[1].text, "0.060 ± 0.005\n0.055 to 0.065");
    EXPECT_FALSE(rows[0].cells[1].flagged);
    EXPECT_EQ(rows[1].cells[1].text, "0.070 ± 0.005\n0.060 to 0.080");
    EXPECT_TRUE(rows[1].cells[1].flagged);
    EXPECT_EQ(rows[2].cells[1].text, "0.001 ± 0.001 [1/2]");
    EXPECT_FALSE(rows[2].cells[1].flagged);
}

TEST(StudyPage, SaysHowPartialItIsAndWhatFailed) {
    auto store = finished_store(R"("families": {"null": {"grid": {"S": [4, 6]}, "arms": ["fixed"]}})");
    EXPECT_FALSE(blocks_of<Paragraph>(page_of(store)).front().is_warning);
    store.records.erase(store.records.begin());
    store.records.begin()->second.error = "out of memory";

    const Page page = page_of(store);

    const Paragraph first = blocks_of<Paragraph>(page).front();
    EXPECT_TRUE(first.is_warning);
    EXPECT_NE(first.text.find("2 of 4 jobs done, 1 failed, 1 missing"), std::string::npos) << first.text;
    EXPECT_EQ(titled<TextTable>(page, "Failed jobs").rows.at(0).cells.at(2).text, "out of memory");
}

TEST(StudyPage, NeverJoinsTwoDesignPointsWhicheverJobsAreDone) {
    auto store = finished_store(R"("fdr": [0.1, 0.3], "families": {
        "null": {"grid": {"layout": ["gradient", "random"], "S": [4, 6]},
                 "arms": ["intercept", "fixed", {"arm": "fixed", "sigma": [30, 60]},
                          {"arm": "intercept", "df.method": "between"}]},
        "power": {"sweeps": {"a": {"beta": [2, 4]}, "b": {"design": ["celltype-response", "niche-only"]}},
                  "arms": ["fixed"]},
        "combiner": {"grid": {"beta": [0, 4]}, "arms": ["fixed"]},
        "msi": {"data": {"n_features": 60, "width": 10, "height": 10}, "grid": {"effect": [10, 50]},
                "arms": ["oracle", "skm"]}})");
    std::mt19937 random(1);

    for (bool last = false; !last; std::erase_if(store.records, [&](auto&) { return random() % 3 == 0; })) {
        last = store.records.empty();
        for (const Figure& figure : blocks_of<Figure>(page_of(store))) {
            for (const PanelRow& row : figure.rows) {
                for (const Panel& panel : row.panels) {
                    const auto* plot = std::get_if<Plot>(&panel.content);
                    for (const Series& series : plot ? plot->series : std::vector<Series>{}) {
                        if (series.mark != Mark::means && series.mark != Mark::curve) continue;
                        EXPECT_EQ(std::ranges::adjacent_find(series.x, std::greater_equal{}), series.x.end())
                            << figure.title << ", " << panel.title << ", " << series.name;
                    }
                }
            }
        }
    }
}

TEST(StudyPage, ShowsDataSetsWithNextToNothingInThem) {
    for (const std::string data :
         {R"("S": 2, "n_per": 1)", R"("n_planted": 0, "min_total": 1000000)",
          R"("niche_base": 1, "niche_gain": 0)",
          R"("housekeeping_min": 1e-6, "housekeeping_max": 1e-6, "marker_min": 1e-6, "marker_max": 1e-6,
             "background_min": 1e-6, "background_max": 1e-6)"}) {
        const auto store = finished_store(R"("families": {"power": {"data": {)" + data + "}}}");

        EXPECT_EQ(titled<Figure>(page_of(store), "The four layouts").rows.at(2).panels.size(), 4) << data;
    }
}

TEST(StudyPage, DrawsTheLayoutsWhateverAddsTypesOrEffects) {
    for (const std::string data :
         {R"("decoy_base": 0.2)", R"("decoy_gain": 0.5, "layout": "multiniche")",
          R"("n_types": 4, "beta_ct": 1, "n_flat": 1)", R"("size_sd": 2, "responder_every": 3)",
          R"("stress_share": 1, "beta_density": 1, "spillover": 0.2, "smooth_sd": 1)"}) {
        const auto store = finished_store(R"("families": {"power": {"data": {)" + data + "}}}");

        EXPECT_EQ(titled<Figure>(page_of(store), "The four layouts").rows.at(2).panels.size(), 4) << data;
    }
}

TEST(CohortSummary, MatchesACaseWorkedByHand) {
    SimulatedCohort data;
    data.cohort = {CountMatrix(1, 5), {"g"}, {{}, {}, {}, {}, {.type = 1}}, {{"s", true}}, {"A", "B"}};
    const Numbers counts{1, 3, 2, 30, 0};
    for (std::size_t i = 0; i < counts.size(); ++i)
        data.cohort.counts.set(0, i, static_cast<unsigned>(counts[i]));
    data.truth = {{0, 1}, {{GeneCategory::housekeeping, GeneEffect::planted, {}}}, {0.1, 0.2, 0.8, 0.9, 0.5}};

    const CohortSummary summary = summarise_cohort(data);

    EXPECT_EQ(summary.depths, counts);
    EXPECT_DOUBLE_EQ(summary.count_shares[0], 0.2);
    EXPECT_DOUBLE_EQ(summary.count_shares.back(), 0.2);
    const GeneSummary& gene = summary.genes.at(0);
    EXPECT_DOUBLE_EQ(gene.mean, 7.2);
    EXPECT_DOUBLE_EQ(gene.detection, 0.8);
    EXPECT_EQ(gene.type_means, (Numbers{9, 0}));
    // The halves have means 2 and 16, and variances 2 and 392.
    EXPECT_DOUBLE_EQ(gene.bcv, std::sqrt((0 + 2 * (392.0 - 16)) / (2 * 1 * 3 + 2 * 2 * 30)));
    EXPECT_EQ(summary.contrasts[1], Numbers{3});
}

}  // namespace
}  // namespace spide::test
