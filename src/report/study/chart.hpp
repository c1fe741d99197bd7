#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/study/results.hpp"

namespace spide::report {

using RowTest = std::function<bool(const TableView&, std::size_t row)>;

/// A metric on a y axis.
struct Measure {
    std::string metric;
    std::string label;
    std::optional<Guide> guide{};
    bool is_error_rate = false;  ///< Then the guide is a level that it should not exceed.
    bool log = false;
    std::vector<double> includes{0};  ///< This and `cap` mean what they do in Axis.
    std::optional<double> cap{};
    RowTest shown{};  ///< Which rows are shown; all of them if this is empty.
};

/// Asks for a figure of a table's rows, with a colour for each arm. Whatever else the scope varies gets
/// panels, so that no two design points are ever mixed and a new parameter needs no new code.
struct Chart {
    std::string title;
    std::string what;
    std::string how;
    std::string table;
    std::vector<Measure> measures;
    /// A key, or a metric if `x_label` is set. If it is empty, the arms stand side by side.
    std::string x{};
    std::string x_label{};
    std::vector<std::string> styles{};  ///< Keys whose values get dashes instead of panels.
    std::vector<std::string> facets{};  ///< Further keys that get panels.
    Mark mark = Mark::means;            ///< With Mark::dots, all design points share a panel.
    std::size_t min_series = 1;         ///< A panel with fewer is left out.
    std::size_t min_styles = 1;         ///< So is an arm with fewer in a panel.
    bool square = false;
    std::string versus{};  ///< If not empty, the measures are differences from this arm.
};

/// More panels than this are left out, and the figure says so.
inline constexpr std::size_t max_panels = 40;

/// Adds the figure to the section, unless there is nothing to show. `tables` default to the study's.
void add_chart(Section& section, const Scope& scope, const Chart& chart, std::span<const Table> tables = {});

}  // namespace spide::report
