#pragma once

#include <span>
#include <vector>

#include "model/patients/index_model.hpp"
#include "numerics/packed.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// One patient's slopes on all covariates, for a tile of genes: one scoring step from the slopes that all
/// patients share, less those. The matrices are packed.
template <class Entry>
struct PatientSlope {
    /// The parts of the given patient's `size(n)` entries.
    PatientSlope(std::span<Entry> entries, std::size_t n, std::size_t patient)
        : slope(entries.subspan(patient * size(n), n)),
          model_variance(entries.subspan(patient * size(n) + n, packed_size(n))),
          variance(entries.subspan(patient * size(n) + n + packed_size(n), packed_size(n))) {}

    [[nodiscard]] static constexpr std::size_t size(std::size_t n) { return n + 2 * packed_size(n); }

    std::span<Entry> slope;
    std::span<Entry> model_variance;  ///< The inverse of the information. It weighs the patient.
    /// Half the model's and half the sandwich estimate. Dividing by it keeps the tails of a sparse gene's
    /// statistic light.
    std::span<Entry> variance;
};

struct PatientSlopes {
    [[nodiscard]] PatientSlope<Doubles> operator[](std::size_t patient) {
        return {entries, n_slopes, patient};
    }
    [[nodiscard]] PatientSlope<const Doubles> operator[](std::size_t patient) const {
        return {entries, n_slopes, patient};
    }
    [[nodiscard]] std::size_t n_patients() const {
        return entries.size() / PatientSlope<Doubles>::size(n_slopes);
    }

    std::size_t n_slopes = 0;
    /// In double precision, since a patient's variances can span more orders of magnitude than single has.
    std::vector<Doubles> entries;
    /// Only a ridge determines some directions, as when a patient has fewer cells than there are slopes.
    /// There the slope is 0, however large its variance. This sums the ratio of the two variances over them.
    Doubles idle_variance{};
};

/// Of each patient of the model. It reuses the memory of `slopes`.
void patient_slopes(const IndexModel& index, std::size_t tile, const TileFit& fit, PatientSlopes& slopes);

/// The same with the shared slopes added, as users see them: patients × covariates, patient after patient.
[[nodiscard]] std::vector<Lanes<SampleSlope>> reported_slopes(const IndexModel& index, std::size_t tile,
                                                              const TileFit& fit);

}  // namespace spide
