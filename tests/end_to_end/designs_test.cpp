// The designs of `spide fit` beyond two groups, as users give them.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "spide/stats/summary.hpp"
#include "support/reference_case.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

using Column = std::vector<double>;

/// The coefficient of the last column in a weighted regression, by Gram and Schmidt.
double last_coefficient(std::vector<Column> columns, const Column& y, const Column& weights) {
    const auto dot = [&](const Column& a, const Column& b) {
        double sum = 0;
        for (std::size_t i = 0; i < a.size(); ++i) sum += weights[i] * a[i] * b[i];
        return sum;
    };
    for (std::size_t j = 0; j < columns.size(); ++j) {
        for (std::size_t k = 0; k < j; ++k) {
            const double share = dot(columns[j], columns[k]) / dot(columns[k], columns[k]);
            for (std::size_t i = 0; i < y.size(); ++i) columns[j][i] -= share * columns[k][i];
        }
    }
    return dot(columns.back(), y) / dot(columns.back(), columns.back());
}

class Designs : public TinyStudy {
protected:
    static constexpr std::size_t n_samples = 18;
    static constexpr std::size_t n_genes = 120;

    /// Bright genes, twenty of which respond in (A, B). The column `stratum` is left out.
    void simulate(const Words& more = {}, const std::string& effect = "0.8") const {
        Words command = spide + Words{"simulate", "--out", "cohort", "--force"};
        for (const std::string& assignment :
             Words{"S=18", "layout=patches", "n_genes=120", "n_markers=0", "n_housekeeping=120",
                   "n_planted=0", "beta=0", "housekeeping_min=1", "housekeeping_max=3", "effect=" + effect,
                   "effect_down=0.5", "n_responsive=20", "stratify=0"} +
                 more)
            command.insert(command.end(), {"--set", assignment});
        ASSERT_TRUE(exits(run(command), 0));
    }

    Ended fit(const Words& more) const {
        return run(spide + Words{"fit", "cohort", "--out", "fit", "--force", "--set", "index=A"} + more);
    }
    [[nodiscard]] CsvTable table(const std::string& name) const { return CsvTable(folder / ("fit/" + name)); }

    /// A column of cells.csv, with one value for each sample. Labels are numbered as they come.
    [[nodiscard]] Column of_samples(const std::string& name, bool are_labels = false) const {
        const CsvTable cells(folder / "cohort/cells.csv");
        std::map<std::string, double> labels;
        std::set<std::string> seen;
        Column values;
        for (std::size_t row = 0; const std::string& text : cells.text(name)) {
            if (!seen.insert(cells.text("sample_id")[row++]).second) continue;
            values.push_back(are_labels ? labels.emplace(text, labels.size()).first->second
                                        : std::stod(text));
        }
        return values;
    }

    /// The genes with an effect, and its sign.
    [[nodiscard]] std::map<std::string, double> effects() const {
        const CsvTable truth(folder / "cohort/truth.csv");
        std::map<std::string, double> effects;
        for (std::size_t row = 0; const double effect : truth.numbers("effect")) {
            if (effect != 0) effects[truth.text("gene")[row]] = effect;
            ++row;
        }
        return effects;
    }

    /// Compares the estimates in (A, B) of one contrast with a regression of patient_slopes.csv on `columns`.
    void expect_regression(const Words& options, const std::string& contrast,
                           const std::vector<Column>& columns) const {
        ASSERT_TRUE(exits(fit(options + Words{"--slopes-for", "all"}), 0));
        const CsvTable slopes = table("patient_slopes.csv");
        const Column slope = slopes.numbers("slope");
        const Column se = slopes.numbers("se");
        std::map<std::string, double> regressed;
        for (std::size_t first = 0; first < slope.size(); first += n_samples) {
            if (slopes.text("niche")[first] != "B") continue;
            Column weights(n_samples);
            for (std::size_t i = 0; i < n_samples; ++i) weights[i] = 1 / (se[first + i] * se[first + i]);
            regressed[slopes.text("gene")[first]] =
                last_coefficient(columns, {&slope[first], &slope[first] + n_samples}, weights);
        }

        const CsvTable triplets = table("triplets.csv");
        Column differences;
        Column sizes;
        const Column errors = triplets.numbers("se");
        for (std::size_t row = 0; const double estimate : triplets.numbers("estimate")) {
            if (triplets.text("niche")[row] == "B" && triplets.text("contrast")[row] == contrast) {
                differences.push_back((estimate - regressed.at(triplets.text("gene")[row])) / errors[row]);
                sizes.push_back(estimate / errors[row]);
            }
            ++row;
        }
        ASSERT_EQ(differences.size(), n_genes) << contrast;
        // The mean difference is the shift that all genes share. A regression on one slope cannot draw on
        // its covariance with the others, so the two differ by a fraction of a standard error.
        EXPECT_LT(summarise(differences).sd, 0.6) << contrast;
        // With no effects it would be 1.
        EXPECT_GT(summarise(sizes).sd, 1.5) << contrast;
    }

    const Column ones = Column(n_samples, 1);
};

Column is_equal(Column values, double level) {
    for (double& value : values) value = value == level ? 1 : 0;
    return values;
}

TEST_F(Designs, EstimatesAgreeWithAWeightedRegressionOfThePatientsSlopes) {
    const std::string groups = "Responder vs Non-responder";
    simulate(
        {"n_covariates=1", "covariate_shift=1", "covariate_slope=0.8", "covariate_share=0.2", "paired=1"});
    // The first sample is a responder.
    const Column condition = is_equal(of_samples("condition", true), 0);
    std::vector<Column> paired;
    for (std::size_t pair = 0; pair < n_samples / 2; ++pair)
        paired.push_back(is_equal(of_samples("pair", true), static_cast<double>(pair)));
    paired.push_back(condition);
    expect_regression({"--covariates", "covariate1", "--strata-column", "none"}, groups,
                      {ones, of_samples("covariate1"), condition});
    expect_regression({"--strata-column", "pair"}, groups, paired);

    simulate({"n_stages=3", "score_spread=0.4"});
    const Column stage = of_samples("stage");
    const Words stages{"--condition-column", "stage", "--levels", "0,1,2"};
    expect_regression({"--condition-column", "score", "--trend"}, "trend", {ones, of_samples("score")});
    expect_regression(stages + Words{"--trend"}, "trend", {ones, stage});
    expect_regression(stages, "2 vs 0", {ones, is_equal(stage, 1), is_equal(stage, 2)});
    expect_regression({"--set", "test=pooled"}, "NA", {ones});
}

TEST_F(Designs, ACovariateStopsTheCallsThatItCaused) {
    simulate({"n_covariates=1", "covariate_shift=3", "covariate_slope=0.4", "covariate_share=0.15"}, "0");

    ASSERT_TRUE(exits(fit({}), 0));
    EXPECT_GT(table("calls.csv").text("gene").size(), 10);
    ASSERT_TRUE(exits(fit({"--covariates", "covariate1"}), 0));
    EXPECT_EQ(table("calls.csv").text("gene").size(), 0);
    EXPECT_TRUE(says(read_file(folder / "fit/report.html"), "adjusting for covariate1"));
}

TEST_F(Designs, CallsAreTheCalledTripletsAndNameTheirBandwidth) {
    simulate();

    const Ended ended = fit({"--set", "sigma=15,50,200", "--set", "test=condition,pooled"});

    ASSERT_TRUE(exits(ended, 0));
    const CsvTable calls = table("calls.csv");
    EXPECT_EQ(std::ssize(calls.text("gene")),
              std::ranges::count(table("triplets.csv").text("called"), "TRUE"));
    EXPECT_TRUE(std::ranges::is_sorted(calls.numbers("q")));
    const auto planted = effects();
    std::size_t n_found = 0;
    for (std::size_t row = 0; row < calls.text("gene").size(); ++row) {
        const auto effect = planted.find(calls.text("gene")[row]);
        if (calls.text("test")[row] != "condition" || effect == planted.end()) continue;
        ++n_found;
        EXPECT_EQ(calls.numbers("sigma")[row], 50);
        EXPECT_EQ(calls.numbers("fold_change")[row] > 1, effect->second > 0);
    }
    EXPECT_GE(n_found, 18);
    EXPECT_GT(std::ranges::count(calls.text("test"), "pooled"), 10);
}

TEST_F(Designs, AGeneSetIsCalledIfItsGenesRespondInOneDirection) {
    simulate();
    std::string up = "up\tnone";
    std::string idle = "idle\tnone";
    const auto planted = effects();
    const CsvTable truth(folder / "cohort/truth.csv");
    for (std::size_t n_idle = 0; const std::string& gene : truth.text("gene")) {
        if (!planted.contains(gene) && n_idle++ < 20) idle += '\t' + gene;
        if (planted.contains(gene) && planted.at(gene) > 0) up += '\t' + gene;
    }
    (void)folder.write("sets.gmt", up + '\n' + idle + '\n');

    ASSERT_TRUE(exits(fit({"--gene-sets", "sets.gmt"}), 0));

    const CsvTable sets = table("gene_sets.csv");
    EXPECT_EQ(sets.text("set"), (Words{"up", "up", "idle", "idle"}));
    EXPECT_EQ(sets.text("called"), (Words{"TRUE", "FALSE", "FALSE", "FALSE"}));
    EXPECT_NEAR(sets.numbers("estimate")[0], 0.8, 3 * sets.numbers("se")[0]);
}

TEST_F(Designs, OnesThatCannotBeFittedAreRefusedWithTheCause) {
    simulate({"n_covariates=16"});
    const CsvTable cells(folder / "cohort/cells.csv");
    std::string sheet = "sample_id,ward\n";
    for (std::set<std::string> seen; const std::string& sample : cells.text("sample_id")) {
        if (seen.insert(sample).second) sheet += fmt::format("{},w{}\n", sample, seen.size() % 2);
    }
    (void)folder.write("wards.csv", sheet);
    std::string all = "covariate1";
    for (int i = 2; i <= 16; ++i) all += fmt::format(",covariate{}", i);
    const std::vector<std::pair<Words, std::string>> cases{
        {{"--samples", "wards.csv", "--covariates", "ward"}, "is confounded with the condition"},
        {{"--covariates", all}, "leaves too few patients"},
        {{"--covariates", "x"}, "Give each sample one"},
        {{"--covariates", "covariate1", "--set", "test=pooled"}, "uses no covariates"},
        {{"--set", "sigma=2"}, "--set sigma="},
        {{"--covariates", "covariate1", "--method", "intercept"}, "ebslopes"},
        {{"--condition-column", "covariate1", "--trend", "--method", "slopes"}, "ebslopes"},
        {{"--set", "test=pooled", "--method", "twostage"}, "twostage"}};

    for (const auto& [options, cause] : cases) {
        const Ended ended = fit(options);

        EXPECT_TRUE(exits(ended, 2)) << cause;
        EXPECT_TRUE(says(ended.err, cause));
    }
    EXPECT_FALSE(std::filesystem::exists(folder / "fit/triplets.csv"));
}

}  // namespace
}  // namespace spide::test
