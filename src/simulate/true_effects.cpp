#include "spide/simulate/true_effects.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "simulate/mean_densities.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/niche/sections.hpp"
#include "spide/numerics/lane_systems.hpp"

namespace spide {
namespace {

/// A density with no more than this share of its variation left by the others gets no slope.
constexpr double collinear = 1e-10;
/// A smaller effect is a 0 that rounding has moved.
constexpr double negligible = 1e-9;

/// A slope on each type's z. Lane 0 is the reference condition's, and lane 1 the tested one's.
using Slopes = std::vector<Doubles>;

/// Regresses a value of the cells on z, within sections.
class Projector {
public:
    Projector(const Cohort& cohort, double sigma)
        : cohort_(cohort),
          z_(log_densities(cohort, sigma)),
          sections_(tissue_sections(cohort.cells)),
          shape_(z_.n_types) {}

    [[nodiscard]] Slopes slopes(std::uint32_t index,
                                const std::function<double(std::uint32_t)>& value_at) const {
        const std::size_t n = z_.n_types;
        LaneSystems squares(shape_);
        Slopes products(n);
        std::vector<double> centred(n);
        for (const TissueSection& section : sections_) {
            const std::size_t lane =
                cohort_.samples[cohort_.cells[section.cells.front()].sample].responder ? 1 : 0;
            std::vector<std::uint32_t> cells = section.cells;
            std::erase_if(cells, [&](std::uint32_t i) { return cohort_.cells[i].type != index; });
            const std::vector<double> centre = mean_densities(z_, cells);
            for (const std::uint32_t i : cells) {
                const double value = value_at(i);
                for (std::size_t a = 0; a < n; ++a) {
                    centred[a] = z_.at(i, a) - centre[a];
                    products[a][lane] += centred[a] * value;
                    for (std::size_t b = 0; b <= a; ++b)
                        squares.entries()[shape_.entry(a, b)][lane] += centred[a] * centred[b];
                }
            }
        }
        squares.factor(collinear);
        squares.solve(products);
        return products;
    }

private:
    const Cohort& cohort_;
    NicheDensities z_;
    std::vector<TissueSection> sections_;
    SystemShape shape_;
};

/// Adds up what the terms of a gene's log mean give to each of its triplets.
class EffectSums {
public:
    void add(const TrueEffect& part) { sums_[{part.gene, part.pair}] += part.effect; }

    /// A term that has the coefficient `sizes[condition]` on a value with those slopes.
    void add(std::uint32_t gene, std::uint32_t index, const Slopes& slopes, std::array<double, 2> sizes) {
        for (std::uint32_t niche = 0; niche < slopes.size(); ++niche) {
            if (niche != index)
                add({gene, {index, niche}, sizes[1] * slopes[niche][1] - sizes[0] * slopes[niche][0]});
        }
    }

    [[nodiscard]] std::vector<TrueEffect> effects() const {
        std::vector<TrueEffect> effects;
        for (const auto& [triplet, sum] : sums_) {
            if (std::abs(sum) > negligible) effects.push_back({triplet.first, triplet.second, sum});
        }
        return effects;
    }

private:
    std::map<std::pair<std::uint32_t, TypePair>, double> sums_;
};

bool follows_a_field(const GeneTruth& gene) {
    return gene.on_potential != std::array<double, 2>{} || gene.on_zeta != 0;
}

void add_field_effects(const Projector& projector, const Truth& truth, EffectSums& sums) {
    const std::uint32_t index = truth.pair.index;
    const auto slopes_of = [&](const std::vector<double>& field) {
        return field.empty() ? Slopes{} : projector.slopes(index, [&](std::uint32_t i) { return field[i]; });
    };
    const Slopes potential = slopes_of(truth.potential);
    const Slopes zeta = slopes_of(truth.zeta);
    for (std::uint32_t gene = 0; const GeneTruth& known : truth.genes) {
        if (follows_a_field(known)) {
            sums.add(gene, index, potential, known.on_potential);
            sums.add(gene, index, zeta, {0, known.on_zeta});
        }
        ++gene;
    }
}

void add_at_other_bandwidth(const Projector& projector, const NicheDensities& planted_on, const Truth& truth,
                            EffectSums& sums) {
    const auto [reference, tested] = truth.mean_scores;
    std::map<TypePair, Slopes> of_pairs;
    for (const TrueEffect& each : truth.effects) {
        Slopes& slopes = of_pairs[each.pair];
        if (slopes.empty()) {
            slopes = projector.slopes(each.pair.index,
                                      [&](std::uint32_t i) { return planted_on.at(i, each.pair.niche); });
        }
        const double trend = each.effect / (tested - reference);
        sums.add(each.gene, each.pair.index, slopes, {trend * reference, trend * tested});
    }
}

}  // namespace

std::vector<TrueEffect> true_effects(const Cohort& cohort, const Truth& truth, double sigma) {
    const double planted_sigma = truth.sigma.value_or(sigma);
    const bool list_holds = planted_sigma == sigma || truth.effects.empty();
    if (list_holds && std::ranges::none_of(truth.genes, follows_a_field)) return truth.effects;

    const Projector projector(cohort, sigma);
    EffectSums sums;
    add_field_effects(projector, truth, sums);
    if (list_holds) {
        for (const TrueEffect& each : truth.effects) sums.add(each);
    } else {
        add_at_other_bandwidth(projector, log_densities(cohort, planted_sigma), truth, sums);
    }
    return sums.effects();
}

}  // namespace spide
