#include "study/cohort/job_data.hpp"

#include "spide/io/csv.hpp"
#include "spide/simulate/effect_parameters.hpp"
#include "spide/simulate/true_effects.hpp"
#include "study/cohort/estimation.hpp"
#include "study/cohort/targets.hpp"
#include "study/sources/cohort_bytes.hpp"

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

JobData::JobData(const Task& task, const JobContext& job, const SimulatedCohort& data,
                 std::vector<double> sigma)
    : task_(task), job_(job), sigma_(std::move(sigma)), data_(data) {
    if (task.generator()) digest_ = digest_of(data_);
}

Record JobData::score(const Fit& fit, const Method& method) const {
    // Several bandwidths leave no one slope to aim at, unless each row names its own.
    const bool has_aim = sigma_.size() == 1 || fit.own_column("sigma");
    const auto effects = true_estimates(data_, fit, has_aim ? sigma_ : std::vector{planted_sigma()});
    if (!fit.gene_sets.empty()) return score_sets(fit, effects);

    ScoreOptions options = options_for(fit.pairs, effects);
    options.has_df_methods = method.has_df_methods;
    if (method.estimates_slopes && has_aim) options.effects = effects;
    if (const OwnColumn* leads = fit.own_column("lead")) options.leads = leads->values;
    std::vector<LevelTests> levels;
    for (const Fit& table : fit.further) {
        if (table.comparison.kind == Comparison::Kind::level)
            levels.push_back({test_triplets(table, {}), true_estimates(data_, table, sigma_)});
    }
    options.levels = levels;
    return finished(score_fit(fit, data_.truth, options));
}

Record JobData::score(std::span<const TypePair> pairs, std::span<const TripletTest> tests) const {
    const auto& [cohort, truth] = data_;
    const double sigma = sigma_.size() == 1 ? sigma_.front() : planted_sigma();
    const auto effects = spread_effects(true_effects(cohort, truth, sigma), truth.genes.size(), pairs);
    ScoreOptions options = options_for(pairs, effects);
    if (sigma_.size() <= 1) options.effects = effects;
    return finished(score_tests(pairs, tests, truth, options));
}

Record JobData::score_sets(const Fit& fit, std::span<const double> gene_effects) const {
    const Truth truth = truth_of_sets(data_, fit.pairs, gene_effects);
    const auto effects = spread_effects(truth.effects, truth.genes.size(), fit.pairs);
    Fit of_sets{truth.genes.size(), fit.pairs, std::vector<BandwidthFit>(1), Gate::own};
    for (const SetTest& test : fit.gene_sets) {
        of_sets.bandwidths[0].triplets.push_back(test.estimate);
        of_sets.q.push_back(test.q);
    }
    return finished(score_fit(of_sets, truth, {task_.fdr, false, task_.keep_statistics, effects}));
}

double JobData::planted_sigma() const {
    return data_.truth.sigma.value_or(EffectParameters{}.effect_sigma);
}

ScoreOptions JobData::options_for(std::span<const TypePair> pairs, std::span<const double> effects) const {
    ScoreOptions options{task_.fdr, false, task_.keep_statistics};
    if (!job_.site.triplets.empty())
        options.show = [this, pairs, effects](auto tests) {
            write_triplets(job_, data_, pairs, tests, effects);
        };
    return options;
}

Record JobData::finished(Record record) const {
    record.metrics["n_cells"] = static_cast<double>(data_.cohort.cells.size());
    record.data_digest = digest_;
    if (task_.generator()) record.metrics["n_effects"] = static_cast<double>(data_.truth.effects.size());
    return record;
}

}  // namespace spide::study
