#include "spide/report/fit_page.hpp"

#include <gtest/gtest.h>

#include <algorithm>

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
        for (std::size_t sample = 0; sample < cohort.samples.size(); ++sample)
            fit.patient_slopes.push_back({static_cast<float>(stream.normal()), sample == 0 ? 100.0F : 1.0F});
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

class FitPage : public testing::Test {
protected:
    FitPage() {
        method.fit = noise_fit;
        method.has_patient_slopes = true;
    }

    Method method = *find_method("fixed");
    const Procedure procedure{method};
    const ScratchFolder folder;
};

TEST_F(FitPage, OpensWithAHeavyLossOfCells) {
    const CohortInput input = named_input("", 20, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});

    const Page page = fit_page({input, procedure, analysis});

    EXPECT_TRUE(std::get<Paragraph>(page.sections.at(0).blocks.at(0))
                    .text.starts_with("50% of the cells were left out"));
}

TEST_F(FitPage, IsDrawnOfflineAndKeepsTextAsText) {
    const auto browser = Browser::start();
    if (!browser) GTEST_SKIP() << "there is no chromium on the PATH";
    const std::string markup = "</script><img src=x>";
    CohortInput input = named_input(markup, 100, 3);
    const Analysis analysis = analyse(input.cohort, procedure, {});
    const Calibration calibration = check_calibration(input.cohort, procedure, analysis, {10, 10});
    const Page page = fit_page({input, procedure, analysis, &calibration, markup, markup, "1.0"});
    write_page(page, folder / "report.html");

    browser->open(folder / "report.html");
    browser->evaluate(R"(
        window.all = (selector) => [...document.querySelectorAll(selector)];
        (async () => {
            while (all("[aria-busy=true]").length > 0) await new Promise((done) => setTimeout(done, 50));
        })())");

    EXPECT_EQ(browser->evaluate(R"(all("h2").length)"), "7");
    EXPECT_EQ(browser->evaluate(
                  R"(all(".canvas").filter((canvas) => canvas.querySelector(".x2y2 .point")).length)"),
              "4");
    EXPECT_EQ(browser->evaluate(R"(all("img").length)"), "0");
    EXPECT_EQ(browser->evaluate(R"(all("td")[0].textContent.slice(0, 20))"), markup);
    EXPECT_EQ(
        browser->evaluate(R"(all("svg text").some((text) => text.textContent == "</script><img src=x>0"))"),
        "true");
    EXPECT_EQ(browser->evaluate(R"(all(".warning")[0].textContent)"),
              warnings_of(input.cohort, analysis).at(0));
    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
    EXPECT_EQ(browser->requests, std::vector{"file://" + (folder / "report.html").string()});
}

TEST_F(FitPage, StaysSmallAndKeepsTheStrongestCalls) {
    const CohortInput input = named_input("", 20'000, 16);
    const Analysis analysis = analyse(input.cohort, procedure, {});
    write_page({}, folder / "empty.html");

    const Page page = fit_page({input, procedure, analysis});

    write_page(page, folder / "report.html");
    EXPECT_LT(file_size(folder / "report.html") - file_size(folder / "empty.html"), 500'000);
    EXPECT_FALSE(is_page(folder / "report.html")) << "a study's report could replace it unasked";
    const auto figures = blocks_of<Figure>(page);
    const std::size_t best = analysis.leading.front();
    const std::uint32_t index = analysis.pair_of(best).index;
    const Plot& volcano = std::get<Plot>(figures.at(2).rows.at(index / 4).panels.at(index % 4).content);
    EXPECT_EQ(volcano.series.back().x.at(0), analysis.tests[best].estimate);
    EXPECT_TRUE(
        volcano.series.back().labels[0].starts_with(std::to_string(analysis.gene_of(best)) + " near"));
    const Plot& slopes = std::get<Plot>(figures.at(3).rows[0].panels[0].content);
    EXPECT_EQ(slopes.series.at(0).labels, (std::vector<std::string>{"1", "2", "3"}));
    EXPECT_EQ(slopes.series.at(1).y.at(3), analysis.slopes_of(0)[7].slope);
}

}  // namespace
}  // namespace spide::test
