#include "spide/io/gene_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <optional>
#include <unordered_map>

#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/io/line_reader.hpp"

namespace spide {
namespace {

/// R makes a full stop of a hyphen.
std::string loose_gene_name(std::string_view name) {
    std::string key = lower_case(name);
    std::ranges::replace(key, '.', '-');
    return key;
}

class GeneFinder {
public:
    explicit GeneFinder(std::span<const std::string> genes) {
        for (std::uint32_t gene = 0; gene < genes.size(); ++gene) {
            exact_.emplace(genes[gene], gene);
            const auto [found, is_new] = loose_.emplace(loose_gene_name(genes[gene]), gene);
            if (!is_new) found->second = std::nullopt;
        }
    }

    [[nodiscard]] std::optional<std::uint32_t> find(const std::string& name) const {
        if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
        const auto found = loose_.find(loose_gene_name(name));
        return found == loose_.end() ? std::nullopt : found->second;
    }

private:
    std::unordered_map<std::string, std::uint32_t> exact_;
    std::unordered_map<std::string, std::optional<std::uint32_t>> loose_;
};

/// A spreadsheet pads short lines with tabs, and puts quotes around some fields.
std::vector<std::string> gmt_fields(std::string_view line) {
    std::vector<std::string> fields;
    boost::split(fields, line, [](char c) { return c == '\t'; });
    for (std::string& field : fields) {
        std::string_view text = trimmed(field);
        if (text.size() > 1 && text.front() == '"' && text.back() == '"')
            text = trimmed(text.substr(1, text.size() - 2));
        field = std::string(text);
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
}

}  // namespace

GeneSetInput read_gene_sets(const std::filesystem::path& path, std::span<const std::string> genes) {
    const GeneFinder finder(genes);
    LineReader lines(path);
    GeneSetInput input;
    std::unordered_map<std::string, std::size_t> first_lines;
    std::string example;
    std::vector<bool> in_a_set(genes.size());
    while (const auto line = lines.next()) {
        const std::vector<std::string> fields = gmt_fields(*line);
        if (fields.empty()) continue;
        if (fields.size() < 3 || fields[0].empty()) {
            lines.fail(fmt::format(
                "{} is no gene set. Each line of a GMT file has a name, a description and then the "
                "genes, with tabs between them. Remove the line, or save the file with tabs.",
                excerpt(*line)));
        }
        if (const auto [first, is_new] = first_lines.emplace(fields[0], lines.line()); !is_new) {
            lines.fail(fmt::format("the set {} is on line {} too. Remove or rename one.", excerpt(fields[0]),
                                   first->second));
        }
        if (first_lines.size() > max_gene_sets)
            lines.fail(
                fmt::format("there are over {} sets. Keep the collections that you need.", max_gene_sets));
        if (finder.find(fields[1]) && fields[1] != fields[0]) {
            lines.fail(
                fmt::format("the description of the set is {}, which is a gene. The genes start in the third "
                            "column: put a description, or NA, in the second.",
                            excerpt(fields[1])));
        }
        if (example.empty()) example = fields.back();

        GeneSet set{fields[0], {}};
        for (const std::string& name : std::span{fields}.subspan(2)) {
            if (const auto gene = finder.find(name)) set.genes.push_back(*gene);
        }
        std::ranges::sort(set.genes);
        set.genes.erase(std::unique(set.genes.begin(), set.genes.end()), set.genes.end());
        for (const std::uint32_t gene : set.genes) in_a_set[gene] = true;
        if (!set.genes.empty()) input.sets.push_back(std::move(set));
    }
    if (first_lines.empty())
        throw InputError(fmt::format("{} has no gene set. Give a GMT file.", path.string()));
    if (input.sets.empty()) {
        throw InputError(fmt::format(
            "{}: no set has any of the cohort's genes. The file names genes like {}, and the cohort "
            "like {}. Give sets with the cohort's kind of names.",
            path.string(), excerpt(example), excerpt(genes.empty() ? "" : genes[0])));
    }
    input.note = fmt::format("Kept {} of the {} gene sets in {}. They hold {} of the cohort's {} genes.",
                             input.sets.size(), first_lines.size(), path.string(),
                             std::count(in_a_set.begin(), in_a_set.end(), true), genes.size());
    return input;
}

}  // namespace spide
