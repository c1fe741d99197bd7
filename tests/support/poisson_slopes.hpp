#pragma once

#include <span>
#include <vector>

#include "spide/data/truth.hpp"
#include "spide/niche/density.hpp"

namespace spide::test {

/// A plain Poisson regression that shares no code with the estimators. In each condition it fits a gene's
/// counts in the index cells by an intercept for each sample and a slope on each type's log(1 + density).
class PoissonSlopes {
public:
    /// Refers to the cohort, in which each sample must be one section.
    PoissonSlopes(const Cohort& cohort, double sigma);

    /// The tested condition's slope minus the reference's.
    [[nodiscard]] double difference(std::size_t gene, TypePair pair) const;

private:
    [[nodiscard]] std::vector<double> slopes(std::size_t gene, std::uint32_t index, bool responder) const;

    const Cohort& cohort_;
    NicheDensities z_;
};

/// Each fitted difference minus the true one, in the direction of the true one, so that neither a shift nor
/// a shrinkage can cancel.
[[nodiscard]] std::vector<double> recovery_errors(const Cohort& cohort, std::span<const TrueEffect> effects,
                                                  double sigma);

/// Expects the mean of independent errors to be within four standard errors of 0, and four standard errors to
/// be below `resolution`.
void expect_unbiased(std::span<const double> errors, double resolution);

}  // namespace spide::test
