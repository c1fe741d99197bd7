#pragma once

#include <cstdint>
#include <vector>

#include "model/patients/patient_labels.hpp"
#include "spide/niche/density.hpp"

namespace spide {

/// Slopes on one niche: genes × patients, gene after gene. NaN where a patient has no slope.
struct NicheSlopes {
    std::vector<float> slopes;
    /// The model's, raised by the patient's factor for residuals that are correlated in space.
    std::vector<float> variances;
};

struct OneStepSlopes {
    std::vector<Patient> patients;
    std::vector<NicheSlopes> niches;
    std::vector<std::uint8_t> failed;  ///< For each gene, whether its shared fit failed.
};

/// The first stage of `slopes`. Each gene is fitted over `cells`, which are of one type, and each patient's
/// slopes are one scoring step from that fit. The first `n_niches` covariates are the niches; any others keep
/// their shared coefficient. Residuals are summed over squares of the given side in each section, for a
/// sandwich variance.
[[nodiscard]] OneStepSlopes one_step_slopes(const Cohort& cohort, const NicheDensities& covariates,
                                            std::size_t n_niches, std::vector<std::uint32_t> cells,
                                            double square_side);

}  // namespace spide
