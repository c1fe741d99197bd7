#pragma once

#include <array>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

/// A standard normal value of a sample is the sum of two, of which paired samples share the second.
struct NormalPart {
    std::size_t owner = 0;  ///< Addresses its streams: the samples are numbered first, and then the patients.
    double weight = 0;
};

using NormalParts = std::array<NormalPart, 2>;

/// A sample's standard normal values for one purpose.
class SampleNormals {
public:
    SampleNormals(Seed seed, Purpose purpose, std::size_t index, const NormalParts& parts)
        : parts_(parts),
          own_(seed, purpose, index, parts[0].owner),
          shared_(seed, purpose, index, parts[1].owner) {}

    [[nodiscard]] double next() {
        const double own = parts_[0].weight * own_.normal();
        return parts_[1].weight == 0 ? own : own + parts_[1].weight * shared_.normal();
    }

private:
    NormalParts parts_;
    Stream own_;
    Stream shared_;
};

/// A sample's place in the design of the cohort.
struct SampleTraits {
    std::size_t stage = 0;  ///< 0 in the reference condition.
    double score = 0;
    std::size_t pair = 0;  ///< Its patient, if the samples are paired.
    std::size_t slide = 0;
    double spillover = 0;
    std::vector<double> covariates = {};
    NormalParts normals = {};

    [[nodiscard]] bool responder() const { return stage > 0; }
};

[[nodiscard]] std::vector<SampleTraits> draw_traits(const CohortParameters& parameters, Seed seed);

/// Of the reference condition, then of the tested one.
[[nodiscard]] std::array<double, 2> mean_scores(std::span<const SampleTraits> traits);

/// Gives the cohort's samples their strata, and a column for each trait in use that a user would know.
void record_traits(const CohortParameters& parameters, std::span<const SampleTraits> traits, Cohort& cohort);

}  // namespace spide
