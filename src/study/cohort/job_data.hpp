#pragma once

#include <span>
#include <vector>

#include "spide/model/methods.hpp"
#include "spide/simulate/cohort.hpp"
#include "study/cohort/score.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// A job's cohort for its method, and the truth, which it keeps to itself and scores against.
class JobData {
public:
    /// `data` must outlive it. `sigma` holds the bandwidths of the method's estimates, and is empty if they
    /// are unknown.
    JobData(const Task& task, const JobContext& job, const SimulatedCohort& data, std::vector<double> sigma);

    [[nodiscard]] const Cohort& cohort() const { return data_.cohort; }

    /// Neither needs the counts. Both also write the job's triplets, if its site asks for them. A fit that
    /// tests gene sets is scored on those alone, and writes none.
    [[nodiscard]] Record score(const Fit& fit, const Method& method) const;
    [[nodiscard]] Record score(std::span<const TypePair> pairs, std::span<const TripletTest> tests) const;

private:
    /// Each set counts as a gene.
    [[nodiscard]] Record score_sets(const Fit& fit, std::span<const double> gene_effects) const;
    [[nodiscard]] double planted_sigma() const;
    /// Both arguments must outlive the result.
    [[nodiscard]] ScoreOptions options_for(std::span<const TypePair> pairs,
                                           std::span<const double> effects) const;
    [[nodiscard]] Record finished(Record record) const;

    const Task& task_;
    const JobContext& job_;
    std::vector<double> sigma_;
    const SimulatedCohort& data_;
    std::uint64_t digest_ = 0;
};

}  // namespace spide::study
