#include "published/cells.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/study/table_view.hpp"

namespace spide::published {
namespace {

using Names = std::vector<std::string_view>;
using Keys = std::map<std::string_view, std::string>;

struct PublishedTable {
    std::string_view name;
    Names keys;
    Names metrics;
    /// What the published table leaves unsaid.
    TableView::Filter implied{};
};

/// `spatial` is left out since it pools the designs, `pql_accuracy` since it compares different data sets,
/// and wall times since they are another machine's.
std::vector<PublishedTable> published_tables() {
    const auto point_and = [](const Names& more) {
        Names keys{"sweep", "design", "layout", "S", "n_per", "beta", "method", "df.method"};
        keys.insert(keys.end(), more.begin(), more.end());
        return keys;
    };
    return {
        {"null_type1", {"design", "layout", "S", "method", "df.method"}, {"type1"}},
        {"power_points", point_and({}), {"power_raw"}},
        {"power_fdr", point_and({"fdr"}), {"tpr", "fdp", "n_disc"}},
        {"power_by_category", point_and({"category", "fdr"}), {"tpr", "power_raw", "niche_spec"}},
        {"combiner",
         {"arm", "design", "combine", "fdr"},
         {"tpr", "fdp", "n_disc"},
         {{"method", "intercept"}, {"df.method", "between"}}},
        {"ctresp", {"design", "layout", "S", "n_per", "beta_ct", "method", "fdr"}, {"spurious"}},
        {"pql_timing", {"S", "n_per", "re.prop"}, {"tau2"}, {{"method", "intercept"}}},
    };
}

/// The keys as they were published, where `cauchy` under niche-only means the one-sided form.
Keys our_keys(const TableView& table, std::size_t row, const Names& names) {
    Keys keys;
    for (const std::string_view name : names) keys[name] = table.text(row, name);
    if (keys.contains("combine") && keys.at("design") == "niche-only" && keys["combine"] != "brown") {
        keys["combine"] = keys["combine"] == "cauchy" ? "cauchy-two-sided" : "cauchy";
    }
    return keys;
}

/// `power_by_category` repeats means of other tables, and at every level those that do not depend on it.
bool is_repeat(const Keys& keys, std::string_view metric) {
    if (!keys.contains("category")) return false;
    return (keys.at("category") == "all" && metric != "niche_spec") ||
           (metric != "tpr" && keys.at("fdr") != "0.05");
}

double floor_of(std::string_view metric) {
    if (metric == "n_disc" || metric == "tau2") return 0;
    return metric == "type1" || metric == "spurious" ? 0.005 : 0.02;
}

Cell labelled(const PublishedTable& table, const Keys& keys, std::string_view metric) {
    Cell cell{.table = std::string(table.name),
              .metric = std::string(metric),
              .design = {},
              .arm = {},
              .point = {}};
    for (const std::string_view name : table.keys) {
        const std::string& value = keys.at(name);
        if (name == "design") {
            cell.design = value;
        } else if (name == "method" || name == "df.method" || name == "combine") {
            cell.arm += (cell.arm.empty() ? "" : " ") + value;
        } else {
            cell.point += fmt::format("{}{}={}", cell.point.empty() ? "" : " ", name, value);
        }
    }
    cell.floor = floor_of(metric);
    cell.is_target =
        cell.design == "celltype-response" && (table.name == "null_type1" || table.name == "power_points" ||
                                               (table.name == "power_fdr" && metric == "tpr"));
    return cell;
}

void compare_table(const PublishedTable& table, const TableView& ours, const std::filesystem::path& path,
                   std::vector<Cell>& cells) {
    std::multimap<Keys, std::size_t> our_rows;
    for (const std::size_t row : ours.rows_where(table.implied)) {
        our_rows.emplace(our_keys(ours, row, table.keys), row);
    }
    CsvReader csv(path, table.keys);
    while (csv.next()) {
        Keys keys;
        for (const std::string_view name : table.keys) keys[name] = csv.text(csv.column(name));
        if (our_rows.count(keys) > 1) {
            csv.fail("the store has several rows with these keys. Compare a run of scenarios/all.json.");
        }
        const auto found = our_rows.find(keys);
        if (found == our_rows.end()) continue;
        for (const std::string_view metric : table.metrics) {
            const auto published = [&](std::string_view suffix) {
                return csv.number_or_nan(csv.column(fmt::format("{}{}", metric, suffix)));
            };
            Cell cell = labelled(table, keys, metric);
            cell.published = published("");
            cell.ours = ours.number(found->second, metric);
            cell.n_ours = ours.number(found->second, fmt::format("{}_n", metric));
            cell.se = published("_sd") * std::sqrt(1 / published("_n") + 1 / cell.n_ours);
            if (!is_repeat(keys, metric) && !std::isnan(cell.published)) cells.push_back(std::move(cell));
        }
    }
}

}  // namespace

double Cell::z() const {
    return se > 0 ? (ours - published) / se : NAN;
}

bool Cell::agrees() const {
    const double distance = std::abs(ours - published);
    return distance <= 3 * se || distance <= floor;
}

std::vector<Cell> compare(std::span<const Table> tables, const std::filesystem::path& folder) {
    std::vector<Cell> cells;
    for (const PublishedTable& table : published_tables()) {
        const TableView ours(tables, table.name);
        if (ours.n_rows() > 0) compare_table(table, ours, folder / fmt::format("{}.csv", table.name), cells);
    }
    return cells;
}

}  // namespace spide::published
