#include "spide/analysis/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/null_tally.hpp"
#include "spide/data/count_summary.hpp"
#include "spide/error.hpp"
#include "spide/model/labellings.hpp"
#include "spide/niche/toroidal_shift.hpp"
#include "spide/numerics/parallel.hpp"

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

/// Puts a part of the cohort back at the end of the scope.
template <class Part>
class Restore {
public:
    explicit Restore(Part& part) : part_(part), saved_(part) {}
    Restore(const Restore&) = delete;
    Restore& operator=(const Restore&) = delete;
    ~Restore() { part_ = std::move(saved_); }

private:
    Part& part_;
    Part saved_;
};

struct Tests {
    std::vector<TripletTest> main;
    std::vector<TripletTest> pooled;  ///< If that is a further table.
};

/// Gives each sample the condition of its donor in `real`.
void relabel(const Donors& donors, std::span<const Sample> real,
             const std::optional<SampleColumn>& real_column, Cohort& cohort) {
    for (std::size_t i = 0; i < donors.size(); ++i) cohort.samples[i].responder = real[donors[i]].responder;
    if (!real_column) return;
    const auto move_values = [&]<class Values>(const Values& values) {
        auto& column = *std::ranges::find(cohort.sample_columns, condition_column, &SampleColumn::name);
        std::ranges::transform(donors, std::get<Values>(column.values).begin(),
                               [&](std::uint32_t donor) { return values[donor]; });
    };
    std::visit(move_values, real_column->values);
}

Tests refit(const Cohort& cohort, const Procedure& procedure) {
    try {
        const Fit fit = procedure.method.fit(cohort, procedure.fit, procedure.seed);
        Tests tests{test_triplets(fit, procedure.test, check_level), {}};
        if (!fit.further.empty() && fit.further.back().comparison.kind == Comparison::Kind::pooled)
            tests.pooled = test_triplets(fit.further.back(), {});
        return tests;
    } catch (const InputError&) {
        // The options suited the real data, so the method refuses this null data set. It is counted.
        return {};
    }
}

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
    const SampleColumn* const column = find_sample_column(cohort, condition_column);
    std::vector<SampleLabel> labels;
    for (const double value : condition_values(cohort, column))
        labels.push_back({value, cohort.samples[labels.size()].stratum});
    const Labellings labellings = other_labellings(
        labels, n_permutations, {procedure.seed, Purpose::label_permutation}, Shuffle::balanced);
    const std::size_t n_refits = options.n_maps + labellings.donors.size();
    std::size_t n_done = 0;
    options.on_progress(n_done, n_refits);

    Calibration calibration;
    if (options.n_maps > 0) {
        const Restore restore(cohort.density_donors);
        NullResult blank{
            .kind = NullKind::toroidal_shift, .is_pooled = is_pooled, .call_limit = shift_call_limit};
        std::vector<NullTally> tallies{{analysis.fit, analysis.tests, totals, blank}};
        blank.is_pooled = true;
        if (!analysis.pooled().empty()) tallies.emplace_back(analysis.fit, analysis.pooled(), totals, blank);
        for (std::size_t map = 0; map < options.n_maps; ++map) {
            const auto shifts = balanced_shifts(cohort, {procedure.seed, Purpose::toroidal_shift, map});
            cohort.density_donors = toroidal_donors(cohort.cells, shifts);
            const Tests tests = refit(cohort, procedure);
            tallies.front().add(tests.main);
            if (tallies.size() > 1) tallies.back().add(tests.pooled);
            options.on_progress(++n_done, n_refits);
        }
        for (const NullTally& tally : tallies) calibration.nulls.push_back(tally.result());
    }
    if (n_permutations > 0) {
        const Restore restore(cohort.samples);
        const Restore restore_columns(cohort.sample_columns);
        const std::vector<Sample> real = cohort.samples;
        const auto real_column = column ? std::optional{*column} : std::nullopt;
        NullTally tally(analysis.fit, analysis.tests, totals,
                        {.kind = NullKind::label_permutation,
                         .is_exhaustive = labellings.are_all,
                         .call_limit = permutation_call_limit});
        for (const Donors& donors : labellings.donors) {
            relabel(donors, real, real_column, cohort);
            tally.add(refit(cohort, procedure).main);
            options.on_progress(++n_done, n_refits);
        }
        calibration.nulls.push_back(tally.result());
    }
    return calibration;
}

}  // namespace spide
