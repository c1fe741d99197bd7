#include "spide/io/image_csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/image/pixel_rows.hpp"
#include "io/text/parse_number.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/imzml.hpp"

namespace spide {
namespace {

std::optional<double> as_number(std::string_view text) {
    const auto value = parse_number<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

bool has_digit(std::string_view text) {
    return text.find_first_of("0123456789") != std::string_view::npos;
}

/// Removes, and returns, the columns that hold a word in the current row: annotations such as a tissue's
/// name.
std::vector<std::size_t> take_word_columns(PixelRows& rows) {
    std::vector<std::size_t> words;
    std::erase_if(rows.value_columns, [&](std::size_t column) {
        if (rows.csv.missing(column) || has_digit(rows.csv.text(column))) return false;
        words.push_back(column);
        rows.skipped_columns.push_back(rows.csv.header()[column]);
        return true;
    });
    return words;
}

std::vector<std::string> feature_names(const PixelRows& rows) {
    if (rows.value_columns.empty()) rows.csv.fail("there are no features. Add a column of numbers for each.");
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    for (const std::size_t column : rows.value_columns) {
        const std::string& name = rows.csv.header()[column];
        if (!seen.insert(name).second) {
            rows.csv.fail(fmt::format("two columns are named {}. Rename or remove one.", excerpt(name)));
        }
        names.push_back(name);
    }
    return names;
}

/// Each key's place among the distinct keys.
template <class Key>
std::vector<std::uint32_t> dense_ranks(const std::vector<Key>& keys) {
    std::map<Key, std::uint32_t> rank_of;
    for (const Key& key : keys) rank_of.try_emplace(key);
    std::uint32_t n = 0;
    for (auto& entry : rank_of) entry.second = n++;
    std::vector<std::uint32_t> ranks(keys.size());
    std::ranges::transform(keys, ranks.begin(), [&](const Key& key) { return rank_of.at(key); });
    return ranks;
}

std::vector<std::uint32_t> classes_of(const std::vector<std::string>& labels) {
    std::vector<double> numbers;
    for (const std::string& label : labels) {
        const auto number = as_number(label);
        if (!number) return dense_ranks(labels);
        numbers.push_back(*number);
    }
    return dense_ranks(numbers);
}

}  // namespace

CsvImage read_image_csv(const std::filesystem::path& path) {
    PixelRows rows(path);
    if (!rows.csv.next()) rows.csv.fail("there are no pixels. Add a row for each, below the header.");
    const std::vector<std::size_t> word_columns = take_word_columns(rows);
    std::vector<std::string> features = feature_names(rows);

    std::vector<Pixel> pixels;
    std::vector<std::size_t> lines;
    std::vector<std::vector<float>> spectra;
    do {
        for (const std::size_t column : word_columns) {
            const std::string_view text = rows.csv.text(column);
            if (!as_number(text.substr(0, text.find(',')))) continue;
            rows.csv.fail(
                fmt::format("column {} holds a number here but a word in the first row. Give a feature "
                            "numbers throughout.",
                            excerpt(rows.csv.header()[column])));
        }
        pixels.push_back(rows.position());
        lines.push_back(rows.csv.line());
        std::ranges::transform(rows.value_columns, spectra.emplace_back(features.size()).begin(),
                               [&](std::size_t column) { return rows.intensity(column); });
    } while (rows.csv.next());
    if (const auto repeated = PixelIndex(pixels).repeated()) {
        fail_at_line(path, lines[repeated->second],
                     repeated_pixel(pixels[repeated->first], lines[repeated->first]));
    }

    Image image(std::move(pixels), std::move(features));
    for (std::size_t i = 0; i < spectra.size(); ++i) std::ranges::copy(spectra[i], image.spectrum(i).begin());
    return {std::move(image), std::move(rows.skipped_columns)};
}

void write_image_csv(const std::filesystem::path& path, const Image& image) {
    CsvWriter csv(path);
    csv.field("x");
    csv.field("y");
    for (const std::string& name : image.features()) csv.field(name);
    csv.end_row();
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        csv.field(image.pixels()[i].x);
        csv.field(image.pixels()[i].y);
        for (const float value : image.spectrum(i)) csv.field(value);
        csv.end_row();
    }
    csv.close();
}

void write_image_file(const std::filesystem::path& path, const Image& image) {
    if (is_imzml(path)) return write_imzml(path, image);
    write_image_csv(path, image);
}

std::vector<std::uint32_t> read_pixel_labels(const std::filesystem::path& path, std::span<const Pixel> pixels,
                                             std::size_t max_classes) {
    PixelRows rows(path);
    CsvReader& csv = rows.csv;
    const std::size_t column =
        rows.value_columns.size() == 1 ? rows.value_columns.front() : csv.column("label");
    const PixelIndex index(pixels);
    std::vector<std::string> labels(pixels.size());
    std::vector<std::size_t> lines(pixels.size());
    while (csv.next()) {
        const Pixel position = rows.position();
        const auto pixel = index.find(position);
        if (!pixel) csv.fail(absent_pixel(position));
        if (lines[*pixel] != 0) csv.fail(repeated_pixel(position, lines[*pixel]));
        if (csv.missing(column)) csv.fail("the label is missing. Give every pixel one.");
        lines[*pixel] = csv.line();
        labels[*pixel] = csv.text(column);
    }
    if (const auto absent = std::ranges::find(lines, 0U); absent != lines.end()) {
        const auto [x, y] = pixels[static_cast<std::size_t>(absent - lines.begin())];
        throw InputError(fmt::format("{}: the pixel at x = {}, y = {} has no row. Give every pixel a label.",
                                     path.string(), x, y));
    }

    auto classes = classes_of(labels);
    if (const std::size_t n_classes = std::ranges::max(classes) + 1; n_classes > max_classes) {
        throw InputError(
            fmt::format("{}: it has {} different labels, and the limit is {}. Is {} the right column?",
                        path.string(), n_classes, max_classes, excerpt(csv.header()[column])));
    }
    return classes;
}

}  // namespace spide
