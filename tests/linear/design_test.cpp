#include "spide/linear/design.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "support/input_error.hpp"

namespace spide::linear {
namespace {

/// Each word is a sample: a letter each for its subject, condition and tissue.
Design design_of(const std::string& words, const std::vector<Covariate>& covariates = {}) {
    std::vector<SampleLabels> samples;
    std::istringstream text(words);
    for (std::string word; text >> word;) samples.push_back({{word[0]}, {word[1]}, {word[2]}});
    return make_design(samples, covariates);
}

TEST(Design, HasTheContrastsOfTheCellsThatAreThere) {
    const Design design = design_of("1bx 1by 2bx 2by 3ay 3ax 4ax 4ay 5cy 6cy");

    std::string names;
    for (const Contrast& each : design.contrasts) names += each.name + (each.within_subjects ? "w " : " ");

    EXPECT_EQ(names, "a-b|x a-b|y c-b|y c-a|y y-x|bw y-x|aw a-b*y-x ");
    EXPECT_EQ(design.contrasts.back().weights, (std::vector<double>{1, -1, 1, -1, 0}));
}

TEST(Design, RefusesWhatCannotBeFittedAndNamesTheCause) {
    const auto refused = [](const std::string& words, std::string_view cause,
                            const std::vector<Covariate>& covariates = {}) {
        return test::refuses([&] { return design_of(words, covariates); }, cause);
    };

    EXPECT_TRUE(refused("", "0 samples"));
    EXPECT_TRUE(refused("1ax 2ax 3ax", "nothing to compare"));
    EXPECT_TRUE(refused("1ax 2ax 3by 4by", "cannot be told apart"));
    EXPECT_TRUE(refused("1ax 1ax 1ax 2bx 2bx 2bx", "count as one"));
    EXPECT_TRUE(refused("1ax 1ay 2ax 3ay", "variance within subjects"));
    EXPECT_TRUE(refused("1ax 1ay 2ax 2ay", "variance between subjects", {{"age", {30, 30, 40, 40}}}));
    EXPECT_TRUE(refused("1ax 2ax 3bx 4bx 5bx", "\"age\" is constant", {{"age", {0.1, 0.1, 0.1, 0.1, 0.1}}}));
    EXPECT_TRUE(
        refused("1ax 2ax 3bx 4bx 5bx", "\"day\" is constant", {{"day", {}, {"m", "m", "m", "m", "m"}}}));
    EXPECT_TRUE(refused("1ax 2ax 3bx 4bx 5bx", "\"day\"", {{"day", {}, {"m", "m", "t", "t", "t"}}}));
    EXPECT_TRUE(refused("1ax 2ax 3bx 4bx 5bx", "\"months\"",
                        {{"years", {1, 2, 3, 5, 9}}, {"months", {12, 24, 36, 60, 108}}}));
}

TEST(Design, RefusesTooManyContrastsQuickly) {
    std::vector<SampleLabels> samples;
    for (std::size_t i = 0; i < Design::max_samples; ++i) samples.push_back({"s", std::to_string(i), "t"});

    EXPECT_TRUE(test::refuses([&] { return make_design(samples); }, "more than 500 contrasts"));
}

TEST(Design, WarnsOfSmallCellsAndOfSubjectsUnderTwoConditions) {
    EXPECT_TRUE(design_warnings(design_of("1ax 2ax 3ax 4bx 5bx 6bx")).empty());

    const auto warnings = design_warnings(design_of("1ax 2ax 3ax 1bx 2bx"));

    ASSERT_EQ(warnings.size(), 2);
    EXPECT_TRUE(warnings[0].starts_with("\"b\" has only 2 subjects"));
    EXPECT_TRUE(warnings[1].starts_with("Subject \"1\" is under two conditions"));
}

}  // namespace
}  // namespace spide::linear
