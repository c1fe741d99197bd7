// A table of means that the user already has.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compare/named_ions.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/spectra/ions.hpp"

namespace spide::compare {
namespace {

constexpr double max_mean = 1e30;

struct MeansColumns {
    std::vector<std::size_t> places;
    std::vector<std::string> names;
    std::vector<std::string> skipped;
};

/// A column that the sheet has too describes the samples, and one without a name numbers them. If the table
/// is the sheet itself, the features are the columns that are named by an m/z.
MeansColumns feature_columns(const CsvReader& csv, const Sheet& sheet, bool is_the_sheet) {
    std::set<std::string> of_samples{"", "x", "1", "unnamed:0"};
    for (const std::string& name : sheet.columns) of_samples.insert(folded(name));
    for (const std::string& name : sheet.unused_columns) {
        if (is_the_sheet && mz_of(name)) of_samples.erase(folded(name));
    }
    MeansColumns columns;
    std::set<std::string_view> seen;
    const std::size_t sample = csv.column("sample");
    for (std::size_t column = 0; column < csv.header().size(); ++column) {
        const std::string& name = csv.header()[column];
        if (column == sample) continue;
        // R's "...1" and the m/z 1 fold alike.
        if (of_samples.contains(folded(name)) && !name.starts_with('1')) {
            columns.skipped.push_back(name);
            continue;
        }
        if (!seen.insert(name).second)
            csv.fail(fmt::format("two columns are named {}. Rename or remove one.", excerpt(name)));
        columns.places.push_back(column);
        columns.names.push_back(name);
    }
    if (columns.names.empty() || columns.names.size() > max_features) {
        csv.fail(
            fmt::format("there are {} features. Give from 1 to {}, each in a column that the sheet lacks, or "
                        "that is named by its m/z if the two are one file.",
                        columns.names.size(), max_features));
    }
    return columns;
}

}  // namespace

Measurements read_means(const std::filesystem::path& path, const Sheet& sheet, const Options& options) {
    CsvReader csv(path, {"sample"});
    const MeansColumns columns = feature_columns(csv, sheet, std::filesystem::equivalent(path, sheet.path));
    Measurements measured = with_named_ions(columns.names, options.binning.or_default(), sheet, options);
    for (std::size_t j = 0; j < measured.listed.size(); ++j) {
        if (measured.listed[j].fate == Fate::modelled) measured.modelled.push_back(j);
    }
    if (measured.modelled.empty()) csv.fail("every feature is a marker or excluded. Leave some to test.");
    measured.means = {measured.modelled.size(), sheet.rows.size()};

    std::map<std::string, std::size_t> samples;
    for (const SheetRow& row : sheet.rows) samples.emplace(row.name, samples.size());
    std::vector<std::size_t> lines(sheet.rows.size());
    std::vector<std::string> unknown;
    const std::size_t name_column = csv.column("sample");
    while (csv.next()) {
        const std::string name = plain_label(csv.text(name_column));
        const auto sample = samples.find(name);
        if (sample == samples.end()) {
            unknown.push_back(name);
            continue;
        }
        if (const std::size_t earlier = std::exchange(lines[sample->second], csv.line()); earlier != 0)
            csv.fail(fmt::format("{} is also on line {}. Give each sample one row.", excerpt(name), earlier));
        for (std::size_t i = 0; i < measured.modelled.size(); ++i) {
            const double value = csv.number_or_nan(columns.places[measured.modelled[i]]);
            if (std::abs(value) > max_mean) {
                csv.fail(fmt::format("{} is {}. Give a number within ±{:g}, or leave the field empty.",
                                     excerpt(measured.name(i)), value, max_mean));
            }
            measured.means.of(i)[sample->second] = value;
        }
    }
    if (const auto absent = std::ranges::find(lines, 0U); absent != lines.end()) {
        const SheetRow& row = sheet.rows.begin()[absent - lines.begin()];
        sheet.fail(row,
                   fmt::format("{} has no row for the sample {}. Name it alike in both files, or remove it.",
                               path.string(), excerpt(row.name)));
    }
    if (!columns.skipped.empty())
        measured.notes.push_back(
            {fmt::format("These columns are not features: {}.", listed(columns.skipped))});
    if (!unknown.empty())
        measured.notes.push_back(
            {fmt::format("The sheet lacks {}, whose means are left out.", listed(unknown)), true});
    return measured;
}

}  // namespace spide::compare
