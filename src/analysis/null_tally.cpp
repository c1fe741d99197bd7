#include "analysis/null_tally.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Student's t with 9 degrees of freedom exceeds this with probability 0.05.
constexpr double t_of_ten_groups = 1.8331;

bool is_tested(const TripletTest& test) {
    return test.status == TripletStatus::ok;
}

void count(Proportion& proportion, bool is_success) {
    proportion.count += is_success ? 1 : 0;
    ++proportion.total;
}

}  // namespace

NullTally::NullTally(const Fit& fit, std::span<const TripletTest> real, std::span<const double> totals,
                     NullResult blank)
    : indexes_(index_pairs(fit)), units_(fit.n_genes * indexes_.size()), counts_(std::move(blank)) {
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

void NullTally::add(const NullTable& table) {
    using enum NullTable::Outcome;
    const auto most = std::ranges::max_element(table.indexes);
    if (most == table.indexes.end() || *most == untested) {
        ++counts_.n_untested;
        return;
    }
    const std::size_t group = counts_.with_calls.total % n_groups;
    for (std::size_t i = 0; i < units_.size(); ++i) {
        if (std::isnan(table.squares[i])) continue;
        units_[i].squares[group] += table.squares[i];
        ++units_[i].n_sets[group];
    }
    for (std::size_t k = 0; k < indexes_.size(); ++k) {
        if (table.indexes[k] != untested) count(counts_.by_index[k], table.indexes[k] == called);
    }
    count(counts_.with_calls, *most == called);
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
