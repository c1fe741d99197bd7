#include "spide/report/image_pages.hpp"

#include <gtest/gtest.h>

#include "browser.hpp"
#include "studies.hpp"
#include "support/imaging_study.hpp"
#include "support/msi_case.hpp"

namespace spide::test {
namespace {

using namespace report;

std::size_t n_panels(const Page& page, std::string_view title) {
    std::size_t n = 0;
    for (const Figure& figure : blocks_of<Figure>(page)) {
        for (const PanelRow& row : figure.rows) n += figure.title.starts_with(title) ? row.panels.size() : 0;
    }
    return n;
}

using ImagePages = BrowserTest;
SPIDE_IN_EACH_BROWSER(ImagePages);

TEST_P(ImagePages, AreDrawnOfflineAndKeepTextAsText) {
    const ScratchFolder folder;
    const std::string markup = "</script><img src=x>";
    write_imaging_study(folder.path(), {.n_features = 30, .width = 12, .height = 10, .effect = 60}, Seed{1});
    compare::Sheet sheet = sheet_of_tissues(folder.path());
    sheet.rows[0].name = sheet.design.contrasts[0].name = sheet.design.conditions[0] = markup;
    const compare::Results results = compare_images(sheet, plain_means(compare::RoiSource::mask));
    const Markers markers{{0}, {}};
    Page page = compare_page(results, {markup, markup, "1.0"});
    const Page of_segment =
        segment_page(narrow_image(), std::array{segment(narrow_image(), markers, {.k = 3})}, markers,
                     {markup, markup, "1.0"});
    page.sections.insert(page.sections.end(), of_segment.sections.begin(), of_segment.sections.end());
    write_page(page, folder / "report.html");

    browser->open(folder / "report.html");
    browser->evaluate(R"((async () => {
        while (document.querySelector("[aria-busy=true]")) await new Promise((done) => setTimeout(done, 50));
    })())");

    EXPECT_EQ(n_panels(page, "Each sample's ROI"), 16);
    EXPECT_EQ(n_panels(page, "Volcano"), 5);
    EXPECT_GE(n_panels(page, "The samples of each hit"), 6);
    EXPECT_EQ(n_panels(page, "Mass offsets") + n_panels(page, "Each pixel's class"), 2);
    EXPECT_EQ(results.needed.size(), 10);
    EXPECT_EQ(browser->evaluate(R"js([...document.querySelectorAll(".canvas")].filter(
                  (canvas) => canvas.querySelector(".x2y2 :is(.point, .hm image)")).length)js"),
              std::to_string(blocks_of<Figure>(page).size()));
    EXPECT_EQ(browser->evaluate(R"(document.querySelectorAll("img").length)"), "0");
    EXPECT_EQ(browser->complaints, std::vector<std::string>{});
    // Two by two cells, of which the upper right is outlined.
    EXPECT_EQ(browser->evaluate(R"((({x, y}) => `${x} ${y}`)(
                  outlineTrace({x: {names: [1, 2]}, y: {names: [1, 2]}, outlined: [0, 1, 0, 0]})))"),
              "0.5,0.5,,0.5,1.5,,1.5,1.5,,0.5,1.5, -0.5,0.5,,-0.5,-0.5,,-0.5,0.5,,0.5,0.5,");
}

TEST(Thumbnails, AreBoundedAndKeepEvenTheSmallestRoi) {
    std::vector<Pixel> pixels;
    std::vector<double> values;
    for (int x = 0; x < 40; ++x) {
        for (int y = 0; y < 20; ++y) {
            pixels.push_back({50 * x - 1000, 50 * y});
            values.push_back(x < 20 ? 3 : 7);
        }
    }
    const std::vector<std::size_t> roi{0};

    const Thumbnail whole = Frame(pixels, 4).brightness(values, roi);
    const Thumbnail close = Frame(pixels, 4, roi).brightness(values, roi);

    EXPECT_EQ(whole.x, (std::vector<std::int64_t>{-1000, -500, 0, 500}));
    EXPECT_TRUE(std::isnan(whole.values[0]));
    EXPECT_EQ(std::vector(&whole.values[4], &whole.values[8]), (std::vector<float>{0, 0, 1, 1}));
    EXPECT_EQ(std::count(whole.outlined.begin(), whole.outlined.end(), true), 1);
    EXPECT_TRUE(whole.outlined[4]);
    EXPECT_EQ(close.y, (std::vector<std::int64_t>{-50, 0, 50}));
    EXPECT_TRUE(close.outlined[4]);
}

}  // namespace
}  // namespace spide::test
