#pragma once

#include <filesystem>
#include <vector>

#include "spide/report/fit_page.hpp"

namespace spide::cli {

/// The files of `spide fit` in the folder of --out.
class FitOutputs {
public:
    /// Throws InputError if the folder holds one of them, unless `force` is set.
    FitOutputs(std::filesystem::path folder, bool force);

    /// Removes all files of an earlier fit, so that none is left beside those of this one, and writes these.
    void write_results(const report::FitReport& results);
    /// Adds what the check found.
    void write_check(const report::FitReport& results);

    [[nodiscard]] const std::vector<std::string_view>& written() const { return written_; }

private:
    std::filesystem::path folder_;
    std::vector<std::string_view> written_;
};

}  // namespace spide::cli
