#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "spide/simulate/cohort.hpp"

namespace spide::study {

/// A cohort's counts, genes, cells, samples and types, to send to another rank. Digests in stores depend on
/// the encoding, so it must never change.
[[nodiscard]] std::string cohort_to_bytes(const Cohort& cohort);
[[nodiscard]] Cohort cohort_from_bytes(std::string_view bytes);

/// A hash of those bytes and of the listed effects.
[[nodiscard]] std::uint64_t digest_of(const SimulatedCohort& data);

}  // namespace spide::study
