#pragma once

#include <map>
#include <optional>
#include <set>

#include "report/study/average.hpp"

namespace spide::report {

struct Score {
    std::string_view kind;
    std::string_view table;
    std::string_view metric;
    std::string_view heading;
    std::optional<double> nominal{};  ///< The level that an error rate should keep; none for others.
};

/// Each arm's error rates and recall over the design points: a column for each family and score, but one for
/// all stress families together.
class Scorecard {
public:
    /// An arm's name, and the label of one way in which it was run.
    using Line = std::pair<std::string, std::string>;

    struct Column {
        std::string group;  ///< The family's name.
        Score score;
        std::size_t n_points = 0;
        std::map<Line, Average> averages{};  ///< Only the lines that have a value.
    };

    Scorecard(const Results& results, const std::vector<Score>& scores);

    /// In the scenario's order.
    [[nodiscard]] std::vector<Line> lines() const;
    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    /// Adds it as a table, unless it has no column.
    void add_to(Section& section, const std::string& title) const;

private:
    void add_family(Column& column, const Outline::Family& family);
    [[nodiscard]] std::string caption(std::size_t n_rates, std::size_t n_flagged, bool is_uneven) const;

    const Results& results_;
    std::map<std::string, std::size_t> ranks_;  ///< Of the entries' labels, in the scenario's order.
    std::multimap<std::size_t, Line> lines_;
    std::set<Line> known_;
    std::vector<Column> columns_;
};

[[nodiscard]] Scorecard cohort_scorecard(const Results& results);

/// Adds a table for cohorts, and one for images.
void add_scorecards(Section& section, const Results& results);

}  // namespace spide::report
