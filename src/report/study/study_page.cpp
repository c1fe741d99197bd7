#include "spide/report/study_page.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "report/study/sections.hpp"

namespace spide::report {
namespace {

/// The scenario's arms, so that colours do not depend on what is done yet, then any that tables add.
std::vector<std::string> arms_of(const Results& results) {
    std::vector<std::string> arms;
    std::set<std::string> known;
    const auto add = [&](const std::string& name) {
        if (known.insert(name).second) arms.push_back(name);
    };
    for (const Outline::Family& family : results.outline.families) {
        for (const Outline::Arm& arm : family.arms) add(arm.name);
    }
    const TableView imaging(results.store.tables, "msi_roi");
    for (std::size_t row = 0; row < imaging.n_rows(); ++row) add(imaging.text(row, "method"));
    return arms;
}

}  // namespace

Page study_page(StoreContents store, std::string_view name, std::string_view version) {
    const Study study(store.scenario(), name);
    if (!store.tables_current) store.tables = study.tables(store.records);
    Results results{study, store, outline_of(study)};
    results.fdr = std::ranges::min(results.outline.fdr, {},
                                   [](double level) { return std::abs(std::log(level / nominal_alpha)); });

    Page page{"Simulation study: " + std::filesystem::path(name).stem().string(), results.outline.description,
              arms_of(results)};
    for (const auto make :
         {overview_section, simulator_section, calibration_section, power_section, stress_section,
          combiner_section, time_section, paired_section, imaging_section}) {
        page.sections.push_back(make(results));
    }
    page.sections.push_back(provenance_section(results, version));
    return page;
}

}  // namespace spide::report
