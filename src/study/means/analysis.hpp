#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "spide/simulate/roi_means.hpp"

// The tests and the strata of Simulation 2 of Rogers et al. (2026).

namespace spide::study {

enum class MeansTest {
    mixed,
    t,           ///< On the two cells concerned: pooled between subjects, and within them paired.
    no_subject,  ///< Least squares on all samples.
};

/// What counts as a replicate.
enum class Replicates { means, pixels };

/// What the mixed model's t is referred to. The published test of pixels used the normal distribution.
enum class Reference { satterthwaite, normal };

struct MeansArm {
    Replicates unit = Replicates::means;
    Reference distribution = Reference::satterthwaite;
};

/// A is treated against control in the second tissue, and B the second tissue against the first in the
/// treated.
inline constexpr std::array<std::string_view, 2> hypotheses{"A", "B"};

/// For each hypothesis, each feature's p-value. Samples are as in roi_means_labels. `pixel_sds` are read only
/// with pixels as replicates, where both t tests are pooled.
[[nodiscard]] std::array<std::vector<double>, 2> test_hypotheses(MeansTest test, const MeansArm& arm,
                                                                 const linear::FeatureTable& means,
                                                                 const linear::FeatureTable& pixel_sds);

enum class VarianceStratum { technical, biological, neither };

/// By the mixed model's estimates from the means: in each half of the features, the twentieth of all whose
/// ICC is nearest to 0.25 among those below 0.5, and to 0.75 among the rest.
[[nodiscard]] std::vector<VarianceStratum> choose_strata(const linear::FeatureTable& means);

}  // namespace spide::study
