#pragma once

#include "spide/pilot/pilot.hpp"
#include "spide/study/cohort_settings.hpp"
#include "study/parameters/fields.hpp"

namespace spide::study {

/// Part of each of the next three.
[[nodiscard]] const Fields<EffectParameters>& effect_fields();
[[nodiscard]] const Fields<TemplateParameters>& template_fields();
[[nodiscard]] const Fields<PilotParameters>& pilot_fields();
[[nodiscard]] const Fields<CohortParameters>& cohort_fields();
[[nodiscard]] const Fields<FitOptions>& fit_fields();
[[nodiscard]] const Fields<TestOptions>& test_fields();

/// Those of fit_fields() and then those of test_fields().
[[nodiscard]] Parameters arm_parameters();

}  // namespace spide::study
