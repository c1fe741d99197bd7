#pragma once

#include <filesystem>
#include <vector>

#include "spide/io/cohort_input.hpp"

namespace spide::test {

struct VendorCohort {
    std::vector<std::filesystem::path> folders;
    CohortReadOptions options;  ///< With types.csv and clinical.csv.
};

/// Writes each sample as a folder of Xenium, CosMx or MERSCOPE, called slide0, slide1 and so on. Each has the
/// same ids, a control probe, and its table of cells in reverse order. A CosMx pixel is 0.125 µm, which loses
/// no digit.
VendorCohort write_vendor_cohort(const std::filesystem::path& root, const Cohort& cohort,
                                 CohortFormat vendor);

}  // namespace spide::test
