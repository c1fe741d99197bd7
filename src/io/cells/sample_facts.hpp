#pragma once

#include "io/cells/column_choice.hpp"
#include "io/cells/levels.hpp"

namespace spide {

/// The samples of a cohort, as the tables know them.
struct KeptSamples {
    JoinedColumn column;
    std::vector<std::uint32_t> levels;  ///< Of `column`, for each of Cohort::samples.
    Records cells;
};

/// Numeric if every sample has a number, and categorical if none has. Throws InputError if the column is
/// unknown, mixes the two, varies within a sample or is missing for one.
[[nodiscard]] SampleColumn read_covariate(const ColumnChoice& choice, const std::string& name,
                                          const KeptSamples& samples);

/// Throws InputError if a column such as `patient` says that two samples are of one patient, and the strata
/// do not pair them: they would count as independent.
void refuse_shared_patients(const ColumnChoice& choice, const KeptSamples& samples, const Cohort& cohort,
                            bool strata_declined);

}  // namespace spide
