#include "spide/compare/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <optional>
#include <set>

#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/compare/measurements.hpp"
#include "spide/error.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/imzml.hpp"
#include "spide/spectra/ions.hpp"

namespace spide::compare {
namespace {

namespace fs = std::filesystem;

constexpr double max_covariate = 1e30;
/// The unnamed one numbers the rows, and the last three are results in samples.csv.
constexpr std::array<std::string_view, 12> known_columns{
    "",     "sample", "file",       "subject",    "condition",      "tissue",
    "mask", "region", "drawn_from", "roi_pixels", "dropped_pixels", "offset_ppm"};

bool looks_like_number(std::string_view text) {
    std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
    std::ranges::replace(plain, ',', '.');
    return parse_number<double>(plain).has_value();
}

/// A column in which every row needs a label, and two that are nearly the same are taken for a slip.
class LabelColumn {
public:
    LabelColumn(const CsvReader& csv, std::optional<std::size_t> column) : csv_(csv), column_(column) {}

    [[nodiscard]] bool exists() const { return column_.has_value(); }

    [[nodiscard]] std::string read() {
        if (!column_) return "all";
        std::string label = plain_label(csv_.text(*column_));
        const std::string name = excerpt(csv_.header()[*column_]);
        // "Null" is a genotype.
        if (csv_.missing(*column_) && label != "Null" && label != "null")
            csv_.fail(fmt::format("column {} has no value. Fill it in, or remove the row.", name));
        const auto& [first, line] = seen_.try_emplace(likeness(label), label, csv_.line()).first->second;
        if (first != label) {
            csv_.fail(fmt::format("column {} has {}, but line {} has {}. Spell them alike, or further apart.",
                                  name, excerpt(label), line, excerpt(first)));
        }
        return label;
    }

private:
    const CsvReader& csv_;
    std::optional<std::size_t> column_;
    std::map<std::string, std::pair<std::string, std::size_t>> seen_;
};

class SheetReader {
public:
    SheetReader(const fs::path& path, SheetOf rows, std::span<const std::string> covariates)
        : sheet_{path},
          of_images_(rows == SheetOf::images),
          csv_(path, {of_images_ ? "file" : "sample", "subject"}) {
        if (!condition_.exists() && !tissue_.exists())
            csv_.fail("there is neither a column condition nor a column tissue. Add what is to be compared.");
        sheet_.columns = csv_.header();
        for (const std::string& name : covariates) {
            const std::size_t column = csv_.column(name);
            covariates_.emplace_back(column, LabelColumn(csv_, column));
            sheet_.covariates.push_back({csv_.header()[column]});
        }
        for (const std::string& name : sheet_.columns) {
            const auto is_it = [&](std::string_view known) { return folded(known) == folded(name); };
            if (std::ranges::none_of(known_columns, is_it) && std::ranges::none_of(covariates, is_it))
                sheet_.unused_columns.push_back(name);
        }
    }

    Sheet read() && {
        while (csv_.next()) {
            if (sheet_.rows.size() == linear::Design::max_samples)
                csv_.fail(fmt::format("the limit is {} samples. Keep fewer.", linear::Design::max_samples));
            SheetRow row{.name = {},
                         .labels = {subject_.read(), condition_.read(), tissue_.read()},
                         .line = csv_.line()};
            if (of_images_) read_image(row);
            name(row);
            for (std::size_t i = 0; i < covariates_.size(); ++i) read_covariate(i);
            read_markers();
            sheet_.rows.push_back(std::move(row));
        }

        std::vector<linear::SampleLabels> labels(sheet_.rows.size());
        std::ranges::transform(sheet_.rows, labels.begin(), &SheetRow::labels);
        try {
            sheet_.design = linear::make_design(labels, sheet_.covariates);
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", sheet_.path.string(), error.what()));
        }
        return std::move(sheet_);
    }

private:
    [[nodiscard]] std::string_view text_of(std::string_view name) const {
        const auto column = csv_.find_column(name);
        return column && !csv_.missing(*column) ? csv_.text(*column) : "";
    }

    [[nodiscard]] fs::path existing_file(std::string_view column) const {
        if (text_of(column).empty()) return {};
        fs::path path = sheet_.path.parent_path() / text_of(column);
        std::error_code missing;
        if (!fs::is_regular_file(path, missing)) {
            csv_.fail(fmt::format("there is no {} {:?}. Paths count from the sheet's folder.", column,
                                  path.string().substr(0, 500)));
        }
        return path;
    }

    void read_image(SheetRow& row) const {
        row.file = existing_file("file");
        if (!is_imzml(row.file)) csv_.fail("the column file must name an .imzML file.");
        row.mask = existing_file("mask");
        row.region = plain_label(text_of("region"));
        if (row.mask.empty() && !row.region.empty())
            csv_.fail("it names a region, but no mask. Add the file that has the region, in a column mask.");
    }

    void name(SheetRow& row) {
        const std::string stem = row.file.stem().string() + (row.region.empty() ? "" : "_" + row.region);
        row.name = sample_.exists() ? sample_.read() : stem;
        for (int n = 2; !names_.insert(row.name).second; ++n) {
            if (sample_.exists())
                csv_.fail(
                    fmt::format("an earlier sample is {} too. Give each its own name.", excerpt(row.name)));
            row.name = fmt::format("{}_{}", stem, n);
        }
    }

    void read_covariate(std::size_t i) {
        auto& [column, labels] = covariates_[i];
        linear::Covariate& covariate = sheet_.covariates[i];
        if (!csv_.missing(column) && looks_like_number(csv_.text(column))) {
            if (std::abs(covariate.numbers.emplace_back(csv_.number(column))) > max_covariate)
                csv_.fail(
                    fmt::format("{} is beyond {:g}. Scale it down.", excerpt(covariate.name), max_covariate));
        } else {
            covariate.words.push_back(labels.read());
        }
        if (covariate.numbers.empty() || covariate.words.empty()) return;
        csv_.fail(fmt::format(
            "the covariate {} has both numbers and words, such as {} and {}. Give one kind throughout.",
            excerpt(covariate.name), covariate.numbers.back(), excerpt(covariate.words.back())));
    }

    void read_markers() {
        const std::string text(text_of("drawn_from"));
        std::vector<std::string> ions;
        for (const std::string& ion : boost::split(ions, text, boost::is_space())) {
            if (ion.empty() || std::ranges::count(sheet_.drawn_from, ion) > 0) continue;
            if (!mz_of(ion))
                csv_.fail(
                    fmt::format("drawn_from holds {}. Give m/z values, with spaces between.", excerpt(ion)));
            sheet_.drawn_from.push_back(ion);
        }
    }

    Sheet sheet_;
    bool of_images_;
    CsvReader csv_;
    LabelColumn sample_{csv_, csv_.find_column("sample")};
    LabelColumn subject_{csv_, csv_.column("subject")};
    LabelColumn condition_{csv_, csv_.find_column("condition")};
    LabelColumn tissue_{csv_, csv_.find_column("tissue")};
    std::vector<std::pair<std::size_t, LabelColumn>> covariates_;
    std::set<std::string> names_;
};

}  // namespace

bool Sheet::has_masks() const {
    return std::ranges::any_of(rows, [](const SheetRow& row) { return !row.mask.empty(); });
}

void Sheet::fail(const SheetRow& row, std::string_view message) const {
    fail_at_line(path, row.line, message);
}

Sheet read_sheet(const fs::path& path, SheetOf rows, std::span<const std::string> covariates) {
    return SheetReader(path, rows, covariates).read();
}

std::vector<double> read_mz_list(const fs::path& path) {
    CsvReader csv(path, {"mz"});
    const std::size_t column = csv.column("mz");
    std::set<double> values;
    while (csv.next()) {
        const double mz = csv.number(column);
        if (mz <= 0 || mz > 1e9) csv.fail(fmt::format("{} is no m/z. Correct it, or remove the row.", mz));
        values.insert(mz);
        if (values.size() > max_features)
            csv.fail(fmt::format("the limit is {} ions. Keep fewer.", max_features));
    }
    if (values.empty()) csv.fail("the list is empty. Add a row for each ion.");
    return {values.begin(), values.end()};
}

}  // namespace spide::compare
