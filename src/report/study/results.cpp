#include "report/study/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "spide/stats/distributions.hpp"

namespace spide::report {
namespace {

/// Every arm with a choice of df method has rows for both, and its own is Satterthwaite's.
void put_own_df_first(const TableView& table, std::vector<std::size_t>& rows, bool keep_others) {
    std::set<std::string> with_choice;
    const auto is_satterthwaite = [&](std::size_t row) {
        return table.text(row, "df.method") == "satterthwaite";
    };
    for (const std::size_t row : rows) {
        if (is_satterthwaite(row)) with_choice.insert(table.text(row, "method"));
    }
    const auto others = std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) {
        return is_satterthwaite(row) || (!keep_others && !with_choice.contains(table.text(row, "method")));
    });
    if (!keep_others) rows.erase(others, rows.end());
}

}  // namespace

Results results_of(const Study& study, const StoreContents& store) {
    Results results{study, store, outline_of(study)};
    results.fdr = std::ranges::min(results.outline.fdr, {},
                                   [](double level) { return std::abs(std::log(level / nominal_alpha)); });
    return results;
}

std::vector<std::string> Scope::changed_options() const {
    std::vector<std::string> names;
    for (const Outline::Arm& arm : family.arms) {
        for (const auto& change : arm.changes) place_of(names, change.first);
    }
    // Labels then lead with the larger difference.
    std::stable_partition(names.begin(), names.end(),
                          [](const std::string& name) { return name == "design"; });
    return names;
}

std::vector<std::string> Scope::varied() const {
    std::vector<std::string> names = changed_options();
    for (const Outline::Axis& axis : sweep.axes) place_of(names, axis.name);
    return names;
}

std::string Scope::along(std::string_view preferred) const {
    std::string first;
    for (const Outline::Axis& axis : sweep.axes) {
        if (axis.values.size() < 2) continue;
        if (axis.name == preferred) return axis.name;
        if (first.empty()) first = axis.name;
    }
    return first;
}

std::string Scope::suffix() const {
    std::vector<std::string> parts;
    if (std::ranges::count(results.outline.families, family.kind, &Outline::Family::kind) > 1) {
        parts.push_back("family " + family.name);
    }
    if (family.sweeps.size() > 1 && !sweep.name.empty()) parts.push_back(sweep.name + " sweep");
    return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

std::vector<Scope> scopes_of(const Results& results, std::string_view kind) {
    std::vector<Scope> scopes;
    for (const Outline::Family& family : results.outline.families) {
        for (const Outline::Sweep& sweep : family.sweeps) {
            if (family.kind == kind && scopes.size() < max_scopes_of_kind) {
                scopes.push_back({results, family, sweep});
            }
        }
    }
    return scopes;
}

std::vector<std::size_t> select_rows(const Results& results, const TableView& table, std::string_view family,
                                     std::string_view sweep, std::span<const std::string> spread) {
    const auto is_spread = [&](std::string_view key) { return std::ranges::count(spread, key) > 0; };
    TableView::Filter filter{{"family", std::string(family)}};
    if (table.has("sweep") && !sweep.empty()) filter.emplace_back("sweep", sweep);
    if (table.has("fdr") && !is_spread("fdr")) filter.emplace_back("fdr", fmt::format("{}", results.fdr));
    if (table.has("category") && !is_spread("category")) filter.emplace_back("category", "all");
    std::vector<std::size_t> rows = table.rows_where(filter);
    put_own_df_first(table, rows, is_spread("df.method"));
    return rows;
}

Keys keys_of(const TableView& table, std::size_t row, std::span<const std::string> columns) {
    Keys keys;
    for (const std::string& column : columns) {
        // A template or a generator has none of the simulator's parameters.
        const std::string text = table.text(row, column);
        if (!text.empty() && text != "nan") keys.emplace_back(column, text);
    }
    return keys;
}

std::string describe(const Keys& keys) {
    std::string text;
    for (const auto& [name, value] : keys) {
        if (!text.empty()) text += ", ";
        const bool speaks_for_itself = name == "method" || name == "category";
        text += speaks_for_itself ? value : name + " = " + (value.empty() ? "all" : value);
    }
    return text;
}

std::string describe_changes(Keys changes) {
    std::stable_partition(changes.begin(), changes.end(),
                          [](const auto& key) { return key.first == "design"; });
    std::vector<std::string> parts;
    for (const auto& key : changes) {
        const bool is_telling = key.first == "design" || key.first == "combine";
        parts.push_back(is_telling ? key.second : describe({key}));
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

const Outline::Arm* entry_of(const Outline::Family& family,
                             const std::function<std::string(const std::string&)>& text) {
    const std::string name = text("method");
    const auto holds = [&](const auto& change) { return text(change.first) == change.second; };
    const Outline::Arm* best = nullptr;
    for (const Outline::Arm& entry : family.arms) {
        if (entry.name != name || !std::ranges::all_of(entry.changes, holds)) continue;
        if (!best || entry.changes.size() > best->changes.size()) best = &entry;
    }
    return best;
}

std::string entry_label(const Outline::Arm& entry) {
    return entry.changes.empty() ? entry.name : entry.name + " (" + describe_changes(entry.changes) + ")";
}

std::string axis_label(std::string_view parameter) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 10> labels{{
        {"method", "Arm"},
        {"S", "Samples, S"},
        {"n_per", "Cells in a sample, n_per"},
        {"beta", "Planted effect, beta"},
        {"beta_ct", "Flat response, beta_ct"},
        {"layout", "Layout"},
        {"sigma", "Bandwidth, sigma"},
        {"re.prop", "Share of cells used, re.prop"},
        {"fdr", "Nominal FDR"},
        {"effect", "Planted effect"},
    }};
    for (const auto& [name, label] : labels) {
        if (name == parameter) return std::string(label);
    }
    return std::string(parameter);
}

bool Estimate::exceeds(double level, std::size_t n_tests) const {
    return mean > level && df >= 1 &&
           student_two_sided_p((mean - level) / se, df) < 0.05 / static_cast<double>(n_tests);
}

std::string Estimate::text(int decimals) const {
    if (std::isnan(mean)) return "–";
    if (std::isnan(se)) return fmt::format("{:.{}f}", mean, decimals);
    // A small standard error is not shown as 0.
    if (se > 0 && se < 0.5 * std::pow(10.0, -decimals)) ++decimals;
    return fmt::format("{:.{}f} ± {:.{}f}", mean, decimals, se, decimals);
}

Estimate estimate_of(const TableView& table, std::size_t row, std::string_view metric) {
    const std::string name(metric);
    return {table.number(row, name), table.number(row, name + "_se"), table.number(row, name + "_n") - 1};
}

std::string note_of_short_n(const Results& results, double n) {
    return n > 0 && n < static_cast<double>(results.outline.min_replicates) ? fmt::format(" (n = {})", n)
                                                                            : "";
}

std::string counted(std::size_t n, std::string_view noun) {
    std::string digits = std::to_string(n);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
    return fmt::format("{} {}{}", digits, noun, n == 1 ? "" : "s");
}

}  // namespace spide::report
