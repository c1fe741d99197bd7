#include "spide/analysis/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/null_tally.hpp"
#include "spide/data/count_summary.hpp"

namespace spide {
namespace {

constexpr double shift_call_limit = 0.10;
constexpr double permutation_call_limit = 0.07;

/// genes × types
std::vector<double> totals_by_type(const Cohort& cohort) {
    const CountSummary summary = summarise_counts(cohort);
    std::vector<double> totals;
    for (std::size_t gene = 0; gene < cohort.counts.n_genes(); ++gene) {
        for (const auto& of_type : summary.totals) totals.push_back(static_cast<double>(of_type[gene]));
    }
    return totals;
}

/// Goes through the null data sets of one kind after another.
class NullRunner {
public:
    NullRunner(const NullSets& sets, const CheckOptions& options, std::size_t n_refits)
        : sets_(&sets), options_(&options), n_refits_(n_refits) {
        options.on_progress(0, n_refits);
    }

    /// The first tally gets the main table, and a second one the pooled test's.
    void run(NullKind kind, std::size_t n_sets, bool may_stop, std::span<NullTally> tallies) {
        const auto is_settled = [](const NullTally& tally) {
            return tally.result().verdict() <= CheckVerdict::conservative;
        };
        for (std::uint32_t n_done = 0; n_done < n_sets;) {
            const NullOutcome outcome = outcome_of({kind, n_done++}, n_sets);
            tallies.front().add(outcome.main);
            if (tallies.size() > 1) tallies.back().add(outcome.pooled);
            if (may_stop && n_done > check_round && n_done % check_round == 0 &&
                std::ranges::all_of(tallies, is_settled))
                n_refits_ -= std::exchange(n_sets, n_done) - n_done;
            options_->on_progress(++n_all_done_, n_refits_);
        }
    }

private:
    [[nodiscard]] NullOutcome outcome_of(NullSet set, std::size_t n_sets) const {
        if (options_->keeper == nullptr) return sets_->fit(set);
        if (auto kept = options_->keeper->find(set, n_sets)) return *std::move(kept);
        NullOutcome outcome = sets_->fit(set);
        options_->keeper->keep(set, outcome);
        return outcome;
    }

    const NullSets* sets_;
    const CheckOptions* options_;
    std::size_t n_refits_;
    std::size_t n_all_done_ = 0;
};

}  // namespace

std::string_view name_of(NullKind kind) {
    return kind == NullKind::toroidal_shift ? "toroidal_shift" : "label_permutation";
}

std::string_view name_of(CheckVerdict verdict) {
    switch (verdict) {
        case CheckVerdict::pass:
            return "pass";
        case CheckVerdict::conservative:
            return "conservative";
        case CheckVerdict::inconclusive:
            return "inconclusive";
        case CheckVerdict::fail:
            break;
    }
    return "fail";
}

CheckVerdict NullResult::verdict() const {
    std::optional<CheckVerdict> of_bands;
    for (const Criterion& band : spread) {
        if (!std::isnan(band.value)) of_bands = std::max(of_bands.value_or(band.verdict), band.verdict);
    }
    return std::max(calls.verdict, of_bands.value_or(CheckVerdict::inconclusive));
}

CheckVerdict Calibration::verdict() const {
    if (nulls.empty()) return CheckVerdict::inconclusive;
    return std::ranges::max_element(nulls, {}, &NullResult::verdict)->verdict();
}

Criterion judge_calls(Proportion with_calls, double limit, bool is_exhaustive) {
    Criterion criterion{with_calls.share(), exact_interval(with_calls, 0.05)};
    const bool are_enough = criterion.interval.high < 2 * limit ||
                            (is_exhaustive && static_cast<double>(with_calls.total) * limit >= 1);
    if (criterion.value <= limit && are_enough) criterion.verdict = CheckVerdict::pass;
    if (criterion.value > limit && criterion.interval.low > check_level)
        criterion.verdict = CheckVerdict::fail;
    return criterion;
}

Criterion judge_spread(double value, Interval interval) {
    const auto [least, most] = spread_limits;
    Criterion criterion{value, interval};
    if (value < least) {
        if (interval.high < 1) criterion.verdict = CheckVerdict::conservative;
    } else if (value > most) {
        if (interval.low > 1) criterion.verdict = CheckVerdict::fail;
    } else if (interval.low > 2 * least - 1 && interval.high < 2 * most - 1) {
        criterion.verdict = CheckVerdict::pass;
    }
    return criterion;
}

Calibration check_calibration(Cohort& whole, const Procedure& procedure, const Analysis& analysis,
                              const CheckOptions& options) {
    // Under other labels an unmeasured gene would have counts in both conditions, and be tested.
    std::optional<Cohort> part = measured_part(whole, analysis.unmeasured);
    Cohort& cohort = part ? *part : whole;
    const auto totals = totals_by_type(cohort);
    // The pooled test has no labels to permute.
    const bool is_pooled = analysis.fit.comparison.kind == Comparison::Kind::pooled;
    const std::size_t n_permutations = is_pooled ? 0 : options.n_permutations;
    const NullSets sets(cohort, procedure, n_permutations);
    const Labellings& labellings = sets.labellings();
    NullRunner runner(sets, options, options.n_maps + labellings.donors.size());

    Calibration calibration;
    if (options.n_maps > 0) {
        NullResult blank{
            .kind = NullKind::toroidal_shift, .is_pooled = is_pooled, .call_limit = shift_call_limit};
        std::vector<NullTally> tallies{{analysis.fit, analysis.tests, totals, blank}};
        blank.is_pooled = true;
        if (!analysis.pooled().empty()) tallies.emplace_back(analysis.fit, analysis.pooled(), totals, blank);
        runner.run(NullKind::toroidal_shift, options.n_maps, options.stops_early, tallies);
        for (const NullTally& tally : tallies) calibration.nulls.push_back(tally.result());
    }
    if (n_permutations > 0) {
        NullTally tally(analysis.fit, analysis.tests, totals,
                        {.kind = NullKind::label_permutation,
                         .is_exhaustive = labellings.are_all,
                         .call_limit = permutation_call_limit});
        // Where the labellings are all that exist, the first few are no random draw.
        runner.run(NullKind::label_permutation, labellings.donors.size(),
                   options.stops_early && !labellings.are_all, {&tally, 1});
        calibration.nulls.push_back(tally.result());
    }
    return calibration;
}

}  // namespace spide
