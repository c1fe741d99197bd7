#include "spide/analysis/null_sets.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>

#include "numerics/blocks.hpp"
#include "spide/error.hpp"
#include "spide/niche/toroidal_shift.hpp"

namespace spide {
namespace {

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

/// Z² for the normal Z with the same two-sided p-value, so that all degrees of freedom share one scale.
double z_squared(double p) {
    using namespace boost::math::policies;
    const double root =
        boost::math::erfc_inv(std::clamp(p, 1e-300, 1.0), make_policy(promote_double<false>{}));
    return 2 * root * root;
}

NullTable null_table(const Fit& fit, const std::vector<TripletTest>& tests) {
    using enum NullTable::Outcome;
    const std::vector<IndexPairs> indexes = index_pairs(fit);
    NullTable table{std::vector(indexes.size(), untested),
                    std::vector<float>(fit.n_genes * indexes.size(), NAN)};
    parallel_for(indexes.size(), [&](std::size_t k) {
        NullTable::Outcome outcome = untested;
        for (std::size_t gene = 0; gene < fit.n_genes; ++gene) {
            double sum = 0;
            double n_niches = 0;
            for (const TripletTest& test : indexes[k].of(tests, fit, gene)) {
                if (test.status != TripletStatus::ok) continue;
                sum += z_squared(test.p);
                ++n_niches;
                outcome = std::max(outcome, test.called(check_level) ? called : tested);
            }
            if (n_niches > 0) table.squares[gene * indexes.size() + k] = static_cast<float>(sum / n_niches);
        }
        table.indexes[k] = outcome;
    });
    return table;
}

NullOutcome refit(const Cohort& cohort, const Procedure& procedure) {
    try {
        const Fit fit = procedure.method.fit(cohort, procedure.fit, procedure.seed);
        NullOutcome outcome{null_table(fit, test_triplets(fit, procedure.test, check_level)), {}};
        if (!fit.further.empty() && fit.further.back().comparison.kind == Comparison::Kind::pooled)
            outcome.pooled = null_table(fit, test_triplets(fit.further.back(), {}));
        return outcome;
    } catch (const InputError&) {
        // The options suited the real data, so the method refuses this null data set. It is counted.
        return {};
    }
}

}  // namespace

NullSets::NullSets(Cohort& cohort, const Procedure& procedure, std::size_t n_permutations)
    : cohort_(&cohort), procedure_(&procedure) {
    std::vector<SampleLabel> labels;
    for (const double value : condition_values(cohort, find_sample_column(cohort, condition_column)))
        labels.push_back({value, cohort.samples[labels.size()].stratum});
    labellings_ = other_labellings(labels, n_permutations, {procedure.seed, Purpose::label_permutation},
                                   Shuffle::balanced);
}

NullOutcome NullSets::fit(NullSet set) const {
    Cohort& cohort = *cohort_;
    if (set.kind == NullKind::toroidal_shift) {
        const Restore restore(cohort.density_donors);
        const auto shifts = balanced_shifts(cohort, {procedure_->seed, Purpose::toroidal_shift, set.number});
        cohort.density_donors = toroidal_donors(cohort.cells, shifts);
        return refit(cohort, *procedure_);
    }
    const Restore restore(cohort.samples);
    const Restore restore_columns(cohort.sample_columns);
    const SampleColumn* const column = find_sample_column(cohort, condition_column);
    relabel(labellings_.donors[set.number], std::vector(cohort.samples),
            column ? std::optional{*column} : std::nullopt, cohort);
    return refit(cohort, *procedure_);
}

}  // namespace spide
