#include "study/sources/truth_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "spide/error.hpp"
#include "study/command/name_column.hpp"

namespace spide::study {

Truth read_truth(const std::filesystem::path& path, const Cohort& cohort) {
    if (!std::filesystem::is_regular_file(path)) {
        throw InputError(
            fmt::format("There is no {}. Write one with the columns gene, index, niche and effect, even if "
                        "it has no rows.",
                        path.string()));
    }
    CsvReader csv(path, {"gene", "index", "niche", "effect"});
    const NameColumn gene(csv, "gene", cohort.genes);
    const NameColumn index(csv, "index", cohort.types);
    const NameColumn niche(csv, "niche", cohort.types);
    const std::size_t effect = csv.column("effect");
    const auto flat = csv.find_column("flat");

    std::vector<TrueEffect> effects;
    std::vector<std::uint32_t> flat_genes;
    std::map<std::pair<std::uint32_t, TypePair>, std::size_t> lines;
    while (csv.next()) {
        const TrueEffect& row = effects.emplace_back(
            TrueEffect{gene.place(), {index.place(), niche.place()}, csv.number_or_nan(effect)});
        if (!std::isfinite(row.effect)) csv.fail("the effect must be a finite number.");
        if (const auto [first, is_new] = lines.try_emplace({row.gene, row.pair}, csv.line()); !is_new) {
            csv.fail(fmt::format("this gene, index and niche are also on line {}. Write one row for each.",
                                 first->second));
        }
        if (flat && csv.number_or_nan(*flat) == 1) flat_genes.push_back(row.gene);
    }
    const TypePair first_pair = effects.empty() ? TypePair{0, 1} : effects.front().pair;
    Truth truth = truth_of_effects(std::move(effects), cohort.genes.size(), first_pair);
    for (const std::uint32_t each : flat_genes) truth.genes[each].effect = GeneEffect::flat;
    return truth;
}

}  // namespace spide::study
