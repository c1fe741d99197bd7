#include "spide/io/cohort_input.hpp"

#include "spide/io/cohort_folder.hpp"

namespace spide {

CohortInput read_cohort(const std::filesystem::path& path, const CohortReadOptions& options) {
    CohortInput input;
    input.cohort = read_cohort_folder(path, options);
    input.matrix = "matrix.mtx.gz";
    input.columns = {"cell_id", "sample_id", "", "condition", "cell_type", "x", "y", ""};
    input.sections.assign(input.cohort.samples.size(), {""});
    input.strata = {""};
    return input;
}

}  // namespace spide
