#include <gtest/gtest.h>

#include <set>

#include "browser.hpp"
#include "spide/io/csv.hpp"
#include "studies.hpp"

namespace spide::test {
namespace {

using namespace report;

constexpr std::string_view every_kind = R"(
    "description": "<img src=x>",
    "arms": {"</script><b>x": {"method": "intercept"}, "=1+1": {"method": "fixed"}},
    "families": {
        "null": {"grid": {"S": [4, 6]},
                 "arms": ["</script><b>x", "=1+1", "nested-only", {"arm": "=1+1", "design": "niche-only"}]},
        "power": {"sweeps": {"cells": {"n_per": [50, 80]}, "where": {"layout": ["gradient", "random"]}},
                  "arms": ["</script><b>x", "=1+1"]},
        "combiner": {"arms": ["=1+1"]},
        "pql": {"grid": {"re.prop": [0.5]}, "arms": ["</script><b>x"]},
        "ctresp": {"grid": {"beta_ct": [1, 2]}, "arms": ["=1+1"]},
        "stress": {"sweeps": {"spill": {"spillover": [0.3]}}, "grid": {"beta": [0, 2]}, "arms": ["=1+1"]},
        "msi": {"data": {"n_features": 120, "width": 16, "height": 12}, "arms": ["ssc", "skm"]}
    })";

/// What a reader does, as functions of the page.
constexpr const char* helpers = R"(
    window.all = (selector, root = document) => [...root.querySelectorAll(selector)];
    window.settled = async () => {
        while (all("[aria-busy=true]").length > 0) await new Promise((done) => setTimeout(done, 50));
    };
    window.named = (title) => all("figure").find((each) => each.querySelector("h3").textContent.endsWith(title));
    window.texts = (root) => all("svg text", root).map((each) => each.textContent);
    window.saved = (figure, label) => new Promise((done) => {
        URL.createObjectURL = (blob) => { done(blob.text()); return "data:,"; };
        HTMLAnchorElement.prototype.click = () => {};
        all("button", figure).find((button) => button.textContent === label).click();
    });
    settled();)";

constexpr const char* n_drawn = R"js(
    all(".canvas").filter((canvas) => canvas.querySelector(".x2y2 :is(.point, .js-line, .hm image)")).length)js";

/// Titles of the figures with a mean outside its panel.
constexpr const char* clipped = R"(
    all(".canvas").filter((canvas) => canvas.data.some((trace) => trace.error_y && trace.y.some((y) => {
        const {range: [low, high], type} = canvas.layout[trace.yaxis.replace("y", "yaxis")];
        const at = type === "log" ? Math.log10(y) : y;
        return at < low || at > high;
    }))).map((canvas) => canvas.parentNode.querySelector("h3").textContent))";

// One test, since starting Chromium and drawing take most of its time.
TEST(Page, IsDrawnOfflineAndKeepsTextAsText) {
    const auto browser = Browser::start();
    if (!browser) GTEST_SKIP() << "there is no chromium on the PATH";
    const ScratchFolder folder;
    const Page page = study_page(finished_store(every_kind), "study.h5", "1.0");
    write_page(page, folder / "study.html");
    for (const Section& section : page.sections) EXPECT_FALSE(section.blocks.empty()) << section.title;

    browser->open(folder / "study.html");
    browser->evaluate(helpers);

    EXPECT_EQ(browser->evaluate(n_drawn), std::to_string(blocks_of<Figure>(page).size()));
    EXPECT_EQ(browser->evaluate(clipped), "[]");

    browser->evaluate(R"(window.type1 = named(". Type-I error"); 0)");
    const std::string names_arm = R"(texts(type1).includes("</script><b>x"))";
    EXPECT_EQ(browser->evaluate(names_arm), "true");
    EXPECT_EQ(browser->evaluate(R"(all("#arms label")[0].textContent)"), "</script><b>x");
    EXPECT_EQ(browser->evaluate(R"(all("td")[0].textContent)"), "</script><b>x");
    EXPECT_EQ(browser->evaluate(R"(all("img, :not(#arms) > b").length)"), "0");
    EXPECT_EQ(browser->evaluate(R"(saved(type1, "SVG").then((svg) => all("text",
                  new DOMParser().parseFromString(svg, "image/svg+xml")).some((each) =>
                  each.textContent === "</script><b>x")))"),
              "true");

    const std::string text = browser->evaluate(R"(saved(type1, "CSV"))");
    EXPECT_NE(text.find(",'=1+1,"), std::string::npos) << text;
    EXPECT_EQ(text.find(",=1+1"), std::string::npos) << text;
    CsvReader csv(folder.write("figure.csv", text), {"design", "method", "S", "mean", "se", "n"});
    std::multiset<std::string> arms;
    while (csv.next()) arms.emplace(csv.text(csv.column("method")));
    EXPECT_EQ(arms.count("=1+1"), 4);
    EXPECT_EQ(arms.count("</script><b>x"), 2);
    EXPECT_EQ(
        browser->evaluate(R"(Promise.all(all(".canvas").map((canvas) => saved(canvas.parentNode, "CSV")))
                  .then((files) => files.filter((file) => file.split("\n").length < 3 || /undefined/.test(file))))"),
        "[]");

    browser->evaluate(R"(all("#arms input")[0].click(); settled())");
    EXPECT_EQ(browser->evaluate(names_arm), "false");
    EXPECT_EQ(browser->evaluate(R"(texts(type1).includes("=1+1"))"), "true");

    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
    EXPECT_EQ(browser->requests, std::vector{"file://" + (folder / "study.html").string()});
}

TEST(Page, KnowsItsOwnFiles) {
    const ScratchFolder folder;

    write_page({.title = "not UTF-8: \xff"}, folder / "own.html");

    EXPECT_TRUE(is_page(folder / "own.html"));
    EXPECT_FALSE(is_page(folder.write("other.html", "<!DOCTYPE html>\n<html>notes</html>\n")));
    EXPECT_FALSE(is_page(folder / "missing.html"));
    EXPECT_FALSE(is_page(folder.path()));
}

}  // namespace
}  // namespace spide::test
