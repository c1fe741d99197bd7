#include "spide/report/fit_page.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "browser.hpp"
#include "spide/analysis/findings.hpp"
#include "studies.hpp"

namespace spide::test {
namespace {

using namespace report;

/// Draws noise with an effect in every 50th gene, so that a cohort of any size costs nothing to fit.
Fit noise_fit(const Cohort& cohort, const FitOptions& /*options*/, Seed seed) {
    Fit fit{cohort.genes.size(), {}, std::vector<BandwidthFit>(1), Gate::flat};
    for (std::uint32_t index = 0; index < cohort.types.size(); ++index)
        fit.pairs.push_back({index, index == 0 ? 1U : 0U});
    Stream stream{seed, Purpose::counts};
    for (std::size_t i = 0; i < fit.n_genes * fit.pairs.size(); ++i) {
        const double se = stream.uniform(0.1, 1);
        const double z = stream.normal() + (i / fit.pairs.size() % 50 == 0 ? 6 : 0);
        fit.bandwidths[0].triplets.push_back({se * z, se, 30, 30});
        fit.patient_slopes.places.push_back(static_cast<std::uint32_t>(i));
        for (std::size_t sample = 0; sample < cohort.samples.size(); ++sample)
            fit.patient_slopes.values.push_back(
                {static_cast<float>(stream.normal()), sample == 0 ? 100.0F : 1.0F});
    }
    fit.further.push_back({.n_genes = fit.n_genes,
                           .pairs = fit.pairs,
                           .bandwidths = fit.bandwidths,
                           .gate = Gate::flat,
                           .comparison = {Comparison::Kind::pooled}});
    return fit;
}

/// Every name starts with `prefix`. The tested condition lacks the last type.
CohortInput named_input(const std::string& prefix, std::size_t n_genes, std::uint32_t n_types) {
    CohortInput input;
    Cohort& cohort = input.cohort;
    for (std::size_t gene = 0; gene < n_genes; ++gene) cohort.genes.push_back(prefix + std::to_string(gene));
    for (std::uint32_t type = 0; type < n_types; ++type)
        cohort.types.push_back(prefix + std::to_string(type));
    for (std::uint32_t sample = 0; sample < 8; ++sample) {
        cohort.samples.push_back({prefix + std::to_string(sample), sample >= 4, sample % 2});
        for (std::uint32_t type = 0; type < n_types - sample / 4; ++type)
            cohort.cells.push_back({1.0 * type, 0, sample, type});
    }
    cohort.counts = CountMatrix(n_genes, cohort.cells.size());
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) cohort.counts.set(0, cell, 1);
    cohort.reference_condition = prefix + "reference";
    cohort.tested_condition = prefix + "tested";
    input.sections.assign(8, {prefix});
    input.strata = {prefix + "a", prefix + "b"};
    input.dropped_features = {{prefix, {prefix}}};
    input.left_out = {{LeftOutReason::no_type, prefix, prefix, cohort.cells.size()}};
    return input;
}

/// A made-up method, and a folder for its report.
class NoiseMethod {
protected:
    NoiseMethod() {
        method.fit = noise_fit;
        method.has_patient_slopes = true;
    }

    Method method = *find_method("fixed");
    const Procedure procedure{method};
    const ScratchFolder folder;
};

class FitPage : public testing::Test, protected NoiseMethod {};
class DrawnFitPage : public BrowserTest, protected NoiseMethod {};
SPIDE_IN_EACH_BROWSER(DrawnFitPage);

TEST_F(FitPage, OpensWithAHeavyLossOfCells) {
    const CohortInput input = named_input("", 20, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});

    const Page page = fit_page({input, procedure, analysis});

    EXPECT_TRUE(std::get<Paragraph>(page.sections.at(0).blocks.at(0))
                    .text.starts_with("50% of the cells were left out"));
}

/// Opens the page, with `all(selector)`, `drawn()` and `column(n)` of the calls' table for scripts to use.
void open_drawn(Browser& browser, const std::filesystem::path& file) {
    browser.open(file);
    browser.evaluate(R"js(
        window.all = (selector) => [...document.querySelectorAll(selector)];
        window.column = (n) => all(`.explorer > figure td:nth-child(${n})`).map((cell) => cell.textContent);
        window.drawn = async () => {
            while (all("[aria-busy=true]").length > 0) await new Promise((done) => setTimeout(done, 50));
        };
        drawn())js");
}

TEST_P(DrawnFitPage, IsDrawnOfflineAndKeepsTextAsText) {
    const std::string markup = "</script><img src=x>";
    CohortInput input = named_input(markup, 100, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});
    const Calibration calibration = check_calibration(input.cohort, procedure, analysis, {10, 10});
    const Page page = fit_page({input, procedure, analysis, &calibration, markup, markup, "1.0"});
    write_page(page, folder / "report.html");

    open_drawn(*browser, folder / "report.html");

    EXPECT_EQ(browser->evaluate(R"(all("h2").length)"), "8");
    EXPECT_EQ(
        browser->evaluate(
            R"js(all(".canvas").filter((canvas) => canvas.querySelector(".point, .hm image")).length)js"),
        "7");
    EXPECT_EQ(browser->evaluate(R"(all("img").length)"), "0");
    EXPECT_EQ(browser->evaluate(R"(all("td")[0].textContent.slice(0, 20))"), markup);
    EXPECT_EQ(
        browser->evaluate(R"(all("svg text").some((text) => text.textContent == "</script><img src=x>0"))"),
        "true");
    EXPECT_EQ(browser->evaluate(R"(all(".warning")[1].textContent)"),
              warnings_of(input.cohort, analysis).at(0));
    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
    EXPECT_EQ(browser->requests, std::vector<std::string>{});
}

TEST_P(DrawnFitPage, LetsTheReaderFindSortFilterAndPickCalls) {
    const CohortInput input = named_input("g", 500, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});
    const auto n_calls =
        std::ranges::count_if(analysis.tests, [](const TripletTest& test) { return test.called(0.05); });
    write_page(fit_page({input, procedure, analysis}), folder / "report.html");
    open_drawn(*browser, folder / "report.html");
    const auto set = [&](std::string_view selector, std::string_view value) {
        browser->evaluate(fmt::format(R"js(for (const kind of ["input", "change"])
            Object.assign(all(".explorer {}")[0], {{value: "{}"}}).dispatchEvent(new Event(kind)))js",
                                      selector, value));
    };

    EXPECT_EQ(browser->evaluate(R"(all("[role=status]")[0].textContent)"),
              fmt::format("15 of {} calls.", 2 * n_calls));
    browser->click(R"(all(".explorer th button").find((button) => button.textContent == "Estimate"))");
    EXPECT_EQ(browser->evaluate("column(5).every((text, i, texts) => i == 0 || +text >= +texts[i - 1])"),
              "true");
    set("select", "g1");
    EXPECT_EQ(browser->evaluate("[...new Set(column(2))].join()"), "g1");
    set("select", "any");
    set("input", " G499");
    EXPECT_EQ(browser->evaluate("column(1).join()"), "g499");
    set("input", "g450");
    browser->click(R"(all(".explorer td button")[0])");
    browser->evaluate("drawn()");
    EXPECT_EQ(
        browser->evaluate(
            R"js(all(".explorer h3").filter((title) => title.textContent.includes("g450 in g")).length)js"),
        "2");
    EXPECT_EQ(browser->evaluate(
                  R"js(all(".explorer .xaxislayer-above text").some((text) => text.textContent == "g7"))js"),
              "true");
    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
}

TEST_P(DrawnFitPage, OnAPhoneShowsEachSmallNumberOfTheCallsWhole) {
    const CohortInput input = named_input("Macrophage", 500, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});
    write_page(fit_page({input, procedure, analysis}), folder / "report.html");
    browser->narrow();

    open_drawn(*browser, folder / "report.html");

    EXPECT_EQ(browser->evaluate("document.documentElement.scrollWidth <= 375"), "true");
    browser->evaluate(
        R"js(window.small = all(".explorer td").filter((cell) => /^[0-9.]+e[-−]/.test(cell.textContent)); 0)js");
    EXPECT_EQ(browser->evaluate("small.length >= 10"), "true");
    // A number that is broken over lines has several boxes, and one that is cut ends beyond its table's
    // frame.
    EXPECT_EQ(browser->evaluate(R"js(small.filter((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        const [box, ...more] = range.getClientRects();
        const edge = cell.closest(".scroll").getBoundingClientRect().right;
        return more.length > 0 || box.right > edge;
    }).map((cell) => cell.textContent).join())js"),
              "");
}

TEST_F(FitPage, DrawsAGenesShareOfTheCountsAgainstTheDensity) {
    // In each sample, six index cells lie ever closer to the one niche cell. Each has 12 counts, of which the
    // first gene has 1 to 6 in the tested condition, and 2 in the other.
    CohortInput input = named_input("", 2, 2);
    Cohort& cohort = input.cohort;
    cohort.cells.clear();
    cohort.counts = CountMatrix(2, std::size_t{8} * 7);
    for (std::uint32_t i = 0; i < 8 * 7; ++i) {
        const std::uint32_t own = i / 7 < 4 ? 2 : 1 + i % 7;
        cohort.cells.push_back({15.0 * (i % 7), 10.0 * (i % 7), i / 7, i % 7 == 6 ? 1U : 0U});
        cohort.counts.set(0, i, own);
        cohort.counts.set(1, i, 12 - own);
    }
    const Analysis analysis = analyse(cohort, procedure, {});

    const auto pictures = blocks_of<TripletExplorer>(fit_page({input, procedure, analysis})).at(0).pictures;

    const auto picture = std::ranges::find_if(
        pictures, [](const TripletPicture& each) { return each.gene == "0" && each.index == 0; });
    ASSERT_NE(picture, pictures.end());
    for (std::size_t bin = 0; bin < 6; ++bin) {
        EXPECT_NEAR(picture->curves[0].expression.at(bin), 1, 1e-12);
        EXPECT_NEAR(picture->curves[1].expression.at(bin), static_cast<double>(bin + 1) / 3.5, 1e-12);
    }
    // 3 log₂ of 2 to 7, rounded, is 3, 5, 6, 7, 8 and 8.
    EXPECT_EQ(picture->counts.substr(18, 12), "ffffffdfghii");
}

TEST_F(FitPage, StaysSmallAndKeepsTheStrongestCalls) {
    const CohortInput input = named_input("", 20'000, 16);
    const Analysis analysis = analyse(input.cohort, procedure, {});

    const Page page = fit_page({input, procedure, analysis});

    write_page(page, folder / "report.html");
    EXPECT_LT(file_size(folder / "report.html"), 25'000'000);
    EXPECT_FALSE(is_page(folder / "report.html")) << "a study's report could replace it unasked";
    const std::size_t best = analysis.leading.front();
    const std::uint32_t index = analysis.pair_of(best).index;
    const Figure volcanoes = blocks_of<Figure>(page).back();
    const Plot& volcano = std::get<Plot>(volcanoes.rows.at(index / 4).panels.at(index % 4).content);
    EXPECT_EQ(volcano.series.back().x.at(0), analysis.tests[best].estimate);
    EXPECT_TRUE(
        volcano.series.back().labels[0].starts_with(std::to_string(analysis.gene_of(best)) + " near"));
    const TripletExplorer explorer = blocks_of<TripletExplorer>(page).at(0);
    std::set<std::string> genes;
    for (const TripletExplorer::Row& row : explorer.rows) genes.insert(row.cells[0]);
    EXPECT_EQ(genes.size(), 20'000);
    EXPECT_EQ(explorer.pictures.at(0).slopes.at(1).at(3), analysis.slopes_of(0)[7].slope);
}

}  // namespace
}  // namespace spide::test
