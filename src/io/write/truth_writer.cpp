#include <array>
#include <cmath>

#include "spide/io/cohort_folder.hpp"
#include "spide/io/csv.hpp"
#include "spide/simulate/effect_parameters.hpp"
#include "spide/simulate/true_effects.hpp"

namespace spide {
namespace {

constexpr std::array gene_columns{"category", "marker_of", "planted", "mean", "psi", "flat", "stress"};

void write_triplet(CsvWriter& csv, const Cohort& cohort, const TrueEffect& triplet) {
    csv.fields(cohort.genes[triplet.gene], cohort.types[triplet.pair.index], cohort.types[triplet.pair.niche],
               triplet.effect);
}

void end_with_unknowns(CsvWriter& csv) {
    for (std::size_t i = 0; i < gene_columns.size(); ++i) csv.field("NA");
    csv.end_row();
}

void end_with_gene(CsvWriter& csv, const Cohort& cohort, const GeneTruth& gene) {
    if (std::isnan(gene.mean))
        return csv.row("NA", "NA", "NA", "NA", "NA", int{gene.effect == GeneEffect::flat}, "NA");
    constexpr std::array categories{"marker", "housekeeping", "background"};
    constexpr std::array stresses{"none", "shared", "level", "density", "potential"};
    csv.row(categories.at(static_cast<std::size_t>(gene.category)),
            gene.marker_of ? cohort.types[*gene.marker_of] : "NA", int{gene.effect == GeneEffect::planted},
            gene.mean, gene.psi, int{gene.effect == GeneEffect::flat},
            stresses.at(static_cast<std::size_t>(gene.stress)));
}

}  // namespace

void write_truth(const std::filesystem::path& path, const Cohort& cohort, const Truth& truth) {
    const auto effects = true_effects(cohort, truth, truth.sigma.value_or(EffectParameters{}.effect_sigma));
    std::vector<double> at_pair(cohort.genes.size());
    for (const TrueEffect& each : effects) {
        if (each.pair == truth.pair) at_pair.at(each.gene) = each.effect;
    }

    CsvWriter csv(path);
    csv.fields("gene", "index", "niche", "effect");
    for (const char* name : gene_columns) csv.field(name);
    csv.end_row();
    for (std::uint32_t gene = 0; gene < cohort.genes.size(); ++gene) {
        write_triplet(csv, cohort, {gene, truth.pair, at_pair[gene]});
        end_with_gene(csv, cohort, truth.genes.at(gene));
    }
    // These rows do not describe their genes again, so that counting a column still counts genes.
    for (const TrueEffect& each : effects) {
        if (each.pair == truth.pair) continue;
        write_triplet(csv, cohort, each);
        end_with_unknowns(csv);
    }
    csv.close();
}

}  // namespace spide
