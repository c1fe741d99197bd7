#pragma once

#include "spide/report/image_pages.hpp"
#include "spide/study/patient_plan.hpp"

namespace spide::report {

/// The report of `spide plan`. `notes` say what was read. It simulates one cohort of the pilot's size.
[[nodiscard]] Page plan_page(const PatientPlan& plan, const PlanResults& results,
                             std::span<const std::string> notes, const Invocation& invocation);

}  // namespace spide::report
