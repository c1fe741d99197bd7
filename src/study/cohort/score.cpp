#include "study/cohort/score.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>

#include "numerics/stopwatch.hpp"
#include "study/cohort/estimation.hpp"
#include "study/tables/family_kind.hpp"

namespace spide::study {
namespace {

constexpr double raw_level = 0.05;

using Tests = std::span<const TripletTest>;

std::size_t category(const GeneTruth& gene) {
    return static_cast<std::size_t>(gene.category);
}

template <class Counts>
void append(Record& record, const Counts& counts) {
    std::vector<float>& values = record.arrays[Counts::array];
    const std::size_t start = values.size();
    values.resize(start + sizeof(Counts) / sizeof(float));
    std::memcpy(&values[start], &counts, sizeof(Counts));
}

TruthCounts count_truth(const Truth& truth) {
    TruthCounts counts;
    for (const GeneTruth& gene : truth.genes) {
        if (gene.responds()) {
            ++counts.planted.at(category(gene));
        } else if (gene.effect == GeneEffect::flat) {
            ++counts.flat;
        }
    }
    return counts;
}

/// Sets the result of test_triplets against the truth.
class Judge {
public:
    Judge(std::span<const TypePair> pairs, const Truth& truth, const ScoreOptions& options)
        : pairs_(pairs), truth_(truth), options_(options) {
        const auto found = std::ranges::find(pairs_, truth.pair);
        if (found != pairs_.end()) pair_ = static_cast<std::size_t>(found - pairs_.begin());
    }

    [[nodiscard]] TestCounts count_tests(Tests tests) const {
        TestCounts counts;
        for (std::size_t g = 0; g < truth_.genes.size(); ++g) {
            const GeneTruth& gene = truth_.genes[g];
            const TripletTest test = pair_test(tests, g);
            const float significant = test.p < raw_level ? 1 : 0;
            if (test.status != TripletStatus::ok) {
                ++(test.status == TripletStatus::failed ? counts.failed : counts.untested);
            } else if (gene.responds()) {
                counts.significant.at(category(gene)) += significant;
                if (leads_its_index(test, of_gene(tests, g))) ++counts.specific.at(category(gene));
            } else if (truth_.verdict(g, truth_.pair) == Verdict::false_call) {
                counts.null_significant += significant;
                ++counts.null_tested;
            }
        }
        return counts;
    }

    [[nodiscard]] std::pair<CallCounts, OtherCallCounts> count_calls(Tests tests, double fdr) const {
        CallCounts counts;
        OtherCallCounts others;
        std::set<std::pair<std::size_t, std::uint32_t>> findings;
        // Triplets may outnumber the whole numbers of a float, where adding 1 would change nothing.
        std::size_t n_all = 0;
        std::size_t n_null = 0;
        for (std::size_t i = 0; i < tests.size(); ++i) {
            if (!tests[i].called(fdr)) continue;
            const GeneTruth& gene = truth_.genes[i / pairs_.size()];
            const TypePair pair = pairs_[i % pairs_.size()];
            const Verdict verdict = truth_.verdict(i / pairs_.size(), pair);
            ++n_all;
            if (verdict == Verdict::true_call)
                ++(pair == truth_.pair ? counts.planted : others.planted).at(category(gene));
            if (has_effect(i / pairs_.size(), pair.index)) findings.emplace(i / pairs_.size(), pair.index);
            if (verdict != Verdict::false_call) continue;
            ++n_null;
            if (pair != truth_.pair) continue;
            ++counts.unplanted;
            if (gene.effect == GeneEffect::flat) ++counts.flat;
        }
        for (const LevelTests& level : options_.levels) {
            for (std::size_t i = 0; i < level.tests.size(); ++i) {
                if (!level.tests[i].called(fdr)) continue;
                const Verdict verdict = truth_.verdict(i / pairs_.size(), pairs_[i % pairs_.size()]);
                ++n_all;
                n_null += verdict == Verdict::false_call ? 1 : 0;
                if (verdict == Verdict::true_call)
                    ++others.planted.at(category(truth_.genes[i / pairs_.size()]));
            }
        }
        counts.all_triplets = static_cast<float>(n_all);
        counts.null_triplets = static_cast<float>(n_null);
        others.findings = static_cast<float>(findings.size());
        for (const auto& [gene, index] : findings)
            others.right_leads += has_right_lead(tests, gene, index) ? 1.0F : 0.0F;
        return {counts, others};
    }

    [[nodiscard]] std::vector<float> log_p_histogram(Tests tests) const {
        std::vector<float> histogram;
        for (std::size_t g = 0; g < truth_.genes.size(); ++g) {
            const TripletTest test = pair_test(tests, g);
            if (test.status != TripletStatus::ok) continue;
            const double log_p = std::clamp(-std::log10(test.p), 0.0, null_p_limit - null_p_bin / 2);
            const auto bin = static_cast<std::size_t>(log_p / null_p_bin);
            if (bin >= histogram.size()) histogram.resize(bin + 1);
            ++histogram[bin];
        }
        return histogram;
    }

    [[nodiscard]] std::vector<float> statistics(Tests tests) const {
        std::vector<float> t(truth_.genes.size());
        for (std::size_t g = 0; g < t.size(); ++g) t[g] = static_cast<float>(pair_test(tests, g).t);
        return t;
    }

private:
    [[nodiscard]] Tests of_gene(Tests tests, std::size_t gene) const {
        return tests.subspan(gene * pairs_.size(), pairs_.size());
    }

    /// An arm that leaves the pair out has tested no gene on it.
    [[nodiscard]] TripletTest pair_test(Tests tests, std::size_t gene) const {
        if (pair_) return of_gene(tests, gene)[*pair_];
        return {.t = NAN, .p = NAN, .status = TripletStatus::not_estimable};
    }

    [[nodiscard]] bool has_effect(std::size_t gene, std::uint32_t index) const {
        if (truth_.genes[gene].responds() && index == truth_.pair.index) return true;
        return std::ranges::binary_search(truth_.effects, std::pair{gene, index}, {},
                                          [](const TrueEffect& each) {
                                              return std::pair{std::size_t{each.gene}, each.pair.index};
                                          });
    }

    /// A tie for first place with another niche is not right.
    [[nodiscard]] bool has_right_lead(Tests tests, std::size_t gene, std::uint32_t index) const {
        const Tests own = of_gene(tests, gene);
        std::array<const TripletTest*, 2> best{};  // Of the other niches, then of those with an effect.
        for (std::size_t i = 0; i < pairs_.size(); ++i) {
            if (pairs_[i].index != index) continue;
            if (!options_.leads.empty() && options_.leads[gene * pairs_.size() + i] == 1)
                return truth_.verdict(gene, pairs_[i]) == Verdict::true_call;
            const TripletTest*& of_kind = best[truth_.verdict(gene, pairs_[i]) == Verdict::true_call];
            if (!of_kind || ranks_before(own[i], *of_kind)) of_kind = &own[i];
        }
        return best[1] && (!best[0] || ranks_before(*best[1], *best[0]));
    }

    /// A tie is no lead, or a method that gives every niche one p would be perfectly specific.
    [[nodiscard]] bool leads_its_index(const TripletTest& test, Tests gene_tests) const {
        for (std::size_t i = 0; i < pairs_.size(); ++i) {
            const bool is_rival = pairs_[i].index == truth_.pair.index && i != pair_;
            if (is_rival && std::abs(gene_tests[i].t) >= std::abs(test.t)) return false;
        }
        return true;
    }

    std::span<const TypePair> pairs_;
    const Truth& truth_;
    const ScoreOptions& options_;
    std::optional<std::size_t> pair_;
};

void add_fit_metrics(Record& record, const Fit& fit) {
    std::size_t n_not_converged = 0;
    for (const BandwidthFit& bandwidth : fit.bandwidths) {
        n_not_converged = std::max(n_not_converged, bandwidth.n_not_converged);
    }
    record.metrics["n_not_converged"] = static_cast<double>(n_not_converged);
    if (const auto tau2 = fit.bandwidths.at(0).sample_tau2) record.metrics["tau2"] = *tau2;
}

EstimationSums estimation_of(std::span<const TypePair> pairs, Tests tests, const Truth& truth,
                             const ScoreOptions& options) {
    EstimationSums sums = sum_estimation(
        pairs, tests, truth, options.levels.empty() ? options.effects : std::span<const double>{});
    for (const LevelTests& level : options.levels) {
        const EstimationSums own = sum_estimation(pairs, level.tests, truth, level.effects);
        using S = EstimationSums;
        for (const auto sum : {&S::n_effects, &S::error, &S::squared_error, &S::n_effect_intervals,
                               &S::effects_covered, &S::n_intervals, &S::covered})
            sums.*sum += own.*sum;
    }
    return sums;
}

/// `tests_at` gives the tests for each combiner, df method and FDR level, and is called in that order.
/// Every record has the same shape, whether or not those choices can change its tests.
Record score(std::span<const TypePair> pairs, const Truth& truth, const ScoreOptions& options,
             const std::function<Tests(TestOptions, double fdr)>& tests_at) {
    Record record;
    record.metrics["n_genes"] = static_cast<double>(truth.genes.size());
    const TruthCounts truth_counts = count_truth(truth);
    append(record, truth_counts);
    OtherTruthCounts others{count_other_effects(truth)};
    for (std::size_t i = 0; i < others.planted.size(); ++i)
        others.planted.at(i) +=
            static_cast<float>(options.levels.size()) * (others.planted.at(i) + truth_counts.planted.at(i));
    append(record, others);

    const Judge judge(pairs, truth, options);
    for (const Combiner combine : {Combiner::cauchy, Combiner::cauchy_one_sided, Combiner::brown}) {
        for (const DfMethod df_method : {DfMethod::between, DfMethod::satterthwaite}) {
            Tests tests;
            for (const double fdr : options.fdr) {
                tests = tests_at({df_method, combine}, fdr);
                const auto [on_pair, elsewhere] = judge.count_calls(tests, fdr);
                append(record, on_pair);
                append(record, elsewhere);
                if (combine != Combiner::cauchy || fdr != usual_fdr) continue;
                append(record, estimation_of(pairs, tests, truth, options));
                if (options.show && df_method == TestOptions{}.df_method) options.show(tests);
            }
            if (combine != Combiner::cauchy) continue;
            append(record, judge.count_tests(tests));
            if (truth_counts.planted == ByCategory{}) {
                record.arrays[null_p_array(df_method)] = judge.log_p_histogram(tests);
            }
            if (options.keep_statistics) record.arrays["t"] = judge.statistics(tests);
        }
    }
    return record;
}

}  // namespace

const char* null_p_array(DfMethod df_method) {
    return df_method == DfMethod::between ? "null_p_between" : "null_p";
}

Record score_fit(const Fit& fit, const Truth& truth, const ScoreOptions& options) {
    std::vector<TripletTest> tests;
    double test_seconds = 0;
    Record record = score(fit.pairs, truth, options, [&](TestOptions choice, double fdr) -> Tests {
        const bool first = choice.combine == Combiner::cauchy;
        const bool may_differ = options.has_df_methods || (choice.df_method == DfMethod::between &&
                                                           (first || fit.gate == Gate::three_level));
        if (may_differ && fdr == options.fdr.front()) {
            const Stopwatch stopwatch;
            tests = test_triplets(fit, choice);
            if (first) test_seconds = stopwatch.seconds();
        }
        set_level(fit, fdr, tests);
        return tests;
    });
    record.metrics["test_seconds"] = test_seconds;
    add_fit_metrics(record, fit);
    return record;
}

Record score_tests(std::span<const TypePair> pairs, Tests tests, const Truth& truth,
                   const ScoreOptions& options) {
    return score(pairs, truth, options, [&](TestOptions, double) { return tests; });
}

}  // namespace spide::study
