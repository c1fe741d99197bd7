#pragma once

#include <cstddef>

#include "spide/simulate/cohort.hpp"
#include "spide/simulate/effect_parameters.hpp"

namespace spide {

// A template is a real cohort that serves as a source of data sets. Its own conditions are ignored.

/// Part of the hash of a job on a template. Raise it when the same arguments give other data.
inline constexpr int template_version = 1;

struct TemplateParameters {
    EffectParameters effects = {};
    /// A log fold change of the tested condition in the first index type, whatever the neighbours.
    double beta_ct = 0;
    std::size_t n_flat = 30;  ///< Genes that have it, among the same pool as the effects but not among those.
};

struct Blocks {
    std::size_t columns = 1;
    std::size_t rows = 1;
};

/// Cuts each section into columns along x, and each column into rows along y, with numbers of cells that
/// differ by at most one. Each block is a sample, in the stratum of the sample that it came from. Cells keep
/// their order. Throws InputError if a block would be empty.
[[nodiscard]] Cohort cut_into_blocks(Cohort cohort, Blocks blocks);

/// Throws the InputError that plant_in_template would, at the cost of one look at the cells.
void check_template(const Cohort& cohort, const TemplateParameters& parameters);

/// Gives half of each stratum's samples the tested condition, at random, and plants effects by binomial
/// thinning. In an index cell a responsive gene keeps each count with a chance proportional to
/// exp(±effect · z / 2), which is 1 at its highest in the sample; the sign is + in the tested condition.
/// All else stays as it is. The result depends on the arguments alone, not on the number of threads.
[[nodiscard]] SimulatedCohort plant_in_template(const Cohort& cohort, const TemplateParameters& parameters,
                                                Seed seed);

}  // namespace spide
