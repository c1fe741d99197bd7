#include "report/study/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/study/scorecard.hpp"

namespace spide::report {
namespace {

using ScoreLine = Scorecard::Line;
using ScoreColumns = std::vector<const Scorecard::Column*>;

std::string listed(const std::vector<std::string>& items, std::string_view separator = ", ") {
    constexpr std::size_t max_listed = 12;
    const auto shown = std::span(items).first(std::min(items.size(), max_listed));
    return fmt::format(
        "{}{}", fmt::join(shown, separator),
        shown.size() < items.size() ? fmt::format(" and {} more", items.size() - shown.size()) : "");
}

std::string point_text(const Average::Point& point) {
    return fmt::format("{:.3f}{}", point.estimate.mean, point.where.empty() ? "" : " at " + point.where);
}

std::string family_text(const Scorecard::Column& column) {
    return column.score.kind == "stress" ? "" : fmt::format(" in the {} family", column.group);
}

/// An arm's error rates in some columns.
struct Conduct {
    bool is_judged = false;
    bool is_sure = true;                ///< Whether twice the nominal level is ruled out in each.
    std::vector<std::string> breaches;  ///< Such as "0.700 in the power family".
};

Conduct conduct_of(const ScoreLine& line, const ScoreColumns& rates) {
    Conduct conduct;
    for (const Scorecard::Column* column : rates) {
        const auto found = column->averages.find(line);
        if (found == column->averages.end()) continue;
        const Average& average = found->second;
        const double level = column->score.nominal.value_or(NAN);
        conduct.is_judged = conduct.is_judged || !std::isnan(average.estimate().se);
        conduct.is_sure = conduct.is_sure && average.stays_below(2 * level);
        if (average.estimate().exceeds(level)) {
            conduct.breaches.push_back(
                fmt::format("{:.3f}{}", average.estimate().mean, family_text(*column)));
        } else if (const Average::Point* worst = average.outlier(level)) {
            conduct.breaches.push_back(point_text(*worst) + family_text(*column));
        }
    }
    return conduct;
}

std::string breach_text(const ScoreLine& line, const Conduct& conduct) {
    return fmt::format("{} has {}", line.second, listed(conduct.breaches, " and "));
}

/// An arm's recall at the design points that all its rivals have too, so that a partial study ranks fairly.
struct Contender {
    std::string label;
    Average recall{};
};

/// The best first.
std::vector<Contender> contenders(const std::vector<ScoreLine>& lines, const Scorecard::Column& recall) {
    const auto all_have = [&](const Keys& keys) {
        return std::ranges::all_of(lines, [&](const ScoreLine& line) {
            return !recall.averages.contains(line) || recall.averages.at(line).points().contains(keys);
        });
    };
    std::vector<Contender> ranked;
    for (const ScoreLine& line : lines) {
        if (!recall.averages.contains(line)) continue;
        Contender each{line.second};
        for (const auto& [keys, point] : recall.averages.at(line).points()) {
            const std::size_t uses = all_have(keys) ? point.uses : 0;
            for (std::size_t use = 0; use < uses; ++use) each.recall.add(keys, point.where, point.estimate);
        }
        if (each.recall.n_uses() > 0) ranked.push_back(std::move(each));
    }
    std::ranges::stable_sort(ranked, {}, [](const Contender& each) { return -each.recall.estimate().mean; });
    return ranked;
}

std::string lead_text(const Contender& best, const Contender& next) {
    const Estimate a = best.recall.estimate();
    const Estimate b = next.recall.estimate();
    // The arms saw the same data, so as a rule this overstates the error of their difference.
    const Estimate lead{a.mean - b.mean, std::hypot(a.se, b.se), std::min(a.df, b.df)};
    const auto& points = best.recall.points();
    const auto n_ahead = std::ranges::count_if(points, [&](const auto& entry) {
        return entry.second.estimate.mean > next.recall.points().at(entry.first).estimate.mean;
    });
    return fmt::format(
        " {} {:.3f} more than {}{}{}.", points.size() > 1 ? "On average that is" : "That is", lead.mean,
        next.label, lead.exceeds(0) ? "" : ", which may be chance",
        points.size() > 1 ? fmt::format("; it is ahead at {} of the {} design points", n_ahead, points.size())
                          : "");
}

std::string recall_text(const std::vector<ScoreLine>& keepers, const Scorecard::Column& column,
                        bool names_group) {
    const std::vector<Contender> ranked = contenders(keepers, column);
    if (ranked.empty()) return {};
    const Contender& best = ranked.front();
    const std::string place = names_group ? family_text(column) : "";
    if (best.recall.highest().estimate.mean == 0)
        return fmt::format(" None of these finds any planted effect{}.", place);
    const std::string recall = best.recall.points().size() == 1
                                   ? "is " + best.recall.estimate().text()
                                   : fmt::format("runs from {} to {}", point_text(best.recall.lowest()),
                                                 point_text(best.recall.highest()));
    if (ranked.size() == 1) return fmt::format(" The recall of {}{} {}.", best.label, place, recall);
    return fmt::format(" Of these, {} finds most{}: its recall {}.{}", best.label, place, recall,
                       lead_text(best, ranked[1]));
}

/// Stress scenarios are made to break arms, so they get a verdict of their own.
void add_verdict(std::vector<std::string>& paragraphs, const Scorecard& card, double fdr, bool of_stress) {
    ScoreColumns false_calls;
    ScoreColumns recalls;
    ScoreColumns type1;
    for (const Scorecard::Column& column : card.columns()) {
        if ((column.score.kind == "stress") != of_stress) continue;
        if (column.score.metric == "tpr") recalls.push_back(&column);
        if (column.score.nominal) (column.score.metric == "type1" ? type1 : false_calls).push_back(&column);
    }
    std::vector<ScoreLine> keepers;
    std::vector<std::string> keeping;
    std::vector<std::string> unsure;
    std::vector<std::string> exceeding;
    std::vector<std::string> liberal;
    for (const ScoreLine& line : card.lines()) {
        if (const Conduct tests = conduct_of(line, type1); !tests.breaches.empty())
            liberal.push_back(breach_text(line, tests));
        const Conduct calls = conduct_of(line, false_calls);
        if (!calls.breaches.empty()) {
            exceeding.push_back(breach_text(line, calls));
        } else if (calls.is_judged) {
            keepers.push_back(line);
            keeping.push_back(line.second);
            if (!calls.is_sure) unsure.push_back(line.second);
        }
    }
    if (keepers.empty() && exceeding.empty()) return;

    const std::string_view setting = of_stress ? " under stress" : "";
    std::string text =
        keepers.empty()
            ? fmt::format("No arm keeps the FDR of {}{}, so none can be chosen for its recall.", fdr, setting)
            : fmt::format("Arms that keep the FDR of {}{}, as far as this study can tell: {}.", fdr, setting,
                          listed(keeping));
    for (const Scorecard::Column* recall : recalls) text += recall_text(keepers, *recall, recalls.size() > 1);
    if (!unsure.empty())
        text +=
            fmt::format(" There are too few replicates to rule out twice that FDR for {}.", listed(unsure));
    paragraphs.push_back(std::move(text));
    if (!exceeding.empty()) {
        paragraphs.push_back(fmt::format("Too many false calls{}, as a mean share of all calls: {}.", setting,
                                         listed(exceeding, "; ")));
    }
    if (!liberal.empty()) {
        paragraphs.push_back(fmt::format("Too many p-values below {}, as a share of the null genes: {}.",
                                         nominal_alpha, listed(liberal, "; ")));
    }
}

}  // namespace

std::vector<std::string> findings_of(const Results& results) {
    const Scorecard card = cohort_scorecard(results);
    std::vector<std::string> paragraphs;
    for (const bool of_stress : {false, true}) add_verdict(paragraphs, card, results.fdr, of_stress);
    return paragraphs;
}

}  // namespace spide::report
