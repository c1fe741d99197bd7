#pragma once

#include <span>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// One sample's rows in a model of one cell type.
struct Patient {
    std::uint32_t sample = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t n_intercepts = 0;  ///< One for each of its populations.

    [[nodiscard]] std::size_t size() const { return end - begin; }
    /// What its intercepts leave of its cells' degrees of freedom.
    [[nodiscard]] std::size_t n_free() const { return size() - n_intercepts; }
};

/// What a test between patients knows of one.
struct PatientLabel {
    bool responder = false;
    std::uint32_t stratum = 0;  ///< Its Sample::stratum, renumbered from 0 among the patients at hand.
};

[[nodiscard]] std::vector<PatientLabel> labels_of(const Cohort& cohort, std::span<const Patient> patients);

[[nodiscard]] std::size_t count_strata(std::span<const PatientLabel> patients);

/// The precision of a difference between the conditions within strata, if each patient has unit variance.
/// It is 0 if no stratum holds both conditions.
[[nodiscard]] double contrast_precision(std::span<const PatientLabel> patients);

/// Throws InputError if the cohort has strata and none holds both conditions.
void check_strata(const Cohort& cohort);

}  // namespace spide
