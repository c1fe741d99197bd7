#pragma once

#include <span>
#include <string>
#include <string_view>

#include "spide/model/options.hpp"
#include "spide/simulate/cohort_parameters.hpp"
#include "spide/simulate/template.hpp"

namespace spide {

/// What an arm may set.
struct ArmOptions {
    FitOptions fit;
    TestOptions test;
    bool names_sigma = false;
};

/// The defaults, changed by each KEY=VALUE of `--set`; the items of a list are separated by commas.
/// Names, ranges and messages are those of scenarios. All throw InputError.
[[nodiscard]] CohortParameters parse_cohort_parameters(std::span<const std::string> assignments);
[[nodiscard]] TemplateParameters parse_template_parameters(std::span<const std::string> assignments);
/// An option that `method` ignores is refused.
[[nodiscard]] ArmOptions parse_arm_options(std::string_view method, std::span<const std::string> assignments);

/// For `--help`: a line for each key, with its default and its meaning.
[[nodiscard]] std::string describe_cohort_parameters();
[[nodiscard]] std::string describe_arm_options();

}  // namespace spide
