#include "browser.hpp"

#include <nlohmann/json.hpp>

namespace spide::test {

void Browser::click(const std::string& script) {
    const auto box = nlohmann::json::parse(evaluate("(" + script + ").getBoundingClientRect().toJSON()"));
    const auto middle = [&](const char* from, const char* to) {
        return (box[from].get<double>() + box[to].get<double>()) / 2;
    };
    click_at(middle("left", "right"), middle("top", "bottom"));
}

void Browser::note_request(const std::string& url) {
    if (!url.starts_with("data:") && !url.starts_with("blob:")) requests.push_back(url);
}

void BrowserTest::SetUp() {
    browser = GetParam() == "chromium" ? start_chromium() : start_firefox();
    if (!browser) GTEST_SKIP() << GetParam() << " is not on the PATH; tools/setup --lint installs it";
}

}  // namespace spide::test
