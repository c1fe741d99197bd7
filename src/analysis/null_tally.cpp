#include "analysis/null_tally.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <utility>

#include "numerics/blocks.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Student's t with 9 degrees of freedom exceeds this with probability 0.05.
constexpr double t_of_ten_groups = 1.8331;

bool is_tested(const TripletTest& test) {
    return test.status == TripletStatus::ok;
}

bool is_called(const TripletTest& test) {
    return test.called(check_level);
}

/// Z² for the normal Z with the same two-sided p-value, so that all degrees of freedom share one scale.
double z_squared(double p) {
    using namespace boost::math::policies;
    const double root =
        boost::math::erfc_inv(std::clamp(p, 1e-300, 1.0), make_policy(promote_double<false>{}));
    return 2 * root * root;
}

void count(Proportion& proportion, bool is_success) {
    proportion.count += is_success ? 1 : 0;
    ++proportion.total;
}

}  // namespace

NullTally::NullTally(const Fit& fit, std::span<const TripletTest> real, std::span<const double> totals,
                     NullResult blank)
    : fit_(fit),
      indexes_(index_pairs(fit)),
      units_(fit.n_genes * indexes_.size()),
      counts_(std::move(blank)) {
    counts_.by_index.resize(indexes_.size());
    const std::size_t n_types = totals.size() / fit.n_genes;
    for (std::size_t k = 0; k < indexes_.size(); ++k) {
        std::vector<Unit*> tested;
        std::vector<double> abundances;
        for (std::size_t gene = 0; gene < fit.n_genes; ++gene) {
            if (std::ranges::none_of(indexes_[k].of(real, fit, gene), is_tested)) continue;
            tested.push_back(&units_[gene * indexes_.size() + k]);
            abundances.push_back(totals[gene * n_types + indexes_[k].type]);
        }
        // ⌈5 · rank / n⌉, with ranks from 1 and bands from 0.
        for (std::size_t rank = 1; const std::size_t i : ascending_order(abundances))
            tested[i]->band = (n_abundance_bands * rank++ - 1) / tested.size();
    }
}

void NullTally::add(const std::vector<TripletTest>& tests) {
    if (std::ranges::none_of(tests, is_tested)) {
        ++counts_.n_untested;
        return;
    }
    const std::size_t group = counts_.with_calls.total % n_groups;
    for_blocks(fit_.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin * indexes_.size(); i < end * indexes_.size(); ++i) {
            double sum = 0;
            double n_niches = 0;
            for (const TripletTest& test :
                 indexes_[i % indexes_.size()].of(tests, fit_, i / indexes_.size())) {
                if (!is_tested(test)) continue;
                sum += z_squared(test.p);
                ++n_niches;
            }
            if (n_niches == 0) continue;
            units_[i].squares[group] += sum / n_niches;
            ++units_[i].n_sets[group];
        }
    });

    for (std::size_t k = 0; k < indexes_.size(); ++k) {
        bool has_test = false;
        bool has_call = false;
        for (std::size_t gene = 0; gene < fit_.n_genes; ++gene) {
            const auto own = indexes_[k].of(tests, fit_, gene);
            has_test = has_test || std::ranges::any_of(own, is_tested);
            has_call = has_call || std::ranges::any_of(own, is_called);
        }
        if (has_test) count(counts_.by_index[k], has_call);
    }
    count(counts_.with_calls, std::ranges::any_of(tests, is_called));
}

double NullTally::spread(std::size_t band, std::size_t left_out) const {
    std::vector<double> roots;
    for (const Unit& unit : units_) {
        if (unit.band != band) continue;
        double sum = 0;
        double n_sets = 0;
        for (std::size_t group = 0; group < n_groups; ++group) {
            if (group == left_out) continue;
            sum += unit.squares[group];
            n_sets += unit.n_sets[group];
        }
        if (n_sets > 0) roots.push_back(std::sqrt(sum / n_sets));
    }
    return median(roots);
}

/// Genes share their patients and maps, so the error comes from leaving out data sets, not genes.
Criterion NullTally::judge_band(std::size_t band) const {
    const double value = spread(band, n_groups);
    if (counts_.with_calls.total < n_groups) return {value, {NAN, NAN}};
    std::array<double, n_groups> without{};
    for (std::size_t group = 0; group < n_groups; ++group) without[group] = spread(band, group);
    const double margin =
        t_of_ten_groups * standard_deviation(without) * (n_groups - 1) / std::sqrt(n_groups);
    return judge_spread(value, {value - margin, value + margin});
}

NullResult NullTally::result() const {
    NullResult result = counts_;
    result.calls = judge_calls(result.with_calls, result.call_limit, result.is_exhaustive);
    for (std::size_t band = 0; band < n_abundance_bands; ++band) result.spread[band] = judge_band(band);
    return result;
}

}  // namespace spide
