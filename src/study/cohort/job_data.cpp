#include "study/cohort/job_data.hpp"

#include "spide/io/csv.hpp"
#include "spide/simulate/effect_parameters.hpp"
#include "spide/simulate/true_effects.hpp"
#include "study/cohort/estimation.hpp"
#include "study/sources/cohort_bytes.hpp"
#include "study/sources/draw.hpp"

namespace spide::study {
namespace {

void write_triplets(const JobContext& job, const SimulatedCohort& data, std::span<const TypePair> pairs,
                    std::span<const TripletTest> tests, std::span<const double> effects) {
    constexpr std::array verdicts{"no_effect", "effect", "neither"};
    const auto& [cohort, truth] = data;
    const std::string id = to_string(job.id);
    CsvWriter csv(job.site.triplets_of(job.id));
    csv.row("job", "gene", "index", "niche", "estimate", "se", "t", "df", "p", "q", "status", "effect",
            "truth");
    for (std::size_t i = 0; i < tests.size(); ++i) {
        const TripletTest& test = tests[i];
        const TypePair pair = pairs[i % pairs.size()];
        const Verdict verdict = truth.verdict(i / pairs.size(), pair);
        // A command may test a type against itself, but need not.
        if (pair.index == pair.niche && test.status != TripletStatus::ok && verdict != Verdict::true_call)
            continue;
        csv.row(id, cohort.genes[i / pairs.size()], cohort.types[pair.index], cohort.types[pair.niche],
                test.estimate, test.se, test.t, test.df, test.p, test.q, name_of(test.status), effects[i],
                verdicts.at(static_cast<std::size_t>(verdict)));
    }
    csv.close();
}

}  // namespace

JobData::JobData(const Task& task, const JobContext& job, std::vector<double> sigma)
    : task_(task), job_(job), sigma_(std::move(sigma)), data_(draw_cohort(task, job)) {
    if (task.generator()) digest_ = digest_of(data_);
}

Record JobData::score(const Fit& fit, const Method& method) const {
    return scored(fit.pairs, method.estimates_slopes, [&](ScoreOptions options) {
        options.has_df_methods = method.has_df_methods;
        return score_fit(fit, data_.truth, options);
    });
}

Record JobData::score(std::span<const TypePair> pairs, std::span<const TripletTest> tests) const {
    return scored(pairs, true, [&](const ScoreOptions& options) {
        return score_tests(pairs, tests, data_.truth, options);
    });
}

Record JobData::scored(std::span<const TypePair> pairs, bool estimates_slopes,
                       const std::function<Record(ScoreOptions)>& score_with) const {
    const auto& [cohort, truth] = data_;
    const double sigma =
        sigma_.size() == 1 ? sigma_.front() : truth.sigma.value_or(EffectParameters{}.effect_sigma);
    const auto effects = spread_effects(true_effects(cohort, truth, sigma), truth.genes.size(), pairs);

    ScoreOptions options{task_.fdr, false, task_.keep_statistics};
    // A fit at several bandwidths has no one slope to aim at.
    if (estimates_slopes && sigma_.size() <= 1) options.effects = effects;
    if (!job_.site.triplets.empty())
        options.show = [&](auto tests) { write_triplets(job_, data_, pairs, tests, effects); };
    Record record = score_with(options);
    record.metrics["n_cells"] = static_cast<double>(cohort.cells.size());
    record.data_digest = digest_;
    if (task_.generator()) record.metrics["n_effects"] = static_cast<double>(truth.effects.size());
    return record;
}

}  // namespace spide::study
