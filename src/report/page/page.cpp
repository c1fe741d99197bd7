// A page as JSON, inside the HTML that draws it. The names are those that src/report/page/*.js reads.

#include "spide/report/page.hpp"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <span>
#include <unordered_map>

#include "report/page/assets.hpp"
#include "spide/io/output_file.hpp"

namespace spide::report {
namespace {

using Json = nlohmann::json;

/// To six significant digits, which halves the page. Whatever is not finite is missing.
Json rounded(std::span<const double> values) {
    Json array = Json::array();
    for (const double value : values) {
        if (!std::isfinite(value)) {
            array.push_back(nullptr);
        } else if (value == std::floor(value) && std::abs(value) < 0x1p53) {
            array.push_back(static_cast<std::int64_t>(value));
        } else {
            array.push_back(std::strtod(fmt::format("{:.6g}", value).c_str(), nullptr));
        }
    }
    return array;
}

/// Not NaN, which would make two copies of a block unequal.
Json or_null(std::optional<double> value) {
    return value ? Json(*value) : Json();
}

template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) {
    return names.begin()[static_cast<std::size_t>(value)];
}

/// One overload for each type; as members they may call each other in any order.
struct ToJson {
    template <class Item>
    static Json of(const std::vector<Item>& items) {
        Json array = Json::array();
        for (const Item& item : items) array.push_back(of(item));
        return array;
    }
    template <class... Kinds>
    static Json of(const std::variant<Kinds...>& variant) {
        return std::visit([](const auto& item) { return of(item); }, variant);
    }

    static Json of(const Tick& tick) { return {{"at", tick.at}, {"label", tick.label}}; }
    static Json of(const Axis& axis) {
        return {{"label", axis.label},       {"column", axis.column},     {"log", axis.log},
                {"includes", axis.includes}, {"cap", or_null(axis.cap)},  {"names", axis.names},
                {"ticks", of(axis.ticks)},   {"ownRange", axis.own_range}};
    }
    static Json of(const Scale& scale) {
        return {{"label", scale.label},
                {"column", scale.column},
                {"kind", name_of(scale.kind, {"sequential", "diverging", "mask", "classes"})}};
    }
    static Json of(const Series& series) {
        return {{"mark", name_of(series.mark, {"means", "dots", "cloud", "curve", "bars"})},
                {"ink", name_of(series.ink, {"arm", "group", "plain", "faint", "scale"})},
                {"name", series.name},
                {"style", series.style},
                {"keys", series.keys},
                {"x", rounded(series.x)},
                {"y", rounded(series.y)},
                {"xError", rounded(series.x_error)},
                {"yError", rounded(series.y_error)},
                {"n", rounded(series.n)},
                {"values", rounded(series.values)},
                {"labels", series.labels}};
    }
    static Json of(const Plot& plot) {
        Json json{{"kind", "plot"},
                  {"x", of(plot.x)},
                  {"y", of(plot.y)},
                  {"series", of(plot.series)},
                  {"scale", of(plot.scale)}};
        if (const auto& guide = plot.guide) {
            json["guide"] = {{"label", guide->label}, {"level", or_null(guide->level)}};
        }
        return json;
    }
    static Json of(const Heatmap& map) {
        return {{"kind", "heatmap"},
                {"x", of(map.x)},
                {"y", of(map.y)},
                {"scale", of(map.scale)},
                {"values", rounded(map.values)},
                {"arms", map.arms},
                {"outlined", std::vector<int>(map.outlined.begin(), map.outlined.end())}};
    }
    static Json of(const Venn& venn) {
        return {{"kind", "venn"}, {"sets", venn.sets}, {"counts", rounded(venn.counts)}};
    }
    static Json of(const Panel& panel) {
        Json json = of(panel.content);
        json.update({{"title", panel.title}, {"keys", panel.keys}, {"arm", panel.arm}});
        return json;
    }
    static Json of(const PanelRow& row) { return {{"title", row.title}, {"panels", of(row.panels)}}; }
    static Json of(const Extent& extent) {
        return {{"measure", extent.measure},        {"arm", extent.arm},
                {"lowest", extent.lowest},          {"highest", extent.highest},
                {"highestFor", extent.highest_for}, {"nJudged", extent.n_judged},
                {"nAbove", extent.n_above}};
    }
    static Json of(const Figure& figure) {
        return {{"kind", "figure"},        {"title", figure.title},     {"what", figure.what},
                {"how", figure.how},       {"finding", figure.finding}, {"setting", figure.setting},
                {"square", figure.square}, {"rows", of(figure.rows)},   {"extents", of(figure.extents)}};
    }

    static Json of(const Paragraph& paragraph) {
        return {{"kind", "paragraph"}, {"text", paragraph.text}, {"isWarning", paragraph.is_warning}};
    }
    static Json of(const Listing& listing) {
        return {{"kind", "listing"}, {"title", listing.title}, {"text", listing.text}};
    }
    static Json of(const TextCell& cell) { return {{"text", cell.text}, {"flagged", cell.flagged}}; }
    static Json of(const TextRow& row) { return {{"cells", of(row.cells)}, {"arm", row.arm}}; }
    static Json of(const TextTable::Heading& heading) {
        return {{"text", heading.text}, {"isNumber", heading.is_number}, {"group", heading.group}};
    }
    static Json of(const TextTable& table) {
        return {{"kind", "table"},
                {"title", table.title},
                {"caption", table.caption},
                {"headings", of(table.headings)},
                {"rows", of(table.rows)}};
    }

    static Json of(const Tissue::Section& section) {
        return {{"name", section.name},  {"group", section.group}, {"nCells", section.n_cells},
                {"step", section.step},  {"x", section.x},         {"y", section.y},
                {"types", section.types}};
    }
    static Json of(const Tissue& tissue) {
        return {{"kind", "tissue"},
                {"nSteps", Tissue::n_steps},
                {"types", tissue.types},
                {"groups", tissue.groups},
                {"sections", of(tissue.sections)}};
    }
    static Json of(const std::vector<double>& values) { return rounded(values); }
    static Json of(const TripletPicture::Curve& curve) {
        return {{"density", of(curve.density)}, {"expression", of(curve.expression)}, {"se", of(curve.se)}};
    }
    static Json of(const TripletPicture& picture) {
        return {{"gene", picture.gene},        {"index", picture.index},       {"niche", picture.niche},
                {"counts", picture.counts},    {"curves", of(picture.curves)}, {"slopes", of(picture.slopes)},
                {"errors", of(picture.errors)}};
    }
    static Json of(const TripletExplorer::Column& column) {
        return {{"heading", column.heading}, {"isNumber", column.is_number}};
    }
    static Json of(const TripletExplorer::Row& row) {
        return {{"cells", row.cells},
                {"isCalled", row.is_called},
                {"picture", row.picture ? Json(*row.picture) : Json()}};
    }
    static Json of(const TripletExplorer& explorer) {
        return {{"kind", "explorer"},
                {"caption", explorer.caption},
                {"columns", of(explorer.columns)},
                {"rows", of(explorer.rows)},
                {"pictures", of(explorer.pictures)},
                {"patients", explorer.patients}};
    }
};

/// Sections name their blocks by number, so that one that is the same at several levels is written once.
Json whole_page(const Page& page) {
    std::unordered_map<Json, std::size_t> numbers;
    Json blocks = Json::array();
    const auto numbered = [&](const std::vector<Section>& sections) {
        Json all = Json::array();
        for (const Section& section : sections) {
            std::vector<std::size_t> own;
            for (const Block& block : section.blocks) {
                const auto [found, is_new] = numbers.try_emplace(ToJson::of(block), blocks.size());
                if (is_new) blocks.push_back(found->first);
                own.push_back(found->second);
            }
            all.push_back({{"title", section.title}, {"blocks", own}});
        }
        return all;
    };
    Json json{{"title", page.title},
              {"subtitle", page.subtitle},
              {"arms", page.arms},
              {"sections", numbered(page.sections)},
              {"levels", Json::array()}};
    for (const Level& level : page.levels)
        json["levels"].push_back({{"fdr", level.fdr}, {"sections", numbered(level.sections)}});
    json["blocks"] = std::move(blocks);
    return json;
}

/// With no `<` left in it, no text can end the script element that holds it.
std::string page_json(const Page& page) {
    std::string text;
    for (const char c : whole_page(page).dump(-1, ' ', false, Json::error_handler_t::replace)) {
        if (c == '<') {
            text += "\\u003c";
        } else {
            text += c;
        }
    }
    return text;
}

}  // namespace

void write_page(const Page& page, const std::filesystem::path& path) {
    const Assets files = assets();
    const std::string html =
        fmt::format(fmt::runtime(files.html), fmt::arg("origin", page.is_from_store ? "report" : "fit"),
                    fmt::arg("style", files.style), fmt::arg("plotly", files.plotly),
                    fmt::arg("page", page_json(page)), fmt::arg("script", files.script));
    OutputFile file(path);
    file.write(html);
    file.close();
}

bool is_page(const std::filesystem::path& path) {
    // Every release must keep this start of page.html, or it will refuse to replace earlier reports.
    constexpr std::string_view start = "<!DOCTYPE html>\n<!-- spide report -->";
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(path, unreadable)) return false;
    std::string text(start.size(), '\0');
    std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
    return text == start;
}

}  // namespace spide::report
