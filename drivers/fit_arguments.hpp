#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "spide/analysis/calibration.hpp"
#include "spide/io/cohort_input.hpp"
#include "spide/study/cohort_settings.hpp"

namespace spide::cli {

struct FitArguments {
    std::vector<std::filesystem::path> inputs;
    std::string out;
    bool force = false;
    CohortReadOptions read;
    const Method* method = nullptr;
    ArmOptions arm;
    std::string gene_sets;
    Seed seed{1};
    AnalysisOptions analysis;
    bool checks = false;
    CheckOptions check;

    /// With the covariates that were read into the cohort.
    [[nodiscard]] Procedure procedure_for(const Cohort& cohort) const;
};

/// It opens no file.
[[nodiscard]] FitArguments parse_fit(Arguments arguments);

}  // namespace spide::cli
