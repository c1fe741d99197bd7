#include "report/study/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace spide::report {
namespace {

struct Score {
    std::string_view kind;
    std::string_view table;
    std::string_view metric;
    std::string_view heading;
    std::optional<double> nominal{};
};

/// The mean of independent design points. One that several sweeps share counts once for each.
class Average {
public:
    void add(const Keys& point, const Estimate& estimate) {
        if (std::isnan(estimate.mean)) return;
        ++points_.try_emplace(point, estimate, 0).first->second.second;
        ++n_;
    }

    [[nodiscard]] std::size_t n_points() const { return n_; }
    [[nodiscard]] double fewest_replicates() const {
        double fewest = NAN;
        for (const auto& [point, entry] : points_) fewest = std::fmin(fewest, entry.first.df + 1);
        return fewest;
    }

    /// A point with one replicate borrows the others' mean variance. The df are Welch and Satterthwaite's.
    [[nodiscard]] Estimate estimate() const {
        double pooled = 0;
        double n_pooled = 0;
        for (const auto& [point, entry] : points_) {
            const Estimate& each = entry.first;
            if (each.df < 1) continue;
            pooled += each.se * each.se * (each.df + 1);
            ++n_pooled;
        }
        double mean = n_ > 0 ? 0 : NAN;
        double variance = 0;
        double spread = 0;
        for (const auto& [point, entry] : points_) {
            const auto& [each, uses] = entry;
            const double weight = static_cast<double>(uses) / static_cast<double>(n_);
            const double part = weight * weight * (each.df < 1 ? pooled / n_pooled : each.se * each.se);
            mean += weight * each.mean;
            variance += part;
            spread += part * part / std::max(each.df, 1.0);
        }
        if (n_pooled == 0) return {mean, NAN, 0};
        return {mean, std::sqrt(variance), variance > 0 ? std::max(variance * variance / spread, 1.0) : 1};
    }

private:
    std::map<Keys, std::pair<Estimate, std::size_t>> points_;
    std::size_t n_ = 0;
};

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

/// An arm's name, and the label of one way in which it was run.
using Line = std::pair<std::string, std::string>;

class Scorecard {
public:
    explicit Scorecard(const Results& results) : results_(results) {
        for (const Outline::Family& family : results.outline.families) {
            for (const Outline::Arm& entry : family.arms)
                ranks_.try_emplace(entry_label(entry), ranks_.size());
        }
    }

    void add_column(const Outline::Family& family, const Score& score) {
        const TableView table(results_.store.tables, score.table);
        const std::vector<std::string> data = axes_of(family, false);
        std::vector<std::string> options = axes_of(family, true);
        std::vector<std::string> spread = Scope{results_, family, family.sweeps.front()}.changed_options();
        // The other entries have a row for each df method, which must not share a line.
        if (std::ranges::count(spread, "df.method") > 0) place_of(options, std::string("df.method"));
        spread.insert(spread.end(), options.begin(), options.end());

        Column column{&family, score, {}};
        for (const std::size_t row : select_rows(results_, table, family.name, "", spread)) {
            const std::string arm = table.text(row, "method");
            const auto* entry =
                entry_of(family, [&](const std::string& key) { return table.text(row, key); });
            Keys changes = entry ? entry->changes : Keys{};
            for (const auto& key : keys_of(table, row, options)) place_of(changes, key);
            const Line line{arm, entry_label({arm, {}, {}, changes})};
            if (known_.insert(line).second)
                lines_.emplace(entry ? ranks_.at(entry_label(*entry)) : ranks_.size(), line);
            column.averages[line].add(keys_of(table, row, data), estimate_of(table, row, score.metric));
        }
        if (!column.averages.empty()) columns_.push_back(std::move(column));
    }

    void add_to(Section& section, const std::string& title) const {
        if (columns_.empty()) return;
        TextTable table{.title = title, .headings = {{"Arm"}}};
        for (const auto& [rank, line] : lines_) table.rows.push_back({{{line.second}}, line.first});
        std::size_t n_rates = 0;
        std::size_t n_flagged = 0;
        bool is_uneven = false;
        for (const Column& column : columns_) {
            const std::size_t most = count_points(*column.family);
            table.headings.push_back({std::string(column.score.heading), true, column.family->name});
            auto row = table.rows.begin();
            for (const auto& [rank, line] : lines_) {
                const auto found = column.averages.find(line);
                const Average average = found == column.averages.end() ? Average{} : found->second;
                const Estimate estimate = average.estimate();
                const auto& nominal = column.score.nominal;
                TextCell cell{estimate.text(), nominal && estimate.exceeds(*nominal)};
                cell.text += note_of_short_n(results_, average.fewest_replicates());
                if (average.n_points() > 0 && average.n_points() < most) {
                    cell.text += fmt::format(" [{}/{}]", average.n_points(), most);
                    is_uneven = true;
                }
                if (nominal && !std::isnan(estimate.se)) ++n_rates;
                if (cell.flagged) ++n_flagged;
                (row++)->cells.push_back(std::move(cell));
            }
        }
        table.caption = caption(n_rates, n_flagged, is_uneven);
        section.blocks.emplace_back(std::move(table));
    }

private:
    struct Column {
        const Outline::Family* family;
        Score score;
        std::map<Line, Average> averages;
    };

    [[nodiscard]] std::string caption(std::size_t n_rates, std::size_t n_flagged, bool is_uneven) const {
        std::string text = fmt::format(
            "Means over the design points of each family ± one standard error, with calls at FDR {}. Where a "
            "point lacks replicates, n is the fewest at any. ",
            results_.fdr);
        text += n_rates == 0
                    ? "Error rates are judged from two replicates on."
                    : fmt::format(
                          "▲ marks an error rate above its nominal level by more than chance ({} of {} "
                          "here). Throughout this report that means that its whole 95% t interval is above.",
                          n_flagged, n_rates);
        if (is_uneven) {
            text +=
                " [a/b] marks a mean over only a of the family's b points, which may be easier or harder "
                "than the rest.";
        }
        return text;
    }

    const Results& results_;
    std::map<std::string, std::size_t> ranks_;  ///< Of the entries' labels, in the scenario's order.
    std::multimap<std::size_t, Line> lines_;
    std::set<Line> known_;
    std::vector<Column> columns_;
};

void add_scorecard(Section& section, const Results& results, const std::string& title,
                   const std::vector<Score>& scores) {
    Scorecard card(results);
    std::size_t n_families = 0;
    for (const Outline::Family& family : results.outline.families) {
        if (std::ranges::count(scores, family.kind, &Score::kind) == 0) continue;
        if (++n_families > max_scopes_of_kind) break;
        for (const Score& score : scores) {
            if (score.kind == family.kind) card.add_column(family, score);
        }
    }
    card.add_to(section, title);
}

}  // namespace

void add_scorecards(Section& section, const Results& results) {
    add_scorecard(section, results, "Scorecard of the arms",
                  {{"null", "null_type1", "type1", "Type-I error", nominal_alpha},
                   {"null", "null_fdr", "any_call", "Any false call", results.fdr},
                   {"power", "power_fdr", "fdp", "FDP", results.fdr},
                   {"power", "power_fdr", "neither", "Calls not judged"},
                   {"power", "power_fdr", "right_lead", "Right niche first"},
                   {"power", "power_fdr", "tpr", "Recall"}});
    add_scorecard(
        section, results, "Scorecard of the imaging arms",
        {{"msi", "msi_confusion", "fdp", "FDP", results.fdr}, {"msi", "msi_confusion", "tpr", "Recall"}});
}

}  // namespace spide::report
