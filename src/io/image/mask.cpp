#include "spide/io/mask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "io/image/pixel_rows.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

std::optional<bool> truth_of(std::string_view label) {
    const std::string word = lower_case(label);
    if (word == "1" || word == "true" || word == "yes") return true;
    if (word == "0" || word == "false" || word == "no") return false;
    return std::nullopt;
}

std::optional<std::size_t> label_column(const PixelRows& rows) {
    if (rows.value_columns.empty()) return std::nullopt;
    if (rows.value_columns.size() == 1) return rows.value_columns.front();
    const auto roi = rows.csv.find_column("roi");
    return roi && !rows.csv.find_column("region") ? *roi : rows.csv.column("region");
}

}  // namespace

Mask::Mask(const std::filesystem::path& path, const PixelIndex& image) : path_(path), image_(image) {
    PixelRows rows(path);
    const std::optional<std::size_t> column = label_column(rows);
    while (rows.csv.next()) {
        if (column && rows.csv.missing(*column)) continue;
        const std::string label = column ? plain_label(rows.csv.text(*column)) : "1";
        rows_[label].push_back({rows.position(), rows.csv.line()});
    }
    check_origin();
}

void Mask::check_origin() const {
    // imzML counts from 1 and arrays from 0. Unless the ROI touches the edge, nothing else would show it.
    std::size_t n_rows = 0;
    std::size_t n_found = 0;
    std::size_t n_shifted = 0;
    bool has_zero = false;
    for (const auto& each : rows_) {
        for (const auto& [position, line] : each.second) {
            ++n_rows;
            n_found += image_.find(position) ? 1 : 0;
            n_shifted += image_.find({position.x + 1, position.y + 1}) ? 1 : 0;
            has_zero = has_zero || position.x == 0 || position.y == 0;
        }
    }
    if (n_shifted > n_found && (has_zero || n_shifted == n_rows)) {
        fail(
            "it fits the image better with 1 added to x and y, so it seems to count from 0. Add 1 to both, "
            "or remove the rows that lie off the image.");
    }
}

std::vector<std::size_t> Mask::pixels_in(std::string_view region) const {
    std::vector<std::size_t> pixels;
    for (const auto& [position, line] : region.empty() ? only_region() : named_region(region)) {
        const auto pixel = image_.find(position);
        if (!pixel) fail_at_line(path_, line, absent_pixel(position));
        pixels.push_back(*pixel);
    }
    if (pixels.empty()) fail("the ROI is empty. Mark its pixels with 1.");
    std::ranges::sort(pixels);
    pixels.erase(std::unique(pixels.begin(), pixels.end()), pixels.end());
    return pixels;
}

std::vector<Mask::Row> Mask::named_region(std::string_view region) const {
    const std::string key = likeness(region);
    const auto is_alike = [&](const auto& each) { return likeness(each.first) == key; };
    const auto found = std::ranges::find_if(rows_, is_alike);
    if (found == rows_.end()) {
        fail(fmt::format("no pixel is in the region {}, so the ROI is empty. The regions are {}.",
                         excerpt(region), labels()));
    }
    if (const auto other = std::find_if(std::next(found), rows_.end(), is_alike); other != rows_.end()) {
        fail_at_line(path_, other->second.front().line,
                     fmt::format("{} is nearly {}, which line {} has. Spell them alike, or further apart.",
                                 excerpt(other->first), excerpt(found->first), found->second.front().line));
    }
    return found->second;
}

std::vector<Mask::Row> Mask::only_region() const {
    std::vector<Row> inside;
    std::vector<Row> all;
    for (const auto& [label, rows] : rows_) {
        const std::optional<bool> truth = truth_of(label);
        if (!truth && rows_.size() > 1) {
            fail(
                fmt::format("it has the regions {}. Mark the ROI with 1 and the rest with 0, or name one in "
                            "a sheet's column region.",
                            labels()));
        }
        if (truth.value_or(true)) inside.insert(inside.end(), rows.begin(), rows.end());
        all.insert(all.end(), rows.begin(), rows.end());
    }
    // Such a file may hold the masks of several images.
    std::ranges::sort(all, {}, [](const Row& row) { return std::pair{row.position, row.line}; });
    if (const auto twice = std::ranges::adjacent_find(all, {}, &Row::position); twice != all.end())
        fail_at_line(path_, twice[1].line, repeated_pixel(twice->position, twice->line));
    return inside;
}

void Mask::fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", path_.string(), message));
}

std::string Mask::labels() const {
    std::vector<std::string> names;
    names.reserve(rows_.size());
    for (const auto& each : rows_) names.push_back(each.first);
    return names.empty() ? "none" : listed(names);
}

void write_mask(const std::filesystem::path& path, std::span<const Pixel> pixels,
                std::span<const std::size_t> roi, bool with_others) {
    CsvWriter csv(path);
    csv.row("x", "y", "roi");
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const bool inside = !roi.empty() && roi.front() == i;
        if (inside) roi = roi.subspan(1);
        if (inside || with_others) csv.row(pixels[i].x, pixels[i].y, inside ? 1 : 0);
    }
    csv.close();
}

}  // namespace spide
