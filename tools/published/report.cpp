#include "published/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "spide/io/csv.hpp"
#include "spide/stats/summary.hpp"
#include "spide/study/table_view.hpp"

namespace spide::published {
namespace {

std::string heading(std::string_view title, const std::vector<std::string_view>& columns) {
    return fmt::format("\n## {}\n\n| {} |\n|{}|\n", title, fmt::join(columns, " | "),
                       fmt::join(std::vector<std::string_view>(columns.size(), "---"), "|"));
}

struct Tally {
    std::vector<double> z;
    std::size_t n_agree = 0;
    std::size_t n_above = 0;
    std::size_t n_below = 0;

    void add(const Cell& cell) {
        z.push_back(cell.z());
        n_agree += cell.agrees() ? 1 : 0;
        n_above += cell.ours > cell.published ? 1 : 0;
        n_below += cell.ours < cell.published ? 1 : 0;
    }
    [[nodiscard]] double percent() const {
        return 100 * static_cast<double>(n_agree) / static_cast<double>(z.size());
    }
};

std::string tally_table(std::string_view title, std::span<const Cell> cells, bool targets) {
    std::map<std::string, Tally> tallies;
    for (const Cell& cell : cells) {
        if (cell.is_target != targets) continue;
        tallies[fmt::format("{} | {} | {} | {}", cell.table, cell.metric, cell.design, cell.arm)].add(cell);
    }
    std::string text =
        heading(title, {"table", "metric", "design", "arm", "means", "agree", "mean z", "above", "below"});
    for (const auto& [group, tally] : tallies) {
        text += fmt::format("| {} | {} | {:.0f}% | {:+.2f} | {} | {} |\n", group, tally.z.size(),
                            tally.percent(), summarise(tally.z).mean, tally.n_above, tally.n_below);
    }
    return text;
}

/// Reads our means of the celltype-response design, with Satterthwaite df where the method has them.
class Ours {
public:
    explicit Ours(std::span<const Table> tables) : tables_(tables) {}

    /// NaN if there is no such row.
    [[nodiscard]] double mean(std::string_view table_name, std::string_view metric, std::string_view method,
                              int n_samples, TableView::Filter filter) const {
        const bool has_df_methods = method != "fixed" && method != "twostage";
        filter.insert(filter.end(), {{"design", "celltype-response"},
                                     {"method", std::string(method)},
                                     {"df.method", has_df_methods ? "satterthwaite" : "between"},
                                     {"S", std::to_string(n_samples)}});
        const TableView table(tables_, table_name);
        const std::vector<std::size_t> rows = table.rows_where(filter);
        return rows.size() == 1 ? table.number(rows.front(), metric) : NAN;
    }

    /// For each number of samples, in both layouts.
    [[nodiscard]] std::vector<double> type1(std::string_view method, std::span<const int> samples) const {
        std::vector<double> means;
        for (const int n_samples : samples) {
            for (const char* layout : {"gradient", "clustered"}) {
                means.push_back(mean("null_type1", "type1", method, n_samples, {{"layout", layout}}));
            }
        }
        return means;
    }

private:
    std::span<const Table> tables_;
};

constexpr std::array samples_sweep{4, 10, 16, 24, 30};

}  // namespace

std::string agreement_report(std::span<const Cell> cells) {
    Tally targets;
    std::string misses = heading("Targets that do not agree",
                                 {"metric", "arm", "design point", "published", "ours", "replicates", "z"});
    for (const Cell& cell : cells) {
        if (!cell.is_target) continue;
        targets.add(cell);
        if (cell.agrees()) continue;
        misses += fmt::format("| {} | {} | {} | {:.4f} | {:.4f} | {} | {:+.1f} |\n", cell.metric, cell.arm,
                              cell.point, cell.published, cell.ours, cell.n_ours, cell.z());
    }
    return fmt::format(
               "{} of {} target means agree ({:.1f}%). The targets are type-I error, raw power and recall\n"
               "in the celltype-response design. A mean agrees within 3 standard errors of the difference,\n"
               "or within 0.005 (type1, spurious) or 0.02 (other rates). z is ours minus the published "
               "mean,\n"
               "in those standard errors; above and below count the means by its sign.\n",
               targets.n_agree, targets.z.size(), targets.percent()) +
           tally_table("Targets", cells, true) + misses + tally_table("Other means", cells, false);
}

std::string later_arms_report(std::span<const Table> tables) {
    const Ours ours(tables);
    std::string text = heading("Later arms", {"figure", "arm", "quoted", "ours"});
    const auto add = [&](std::string_view figure, std::string_view arm, std::string_view quoted,
                         const std::vector<double>& values) {
        text += fmt::format("| {} | {} | {} | {:.3f} |\n", figure, arm, quoted, fmt::join(values, ", "));
    };
    const auto along_samples = [&](std::string_view table, std::string_view metric, std::string_view method,
                                   TableView::Filter filter) {
        filter.emplace_back("sweep", "samples");
        std::vector<double> means;
        means.reserve(samples_sweep.size());
        for (const int n : samples_sweep) means.push_back(ours.mean(table, metric, method, n, filter));
        return means;
    };
    using Quotes = std::vector<std::pair<std::string_view, std::string_view>>;

    for (const auto& [arm, quoted] : Quotes{{"intercept", "0.058"},
                                            {"converged-only", "0.066"},
                                            {"nested-only", "0.068"},
                                            {"nested-converged", "0.071"}}) {
        add("mean type-I error from S = 10", arm, quoted,
            {mean(ours.type1(arm, std::span(samples_sweep).subspan(1)))});
    }
    for (const auto& [arm, quoted] : Quotes{{"nested-only", "0.037 to 0.043"},
                                            {"converged-only", "0.086 to 0.095"},
                                            {"nested-converged", "0.086 to 0.095"}}) {
        add("type-I error at S = 4, both layouts", arm, quoted,
            ours.type1(arm, std::span(samples_sweep).first(1)));
    }
    add("recall at FDR 0.05 by S", "nested-converged", "0.007, 0.072, 0.205, 0.350, 0.402",
        along_samples("power_fdr", "tpr", "nested-converged", {{"fdr", "0.05"}}));
    add("FDP at FDR 0.05 by S", "nested-converged", "0.590, 0.059, 0.033, 0.028, 0.031",
        along_samples("power_fdr", "fdp", "nested-converged", {{"fdr", "0.05"}}));
    add("type-I error by S and layout", "twostage", "at or just under 0.05",
        ours.type1("twostage", samples_sweep));
    for (const auto& [arm, quoted] : Quotes{{"fixed", "below twostage from S = 10"},
                                            {"twostage", "between the two"},
                                            {"intercept", "above twostage"}}) {
        add("raw power by S", arm, quoted, along_samples("power_points", "power_raw", arm, {}));
    }
    return text;
}

void write_cells(std::span<const Cell> cells, const std::filesystem::path& path) {
    CsvWriter csv(path);
    csv.row("table", "metric", "design", "arm", "point", "published", "ours", "n", "se", "z", "agrees",
            "target");
    for (const Cell& cell : cells) {
        csv.row(cell.table, cell.metric, cell.design, cell.arm, cell.point, cell.published, cell.ours,
                cell.n_ours, cell.se, cell.z(), cell.agrees(), cell.is_target);
    }
    csv.close();
}

}  // namespace spide::published
