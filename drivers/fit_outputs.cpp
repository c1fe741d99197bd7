#include "fit_outputs.hpp"

#include <fmt/format.h>

#include <array>
#include <functional>

#include "outputs.hpp"
#include "spide/error.hpp"
#include "spide/io/fit_tables.hpp"
#include "spide/io/triplet_table.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view triplets_file = "triplets.csv";
constexpr std::string_view slopes_file = "patient_slopes.csv";
constexpr std::string_view dropout_file = "dropout.csv";
constexpr std::string_view calibration_file = "calibration.csv";
constexpr std::string_view report_file = "report.html";
constexpr std::array all_files{triplets_file, slopes_file, dropout_file, calibration_file, report_file};

}  // namespace

FitOutputs::FitOutputs(fs::path folder, bool force) : folder_(std::move(folder)) {
    for (const std::string_view name : all_files) {
        const fs::path path = folder_ / name;
        std::error_code unreadable;
        if (fs::is_directory(fs::symlink_status(path, unreadable)))
            throw InputError(fmt::format("{} is a folder. Choose another --out.", path.string()));
        refuse_to_overwrite({path}, force);
    }
}

void FitOutputs::write_results(const report::FitReport& results) {
    const Cohort& cohort = results.input.cohort;
    const Analysis& analysis = results.analysis;
    for (const std::string_view name : all_files) fs::remove(folder_ / name);

    std::vector<std::function<void(const fs::path&)>> writers;
    const auto add = [&](std::string_view name, const auto& writer) {
        written_.push_back(name);
        writers.emplace_back(writer);
    };
    add(triplets_file, [&](const fs::path& path) {
        write_triplet_table(path, cohort, analysis.fit, analysis.tests, analysis.fdr);
    });
    if (!analysis.slopes.empty())
        add(slopes_file, [&](const fs::path& path) { write_patient_slopes(path, cohort, analysis); });
    add(dropout_file, [&](const fs::path& path) { write_dropout(path, cohort, analysis); });
    add(report_file, [&](const fs::path& path) { report::write_page(report::fit_page(results), path); });
    parallel_for(writers.size(), [&](std::size_t i) { writers[i](folder_ / written_[i]); });
}

void FitOutputs::write_check(const report::FitReport& results) {
    write_calibration(folder_ / calibration_file, results.input.cohort, results.analysis,
                      *results.calibration);
    written_.push_back(calibration_file);
    report::write_page(report::fit_page(results), folder_ / report_file);
}

}  // namespace spide::cli
