#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace spide::test {

/// Headless Chromium from the PATH, driven through the DevTools protocol on a pair of pipes.
class Browser {
public:
    /// Null if there is no Chromium.
    [[nodiscard]] static std::unique_ptr<Browser> start();
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;
    ~Browser();

    /// Returns once the file's scripts have run.
    void open(const std::filesystem::path& file);
    /// As the button does. Returns once the file's scripts have run again.
    void go_back();
    /// With the mouse, in the middle of the element that `script` gives.
    void click(const std::string& script);
    void press_tab();
    /// The value of a script, awaited and turned into text. Throws if the script does.
    std::string evaluate(const std::string& script);

    /// Every exception, and all that was logged, such as a request that the page's policy blocked.
    std::vector<std::string> complaints;
    /// Every address asked for, but for `data:` and `blob:`.
    std::vector<std::string> requests;

private:
    struct Protocol;
    Browser() = default;

    ScratchFolder profile_;
    pid_t pid_ = 0;
    std::unique_ptr<Protocol> protocol_;
};

}  // namespace spide::test
