#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

/// What a figure shows, with nothing of how it is drawn. All text is plain: the page never reads it as
/// markup. NaN marks a missing number. The page also makes each figure's CSV from these descriptions.
namespace spide::report {

/// Leading columns of the CSV, with their text in the rows that a panel or a series gives.
using Keys = std::vector<std::pair<std::string, std::string>>;

struct Tick {
    double at = 0;
    std::string label;
};

/// Within a figure, axes with the same label have the same range, unless they ask for their own.
struct Axis {
    std::string label{};
    std::string column{};  ///< Its name in the CSV.
    bool log = false;
    std::vector<double> includes{};  ///< Values that its range takes in, whatever the data.
    std::optional<double> cap{};     ///< Where its range ends at the latest; only the CSV has what is beyond.
    /// If not empty, the axis is one of categories, and the values along it are places in this list.
    std::vector<std::string> names{};
    std::vector<Tick> ticks{};  ///< If empty, the names or else round numbers.
    bool own_range = false;
};

/// Within a figure, scales with the same label have the same range. One colour bar ends a row of panels.
struct Scale {
    enum class Kind {
        sequential,
        diverging,  ///< One hue on each side of 0.
        mask,       ///< 0 is white, 1 is grey, and 2 or more has the colour of the panel's arm.
        classes,    ///< A colour for each whole number from 1.
    };

    std::string label{};
    std::string column{};
    Kind kind = Kind::sequential;
};

enum class Mark {
    means,  ///< Markers, joined unless x has categories.
    dots,   ///< Markers alone.
    cloud,  ///< Many small markers.
    curve,
    bars,  ///< Of a histogram, centred on evenly spaced x.
};

/// Where a series gets its colour.
enum class Ink {
    arm,    ///< From its name, which is an arm's: the same throughout the report.
    group,  ///< From its name, within the figure.
    plain,
    faint,
    scale,  ///< From its values, point by point.
};

/// The vectors are each empty or as long as `x`.
struct Series {
    Mark mark = Mark::means;
    Ink ink = Ink::plain;
    std::string name{};   ///< In the legend, if not empty.
    std::string style{};  ///< Each style in a figure has its own dashes, and an entry in the legend.
    Keys keys{};
    std::vector<double> x{};
    std::vector<double> y{};
    std::vector<double> x_error{};  ///< One standard error.
    std::vector<double> y_error{};
    std::vector<double> n{};  ///< The number of replicates behind each point.
    std::vector<double> values{};
    std::vector<std::string> labels{};
};

/// The line y = level, or y = x where there is none.
struct Guide {
    std::string label;
    std::optional<double> level{};
};

struct Plot {
    Axis x{};
    Axis y{};
    std::vector<Series> series{};
    std::optional<Guide> guide{};
    Scale scale{};  ///< The colours of series that use Ink::scale.
};

/// Both axes have names. The first row is at the top.
struct Heatmap {
    Axis x{};
    Axis y{};
    Scale scale{};
    std::vector<double> values{};  ///< Row after row.
    std::vector<bool> outlined{};  ///< Likewise, or empty: the cells to draw a line around.
    /// If not empty, each column's arm, with which the reader switches it off.
    std::vector<std::string> arms{};
};

struct Venn {
    std::array<std::string, 3> sets{};
    /// Item m − 1 counts what is in exactly the sets whose bits are set in m.
    std::array<double, 7> counts{};
};

struct Panel {
    std::string title{};
    std::variant<Plot, Heatmap, Venn> content{};
    Keys keys{};
    std::string arm{};  ///< If not empty, the panel goes when the reader switches this arm off.
};

/// On a narrow page a row takes several lines.
struct PanelRow {
    std::string title{};
    std::vector<Panel> panels{};
};

/// The range of one arm's means in a figure. The page makes a sentence of those that are switched on.
struct Extent {
    std::string measure;
    std::string arm;
    double lowest = INFINITY;
    double highest = -INFINITY;
    std::string highest_for{};  ///< Such as "intercept at S = 4".
    std::size_t n_judged = 0;   ///< Means that have a nominal level.
    std::size_t n_above = 0;    ///< Those above it by more than chance.
};

struct Figure {
    std::string title{};
    std::string what{};     ///< A sentence on what is plotted.
    std::string how{};      ///< A sentence on how to read it.
    std::string finding{};  ///< Computed from the data; it may have several lines.
    std::string setting{};  ///< What is held fixed, the replicates, and anything left out.
    bool square = false;    ///< Whether its panels are square, or for heatmaps their cells.
    std::vector<PanelRow> rows{};
    std::vector<Extent> extents{};
};

}  // namespace spide::report
