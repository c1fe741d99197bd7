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
        "msi-design": {"data": {"n_features": 100}},
        "msi": {"data": {"n_features": 120, "width": 16, "height": 12}, "arms": ["ssc", "skm"]}
    })";

/// What a reader does, as functions of the page.
constexpr const char* helpers = R"(
    window.all = (selector, root = document) => [...root.querySelectorAll(selector)];
    window.settled = async () => {
        while (all("[aria-busy=true]").length > 0) await new Promise((done) => setTimeout(done, 50));
    };
    window.named = (title) => all("figure").find((each) => each.querySelector("h3").textContent.endsWith(title));
    window.switches = () => all("#controls input").map((box) => box.parentNode);
    window.texts = (root) => all("svg text", root).map((each) => each.textContent);
    window.saved = (figure, label) => new Promise((done) => {
        URL.createObjectURL = (blob) => { done(blob.text()); return "data:,"; };
        HTMLAnchorElement.prototype.click = function() { window.savedAs = this.download; };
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

using DrawnPage = BrowserTest;
SPIDE_IN_EACH_BROWSER(DrawnPage);

// The other tests expect no complaints, which says something only if this one passes.
TEST_P(DrawnPage, ComplaintsHoldExceptionsAndWhatAPolicyBlocks) {
    const ScratchFolder folder;
    const auto file = folder.write("faulty.html", R"(<!DOCTYPE html><meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="img-src 'none'">
        <script>new Image().src = "data:,"; throw new Error("planted")</script>)");

    browser->open(file);
    browser->evaluate("new Promise((done) => setTimeout(done, 500))");

    const std::string complaints = testing::PrintToString(browser->complaints);
    EXPECT_NE(complaints.find("planted"), std::string::npos) << complaints;
    EXPECT_NE(complaints.find("img-src"), std::string::npos) << complaints;
}

// One test, since starting a browser and drawing take most of its time.
TEST_P(DrawnPage, IsDrawnOfflineAndKeepsTextAsText) {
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
    EXPECT_EQ(browser->evaluate(R"(switches()[0].textContent)"), "</script><b>x");
    EXPECT_EQ(browser->evaluate(R"(all("td")[0].textContent)"), "</script><b>x");
    EXPECT_EQ(browser->evaluate(R"(all("img, :not(#controls, #level) > b").length)"), "0");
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

    browser->evaluate(R"(all("#controls input")[0].click(); settled())");
    EXPECT_EQ(browser->evaluate(names_arm), "false");
    EXPECT_EQ(browser->evaluate(R"(texts(type1).includes("=1+1"))"), "true");

    browser->evaluate(R"(switches().find((each) => each.textContent === "=1+1").click(); settled())");
    EXPECT_EQ(browser->evaluate(R"(named("Recall under stress").querySelector(".blank").hidden)"), "false");

    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
    EXPECT_EQ(browser->requests, std::vector<std::string>{});
}

TEST_P(DrawnPage, FollowsTheReadersChoicesAndKeepsTheirPlace) {
    const ScratchFolder folder;
    Page page = study_page(finished_store(R"("families": {"power": {"data": {"S": 8, "n_per": 100},
        "grid": {"beta": [2, 5]}, "arms": ["fixed", "intercept", "twostage"]}})"),
                           "study.h5", "1.0");
    page.sections.resize(page.levels.front().sections.size());
    write_page(page, folder / "My study.html");
    const auto holds = [&](const std::string& script) { return browser->evaluate(script) == "true"; };
    const std::string more_helpers = R"(
        window.power = () => named("False calls, recall and raw power");
        window.gaps = () => named("from intercept");
        window.offset = () => Math.round(gaps().getBoundingClientRect().top); 0)";
    browser->open(folder / "My study.html");
    browser->evaluate(more_helpers);
    browser->evaluate(helpers);
    const auto caption_has = [&](std::string_view text) {
        return browser->evaluate(R"(power().querySelector(".finding").textContent)").find(text) !=
               std::string::npos;
    };
    ASSERT_TRUE(caption_has("of 6 means"));
    const std::string usual_card = browser->evaluate(R"(all("table")[0].textContent)");

    // Neither a click nor Tab moves the page, though figures above change.
    const std::string place = browser->evaluate(R"(scrollBy(0, offset() - 20); offset())");
    browser->click(R"(switches()[0])");
    browser->evaluate("settled()");
    EXPECT_EQ(browser->evaluate("offset()"), place);
    browser->press_tab();
    EXPECT_TRUE(holds(R"(document.activeElement === all("#controls input")[1])"));
    EXPECT_EQ(browser->evaluate("offset()"), place);
    browser->evaluate(
        R"(Object.assign(all("select")[0], {value: "0.2"}).dispatchEvent(new Event("change")); settled())");
    EXPECT_EQ(browser->evaluate("offset()"), place);

    for (const bool after_back : {false, true}) {
        SCOPED_TRACE(after_back);
        EXPECT_EQ(browser->evaluate(
                      R"([all("select")[0].value, ...all("#controls input").map((box) => box.checked)])"),
                  R"(["0.2",false,true,true])");
        EXPECT_FALSE(holds(R"(texts(power()).includes("fixed"))"));
        EXPECT_TRUE(caption_has("of 4 means"));
        EXPECT_FALSE(caption_has("fixed"));
        EXPECT_TRUE(holds(R"(all("section > p")[0].textContent.includes("FDR of 0.2"))"));
        EXPECT_NE(browser->evaluate(R"(all("table")[0].textContent)"), usual_card);

        const std::string csv = browser->evaluate(R"(saved(gaps(), "CSV"))");
        EXPECT_TRUE(csv.starts_with(
            "metric,versus,fdr,method,beta,difference,se,n\nfdp_all,intercept,0.2,twostage,2,"))
            << csv;
        EXPECT_EQ(csv.find("fixed"), std::string::npos);
        EXPECT_EQ(browser->evaluate("savedAs"),
                  "my-study-differences-in-fdp-recall-and-raw-power-from-intercept-fdr-0.2.csv");
        EXPECT_EQ(browser->evaluate(R"(new Promise((done) => {
                      gaps().querySelector("details").addEventListener("toggle", done);
                      gaps().querySelector("summary").click();
                  }).then(() => all("tr", gaps()).map((row) => all("th, td", row).map((cell) => cell.textContent) + "\n").join("")))"),
                  csv);
        if (after_back) break;

        browser->open(folder.write("other.html", "<!DOCTYPE html><title>other</title>"));
        browser->go_back();
        browser->evaluate(more_helpers);
        browser->evaluate(helpers);
    }
    // The shipped scenarios have up to ten arms, with one blue among them.
    EXPECT_EQ(browser->evaluate(R"(ARM_COLOURS.slice(0, 10).filter((colour) =>
                  colour.slice(5) > colour.slice(1, 3) && colour.slice(5) > colour.slice(3, 5)).length)"),
              "1");
    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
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
