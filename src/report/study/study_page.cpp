#include "spide/report/study_page.hpp"

#include <fmt/format.h>

#include <set>

#include "report/study/findings.hpp"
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

/// Those that follow Results::fdr.
std::vector<Section> sections_at_level(const Results& results) {
    std::vector<Section> sections;
    for (const auto make : {overview_section, calibration_section, power_section, stress_section,
                            combiner_section, paired_section, imaging_section}) {
        sections.push_back(make(results));
    }
    return sections;
}

}  // namespace

std::string study_findings(const Study& study, const StoreContents& store) {
    std::string text;
    for (const std::string& paragraph : findings_of(results_of(study, store))) text += paragraph + "\n\n";
    return text;
}

Page study_page(StoreContents store, std::string_view name, std::string_view version) {
    const Study study(store.scenario(), name);
    if (!store.tables_current) store.tables = study.tables(store.records);
    const Results results = results_of(study, store);

    Page page{"Simulation study: " + std::filesystem::path(name).stem().string(), results.outline.description,
              arms_of(results), sections_at_level(results)};
    for (const double fdr : results.outline.fdr) {
        page.levels.push_back({fmt::format("{}", fdr),
                               fdr == results.fdr ? std::vector<Section>{}
                                                  : sections_at_level({study, store, results.outline, fdr})});
    }
    page.sections.push_back(time_section(results));
    page.sections.push_back(simulator_section(results));
    page.sections.push_back(provenance_section(results, version));
    return page;
}

}  // namespace spide::report
