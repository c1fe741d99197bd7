#include "report/study/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spide::report {
namespace {

/// The parameters that any sweep of the family varies: arm options, or else data parameters.
std::vector<std::string> axes_of(const Outline::Family& family, bool options) {
    std::vector<std::string> names;
    for (const Outline::Sweep& sweep : family.sweeps) {
        for (const Outline::Axis& axis : sweep.axes) {
            if (axis.is_option == options) place_of(names, axis.name);
        }
    }
    return names;
}

/// Those that differ in their data, counted in each sweep that has them.
std::size_t count_points(const Outline::Family& family) {
    std::size_t n_points = 0;
    for (const Outline::Sweep& sweep : family.sweeps) {
        std::size_t n = 1;
        for (const Outline::Axis& axis : sweep.axes) n *= axis.is_option ? 1 : axis.values.size();
        n_points += n;
    }
    return n_points;
}

/// The design point of a row, by what its sweep varies.
std::string place_text(const Outline::Family& family, const TableView& table, std::size_t row) {
    const auto sweep = table.has("sweep")
                           ? std::ranges::find(family.sweeps, table.text(row, "sweep"), &Outline::Sweep::name)
                           : family.sweeps.begin();
    std::vector<std::string> varied;
    for (const Outline::Axis& axis : sweep->axes) {
        if (!axis.is_option && axis.values.size() > 1) varied.push_back(axis.name);
    }
    const std::string values = describe(keys_of(table, row, varied));
    const std::string scenario = table.text(row, "scenario");
    if (!scenario.empty()) return values.empty() ? scenario : scenario + ", " + values;
    return values.empty() && family.sweeps.size() > 1 ? sweep->name : values;
}

std::string cell_text(const Results& results, const Average& average, std::size_t n_points) {
    std::string text = average.estimate().text() + note_of_short_n(results, average.fewest_replicates());
    if (average.n_uses() < n_points) text += fmt::format(" [{}/{}]", average.n_uses(), n_points);
    if (average.points().size() == 1) return text;
    return fmt::format("{}\n{:.3f} to {:.3f}", text, average.lowest().estimate.mean,
                       average.highest().estimate.mean);
}

}  // namespace

Scorecard::Scorecard(const Results& results, const std::vector<Score>& scores) : results_(results) {
    const std::vector<Outline::Family>& families = results.outline.families;
    for (const Outline::Family& family : families) {
        for (const Outline::Arm& entry : family.arms) ranks_.try_emplace(entry_label(entry), ranks_.size());
    }
    std::map<std::string, std::size_t> n_of_kind;
    for (const Outline::Family& family : families) {
        const bool is_pooled = family.kind == "stress";
        if (++n_of_kind[family.kind] > (is_pooled ? 1 : max_scopes_of_kind)) continue;
        for (const Score& score : scores) {
            if (score.kind != family.kind) continue;
            Column column{is_pooled ? "stress scenarios" : family.name, score};
            for (const Outline::Family& each : families) {
                if (&each == &family || (is_pooled && each.kind == family.kind)) add_family(column, each);
            }
            if (!column.averages.empty()) columns_.push_back(std::move(column));
        }
    }
}

void Scorecard::add_family(Column& column, const Outline::Family& family) {
    const TableView table(results_.store.tables, column.score.table);
    std::vector<std::string> data = axes_of(family, false);
    data.emplace_back("family");
    std::vector<std::string> options = axes_of(family, true);
    std::vector<std::string> spread = Scope{results_, family, family.sweeps.front()}.changed_options();
    // The other entries have a row for each df method, which must not share a line.
    if (std::ranges::count(spread, "df.method") > 0) place_of(options, std::string("df.method"));
    spread.insert(spread.end(), options.begin(), options.end());

    column.n_points += count_points(family);
    for (const std::size_t row : select_rows(results_, table, family.name, "", spread)) {
        const std::string arm = table.text(row, "method");
        const auto* entry = entry_of(family, [&](const std::string& key) { return table.text(row, key); });
        Keys changes = entry ? entry->changes : Keys{};
        for (const auto& key : keys_of(table, row, options)) place_of(changes, key);
        const Line line{arm, entry_label({arm, {}, {}, changes})};
        if (known_.insert(line).second)
            lines_.emplace(entry ? ranks_.at(entry_label(*entry)) : ranks_.size(), line);
        const Estimate estimate = estimate_of(table, row, column.score.metric);
        if (std::isnan(estimate.mean)) continue;
        column.averages[line].add(keys_of(table, row, data), place_text(family, table, row), estimate);
    }
}

std::vector<Scorecard::Line> Scorecard::lines() const {
    std::vector<Line> lines;
    lines.reserve(lines_.size());
    for (const auto& entry : lines_) lines.push_back(entry.second);
    return lines;
}

void Scorecard::add_to(Section& section, const std::string& title) const {
    if (columns_.empty()) return;
    TextTable table{.title = title, .headings = {{"Arm"}}};
    for (const Column& column : columns_)
        table.headings.push_back({std::string(column.score.heading), true, column.group});
    std::size_t n_rates = 0;
    std::size_t n_flagged = 0;
    bool is_uneven = false;
    for (const Line& line : lines()) {
        TextRow& row = table.rows.emplace_back(TextRow{{{line.second}}, line.first});
        for (const Column& column : columns_) {
            const auto found = column.averages.find(line);
            if (found == column.averages.end()) {
                row.cells.push_back({"–"});
                continue;
            }
            const Average& average = found->second;
            const std::optional<double> nominal = column.score.nominal;
            row.cells.push_back(
                {cell_text(results_, average, column.n_points), nominal && average.exceeds(*nominal)});
            is_uneven = is_uneven || average.n_uses() < column.n_points;
            if (nominal && !std::isnan(average.estimate().se)) ++n_rates;
            if (row.cells.back().flagged) ++n_flagged;
        }
    }
    table.caption = caption(n_rates, n_flagged, is_uneven);
    section.blocks.emplace_back(std::move(table));
}

std::string Scorecard::caption(std::size_t n_rates, std::size_t n_flagged, bool is_uneven) const {
    std::string text = fmt::format(
        "Means over the design points ± one standard error, and below them the lowest and the highest point, "
        "with calls at FDR {}. Where a "
        "point lacks replicates, n is the fewest at any. ",
        results_.fdr);
    text +=
        n_rates == 0
            ? "Error rates are judged from two replicates on."
            : fmt::format(
                  "▲ marks an error rate above its nominal level by more than chance ({} of {} here): the "
                  "whole 95% t "
                  "interval of the mean is above, or that of one point, widened for the number of points.",
                  n_flagged, n_rates);
    if (is_uneven)
        text +=
            " [a/b] marks a mean over only a of the b points, which may be easier or harder than the rest.";
    return text;
}

Scorecard cohort_scorecard(const Results& results) {
    return {results,
            {{"null", "null_fdr", "any_call", "Any false call", results.fdr},
             {"null", "null_type1", "type1", "Type-I error", nominal_alpha},
             {"power", "power_fdr", "fdp_all", "FDP over all triplets", results.fdr},
             {"power", "power_fdr", "tpr", "Recall"},
             {"power", "power_fdr", "neither", "Calls not judged"},
             {"power", "power_fdr", "right_lead", "Right niche first"},
             {"stress", "stress", "fdp_all", "FDP over all triplets", results.fdr},
             {"stress", "stress", "tpr", "Recall"}}};
}

void add_scorecards(Section& section, const Results& results) {
    cohort_scorecard(results).add_to(section, "Scorecard of the arms");
    Scorecard(results, {{"msi", "msi_confusion", "fdp", "FDP", results.fdr},
                        {"msi", "msi_confusion", "tpr", "Recall"}})
        .add_to(section, "Scorecard of the imaging arms");
}

}  // namespace spide::report
