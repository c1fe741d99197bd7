#include "study/cohort/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spide/stats/summary.hpp"
#include "study/cohort/estimation.hpp"
#include "study/cohort/score.hpp"
#include "study/cohort/settings.hpp"

namespace spide::study::cohort_table {
namespace {

/// In the order of GeneCategory, and then all of them.
constexpr std::array<std::string_view, 4> categories{"marker", "housekeeping", "background", "all"};

TestOptions test_options(const Row& row) {
    return test_fields().build({{"df.method", row.text("df.method")}, {"combine", row.text("combine")}});
}

/// The counts of a record that a row is about.
class Counts {
public:
    explicit Counts(const Row& row)
        : options_(test_options(row)),
          calls_(calls_index(options_, row.fdr_index(), row.task->fdr.size())),
          category_(match_name(row.find("category") ? row.text("category") : "all", categories, "category")) {
    }

    [[nodiscard]] TestCounts tests(const Record& record) const {
        return read_counts<TestCounts>(record, static_cast<std::size_t>(options_.df_method));
    }
    [[nodiscard]] CallCounts calls(const Record& record) const {
        return read_counts<CallCounts>(record, calls_);
    }

    [[nodiscard]] OtherCallCounts other_calls(const Record& record) const {
        return read_counts<OtherCallCounts>(record, calls_);
    }
    [[nodiscard]] EstimationSums estimation(const Record& record) const {
        return read_counts<EstimationSums>(record, static_cast<std::size_t>(options_.df_method));
    }

    /// In any pair.
    [[nodiscard]] double true_calls(const Record& record) const {
        return total(calls(record).planted) + total(other_calls(record).planted);
    }
    [[nodiscard]] double total(const ByCategory& genes) const {
        return category_ < genes.size() ? genes[category_] : std::accumulate(genes.begin(), genes.end(), 0.0);
    }
    [[nodiscard]] double share_of_planted(const ByCategory& genes, const Record& record) const {
        return share(total(genes), total(read_counts<TruthCounts>(record, 0).planted));
    }
    /// Not 0/0, whose NaN has a sign that depends on the CPU.
    [[nodiscard]] static double share(double part, double whole) { return whole > 0 ? part / whole : NAN; }

private:
    TestOptions options_;
    std::size_t calls_;
    std::size_t category_;
};

Metric counted(std::string_view name, const std::function<double(const Counts&, const Record&)>& value) {
    return {name, [value](const Row& row) {
                return [value, counts = Counts(row)](Replicate each) { return value(counts, *each.record); };
            }};
}

/// A metric that is the same in every row.
template <class Reader>
Metric plain(std::string_view name, const Reader& reader) {
    return {name, [reader](const Row&) { return reader; }};
}

double false_share(double n_false, double n_true) {
    return n_false / std::max(n_false + n_true, 1.0);
}

/// Over the genes that both fits tested.
double correlation_of_t(const Record& a, const Record& b) {
    const std::vector<float>& t_a = a.arrays.at("t");
    const std::vector<float>& t_b = b.arrays.at("t");
    std::vector<double> x;
    std::vector<double> y;
    for (std::size_t gene = 0; gene < t_a.size(); ++gene) {
        if (!std::isfinite(t_a[gene]) || !std::isfinite(t_b.at(gene))) continue;
        x.push_back(t_a[gene]);
        y.push_back(t_b[gene]);
    }
    return correlation(x, y);
}

bool has_choice(const Row& row, std::string_view option) {
    return !row.settings->contains(option);
}

std::vector<Value> df_method_of_arm(const Row& row) {
    // The published tables label a method without a choice `between`.
    const bool labelled = has_choice(row, "df.method") && !row.task->method->has_df_methods;
    return {labelled ? "between" : row.text("df.method")};
}

}  // namespace

Key each_df_method() {
    return {"df.method", [](const Row& row) -> std::vector<Value> {
                if (!has_choice(row, "df.method") || !row.task->method->has_df_methods) {
                    return df_method_of_arm(row);
                }
                return {"between", "satterthwaite"};
            }};
}

Key own_df_method() {
    return {"df.method", df_method_of_arm};
}

Key each_combiner() {
    return {"combine", [](const Row& row) -> std::vector<Value> {
                if (!has_choice(row, "combine")) return {row.text("combine")};
                return {"brown", "cauchy"};
            }};
}

Key each_category() {
    return {"category", [](const Row& row) -> std::vector<Value> {
                // Only the simulator's genes have categories.
                if (row.task->source) return {"all"};
                std::vector<Value> values;
                values.reserve(categories.size());
                for (const std::string_view category : categories) values.emplace_back(std::string(category));
                return values;
            }};
}

Metric recorded(std::string_view name) {
    return plain(name, [key = std::string(name)](Replicate each) {
        const auto found = each.record->metrics.find(key);
        return found == each.record->metrics.end() ? NAN : found->second;
    });
}

Metric type1() {
    return counted("type1", [](const Counts& counts, const Record& record) {
        const TestCounts tests = counts.tests(record);
        return Counts::share(tests.null_significant, tests.null_tested);
    });
}

Metric n_tested() {
    return counted("n_tested", [](const Counts& counts, const Record& record) -> double {
        return counts.tests(record).null_tested;
    });
}

Metric n_untested() {
    return counted("n_untested", [](const Counts& counts, const Record& record) -> double {
        return counts.tests(record).untested;
    });
}

Metric n_failed() {
    return counted("n_failed", [](const Counts& counts, const Record& record) -> double {
        return counts.tests(record).failed;
    });
}

Metric power_raw() {
    return counted("power_raw", [](const Counts& counts, const Record& record) {
        return counts.share_of_planted(counts.tests(record).significant, record);
    });
}

Metric niche_spec(std::string_view name) {
    return counted(name, [](const Counts& counts, const Record& record) {
        return counts.share_of_planted(counts.tests(record).specific, record);
    });
}

Metric tpr(std::string_view name) {
    return counted(name, [](const Counts& counts, const Record& record) {
        return Counts::share(counts.true_calls(record),
                             counts.total(read_counts<TruthCounts>(record, 0).planted) +
                                 counts.total(read_counts<OtherTruthCounts>(record, 0).planted));
    });
}

Metric n_disc() {
    return counted("n_disc", [](const Counts& counts, const Record& record) {
        const CallCounts calls = counts.calls(record);
        return counts.total(calls.planted) + calls.unplanted;
    });
}

Metric fdp() {
    return counted("fdp", [](const Counts& counts, const Record& record) {
        const CallCounts calls = counts.calls(record);
        return false_share(calls.unplanted, counts.total(calls.planted));
    });
}

Metric fdp_all() {
    return counted("fdp_all", [](const Counts& counts, const Record& record) {
        return false_share(counts.calls(record).null_triplets, counts.true_calls(record));
    });
}

Metric neither() {
    return counted("neither", [](const Counts& counts, const Record& record) {
        const CallCounts calls = counts.calls(record);
        const double judged = calls.null_triplets + counts.true_calls(record);
        return false_share(calls.all_triplets - judged, judged);
    });
}

Metric right_lead() {
    return counted("right_lead", [](const Counts& counts, const Record& record) {
        const OtherCallCounts calls = counts.other_calls(record);
        return Counts::share(calls.right_leads, calls.findings);
    });
}

std::vector<Metric> estimation_metrics() {
    const auto of_sums = [](std::string_view name, double (*value)(const EstimationSums&)) {
        return counted(name, [value](const Counts& counts, const Record& record) {
            return value(counts.estimation(record));
        });
    };
    using Sums = const EstimationSums&;
    return {of_sums("bias", [](Sums s) { return Counts::share(s.error, s.n_effects); }),
            of_sums("rmse",
                    [](Sums s) {
                        return s.n_effects > 0 ? std::sqrt(double{s.squared_error} / s.n_effects) : NAN;
                    }),
            of_sums("coverage", [](Sums s) { return Counts::share(s.covered, s.n_intervals); }),
            of_sums("coverage_effects",
                    [](Sums s) { return Counts::share(s.effects_covered, s.n_effect_intervals); }),
            of_sums("auprc", [](Sums s) { return s.n_true > 0 ? double{s.average_precision} : NAN; })};
}

Metric any_call() {
    return counted("any_call", [](const Counts& counts, const Record& record) {
        return counts.calls(record).all_triplets > 0 ? 1.0 : 0.0;
    });
}

Metric spurious() {
    return counted("spurious", [](const Counts& counts, const Record& record) {
        return Counts::share(counts.calls(record).flat, read_counts<TruthCounts>(record, 0).flat);
    });
}

Metric elapsed() {
    return plain("elapsed", [](Replicate each) {
        return each.record->metrics.at("fit_seconds") + each.record->metrics.at("test_seconds");
    });
}

Metric cor() {
    return plain("cor", [](Replicate each) {
        return each.reference ? correlation_of_t(*each.record, *each.reference) : NAN;
    });
}

std::vector<std::vector<double>> null_quantiles(const Row& row, std::span<const Record* const> records) {
    const std::string array = null_p_array(test_options(row).df_method);
    std::vector<double> histogram;
    for (const Record* record : records) {
        const auto found = record->arrays.find(array);
        if (found == record->arrays.end()) continue;
        histogram.resize(std::max(histogram.size(), found->second.size()));
        for (std::size_t bin = 0; bin < found->second.size(); ++bin) histogram[bin] += found->second[bin];
    }

    // Ten points a decade, down to the smallest p-value; values are taken to be spread evenly in a bin.
    const double total = std::accumulate(histogram.begin(), histogram.end(), 0.0);
    std::vector<double> expected;
    std::vector<double> observed;
    std::size_t bin = 0;
    double from_bin = total;
    for (int step = 1;; ++step) {
        const double log_p = step / 10.0;
        const double beyond = total * std::pow(10.0, -log_p);
        if (beyond < 0.5) break;
        while (from_bin - histogram[bin] >= beyond) from_bin -= histogram[bin++];
        expected.push_back(log_p);
        observed.push_back((static_cast<double>(bin) + (from_bin - beyond) / histogram[bin]) * null_p_bin);
    }
    return {expected, observed};
}

}  // namespace spide::study::cohort_table
