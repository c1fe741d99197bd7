#include "spide/compare/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "io/text/spelling.hpp"
#include "spide/io/csv.hpp"

namespace spide::compare {

std::vector<std::string> mask_names(const Sheet& sheet) {
    constexpr std::size_t max_length = 100;
    std::vector<std::string> names;
    std::set<std::string> taken;
    for (const SheetRow& row : sheet.rows) {
        std::string stem = row.name.substr(0, max_length);
        std::ranges::replace_if(
            stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
        std::string name = fmt::format("roi_{}.csv", stem);
        for (int n = 2; !taken.insert(lower_case(name)).second; ++n)
            name = fmt::format("roi_{}_{}.csv", stem, n);
        names.push_back(std::move(name));
    }
    return names;
}

void write_contrasts(const std::filesystem::path& path, const Results& results) {
    CsvWriter csv(path);
    csv.row("feature", "contrast", "estimate", "se", "df", "p", "q", "status", "percent");
    for (std::size_t j = 0; j < results.fits.features.size(); ++j) {
        for (std::size_t c = 0; c < results.fits.contrasts.size(); ++c) {
            const linear::ContrastTest& test = results.fits.contrasts[c][j];
            csv.row(results.measured.name(j), results.sheet.design.contrasts[c].name, test.estimate, test.se,
                    test.df, test.p, test.q, name_of(test.status), results.percent(test));
        }
    }
    csv.close();
}

void write_features(const std::filesystem::path& path, const Results& results) {
    const Measurements& measured = results.measured;
    const linear::Design& design = results.sheet.design;
    CsvWriter csv(path);
    csv.fields("feature", "status", "n", "var_subject", "var_residual");
    for (std::size_t cell = 0; cell < measured.listed.front().detected.size(); ++cell)
        csv.field("detected in " + design.name_of(design.cells[cell]));
    csv.end_row();
    auto fit = results.fits.features.begin();
    for (const ListedFeature& feature : measured.listed) {
        if (feature.fate == Fate::modelled) {
            csv.fields(feature.name, name_of(fit->status), fit->n_units, fit->var_subject, fit->var_residual);
            ++fit;
        } else {
            csv.fields(feature.name, name_of(feature.fate), NAN, NAN, NAN);
        }
        for (const double share : feature.detected) csv.field(share);
        csv.end_row();
    }
    csv.close();
}

void write_by_sample(const std::filesystem::path& path, const Results& results,
                     const linear::FeatureTable& values) {
    CsvWriter csv(path);
    csv.field("sample");
    for (std::size_t j = 0; j < values.n_features(); ++j) csv.field(results.measured.name(j));
    csv.end_row();
    for (std::size_t sample = 0; sample < values.n_samples(); ++sample) {
        csv.field(results.sheet.rows[sample].name);
        for (std::size_t j = 0; j < values.n_features(); ++j) csv.field(values.of(j)[sample]);
        csv.end_row();
    }
    csv.close();
}

void write_samples(const std::filesystem::path& path, const std::filesystem::path& folder,
                   const Results& results) {
    namespace fs = std::filesystem;
    const Sheet& sheet = results.sheet;
    std::vector<std::string_view> markers;
    for (const ListedFeature& feature : results.measured.listed) {
        if (feature.fate == Fate::marker) markers.emplace_back(feature.name);
    }
    const std::string drawn_from = fmt::to_string(fmt::join(markers, " "));
    const std::vector<std::string> masks = mask_names(sheet);

    CsvWriter csv(path);
    csv.fields("sample", "file", "subject", "condition", "tissue", "mask", "drawn_from");
    for (const linear::Covariate& covariate : sheet.covariates) csv.field(covariate.name);
    csv.row("roi_pixels", "dropped_pixels", "offset_ppm");
    for (std::size_t i = 0; i < sheet.rows.size(); ++i) {
        const SheetRow& row = sheet.rows[i];
        // Only the folder is resolved: the .ibd lies beside a link, and maybe not beside its target.
        const fs::path file =
            fs::relative(fs::absolute(row.file).parent_path(), folder) / row.file.filename();
        csv.fields(row.name, file.string(), row.labels.subject, row.labels.condition, row.labels.tissue,
                   masks[i], drawn_from);
        for (const linear::Covariate& covariate : sheet.covariates)
            csv.field(covariate.words.empty() ? fmt::to_string(covariate.numbers[i]) : covariate.words[i]);
        const SampleFacts& facts = results.measured.samples[i];
        csv.row(facts.n_pixels, facts.n_dropped, results.measured.files[facts.file].offset_ppm);
    }
    csv.close();
}

}  // namespace spide::compare
