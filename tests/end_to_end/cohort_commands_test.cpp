// `spide simulate` and `spide fit`, as users run them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "spide/model/methods.hpp"
#include "spide/model/testing.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/summary.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/work/job_id.hpp"
#include "support/reference_case.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

Words set(const Words& assignments) {
    Words words;
    for (const std::string& assignment : assignments) words.insert(words.end(), {"--set", assignment});
    return words;
}

class CohortCommands : public TinyStudy {
protected:
    const std::string reference = fs::absolute(reference_case_folder);
    const Words small{"S=12",        "n_per=150",         "n_types=4",  "n_genes=70",
                      "n_markers=5", "n_housekeeping=30", "n_planted=3"};

    Ended fit(const std::string& input, const std::string& method, const Words& more = {}) const {
        return run(spide + Words{"fit", input, "--out", "fit", "--method", method} + more);
    }
    Ended simulate(const Words& more) const {
        return run(spide + Words{"simulate", "--out", "cohort"} + more);
    }
    [[nodiscard]] CsvTable triplets() const { return CsvTable(folder / "fit/triplets.csv"); }

    /// Whether triplets.csv has, bit for bit, what the library makes of the same data with no file between.
    void expect_fit_of(const Words& assignments, Seed seed, const Method& method) const {
        const Cohort cohort = simulate_cohort(parse_cohort_parameters(assignments), seed).cohort;
        const Fit fitted = method.fit(cohort, {}, seed);
        auto expected = test_triplets(fitted, {});
        for (const auto& further : test_further(fitted))
            std::ranges::copy(further, std::back_inserter(expected));
        const auto t = triplets().numbers("t");
        EXPECT_TRUE(std::ranges::equal(t, expected, [](double written, const TripletTest& test) {
            return test.status == TripletStatus::ok ? written == test.t : std::isnan(written);
        })) << method.name;
        EXPECT_GT(summarise(t).n, t.size() / 5) << method.name;
    }
};

std::string key_of(const CsvTable& table, std::size_t row) {
    return table.text("gene")[row] + "CellType" + table.text("index")[row] +
           ":conditionResponder:" + table.text("niche")[row];
}

/// R's t statistics, by key_of.
std::map<std::string, double> reference_t(const std::string& arm) {
    const CsvTable table = reference_table(arm == "twostage" ? arm : arm + "_t");
    std::map<std::string, double> t;
    for (const std::string& column : table.header()) {
        if (column != "t" && !column.starts_with("CellType")) continue;
        for (std::size_t row = 0; const double value : table.numbers(column)) {
            t[column == "t" ? key_of(table, row) : table.text("gene")[row] + column] = value;
            ++row;
        }
    }
    return t;
}

TEST_F(CohortCommands, FitMatchesROnTheReferenceCase) {
    struct Arm {
        std::string name;
        std::string method;
        Words assignments;
        double share;  ///< This share of the t statistics must be within the tolerance.
        double tolerance;
    };
    for (const Arm& arm :
         std::vector<Arm>{{"fixed", "fixed", {}, 0.98, 0.15},
                          {"intercept", "intercept", {"re.prop=1", "re.maxit=10"}, 0.98, 0.1},
                          {"slope", "slope", {"re.prop=1", "re.maxit=10"}, 0.98, 0.1},
                          {"nicheonly", "intercept", {"re.prop=1", "design=niche-only"}, 0.98, 0.1},
                          {"nested_converged", "nested-converged", {"re.prop=1"}, 0.98, 0.15},
                          {"twostage", "twostage", {}, 1, 0.02}}) {
        const auto expected = reference_t(arm.name);
        const Words all_cells = arm.method == "twostage" ? Words{} : Words{"psi.cells=1200"};

        ASSERT_TRUE(
            exits(fit(reference, arm.method, set(arm.assignments + all_cells) + Words{"--force"}), 0));

        const CsvTable table = triplets();
        std::vector<double> gaps;
        for (const double t : table.numbers("t")) {
            // Where a gene has no counts R gives t = 0. Any other missing value is a miss.
            const double ours = table.text("status")[gaps.size()] == "no_counts" ? 0
                                : std::isnan(t)                                  ? 1e9
                                                                                 : t;
            gaps.push_back(std::abs(ours - expected.at(key_of(table, gaps.size()))));
        }
        EXPECT_EQ(gaps.size(), 299 * 6);
        EXPECT_LT(quantile(gaps, arm.share), arm.tolerance) << arm.name;
    }
}

TEST_F(CohortCommands, TheTableAndTheSummaryAccountForEveryTriplet) {
    const Ended ended = fit(reference, "twostage", {"--fdr", "0.2"});

    const CsvTable table = triplets();
    EXPECT_EQ(table.header(), (Words{"gene", "index", "niche", "test", "estimate", "se", "t", "df", "p", "q",
                                     "called", "status"}));
    for (std::size_t row = 0; const double q : table.numbers("q")) {
        ASSERT_EQ(table.text("called")[row], q <= 0.2 ? "TRUE" : "FALSE");
        ASSERT_EQ(table.text("status")[row++] == "ok", !std::isnan(q));
    }
    const auto n_empty = std::ranges::count(reference_table("twostage").numbers("s2"), 0);
    EXPECT_TRUE(says(ended.out, "tested, " + std::to_string(n_empty) + " not tested, 0 failed"));
}

TEST_F(CohortCommands, TheOtherReferenceConditionTurnsTheSigns) {
    ASSERT_TRUE(exits(fit(reference, "twostage"), 0));
    const double estimate = triplets().numbers("estimate")[0];

    const Ended ended = fit(reference, "twostage", {"--reference", "Responder", "--force"});

    EXPECT_TRUE(says(ended.out, "against the reference \"Responder\""));
    EXPECT_EQ(triplets().numbers("estimate")[0], -estimate);
}

TEST_F(CohortCommands, EveryMethodFitsASimulatedFolderAsItFitsTheDataInMemory) {
    ASSERT_TRUE(exits(simulate(set(small) + Words{"--seed", "5"}), 0));

    for (const Method& method : methods()) {
        ASSERT_TRUE(exits(fit("cohort", std::string(method.name), {"--seed", "5", "--force"}), 0));

        expect_fit_of(small, {5}, method);
    }
    EXPECT_EQ(std::ranges::count(CsvTable(folder / "cohort/truth.csv").numbers("planted"), 1), 9);
}

TEST_F(CohortCommands, SimulateWritesTheDataOfAJob) {
    const Study tiny = study();
    const Job& job = tiny.jobs().back();
    const DataSet data = tiny.data_set(job);
    const std::string seed = std::to_string(data.seed.value);

    const Ended ended = simulate({"tiny.json", "--job", to_string(job.id)});

    EXPECT_TRUE(says(ended.out, "seed " + seed));
    ASSERT_TRUE(exits(fit("cohort", "intercept", {"--seed", seed}), 0));
    expect_fit_of(data.assignments, data.seed, *find_method("intercept"));
}

TEST_F(CohortCommands, NothingIsOverwrittenUnasked) {
    fs::create_directories(folder / "fit");
    fs::create_directories(folder / "cohort");
    const fs::path mine[] = {folder.write("fit/triplets.csv", "mine"),
                             folder.write("cohort/cells.csv", "mine")};

    for (const Ended& ended : {fit(reference, "twostage"), simulate(set(small))}) {
        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, "--force"));
    }

    for (const fs::path& path : mine) EXPECT_EQ(read_file(path), "mine");
    EXPECT_FALSE(fs::exists(folder / "cohort/truth.csv"));
    EXPECT_TRUE(exits(simulate(set(small) + Words{"--force"}), 0));
}

TEST_F(CohortCommands, NoFileOfAnEarlierFitIsReplacedUnaskedOrLeftBehind) {
    const Words files{"triplets.csv",        "patient_slopes.csv", "programmes.csv",
                      "programme_genes.csv", "dropout.csv",        "calibration.csv",
                      "report.html",         "calls.csv",          "gene_sets.csv"};
    fs::create_directories(folder / "fit");
    for (const std::string& name : files) {
        const fs::path mine = folder.write("fit/" + name, "mine");
        EXPECT_TRUE(says(fit(reference, "twostage").err, name + " exists already"));
        fs::remove(mine);
    }
    for (const std::string& name : files + Words{"notes.txt"}) folder.write("fit/" + name, "mine");

    EXPECT_TRUE(exits(fit(reference, "twostage", set({"index=Z"}) + Words{"--force"}), 2));
    for (const std::string& name : files) EXPECT_EQ(read_file(folder / "fit" / name), "mine");
    ASSERT_TRUE(exits(fit(reference, "twostage", {"--force"}), 0));

    std::set<std::string> left;
    for (const auto& entry : fs::directory_iterator(folder / "fit")) left.insert(entry.path().filename());
    EXPECT_EQ(left, (std::set<std::string>{"calls.csv", "dropout.csv", "notes.txt", "report.html",
                                           "triplets.csv"}));
}

TEST_F(CohortCommands, TheCheckGivesOneVerdictEverywhereAndChangesNoResult) {
    ASSERT_TRUE(exits(simulate(set(small)), 0));
    ASSERT_TRUE(exits(fit("cohort", "slopes"), 0));
    const std::string unchecked = read_file(folder / "fit/triplets.csv");

    const Ended ended = fit("cohort", "slopes", {"--force", "--check", "--maps", "4", "--permutations", "3"});

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_EQ(read_file(folder / "fit/triplets.csv"), unchecked);
    EXPECT_TRUE(says(ended.err, "7 of 7 refits done"));
    EXPECT_TRUE(says(ended.out, "Calibration: inconclusive."));
    EXPECT_NE(read_file(folder / "fit/report.html").find("Calibration: inconclusive."), std::string::npos);
    const CsvTable table(folder / "fit/calibration.csv");
    Words shares;
    for (std::size_t row = 0; row < table.n_rows(); ++row) {
        if (table.text("measure")[row] == "any_call")
            shares.push_back(table.text("null")[row] + " " + table.text("test")[row] + " " +
                             table.text("n")[row]);
    }
    EXPECT_EQ(shares, (Words{"toroidal_shift condition 4", "toroidal_shift pooled 4",
                             "label_permutation condition 3"}));
}

TEST_F(CohortCommands, PatientsSlopesStandUnderTheirOwnNames) {
    const Words planted{"S=12",        "n_per=150", "n_genes=70", "n_markers=5", "n_housekeeping=30",
                        "n_planted=3", "beta=4"};
    ASSERT_TRUE(exits(simulate(set(planted)), 0));

    const Ended ended = fit("cohort", "ebslopes", {"--slopes-for", "1"});

    EXPECT_TRUE(says(ended.out, "--slopes-for gives more"));
    const CsvTable table(folder / "fit/patient_slopes.csv");
    ASSERT_EQ(table.n_rows(), 12);
    std::map<std::string, std::vector<double>> slopes;
    for (std::size_t row = 0; const double slope : table.numbers("slope")) {
        EXPECT_EQ(table.text("condition")[row],
                  std::stoi(table.text("sample")[row].substr(1)) % 2 == 1 ? "Responder" : "Non-responder");
        slopes[table.text("condition")[row++]].push_back(slope);
    }
    EXPECT_EQ(table.text("index")[0] + table.text("niche")[0], "AB");
    EXPECT_GT(mean(slopes["Responder"]), mean(slopes["Non-responder"]) + 0.5);

    ASSERT_TRUE(exits(fit("cohort", "ebslopes", {"--slopes-for", "all", "--force"}), 0));
    EXPECT_EQ(CsvTable(folder / "fit/patient_slopes.csv").n_rows(),
              12 * summarise(triplets().numbers("p")).n);
}

TEST_F(CohortCommands, ATypeThatOneConditionLacksIsWarnedOf) {
    ASSERT_TRUE(exits(simulate(set(small)), 0));
    std::string cells = read_file(folder / "cohort/cells.csv");
    for (std::size_t at = 0; (at = cells.find(",Responder,D,", at)) != std::string::npos;)
        cells.replace(at, 13, ",Responder,C,");
    folder.write("cohort/cells.csv", cells);

    const Ended ended = fit("cohort", "ebslopes");

    const std::string warning = "0 of 6 ";
    EXPECT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.err, "index type \"D\": " + warning));
    EXPECT_NE(read_file(folder / "fit/report.html").find(warning), std::string::npos);
    const CsvTable table(folder / "fit/dropout.csv");
    ASSERT_EQ(table.n_rows(), 4 * 12);
    for (std::size_t row = 0; row < table.n_rows(); ++row) {
        const bool is_d = table.text("index")[row] == "D";
        EXPECT_EQ(table.text("follows_condition")[row], is_d ? "TRUE" : "FALSE");
        EXPECT_EQ(table.text("status")[row],
                  is_d && table.text("condition")[row] == "Responder" ? "too_few_cells" : "usable");
    }
}

TEST_F(CohortCommands, BadInputIsRefusedWithItsCauseAndNothingIsWritten) {
    fs::copy(reference, folder / "cut");
    fs::resize_file(folder / "cut/matrix.mtx.gz", 100'000);
    fs::copy(reference, folder / "worded");
    std::string cells = read_file(folder / "worded/cells.csv");
    folder.write("worded/cells.csv", cells.replace(cells.find("288.056"), 7, "left"));

    const std::pair<Ended, const char*> cases[] = {
        {fit("cut", "twostage"), "cut/matrix.mtx.gz, line "},
        {fit("worded", "twostage"), "worded/cells.csv, line 3: column \"x\" holds \"left\""},
        {fit("absent", "twostage"), "there is no such file"},
        {run(spide + Words{"fit", reference, "--out", "tiny.json", "--method", "twostage"}),
         "cannot write to"},
        {fit(reference, "two-stage"), "one of: fixed, intercept"},
        {fit(reference, "twostage", set({"sigm=3"})), "Did you mean \"sigma\""},
        {fit(reference, "twostage", {"--fdr", "5"}), "between 0 and 1"},
        {fit(reference, "twostage", set({"sigma=50000"})), "too large for these coordinates"},
        {fit(reference, "ebslopes", set({"combine=brown"})), "ebslopes ignores combine"},
        {fit(reference, "twostage", {"--maps", "5"}), "belong to --check"},
        {fit(reference, "twostage", {"--check", "--maps", "0", "--permutations", "0"}), "nothing to do"},
        {fit(reference, "twostage", {"--check", "--permutations", "1e9"}), "--permutations"},
        {fit(reference, "twostage", {"--slopes-for", "0"}), "--slopes-for"},
        {simulate(set({"S=0"})), "S must be"},
        {simulate({"tiny.json"}), "--job"},
        {simulate({"tiny.json", "--job", "0123456789abcdef"}), "has no job"},
        {simulate({"tiny.json", "--job", "0123456789abcdef", "--seed", "1"}), "its own seed"},
    };

    for (const auto& [ended, expected] : cases) {
        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, expected));
    }
    EXPECT_FALSE(fs::exists(folder / "fit") || fs::exists(folder / "cohort"));
}

TEST_F(CohortCommands, FitUsesEbslopesUnlessToldOtherwise) {
    ASSERT_EQ(fit(reference, "ebslopes").code, 0);

    ASSERT_EQ(run(spide + Words{"fit", reference, "--out", "default"}).code, 0);

    const std::string triplets = read_file(folder / "default/triplets.csv");
    EXPECT_EQ(triplets, read_file(folder / "fit/triplets.csv"));
    EXPECT_TRUE(
        triplets.starts_with("gene,index,niche,test,estimate,se,t,df,p,q,called,status,lfdr,posterior_mean,"
                             "contrast,low,high,p_alone,lead,spillover_possible,sigma,fold_change\n"));
}

TEST_F(CohortCommands, FitWritesEachProgrammesTestsAndGenes) {
    ASSERT_TRUE(exits(
        simulate(set({"S=24", "layout=patches", "beta=0", "n_genes=300", "n_markers=0", "n_housekeeping=300",
                      "n_planted=0", "module_sd=0.3", "effect=1.5", "effect_module=3"})),
        0));

    ASSERT_TRUE(exits(fit("cohort", "ebslopes"), 0));

    const CsvTable tests(folder / "fit/programmes.csv");
    const CsvTable genes(folder / "fit/programme_genes.csv");
    std::set<std::string> called;
    for (std::size_t row = 0; row < tests.n_rows(); ++row) {
        EXPECT_EQ(std::ranges::count(genes.text("programme"), tests.text("programme")[row]),
                  std::stol(tests.text("n_genes")[row]));
        if (tests.text("called")[row] == "TRUE")
            called.insert(tests.text("index")[row] + tests.text("niche")[row]);
    }
    EXPECT_TRUE(called.contains("AB"));
    const CsvTable triplets(folder / "fit/triplets.csv");
    EXPECT_EQ(2 * std::ranges::count(triplets.text("lead"), "TRUE"),
              std::ranges::count(triplets.text("status"), "ok"));
}

}  // namespace
}  // namespace spide::test
