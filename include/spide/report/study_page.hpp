#pragma once

#include <string>
#include <string_view>

#include "spide/report/page.hpp"
#include "spide/store/store.hpp"
#include "spide/study/study.hpp"

namespace spide::report {

/// The report of a study, whole or partial. `name` is the store's, and `version` this program's.
/// It draws one data set again, on this thread's OpenMP team. docs/report.md lists what it shows.
[[nodiscard]] Page study_page(StoreContents store, std::string_view name, std::string_view version);

/// The paragraphs that the report opens with, each followed by an empty line. The store's tables must be the
/// study's, and up to date.
[[nodiscard]] std::string study_findings(const Study& study, const StoreContents& store);

}  // namespace spide::report
