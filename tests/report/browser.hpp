#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace spide::test {

/// A headless browser from the PATH, with a window of 1,400 × 900 pixels and a profile of its own.
class Browser {
public:
    Browser() = default;
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;
    virtual ~Browser() = default;

    /// Returns once the file's scripts have run.
    virtual void open(const std::filesystem::path& file) = 0;
    /// As the button does. Returns once the file's scripts have run again.
    virtual void go_back() = 0;
    /// With the mouse, in the middle of the element that `script` gives.
    void click(const std::string& script);
    virtual void press_tab() = 0;
    /// Makes the window as narrow as a phone's: 375 pixels.
    virtual void narrow() = 0;
    /// The value of a script, awaited: a string as it is, and anything else as JSON. Throws if the script
    /// does.
    virtual std::string evaluate(const std::string& script) = 0;

    /// Every exception, and all that was logged, such as a request that the page's policy blocked.
    std::vector<std::string> complaints;
    /// Every address asked for, but for the opened file, `data:` and `blob:`. Firefox tells of no files at
    /// all.
    std::vector<std::string> requests;

protected:
    void note_request(const std::string& url);

    ScratchFolder profile_;

private:
    virtual void click_at(double x, double y) = 0;
};

/// Each gives null if its browser is not installed.
[[nodiscard]] std::unique_ptr<Browser> start_chromium();
[[nodiscard]] std::unique_ptr<Browser> start_firefox();

/// Runs a test in each browser, and skips it in one that is not installed.
class BrowserTest : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override;

    std::unique_ptr<Browser> browser;
};

#define SPIDE_IN_EACH_BROWSER(Suite)                                                  \
    INSTANTIATE_TEST_SUITE_P(Browsers, Suite, testing::Values("chromium", "firefox"), \
                             [](const auto& each) { return each.param; })

}  // namespace spide::test
