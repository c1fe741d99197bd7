#include "report/study/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace spide::report {
namespace {

/// Stands among the keys of a panel for the measure that it shows.
const std::string measure_key = "metric";

struct Point {
    std::size_t row = 0;
    double x = 0;
    Estimate y;
};

/// The points of a panel's series, by the place of their arm and of their style.
struct Facet {
    const Measure* measure = nullptr;
    Keys keys;
    std::map<std::pair<std::size_t, std::size_t>, std::vector<Point>> series;
};

/// Gives each key's values their places, in the order in which they first come.
class Places {
public:
    std::size_t of(const std::string& key, const std::string& value) {
        auto& known = places_[key];
        return known.try_emplace(value, known.size()).first->second;
    }
    std::vector<std::size_t> of(const Keys& keys) {
        std::vector<std::size_t> places;
        for (const auto& [key, value] : keys) places.push_back(of(key, value));
        return places;
    }

private:
    std::map<std::string, std::map<std::string, std::size_t>> places_;
};

class ChartMaker {
public:
    ChartMaker(const Scope& scope, const Chart& chart, std::span<const Table> tables)
        : scope_(scope),
          chart_(chart),
          table_(tables, chart.table),
          x_(chart.x.empty() ? "method" : chart.x) {
        spread_ = scope.varied();
        for (const std::string& key : spread_) {
            if (key == x_ || std::ranges::count(chart.styles, key) > 0) continue;
            const bool is_change = std::ranges::count(scope.changed_options(), key) > 0;
            if (is_change || chart.mark != Mark::dots) outer_keys_.push_back(key);
        }
        for (const auto& more : {chart.styles, chart.facets, {x_}}) {
            for (const std::string& key : more) place_of(spread_, key);
        }
        rows_ = select_rows(scope.results, table_, scope.family.name, scope.sweep.name, spread_);
        x_has_names_ = chart.x_label.empty() && !rows_.empty() && std::isnan(table_.number(rows_[0], x_));
        gather();
    }

    [[nodiscard]] bool empty() const { return facets_.empty(); }

    [[nodiscard]] Figure figure() const {
        Figure figure{.title = chart_.title + scope_.suffix(),
                      .what = chart_.what,
                      .how = chart_.how,
                      .setting = setting(),
                      .square = chart_.square,
                      .extents = extents()};
        const Axis x = x_axis();
        const std::vector<std::string> across = keys_across();
        const auto is_across = [&](const auto& key) { return std::ranges::count(across, key.first) > 0; };
        Keys last_row;
        for (const auto& [places, facet] : facets_) {
            Keys row = facet.keys;
            Keys own;
            std::ranges::copy_if(row, std::back_inserter(own), is_across);
            std::erase_if(row, is_across);
            if (figure.rows.empty() || row != last_row) figure.rows.push_back({title_of(row)});
            last_row = row;
            figure.rows.back().panels.push_back({title_of(own), plot_of(facet, x), csv_keys(facet)});
        }
        return figure;
    }

private:
    void gather() {
        Places places;
        for (const Outline::Arm& arm : scope_.family.arms) places.of("method", arm.name);
        for (const Measure& measure : chart_.measures) places.of(measure_key, measure.metric);
        // A partial study has its panels and categories in the order of the whole one.
        for (const Outline::Axis& axis : scope_.sweep.axes) {
            for (const std::string& value : axis.values) places.of(axis.name, value);
            if (x_has_names_ && axis.name == x_) x_names_ = axis.values;
        }
        for (const std::size_t row : rows_) {
            const std::pair series{places.of("method", table_.text(row, "method")),
                                   places.of("", style_of(row))};
            for (const Measure& measure : chart_.measures) {
                Keys keys = keys_of(table_, row, outer_keys_);
                keys.emplace_back(measure_key, measure.metric);
                for (auto& key : keys_of(table_, row, chart_.facets)) keys.push_back(std::move(key));
                const std::vector<std::size_t> place = places.of(keys);
                Point point{row, table_.number(row, x_), estimate_of(table_, row, measure.metric)};
                if (measure.shown && !measure.shown(table_, row)) continue;
                if (x_has_names_) point.x = static_cast<double>(place_of(x_names_, table_.text(row, x_)));
                if (std::isnan(point.x) || std::isnan(point.y.mean)) continue;
                facets_.try_emplace(place, Facet{&measure, keys, {}})
                    .first->second.series[series]
                    .push_back(point);
            }
        }
        for (auto& [place, facet] : facets_) tidy(facet);
        std::erase_if(facets_,
                      [&](const auto& each) { return each.second.series.size() < chart_.min_series; });
        n_facets_ = facets_.size();
        while (facets_.size() > max_panels) facets_.erase(std::prev(facets_.end()));
    }

    void tidy(Facet& facet) const {
        std::map<std::size_t, std::size_t> n_styles;
        for (auto& [place, points] : facet.series) {
            ++n_styles[place.first];
            std::ranges::stable_sort(points, {}, &Point::x);
            if (chart_.mark == Mark::dots) continue;
            // Two entries of an arm may ask for the same row.
            const auto same_x = [](const Point& a, const Point& b) { return a.x == b.x; };
            points.erase(std::unique(points.begin(), points.end(), same_x), points.end());
        }
        std::erase_if(facet.series,
                      [&](const auto& each) { return n_styles[each.first.first] < chart_.min_styles; });
    }

    /// Calls `visit(facet, point)` for all that is drawn.
    void for_each_point(const std::function<void(const Facet&, const Point&)>& visit) const {
        for (const auto& [places, facet] : facets_) {
            for (const auto& [series, points] : facet.series) {
                for (const Point& point : points) visit(facet, point);
            }
        }
    }

    [[nodiscard]] std::string style_of(std::size_t row) const {
        return describe(keys_of(table_, row, chart_.styles));
    }

    /// The y axis names the measure.
    [[nodiscard]] static std::string title_of(Keys keys) {
        std::erase_if(keys, [](const auto& key) { return key.first == measure_key; });
        return describe(keys);
    }

    /// What tells the panels of a row apart: the last key that varies.
    [[nodiscard]] std::vector<std::string> keys_across() const {
        const Keys& first = facets_.begin()->second.keys;
        for (std::size_t i = first.size(); i-- > 0;) {
            const auto differs = [&](const auto& each) { return each.second.keys[i] != first[i]; };
            if (std::ranges::none_of(facets_, differs)) continue;
            std::vector<std::string> changed = scope_.changed_options();
            if (changed.size() < 2 || std::ranges::count(changed, first[i].first) == 0)
                return {first[i].first};
            // Options that go together make a long title, for which only a wide panel has room.
            if (facets_.size() > 2) changed.clear();
            return changed;
        }
        return {};
    }

    [[nodiscard]] Axis x_axis() const {
        if (!chart_.x_label.empty()) return {.label = chart_.x_label, .column = x_, .includes = {0}};
        Axis axis{.label = axis_label(x_), .column = x_, .names = x_names_};
        if (x_has_names_) return axis;
        std::set<double> values;
        for_each_point([&](const Facet& /*facet*/, const Point& point) { values.insert(point.x); });
        const bool is_wide = *values.rbegin() >= 10 * *values.begin() && x_ != "fdr";
        axis.log = *values.begin() > 0 && (is_wide || chart_.measures.front().log);
        for (const double value : values) axis.ticks.push_back({value, fmt::format("{:g}", value)});
        return axis;
    }

    [[nodiscard]] Plot plot_of(const Facet& facet, const Axis& x) const {
        const Measure& measure = *facet.measure;
        const bool has_spread = table_.has(measure.metric + "_n");
        Plot plot{.x = x,
                  .y = {.label = measure.label,
                        .column = !has_spread             ? measure.metric
                                  : chart_.versus.empty() ? "mean"
                                                          : "difference",
                        .log = measure.log,
                        .includes = measure.includes,
                        .cap = measure.cap},
                  .guide = measure.guide};
        for (const auto& [place, points] : facet.series) {
            const std::size_t row = points.front().row;
            Series series{.mark = chart_.mark,
                          .ink = Ink::arm,
                          .name = table_.text(row, "method"),
                          .style = style_of(row),
                          .keys = keys_of(table_, row, chart_.styles)};
            series.keys.emplace(series.keys.begin(), "method", series.name);
            for (const Point& point : points) {
                series.x.push_back(point.x);
                series.y.push_back(point.y.mean);
                if (!has_spread) continue;
                series.y_error.push_back(point.y.se);
                series.n.push_back(point.y.df + 1);
                if (chart_.mark != Mark::dots) continue;
                series.x_error.push_back(estimate_of(table_, point.row, x_).se);
                series.labels.push_back(describe(keys_of(table_, point.row, scope_.varied())));
            }
            plot.series.push_back(std::move(series));
        }
        return plot;
    }

    /// A file must say what a caption would: the level, and what was subtracted.
    [[nodiscard]] Keys csv_keys(const Facet& facet) const {
        Keys keys = facet.keys;
        if (!chart_.versus.empty()) keys.emplace_back("versus", chart_.versus);
        if (table_.has("fdr") && std::ranges::count(spread_, "fdr") == 0)
            keys.emplace_back("fdr", table_.text(rows_.front(), "fdr"));
        return keys;
    }

    /// What sets a point apart from the others of the figure.
    [[nodiscard]] std::string whereabouts(const Point& point) const {
        const auto text = [&](const std::string& key) { return table_.text(point.row, key); };
        const Outline::Arm* entry = entry_of(scope_.family, text);
        std::vector<std::string> keys = spread_;
        const std::vector<std::string> changed = scope_.changed_options();
        std::erase_if(keys, [&](const std::string& key) {
            const bool in_label =
                std::ranges::count(changed, key) > 0 && std::ranges::count(chart_.styles, key) == 0;
            const bool is_change =
                entry && std::ranges::count(entry->changes, key, &Keys::value_type::first) > 0;
            return key == "method" || in_label || is_change || (key == x_ && !chart_.x_label.empty());
        });
        const std::string place = describe(keys_of(table_, point.row, keys));
        return (entry ? entry_label(*entry) : text("method")) + (place.empty() ? "" : " at " + place);
    }

    [[nodiscard]] std::vector<Extent> extents() const {
        std::map<std::pair<const Measure*, std::size_t>, Extent> by_measure_and_arm;
        std::vector<std::string> arms;
        for_each_point([&](const Facet& facet, const Point& point) {
            const Measure& measure = *facet.measure;
            if (!table_.has(measure.metric + "_n")) return;
            const std::string arm = table_.text(point.row, "method");
            Extent& extent =
                by_measure_and_arm.try_emplace({&measure, place_of(arms, arm)}, Extent{measure.label, arm})
                    .first->second;
            extent.lowest = std::min(extent.lowest, point.y.mean);
            if (point.y.mean > extent.highest) {
                extent.highest = point.y.mean;
                extent.highest_for = whereabouts(point);
            }
            if (!measure.is_error_rate || !measure.guide || !(point.y.df >= 1)) return;
            ++extent.n_judged;
            if (point.y.exceeds(measure.guide->level.value_or(point.x))) ++extent.n_above;
        });
        std::vector<Extent> all;
        all.reserve(by_measure_and_arm.size());
        for (auto& entry : by_measure_and_arm) all.push_back(std::move(entry.second));
        return all;
    }

    [[nodiscard]] std::string setting() const {
        static const std::vector<std::string> telling{"design", "layout", "S", "n_per", "beta", "fdr"};
        Keys fixed = keys_of(table_, rows_.front(), telling);
        std::erase_if(fixed, [&](const auto& key) { return std::ranges::count(spread_, key.first) > 0; });
        std::set<double> counts;
        bool has_df = false;
        for_each_point([&](const Facet& /*facet*/, const Point& point) {
            std::erase_if(fixed, [&](auto& key) { return table_.text(point.row, key.first) != key.second; });
            has_df = has_df || table_.text(point.row, "df.method") == "satterthwaite";
            if (!std::isnan(point.y.df)) counts.insert(point.y.df + 1);
        });

        std::string text = fixed.empty() ? "" : "At " + describe(fixed) + ". ";
        if (has_df && std::ranges::count(spread_, "df.method") == 0)
            text += "Satterthwaite df, unless an arm has its own. ";
        if (!counts.empty()) {
            const auto most = static_cast<std::size_t>(*counts.rbegin());
            text += fmt::format("Means of {}{}{}. ",
                                counts.size() > 1 ? fmt::format("{} to ", *counts.begin()) : "",
                                counted(most, "replicate"), most > 1 ? " ± one standard error" : "");
        }
        if (n_facets_ > max_panels) {
            text +=
                fmt::format("Only the first {} of {} are drawn. ", max_panels, counted(n_facets_, "panel"));
        }
        return text + "Source: " + chart_.table + ".";
    }

    const Scope& scope_;
    const Chart& chart_;
    TableView table_;
    std::string x_;
    bool x_has_names_ = false;
    std::vector<std::string> x_names_;
    std::vector<std::string> spread_;      ///< Every key that the figure shows several values of.
    std::vector<std::string> outer_keys_;  ///< Those of the scope that get panels.
    std::vector<std::size_t> rows_;
    std::map<std::vector<std::size_t>, Facet> facets_;
    std::size_t n_facets_ = 0;  ///< How many there were before any were cut for max_panels.
};

}  // namespace

void add_chart(Section& section, const Scope& scope, const Chart& chart, std::span<const Table> tables) {
    const ChartMaker maker(scope, chart, tables.empty() ? std::span(scope.results.store.tables) : tables);
    if (!maker.empty()) section.blocks.emplace_back(maker.figure());
}

}  // namespace spide::report
