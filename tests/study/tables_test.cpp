#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "studies.hpp"

namespace spide::test {
namespace {

const std::string families = R"("families": {
    "null": {"arms": ["fixed", "intercept"]},
    "power": {"sweeps": {"cells": {"n_per": [60, 120]}, "layout": {"layout": ["random"]}, "width": {"sigma": [30]}},
              "arms": ["fixed", {"arm": "fixed", "design": "niche-only"}]},
    "combiner": {"grid": {"beta": [0, 2]}},
    "pql": {"data": {"n_per": 500, "S": 4}, "grid": {"re.prop": [0.1]}},
    "ctresp": {"grid": {"beta_ct": [1]}}})";

const Study& study() {
    static const Study study = study_of(small_scenario(R"("replicates": 3, )" + families));
    return study;
}

/// Runs only the jobs of one family.
Records records_of(const std::string& family) {
    Records records;
    for (const Job& job : study().jobs()) {
        if (family.empty() || std::ranges::count(study().families(job), family) > 0) {
            records[job.id] = study().run(job);
            EXPECT_EQ(records[job.id].error, std::nullopt);
        }
    }
    return records;
}

/// Every cell of the tables without wall times, in digits that read back exactly.
std::string dump(const std::vector<Table>& tables) {
    std::string text;
    for (const Table& table : tables) {
        if (table.name.ends_with("timing")) continue;
        const TableView view(table);
        for (const Column& column : table.columns) {
            text += "\n" + table.name + " " + column.name;
            for (std::size_t row = 0; row < view.n_rows(); ++row) text += " " + view.text(row, column.name);
        }
    }
    return text;
}

/// The names of a table's keys and metrics.
std::string outline(const Table& table) {
    std::string text = table.name + ":";
    for (const Column& column : table.columns) {
        const auto ends = [&](const char* suffix) { return column.name.ends_with(suffix); };
        if (std::ranges::none_of(std::array{"_sd", "_se", "_n", "_median", "_q1", "_q3"}, ends))
            text += " " + column.name;
    }
    return text + " (" + std::to_string(TableView(table).n_rows()) + ")";
}

std::vector<double> replicate_values(const Records& records, const TableView::Filter& filter,
                                     const char* metric) {
    const Table table = study().replicate_table(records);
    std::vector<double> values;
    for (const std::size_t row : TableView(table).rows_where(filter)) {
        values.push_back(TableView(table).number(row, metric));
    }
    return values;
}

TEST(Tables, HaveThePublishedKeysAndMetricsAndEveryVariedParameter) {
    std::vector<std::string> outlines;

    for (const Table& table : study().tables(records_of(""))) {
        if (table.name != "null_qq") outlines.push_back(outline(table));
    }

    const std::string point = ": family sweep design layout S n_per beta method";
    const std::vector<std::string> expected{
        "null_type1: family design layout S method df.method type1 n_tested (3)",
        "null_fdr: family design layout S method df.method fdr any_call fdp n_disc (12)",
        "paired_differences" + point +
            " df.method fdr sigma versus.design versus versus.df.method versus.sigma"
            " type1 power_raw tpr fdp fdp_all (20)",
        "estimation" + point +
            " df.method sigma re.prop beta_ct bias rmse coverage coverage_effects auprc (15)",
        "gene_outcomes" + point + " sigma re.prop beta_ct n_genes n_untested n_failed n_not_converged (15)",
        "power_points" + point + " df.method sigma power_raw (8)",
        "power_fdr" + point + " df.method fdr sigma tpr fdp n_disc fdp_all any_call neither right_lead (32)",
        "power_by_category" + point + " df.method category fdr sigma tpr power_raw niche_spec (128)",
        ("spatial: family sweep design layout control method df.method power_raw recall_05 niche_specificity "
         "(2)"),
        "timing: family sweep design n_per method fit_seconds test_seconds n_cells n_genes (4)",
        ("combiner: family arm design method df.method combine fdr beta fdp n_disc tpr fdp_all any_call "
         "neither right_lead (32)"),
        "pql_timing: family S n_per method re.prop elapsed tau2 (2)",
        "pql_accuracy: family method re.prop cor (1)",
        "ctresp: family design layout S n_per beta_ct method fdr spurious (4)",
    };
    EXPECT_EQ(outlines, expected);
}

TEST(Tables, SummariseTheReplicates) {
    const Records records = records_of("null");
    const TableView::Filter row{{"family", "null"}, {"df.method", "satterthwaite"}};
    std::vector<double> x = replicate_values(records, {row[0], row[1], {"fdr", "0.05"}}, "type1");
    ASSERT_EQ(x.size(), 3U);
    std::ranges::sort(x);

    const std::vector<Table> tables = study().tables(records);

    const double mean = (x[0] + x[1] + x[2]) / 3;
    EXPECT_DOUBLE_EQ(cell(tables, "null_type1", row, "type1"), mean);
    EXPECT_DOUBLE_EQ(cell(tables, "null_type1", row, "type1_sd"),
                     std::hypot(x[0] - mean, x[1] - mean, x[2] - mean) / std::sqrt(2));
    EXPECT_DOUBLE_EQ(cell(tables, "null_type1", row, "type1_se"),
                     std::hypot(x[0] - mean, x[1] - mean, x[2] - mean) / std::sqrt(6));
    EXPECT_EQ(cell(tables, "null_type1", row, "type1_n"), 3);
    EXPECT_EQ(cell(tables, "null_type1", row, "type1_median"), x[1]);
    EXPECT_DOUBLE_EQ(cell(tables, "null_type1", row, "type1_q1"), (x[0] + x[1]) / 2);
    EXPECT_DOUBLE_EQ(cell(tables, "null_type1", row, "type1_q3"), (x[1] + x[2]) / 2);
}

TEST(Tables, CountNoGeneAsPlantedWhereTheEffectIsZero) {
    const std::vector<Table> tables = study().tables(records_of("combiner"));

    const auto n_with_recall = [&](const char* arm) {
        return cell(tables, "combiner",
                    {{"arm", arm}, {"combine", "brown"}, {"df.method", "between"}, {"fdr", "0.1"}}, "tpr_n");
    };
    EXPECT_EQ(n_with_recall("null"), 0);
    EXPECT_EQ(n_with_recall("alt"), 3);
}

TEST(Tables, PairedDifferencesUseOnlyReplicatesThatBothArmsHave) {
    Records records = records_of("null");
    const auto type1 = [&](const char* method, const char* df_method) {
        return replicate_values(
            records, {{"family", "null"}, {"method", method}, {"df.method", df_method}, {"fdr", "0.05"}},
            "type1");
    };
    const std::vector<double> fixed = type1("fixed", "between");
    const std::vector<double> intercept = type1("intercept", "satterthwaite");
    records.at(study().jobs()[0].id).error = "the first replicate of fixed failed";

    const std::vector<Table> tables = study().tables(records);

    const TableView::Filter row{{"method", "intercept"}, {"versus", "fixed"}, {"fdr", "0.05"}};
    const double second = intercept.at(1) - fixed.at(1);
    const double third = intercept.at(2) - fixed.at(2);
    EXPECT_EQ(cell(tables, "paired_differences", row, "type1_n"), 2);
    EXPECT_DOUBLE_EQ(cell(tables, "paired_differences", row, "type1"), (second + third) / 2);
    EXPECT_NEAR(cell(tables, "paired_differences", row, "type1_sd"), std::abs(second - third) / std::sqrt(2),
                1e-15);
}

TEST(Tables, PqlAccuracyCorrelatesFitsOfTheSameData) {
    Records records = records_of("pql");
    for (auto& [id, record] : records) {
        const Job& job = *study().find(id);
        const bool is_reference = study().label(job).find("re.prop=1,") != std::string::npos;
        const auto shift = static_cast<float>(job.replicate);
        ASSERT_EQ(record.arrays.at("t").size(), record.metrics.at("n_genes"));
        record.arrays["t"] = is_reference ? std::vector<float>{1, 2, 3, NAN}
                                          : std::vector<float>{shift, shift + 2, shift + 1, 9};
    }

    EXPECT_DOUBLE_EQ(cell(study().tables(records), "pql_accuracy", {{"re.prop", "0.1"}}, "cor"), 0.5);
}

TEST(Tables, DependOnNeitherWallTimesNorTheSelectionNorForeignRecords) {
    const Records records = records_of("");
    Records other = records;
    for (auto& [id, record] : other) {
        record.seconds = record.metrics["fit_seconds"] = record.metrics["test_seconds"] = 99;
    }
    other[JobId{5}] = Record{JobId{5}, 1, {}, {}, {}};

    const Study narrow = study_of(study().resolved(), {1, {"null"}, {"fixed"}});

    EXPECT_EQ(dump(narrow.tables(other)), dump(study().tables(records)));
    EXPECT_EQ(dump({narrow.replicate_table(other)}), dump({study().replicate_table(records)}));
    EXPECT_EQ(narrow.headline(other), study().headline(records));
}

TEST(Tables, LeaveOutWhatTheScenarioNoLongerNames) {
    const Records records = records_of("null");

    const Study fewer =
        study_of(small_scenario(R"("replicates": 2, "families": {"null": {"arms": ["fixed"]}})"));

    EXPECT_EQ(cell(fewer.tables(records), "null_type1", {}, "type1_n"), 2);
    EXPECT_TRUE(fewer.tables({}).empty());
    EXPECT_EQ(fewer.headline({}), "");
    EXPECT_EQ(TableView(fewer.replicate_table({})).n_rows(), 0U);
}

TEST(Tables, FailedJobsHaveTheirRowsAndShortenTheHeadlinesN) {
    const Study two =
        study_of(small_scenario(R"("replicates": 2, "families": {"null": {"arms": ["fixed", "slopes"]}})"));
    Records records;
    for (const Job& job : two.jobs()) records[job.id] = {job.id, 0, "it failed", {}, {}};
    records[two.jobs()[0].id] = two.run(two.jobs()[0]);

    const Table table = two.replicate_table(records);
    const std::string headline = two.headline(records);

    const TableView rows(table);
    const auto failed = rows.rows_where({{"status", "failed"}, {"fdr", "0.05"}});
    ASSERT_EQ(failed.size(), 3U);
    for (const std::size_t row : failed) EXPECT_TRUE(std::isnan(rows.number(row, "any_call")));
    EXPECT_EQ(rows.rows_where({{"status", "ok"}, {"fdr", "0.05"}}).size(), 1U);
    EXPECT_NE(headline.find(" (n = 1 of 2)\n  slopes"), std::string::npos) << headline;
    EXPECT_TRUE(headline.ends_with("NA (n = 0 of 2)\n")) << headline;
}

TEST(Tables, NoVariedParameterTakesTheNameOfAMetric) {
    const Study varied = study_of(small_scenario(
        R"("replicates": 1, "families": {"power": {"grid": {"n_genes": [96, 112]}, "arms": ["twostage"]}})"));
    const Records records{{varied.jobs()[1].id, varied.run(varied.jobs()[1])}};
    std::vector<Table> tables = varied.tables(records);
    tables.push_back(varied.replicate_table(records));

    for (const Table& table : tables) {
        for (const Column& column : table.columns)
            EXPECT_EQ(std::ranges::count(table.columns, column.name, &Column::name), 1) << column.name;
    }
    EXPECT_EQ(cell(tables, "gene_outcomes", {}, "n_genes.set"), 112);
}

TEST(Tables, TheHeadlineGivesEachArmsRangeOverDesignPoints) {
    const std::string headline = study().headline(records_of("power"));

    const auto tables = study().tables(records_of("power"));
    const TableView table(tables, "power_fdr");
    std::set<double> shares;
    for (const std::size_t row : table.rows_where(
             {{"method", "fixed"}, {"design", "celltype-response"}, {"sigma", "50"}, {"fdr", "0.05"}}))
        shares.insert(table.number(row, "fdp_all"));
    ASSERT_GT(shares.size(), 1U);
    EXPECT_NE(headline.find("power\n  method  df.method  design             sigma         fdp_all"),
              std::string::npos)
        << headline;
    EXPECT_NE(headline.find(fmt::format("{:.3f} to {:.3f}", *shares.begin(), *shares.rbegin())),
              std::string::npos)
        << headline;
    EXPECT_EQ(std::ranges::count(headline, '\n'), 7);
}

TEST(Tables, TheHeadlineKeepsStressScenariosApart) {
    const Study stress =
        study_of(small_scenario(R"("replicates": 1, "families": {"stress": {"arms": ["twostage"],
        "sweeps": {"uneven": {"slope_sd": [1]}, "deep": {"depth_niche": [0.3]}}}})"));
    Records records;
    for (const Job& job : stress.jobs()) records[job.id] = stress.run(job);

    const std::string headline = stress.headline(records);

    for (const char* row : {"\n  uneven ", "\n  deep "})
        EXPECT_NE(headline.find(row), std::string::npos) << headline;
}

}  // namespace
}  // namespace spide::test
