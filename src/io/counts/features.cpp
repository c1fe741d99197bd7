#include "io/counts/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

constexpr std::string_view expression = "geneexpression";

/// People who write a list of features themselves put other things in its third column, such as a biotype.
bool has_tenx_types(const Features& features) {
    static constexpr std::array<std::string_view, 7> known{
        expression, "antibodycapture",   "crisprguidecapture",  "multiplexingcapture",
        "peaks",    "proteinexpression", "negativecontrolprobe"};
    return std::ranges::any_of(
        features.types, [](const std::string& type) { return std::ranges::count(known, folded(type)); });
}

/// By the vendors' names. R makes a full stop of a hyphen, and Seurat a hyphen of an underscore.
bool is_control(std::string_view name) {
    static constexpr std::array<std::string_view, 6> numbered{"BLANK",  "Blank",    "FalseCode",
                                                              "NegPrb", "Negative", "SystemControl"};
    static constexpr std::array<std::string_view, 8> prefixes{
        "NegControlProbe",   "NegControlCodeword", "UnassignedCodeword", "DeprecatedCodeword",
        "Intergenic_Region", "Intergenic-Region",  "Intergenic.Region",  "antisense"};
    const std::size_t separator = name.find_last_not_of("0123456789") + 1;
    std::string_view stem = name.substr(0, separator);
    const auto is_separator = [](char c) { return c == '_' || c == '-' || c == '.'; };
    if (!stem.empty() && is_separator(stem.back())) stem.remove_suffix(1);
    return (separator < name.size() && std::ranges::count(numbered, stem) > 0) ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) {
               return name.size() > prefix.size() && name.starts_with(prefix) &&
                      is_separator(name[prefix.size()]);
           });
}

/// The genes of one input.
struct KeptGenes {
    std::vector<std::uint32_t> features;
    std::vector<std::string> names;
    std::size_t n_renamed = 0;
};

/// The names of the features that were dropped, by their type.
using Dropped = std::map<std::string, std::set<std::string>>;

void tell_namesakes_apart(const Features& features, KeptGenes& genes) {
    std::unordered_map<std::string, std::size_t> uses;
    for (const std::string& name : genes.names) ++uses[name];
    std::unordered_set<std::string_view> taken;
    for (std::size_t gene = 0; gene < genes.names.size(); ++gene) {
        std::string& name = genes.names[gene];
        const std::size_t feature = genes.features[gene];
        if (uses[name] > 1) {
            const std::string& id = features.ids[feature];
            name += fmt::format(" ({})", id.empty() || id == name ? std::to_string(feature + 1) : id);
            ++genes.n_renamed;
        }
        if (!taken.insert(name).second) {
            throw InputError(fmt::format("{}: feature {}, {}, repeats an earlier one. Make the ids unique.",
                                         features.path.string(), feature + 1, excerpt(name)));
        }
    }
}

KeptGenes genes_of(const Features& features, bool by_id, Dropped& dropped) {
    const bool typed = has_tenx_types(features);
    KeptGenes genes;
    for (std::uint32_t i = 0; i < features.names.size(); ++i) {
        const std::string_view id = trimmed(features.ids[i]);
        const std::string_view name = features.names[i].empty() ? id : trimmed(features.names[i]);
        const bool is_other = typed && !features.types[i].empty() && folded(features.types[i]) != expression;
        if (is_other || is_control(name)) {
            dropped[is_other ? features.types[i] : ""].emplace(name);
            continue;
        }
        genes.features.push_back(i);
        genes.names.emplace_back(name.empty() || (by_id && !id.empty()) ? id : name);
        if (genes.names.back().empty()) {
            throw InputError(
                fmt::format("{}: feature {} has no name. Give it one.", features.path.string(), i + 1));
        }
    }
    if (genes.names.empty()) {
        std::vector<std::string> types;
        for (const auto& [type, names] : dropped) types.push_back(type.empty() ? "control probe" : type);
        throw InputError(fmt::format(
            "{}: no feature has the type \"Gene Expression\"; the types are {}. Give a matrix of genes.",
            features.path.string(), listed(types)));
    }
    tell_namesakes_apart(features, genes);
    return genes;
}

}  // namespace

CommonGenes select_genes(std::span<const Features> panels, bool by_id) {
    CommonGenes common;
    Dropped dropped;
    std::vector<KeptGenes> kept;
    std::unordered_map<std::string, std::size_t> n_panels;
    for (const Features& features : panels) {
        kept.push_back(genes_of(features, by_id, dropped));
        common.n_renamed = std::max(common.n_renamed, kept.back().n_renamed);
        bool shares_any = false;
        for (const std::string& name : kept.back().names) shares_any |= ++n_panels[name] == kept.size();
        if (shares_any) continue;
        throw InputError(
            fmt::format("{}: none of its genes, such as {}, is in all the inputs before it, which have {}. "
                        "Name the genes alike, or leave it out.",
                        features.path.string(), excerpt(kept.back().names[0]), listed(kept[0].names, 3)));
    }
    std::unordered_map<std::string_view, std::uint32_t> place_of;
    for (const std::string& name : kept.front().names) {
        if (n_panels[name] < panels.size()) continue;
        place_of.emplace(name, common.names.size());
        common.names.push_back(name);
    }
    for (std::size_t input = 0; input < panels.size(); ++input) {
        auto& places = common.places.emplace_back(panels[input].names.size(), no_place);
        for (std::size_t gene = 0; gene < kept[input].names.size(); ++gene) {
            if (const auto found = place_of.find(kept[input].names[gene]); found != place_of.end())
                places[kept[input].features[gene]] = found->second;
        }
    }
    for (const auto& [name, n] : n_panels) {
        if (n < panels.size()) common.unshared.push_back(name);
    }
    std::ranges::sort(common.unshared);
    for (const auto& [type, names] : dropped) common.dropped.push_back({type, {names.begin(), names.end()}});
    return common;
}

}  // namespace spide
