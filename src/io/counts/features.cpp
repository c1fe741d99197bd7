#include "io/counts/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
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

void tell_namesakes_apart(const Features& features, KeptGenes& genes) {
    std::unordered_map<std::string, std::size_t> uses;
    for (const std::string& name : genes.names) ++uses[name];
    std::unordered_set<std::string_view> taken;
    for (std::size_t gene = 0; gene < genes.names.size(); ++gene) {
        std::string& name = genes.names[gene];
        const std::size_t feature = genes.selection.kept[gene];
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

}  // namespace

KeptGenes select_genes(const Features& features, bool by_id) {
    const bool typed = has_tenx_types(features);
    KeptGenes genes{{features.names.size()}};
    std::map<std::string, std::size_t> dropped;
    for (std::uint32_t i = 0; i < features.names.size(); ++i) {
        if (typed && !features.types[i].empty() && folded(features.types[i]) != expression) {
            ++dropped[features.types[i]];
            continue;
        }
        const std::string_view id = trimmed(features.ids[i]);
        const std::string_view name = trimmed(features.names[i]);
        genes.selection.kept.push_back(i);
        genes.names.emplace_back(name.empty() || (by_id && !id.empty()) ? id : name);
        if (genes.names.back().empty()) {
            throw InputError(
                fmt::format("{}: feature {} has no name. Give it one.", features.path.string(), i + 1));
        }
    }
    std::vector<std::string> types;
    for (const auto& [type, n_features] : dropped) {
        genes.dropped.push_back({type, n_features});
        types.push_back(type);
    }
    if (genes.names.empty()) {
        throw InputError(fmt::format(
            "{}: no feature has the type \"Gene Expression\"; the types are {}. Give a matrix of genes.",
            features.path.string(), listed(types)));
    }
    tell_namesakes_apart(features, genes);
    return genes;
}

}  // namespace spide
