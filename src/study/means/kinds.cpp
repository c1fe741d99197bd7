#include "study/means/kinds.hpp"

#include <optional>

#include "study/means/analysis.hpp"
#include "study/means/domain.hpp"

namespace spide::study {
namespace {

template <const auto& names>
std::vector<Value> each_name(const Row& /*row*/) {
    std::vector<Value> values;
    for (const std::string_view name : names) values.emplace_back(std::string(name));
    return values;
}

/// A count, or its share of another. A table without strata has all features.
Metric means_count(std::string_view name, MeansCount what, std::optional<MeansCount> among = {}) {
    return {name, [what, among](const Row& row) {
                return
                    [what, among,
                     key = count_array(row.text("hypothesis"),
                                       row.find("stratum") ? row.text("stratum") : "all")](Replicate each) {
                        const auto count = [&](MeansCount of) -> double {
                            return each.record->arrays.at(key).at(static_cast<std::size_t>(of));
                        };
                        return among ? count(what) / count(*among) : count(what);
                    };
            }};
}

}  // namespace

std::vector<FamilyKind> means_kinds() {
    using enum MeansCount;
    const Key hypothesis{"hypothesis", each_name<hypotheses>};
    const std::vector<Key> keys{{"method"}, hypothesis, {"stratum", each_name<variance_strata>}};
    const std::vector<Metric> metrics{
        means_count("tpr", true_calls, changed), means_count("fpr", false_calls, unchanged),
        means_count("tp", true_calls),           means_count("fp", false_calls),
        means_count("n_changed", changed),       means_count("n_unchanged", unchanged),
        means_count("n_not_tested", not_tested)};
    return {
        {.name = "msi-design",
         .domain = &means_domain(),
         .default_arms = names_of(means_domain().methods),
         .tables = {{"msi_design", keys, metrics}},
         .replicates = {"replicates", keys, metrics},
         .headline = {
             "here a call is an unadjusted p < 0.05", {{"method"}, hypothesis}, {metrics[0], metrics[1]}}}};
}

}  // namespace spide::study
