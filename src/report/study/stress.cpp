// The matrix of stress scenarios × arms.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "report/study/measures.hpp"
#include "report/study/sections.hpp"

namespace spide::report {
namespace {

/// A page with a larger matrix is of no use to a reader.
constexpr std::size_t max_scenarios = 60;
constexpr std::size_t max_betas = 6;

/// The rows of the table `stress`, by planted effect, scenario and arm.
class Matrix {
public:
    explicit Matrix(const Results& results) : table_(results.store.tables, "stress") {
        const auto n_families =
            std::ranges::count(results.outline.families, "stress", &Outline::Family::kind);
        for (const Outline::Family& family : results.outline.families) {
            if (family.kind != "stress") continue;
            for (const Outline::Arm& entry : family.arms) {
                if (place_of(arms_, entry_label(entry)) == arm_names_.size())
                    arm_names_.push_back(entry.name);
            }
            for (const Outline::Sweep& sweep : family.sweeps) {
                if (scenarios_.size() > max_scenarios) break;
                add({results, family, sweep},
                    n_families > 1 && sweep.name != "grid" ? family.name + ": " : "");
            }
        }
        is_cut_ = scenarios_.size() > max_scenarios || betas_.size() > max_betas;
        scenarios_.resize(std::min(scenarios_.size(), max_scenarios));
        betas_.resize(std::min(betas_.size(), max_betas));
    }

    [[nodiscard]] bool empty() const { return rows_.empty(); }

    /// A panel for each planted effect at which the measure is defined.
    [[nodiscard]] Figure figure(const Measure& measure, const std::string& title,
                                const std::string& setting) const {
        Figure figure{.title = title,
                      .what = measure.label + " of each arm in each stress scenario.",
                      .how = "Compare the arms along a row. A blank cell has no value.",
                      .setting = setting + " From the table stress.",
                      .rows = {{}}};
        if (is_cut_) {
            figure.setting +=
                fmt::format(" At most {} scenarios and {} effects are shown.", max_scenarios, max_betas);
        }
        for (std::size_t beta = 0; beta < betas_.size(); ++beta) {
            Heatmap map{{.label = "Arm", .column = "method", .names = arms_},
                        {.label = "Scenario", .column = "scenario", .names = scenarios_},
                        {measure.label, measure.metric},
                        {},
                        {},
                        arm_names_};
            for (std::size_t scenario = 0; scenario < scenarios_.size(); ++scenario) {
                for (std::size_t arm = 0; arm < arms_.size(); ++arm)
                    map.values.push_back(at({beta, scenario, arm}, measure).mean);
            }
            if (std::ranges::all_of(map.values, [](double value) { return std::isnan(value); })) continue;
            figure.rows[0].panels.push_back(
                {"beta = " + betas_[beta], std::move(map), {{"beta", betas_[beta]}}});
        }
        return figure;
    }

    /// The same numbers, each judged against the nominal level.
    [[nodiscard]] TextTable verdicts(const Results& results, const Measure& rate,
                                     const std::string& title) const {
        const double nominal = *rate.guide->level;
        TextTable text{.title = title,
                       .caption = fmt::format("Means over the replicates. ▲ marks a rate whose whole 95% t "
                                              "interval lies above the nominal {}.",
                                              nominal),
                       .headings = {{"Scenario"}, {"beta", true}}};
        for (const std::string& arm : arms_) text.headings.push_back({arm, true});
        for (std::size_t scenario = 0; scenario < scenarios_.size(); ++scenario) {
            for (std::size_t beta = 0; beta < betas_.size(); ++beta) {
                const auto next = rows_.lower_bound({beta, scenario, 0});
                if (next == rows_.end() || next->first[0] != beta || next->first[1] != scenario) continue;
                TextRow& row = text.rows.emplace_back(TextRow{{{scenarios_[scenario]}, {betas_[beta]}}});
                for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
                    const Estimate estimate = at({beta, scenario, arm}, rate);
                    // Without their errors, ten arms fit the page.
                    row.cells.push_back(
                        {Estimate{estimate.mean, NAN}.text() + note_of_short_n(results, estimate.df + 1),
                         estimate.exceeds(nominal)});
                }
            }
        }
        return text;
    }

private:
    /// Into betas_, scenarios_ and arms_.
    using Place = std::array<std::size_t, 3>;

    void add(const Scope& scope, const std::string& prefix) {
        const Outline::Family& family = scope.family;
        const Outline::Sweep& sweep = scope.sweep;
        std::vector<std::string> varied;
        for (const Outline::Axis& axis : sweep.axes) {
            if (axis.values.size() > 1 && (axis.name != "beta" || !family.source.empty()))
                varied.push_back(axis.name);
        }
        for (const std::size_t row :
             select_rows(scope.results, table_, family.name, sweep.name, scope.varied())) {
            const auto* entry =
                entry_of(family, [&](const std::string& key) { return table_.text(row, key); });
            if (!entry) continue;
            std::string scenario = prefix + table_.text(row, "scenario");
            if (!varied.empty()) scenario += ", " + describe(keys_of(table_, row, varied));
            const std::string beta = family.source.empty() ? table_.text(row, "beta") : "NA";
            rows_[{place_of(betas_, beta), place_of(scenarios_, scenario),
                   place_of(arms_, entry_label(*entry))}] = row;
        }
    }

    [[nodiscard]] Estimate at(const Place& place, const Measure& measure) const {
        const auto found = rows_.find(place);
        return found == rows_.end() ? Estimate{NAN, NAN, NAN}
                                    : estimate_of(table_, found->second, measure.metric);
    }

    TableView table_;
    std::vector<std::string> betas_;
    std::vector<std::string> scenarios_;
    std::vector<std::string> arms_;
    std::vector<std::string> arm_names_;  ///< Behind each of those labels.
    std::map<Place, std::size_t> rows_;
    bool is_cut_ = false;
};

}  // namespace

Section stress_section(const Results& results) {
    Section section{"Stress scenarios"};
    const Matrix matrix(results);
    if (matrix.empty()) return section;
    for (const Measure& measure :
         {fdp_of_all(results.fdr), error_rate("type1", "Type-I error", nominal_alpha), recall(), not_judged(),
          right_lead()}) {
        const std::string setting = measure.metric == "type1"
                                        ? fmt::format("Null genes with p < {}.", nominal_alpha)
                                        : fmt::format("Calls at FDR {}.", results.fdr);
        Figure figure = matrix.figure(measure, measure.label + " under stress", setting);
        if (figure.rows[0].panels.empty()) continue;
        for (Panel& panel : figure.rows[0].panels) {
            if (measure.metric != "type1") panel.keys.emplace_back("fdr", fmt::format("{}", results.fdr));
        }
        section.blocks.emplace_back(std::move(figure));
        if (measure.is_error_rate)
            section.blocks.emplace_back(
                matrix.verdicts(results, measure, measure.label + " against its level"));
    }
    return section;
}

}  // namespace spide::report
