#include "study/image/kinds.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "study/image/domain.hpp"
#include "study/image/job.hpp"
#include "study/image/rois.hpp"

namespace spide::study {
namespace {

using Metrics = std::vector<Metric>;

const std::string& arm_of(const Row& row) {
    return std::get<std::string>(row.settings->at("method"));
}

/// The arm, and after an SSC arm the oracle on its samples.
std::vector<Value> each_analysis(const Row& row) {
    if (row.task->method->name != "ssc") return {arm_of(row)};
    return {arm_of(row), std::string(oracle_prefix) + arm_of(row)};
}

bool is_borrowed_oracle(const Row& row) {
    return row.text("method") != arm_of(row);
}

std::string name_in_record(const Row& row, std::string_view name) {
    return std::string(is_borrowed_oracle(row) ? oracle_prefix : "").append(name);
}

Metric of_analysis(std::string_view name) {
    return {name, [name](const Row& row) {
                return [key = name_in_record(row, name)](Replicate each) {
                    const auto found = each.record->metrics.find(key);
                    return found == each.record->metrics.end() ? NAN : found->second;
                };
            }};
}

Metric counted(std::string_view name, const std::function<double(const Confusion&)>& value) {
    return {name, [value](const Row& row) {
                return [value, key = name_in_record(row, "confusion"),
                        at = 4 * row.fdr_index()](Replicate each) {
                    const auto& counts = each.record->arrays.at(key);
                    return value({counts.at(at), counts.at(at + 1), counts.at(at + 2), counts.at(at + 3)});
                };
            }};
}

Metrics confusion_metrics() {
    return {counted("tp", &Confusion::tp),
            counted("fp", &Confusion::fp),
            counted("fn", &Confusion::fn),
            counted("tn", &Confusion::tn),
            counted("tpr", [](const Confusion& n) { return n.tp + n.fn > 0 ? n.tp / (n.tp + n.fn) : NAN; }),
            counted("fdp", [](const Confusion& n) { return n.fp / std::max(n.tp + n.fp, 1.0); })};
}

/// The features of the top pairs of one control and one treated sample, and those that define the ROI.
struct Venn {
    double control_sample = 0;
    double treated_sample = 0;
    double n_control = 0;
    double n_treated = 0;
    double n_roi = 0;
    double control_treated = 0;
    double control_roi = 0;
    double treated_roi = 0;
    double all_three = 0;
};

/// The best of the `judge`'s kept samples of a condition that `other` kept too, or else its best. From 1.
float shared_sample(const Record& judge, const Record& other, std::size_t condition) {
    const auto ranked =
        std::span(judge.arrays.at("kept")).subspan(condition * n_kept_per_condition, n_kept_per_condition);
    const auto shared = std::ranges::find_first_of(ranked, other.arrays.at("kept"));
    return shared != ranked.end() ? *shared : ranked.front();
}

std::set<float> top_features_of(const Record& record, double sample) {
    const auto top = std::span(record.arrays.at("top_features"))
                         .subspan((static_cast<std::size_t>(sample) - 1) * n_top_pairs, n_top_pairs);
    std::set<float> features(top.begin(), top.end());
    features.erase(0);
    return features;
}

Venn venn_of(const Record& record, const Record& judge, const Record& other) {
    Venn venn{.control_sample = shared_sample(judge, other, 0),
              .treated_sample = shared_sample(judge, other, 1),
              .n_roi = record.metrics.at("n_roi_features")};
    const auto control = top_features_of(record, venn.control_sample);
    const auto treated = top_features_of(record, venn.treated_sample);
    venn.n_control = static_cast<double>(control.size());
    venn.n_treated = static_cast<double>(treated.size());
    for (const float feature : control) {
        if (feature <= venn.n_roi) ++venn.control_roi;
        if (!treated.contains(feature)) continue;
        ++venn.control_treated;
        if (feature <= venn.n_roi) ++venn.all_three;
    }
    venn.treated_roi =
        static_cast<double>(std::ranges::count_if(treated, [&](float j) { return j <= venn.n_roi; }));
    return venn;
}

bool has_top_features(const Row& row) {
    return !row.task->method->partner.empty() && !is_borrowed_oracle(row);
}

/// SSC and SKM are compared on the same two samples, which SSC's scores pick. An arm whose family lacks
/// the other method picks its own.
Metric overlap(std::string_view name, double Venn::*count) {
    return {name, [count](const Row& row) -> Metric::Reader {
                if (!has_top_features(row)) return [](Replicate /*each*/) { return NAN; };
                return [count, paired = row.has_reference,
                        is_ssc = row.task->method->name == "ssc"](Replicate each) -> double {
                    const Record* own = each.record;
                    const Record* partner = paired ? each.reference : own;
                    if (partner == nullptr) return NAN;
                    return (is_ssc ? venn_of(*own, *own, *partner) : venn_of(*own, *partner, *own)).*count;
                };
            }};
}

Metrics overlap_metrics() {
    return {overlap("control_treated", &Venn::control_treated),
            overlap("control_roi", &Venn::control_roi),
            overlap("treated_roi", &Venn::treated_roi),
            overlap("all_three", &Venn::all_three),
            overlap("n_control", &Venn::n_control),
            overlap("n_treated", &Venn::n_treated),
            overlap("n_roi", &Venn::n_roi)};
}

}  // namespace

std::vector<FamilyKind> image_kinds() {
    const Key analysis{"method", each_analysis};
    const Key segmenter{"method", [](const Row& row) {
                            return has_top_features(row) ? std::vector<Value>{arm_of(row)}
                                                         : std::vector<Value>{};
                        }};
    const Metrics confusion = confusion_metrics();
    const Metrics roi{of_analysis("score"), of_analysis("size"), of_analysis("n_not_converged")};
    Metrics all = confusion;
    for (const Metrics& more : {roi,
                                overlap_metrics(),
                                {overlap("control_sample", &Venn::control_sample),
                                 overlap("treated_sample", &Venn::treated_sample)}}) {
        all.insert(all.end(), more.begin(), more.end());
    }
    return {{.name = "msi",
             .domain = &image_domain(),
             .default_arms = {"oracle", "ssc", "skm", "marker"},
             .tables = {{"msi_confusion", {analysis, fdr_key()}, confusion},
                        {"msi_roi", {analysis}, roi},
                        {"msi_overlap", {segmenter}, overlap_metrics()}},
             .replicates = {"replicates", {analysis, fdr_key()}, all},
             .headline = {"", {analysis}, {confusion[0], confusion[1], roi[0]}}}};
}

}  // namespace spide::study
