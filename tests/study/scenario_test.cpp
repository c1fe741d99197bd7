#include "spide/error.hpp"
#include "spide/model/methods.hpp"
#include "spide/numerics/random.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/study/outline.hpp"
#include "studies.hpp"
#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide::test {
namespace {

/// Empty if the scenario is accepted.
std::string refusal_of(const std::string& text) {
    try {
        study_of(text);
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

void expect_refused(const std::string& text, std::initializer_list<std::string_view> parts) {
    const std::string message = refusal_of(text);

    EXPECT_TRUE(message.starts_with("test.json: ")) << message;
    EXPECT_LT(message.size(), 1'500U);
    EXPECT_EQ(message.find('\n'), std::string::npos) << message;
    for (const std::string_view part : parts) EXPECT_NE(message.find(part), std::string::npos) << message;
}

std::string power(const std::string& members) {
    return R"({"families": {"power": {)" + members + "}}}";
}

std::string with_power(const std::string& members) {
    return "{" + members + R"(, "families": {"power": {}}})";
}

TEST(Scenario, AnUnknownNameGetsItsPathAndTheNearestName) {
    expect_refused(with_power(R"("replicats": 2)"), {"$.replicats", R"(mean "replicates")"});
    expect_refused(with_power(R"("data": {"ngenes": 2})"), {"$.data.ngenes", R"(mean "n_genes")"});
    expect_refused(with_power(R"("arms": {"a": {"method": "slop"}})"), {"$.arms.a.method", R"(mean "slope)"});
    expect_refused(with_power(R"("arms": {"slope": {"sigm": 3}})"), {"$.arms.slope.sigm", R"(mean "sigma")"});
    expect_refused(power(R"("grids": {})"), {"$.families.power.grids", R"(mean "grid")"});
    expect_refused(power(R"("grid": {"re_prop": [1]})"), {"power.grid.re_prop", R"(mean "re.prop")"});
    expect_refused(power(R"("arms": ["fixed", "intercpt"])"), {"power.arms[1]", R"(mean "intercept")"});
    expect_refused(power(R"("sweeps": {"a": {"layout": ["random", "gradent"]}})"),
                   {"power.sweeps.a.layout[1]", R"(mean "gradient")"});
    expect_refused(R"({"families": {"powr": {}}})", {"$.families.powr", R"(mean "power")", "\"kind\""});
}

TEST(Scenario, AKeyThatIsValidElsewhereIsToldWhereItBelongs) {
    expect_refused(with_power(R"("data": {"sigma": 30})"), {"$.data.sigma", "on an arm or in a grid"});
    expect_refused(power(R"("grid": {"method": ["fixed"]})"), {"grid.method", R"(under "arms")"});
    expect_refused(power(R"("arms": [{"arm": "fixed", "beta": 1}])"), {R"(under "data")"});
    expect_refused(power(R"("replicates": 2)"), {"top level"});
    expect_refused(with_power(R"("grid": {})"), {"in a family"});
    EXPECT_TRUE(refuses([] { return parse_arm_options("fixed", {{"fdr=0.1"}}); }, "as --fdr"));
    EXPECT_TRUE(refuses([] { return parse_arm_options("fixed", {{"S=4"}}); }, "spide simulate"));
    EXPECT_TRUE(refuses([] { return parse_cohort_parameters({{"seed=4"}}); }, "as --seed"));
}

TEST(Scenario, AnOptionThatTheMethodIgnoresIsRefusedExceptInAGrid) {
    expect_refused(with_power(R"("arms": {"e": {"method": "ebslopes", "design": "niche-only"}})"),
                   {"$.arms.e", "ebslopes ignores design", "fixed, intercept"});
    expect_refused(power(R"("arms": [{"arm": "twostage", "combine": "brown"}])"),
                   {"arms[0]", "ignores combine"});
    expect_refused(with_power(R"("arms": {"skm": {"s": 3}})"), {"skm ignores s"});
    EXPECT_EQ(refusal_of(power(R"("grid": {"design": ["niche-only"]}, "arms": ["fixed", "ebslopes"])")), "");
    for (const Method& method : methods()) {
        const auto parse = [&] { return parse_arm_options(method.name, {{"df.method=between"}}); };
        EXPECT_NE(static_cast<bool>(refuses(parse, "ignores df.method")), method.has_df_methods)
            << method.name;
    }
}

TEST(Scenario, AFamilyWhoseRowsWouldBeMislabelledIsRefused) {
    const auto family = [](const std::string& kind, const std::string& members) {
        return R"({"arms": {"a": {"method": "fixed", "sigma": 9}}, "families": {")" + kind + "\": {" +
               members + "}}}";
    };
    for (const char* planted : {R"("data": {"beta": 2})", R"("grid": {"beta": [0, 2]})",
                                R"("sweeps": {"a": {"S": [4]}, "b": {"beta": [-1]}})"}) {
        expect_refused(family("null", planted), {"$.families.null", "beta must be 0"});
    }
    for (const char* flat : {"", R"("data": {"beta_ct": 1}, "grid": {"beta_ct": [0]})"}) {
        expect_refused(family("ctresp", flat), {"$.families.ctresp", "beta_ct is 0"});
    }
    for (const std::string varied : {R"("grid": {"sigma": [30]})", R"("sweeps": {"b": {"sigma": [30]}})"}) {
        expect_refused(family("power", varied + R"(, "arms": ["a"])"), {"arms[0]", "the arm a sets sigma"});
    }
    EXPECT_EQ(refusal_of(family("ctresp", R"("grid": {"beta_ct": [0, 1]})")), "");
    EXPECT_EQ(refusal_of(R"({"data": {"beta": 3}, "families": {"null": {}}})"), "");
}

TEST(Scenario, TheOutlineLeavesOutDataThatNoDesignPointHas) {
    const auto data = [](const std::string& members) {
        return outline_of(study_of(power(R"("data": {"S": 6}, )" + members))).families.at(0).data;
    };

    EXPECT_TRUE(data(R"("grid": {"S": [4, 8]})").empty());
    EXPECT_TRUE(data(R"("sweeps": {"a": {"S": [4]}, "b": {"S": [8]}})").empty());
    EXPECT_EQ(data(R"("sweeps": {"a": {"S": [4]}, "b": {"beta": [1]}})"), std::vector<std::string>{"S=6"});
}

TEST(Scenario, AWrongTypeOrRangeIsRefused) {
    for (const char* value : {"\"24\"", "2.5", "1", "-4", "1e300", "true", "null", "[4]", "[]", "{}"}) {
        expect_refused(with_power(std::string(R"("data": {"S": )") + value + "}"),
                       {"$.data.S", "whole number"});
    }
    for (const char* value : {"0", "-1", "1.5", "\"2\"", "1e30", "18446744073709551616"}) {
        expect_refused(with_power(std::string(R"("replicates": )") + value),
                       {"$.replicates", "whole number"});
    }
    expect_refused(with_power(R"("fdr": [0.05, 5])"), {"$.fdr[1]"});
    expect_refused(with_power(R"("arms": {"slope": {"sigma": []}})"), {"$.arms.slope.sigma"});
    expect_refused(with_power(R"("arms": {"slope": {"sigma": [30, -1]}})"), {"$.arms.slope.sigma", "-1"});
    expect_refused(power(R"("arms": [{"arm": "slopes", "sigma": [30, 50]}])"), {"slopes takes one sigma"});
    expect_refused(with_power(R"("arms": {"mine": {}})"), {"$.arms.mine", "\"method\""});
    expect_refused(with_power(R"("arms": {"a\nb": {"method": "slope"}})"), {"one line"});
    expect_refused(power(R"("grid": {"S": 4})"), {"grid.S", "list"});
    expect_refused(power(R"("grid": {"S": []})"), {"grid.S", "at least one"});
    expect_refused("[]", {"$:", "object"});
    expect_refused("{}", {"at least one family"});
}

TEST(Scenario, WhatIsSaidTwiceIsRefused) {
    expect_refused(power(R"("arms": ["fixed", {"arm": "slope", "arm": "fixed"}])"), {"arms[1].arm", "twice"});
    expect_refused(power(R"("data": {"beta": 1, "Beta": 2})"), {"data.Beta", "twice"});
    expect_refused(power(R"("grid": {"beta": [2, 2.0]})"), {"beta[1]", "twice"});
    expect_refused(power(R"("arms": ["fixed", "Fixed"])"), {"arms[1]", "twice"});
    expect_refused(power(R"("grid": {"S": [4]}, "sweeps": {"a": {"S": [6]}})"), {"sweeps.a.S", "grid"});
    expect_refused(power(R"("grid": {"sigma": [9]}, "arms": [{"arm": "slope", "sigma": 3}])"), {"arms[0]"});
}

TEST(Scenario, SettingsThatDoNotFitTogetherAreRefusedWithTheirDesignPoint) {
    expect_refused(power(R"("grid": {"n_genes": [10000, 100]})"),
                   {"$.families.power", "n_genes=100", "n_markers"});
    expect_refused(power(R"("arms": [{"arm": "slope", "index": "D"}])"), {"index", "A to C"});
}

TEST(Scenario, AbsurdSizesAreRefused) {
    std::string values = "[1";
    for (int value = 2; value <= 1000; ++value) values += "," + std::to_string(value);
    values += "]";
    std::string grid = R"("n_per": )" + values;
    for (const char* key : {"n_bumps", "bump_sd", "min_total", "sigma", "re.maxit", "min.cells", "n_flat"}) {
        grid += std::string(", \"") + key + "\": " + values;
    }
    std::string objects = "[{}";
    while (objects.size() < 900'000) objects += ",{}";

    expect_refused(power(R"("grid": {)" + grid + "}"), {"$.families.power", "limit"});
    expect_refused(R"({"replicates": 2000000, "families": {"null": {}, "power": {}}})", {"$.replicates"});
    expect_refused(power(R"("data": {"n_genes": 1e6, "n_per": 1e6})"), {"GiB"});
    expect_refused(std::string(500'000, '['), {"nested"});
    expect_refused(objects + "]", {"objects"});
    expect_refused(power("") + std::string(max_scenario_bytes, ' '), {"bytes"});
    expect_refused(with_power("\"" + std::string(500'000, 'k') + "\": 1"), {"unknown key"});
}

TEST(Scenario, MalformedTextIsRefusedWithItsLine) {
    expect_refused("", {"not valid JSON"});
    expect_refused("{\n\"families\": {\"power\": {},}\n}", {"line 2"});
    expect_refused(power("") + std::string(1, '\0') + "more", {"UTF-8"});
    EXPECT_TRUE(refuses([] { return load_study("no/such.json"); }, "no/such.json: cannot"));
    EXPECT_TRUE(refuses([] { return load_study("scenarios"); }, "directory"));
}

TEST(Scenario, TheWayItIsTypedDoesNotMatter) {
    const Study plain = study_of(power(R"("grid": {"S": [4], "layout": ["random"]}, "arms": ["slope"])"));

    const Study typed = study_of(
        "\xEF\xBB\xBF// A note\r\n{\"Families\": {\"power\":\r\n"
        R"({"GRID": {"s": [4.0], "Layout": ["Random"]}, "arms": ["Slope"], "data": {"beta": 2e0}}}})");

    EXPECT_EQ(typed.resolved(), plain.resolved());
}

TEST(Scenario, ADamagedScenarioIsReadOrRefusedButNeverCrashes) {
    const std::string text =
        small_scenario(R"("replicates": 1, "arms": {"a": {"method": "slope", "sigma": [9]}},
        "families": {"pql": {"grid": {"S": [4]}, "sweeps": {"b": {"beta": [1]}}, "arms": ["a", {"arm": "fixed"}]}})");
    const std::string_view marks = "{}[],:\"019e-.\\ \xff";
    Stream stream(Seed{1}, Purpose::counts);

    int n_read = 0;
    for (int trial = 0; trial < 3'000; ++trial) {
        std::string damaged = text;
        damaged.replace(stream.below(text.size()), stream.below(6), 1, marks[stream.below(marks.size())]);
        if (refusal_of(damaged).empty()) ++n_read;
    }

    EXPECT_GT(n_read, 0);
    EXPECT_LT(n_read, 1'000);
}

TEST(Scenario, TheResolvedTextRebuildsTheSameStudy) {
    for (const std::string name :
         {"all", "quick", "null", "power", "combiner", "pql", "ctresp", "stress", "tissue"}) {
        const Study study =
            load_study("scenarios/" + name + ".json", {.replicates = 41, .families = {}, .arms = {}});

        const Study rebuilt = study_of(study.resolved());

        EXPECT_EQ(rebuilt.resolved(), study.resolved()) << name;
        EXPECT_EQ(job_ids(rebuilt), job_ids(study)) << name;
    }
}

TEST(Scenario, TheFamilyFilesAddUpToTheWholeStudy) {
    std::set<JobId> ids;

    for (const std::string name : {"null", "power", "combiner", "pql", "ctresp"}) {
        ids.merge(job_ids(load_study("scenarios/" + name + ".json")));
    }

    EXPECT_EQ(ids, job_ids(load_study("scenarios/all.json")));
    // 10 null and 16 distinct power points for 11 arms; the combiner's are among them; 5 pql; 6 ctresp.
    EXPECT_EQ(ids.size(), 40U * ((10 + 16) * 11 + 5 + 6));
}

TEST(Scenario, TheSchemaFileIsCurrent) {
    EXPECT_TRUE(read_file("scenarios/schema.json") == scenario_schema())
        << "Run: build/tools/write_schema > scenarios/schema.json";
}

TEST(Settings, AssignmentsSetTheirFields) {
    const CohortParameters data = parse_cohort_parameters({{"S=4", " Layout = Clustered", "beta=-0.5"}});
    const ArmOptions arm = parse_arm_options(
        "intercept",
        {{"sigma=70, 30", "index=T cell,B", "design=niche-only", "combine=brown", "df.method=between"}});

    EXPECT_EQ(data.n_samples, 4U);
    EXPECT_EQ(data.layout, Layout::clustered);
    EXPECT_EQ(data.beta, -0.5);
    EXPECT_EQ(data.n_per, 300U);
    EXPECT_EQ(arm.fit.sigma, (std::vector<double>{30, 70}));
    EXPECT_EQ(arm.fit.index, (std::vector<std::string>{"B", "T cell"}));
    EXPECT_EQ(arm.fit.design, DesignKind::niche_only);
    EXPECT_EQ(arm.test.combine, Combiner::brown);
    EXPECT_EQ(arm.test.df_method, DfMethod::between);
}

TEST(Settings, ABackslashKeepsACommaInAName) {
    const ArmOptions arm = parse_arm_options("fixed", {{R"(index=T\, CD4, B\x)"}});

    EXPECT_EQ(arm.fit.index, (std::vector<std::string>{R"(B\x)", "T, CD4"}));
}

TEST(Settings, HelpSetsEvenALongKeyApartFromItsMeaning) {
    EXPECT_NE(describe_arm_options().find("gate=pooled_or_heterogeneity  Which"), std::string::npos);
}

TEST(Settings, WrongAssignmentsAreRefused) {
    for (const char* wrong : {"S", "S=", "S=4x", "S=nan", "beta=0,5", "beta=inf", "sigma=50", "n_genes=10"}) {
        EXPECT_THROW(std::ignore = parse_cohort_parameters(std::vector<std::string>{wrong}), InputError)
            << wrong;
    }
    for (const char* wrong : {"sigma=", "sigma=30,,50", "sigma=nan", "re.prop=2", "design=x", "S=4"}) {
        EXPECT_THROW(std::ignore = parse_arm_options("intercept", std::vector<std::string>{wrong}),
                     InputError)
            << wrong;
    }
    const std::vector<std::string> huge{"n_genes=1e6", "n_per=1e7"};
    const std::vector<std::string> twice{"S=4", "s=6"};
    EXPECT_THROW(std::ignore = parse_cohort_parameters(huge), InputError);
    EXPECT_THROW(std::ignore = parse_cohort_parameters(twice), InputError);
}

}  // namespace
}  // namespace spide::test
