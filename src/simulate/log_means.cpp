#include "simulate/log_means.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/smooth_field.hpp"
#include "simulate/tile_terms.hpp"

namespace spide {
namespace {

/// The offset at which the composition effect changes sign.
constexpr double neutral_offset = 0.3;

/// What a gene draws anew in each sample.
struct SampleEffects {
    double intercept = 0;  ///< u
    double slope = 0;      ///< c
};

/// One gene's part of TileTerms.
struct Terms {
    double level = 0;
    double on_potential = 0;
    double on_zeta = 0;
};

Terms terms_of(const CohortParameters& p, const GeneTruth& truth, LogMeans::Baselines baselines,
               SampleEffects effects, const SimulatedSample& sample, std::uint32_t type) {
    const double r = sample.responder ? 1 : 0;
    const double k = truth.stress != StressEffect::none ? 1 : 0;
    const double baseline = truth.marker_of == type ? baselines.own_type : baselines.other_types;
    Terms terms{baseline + effects.intercept + k * r * p.shared_response, 0, k * p.shared_niche};
    if (type != planted_pair.index) return terms;

    if (truth.effect == GeneEffect::flat) terms.level += r * p.beta_ct;
    if (truth.effect == GeneEffect::planted) terms.on_potential += r * p.beta;
    const double about_half = effects.slope + k * (2 * r - 1) * p.beta_reversing;
    terms.level += k * r * p.beta_composition * (sample.offset - neutral_offset) - about_half / 2;
    terms.on_potential += about_half;
    terms.on_zeta += k * r * p.beta_density;
    return terms;
}

}  // namespace

LogMeans::LogMeans(const CohortParameters& parameters, Seed seed, std::span<const SimulatedGene> genes,
                   std::span<const SimulatedSample> samples)
    : parameters_(parameters), seed_(seed), genes_(genes), samples_(samples) {
    for (const SimulatedGene& gene : genes)
        baselines_.push_back({std::log(gene.truth.mean), std::log(gene.off_type_mean)});
    if (parameters.spillover == 0) return;
    for (const auto& sample : samples)
        neighbours_.push_back(find_neighbours(sample.cells, parameters.spillover_radius));
}

void LogMeans::append(std::size_t tile, std::size_t sample, std::vector<Floats>& log_means) const {
    const auto& p = parameters_;
    const std::size_t first_gene = tile * tile_width;
    const auto genes = genes_.subspan(first_gene, genes_in_tile(tile, genes_.size()));
    std::array<SampleEffects, tile_width> effects;
    for (std::size_t lane = 0; lane < genes.size(); ++lane) {
        const auto draw = [&](double sd, Purpose purpose) {
            return sd > 0 ? sd * Stream(seed_, purpose, first_gene + lane, sample).normal() : 0;
        };
        effects[lane] = {draw(p.sample_sd, Purpose::sample_intercepts),
                         draw(p.slope_sd, Purpose::sample_slopes)};
    }

    const auto& cells = samples_[sample].cells;
    const std::size_t n_before = log_means.size();
    log_means.resize(n_before + cells.size());
    const auto own = std::span{log_means}.subspan(n_before);
    TileTerms terms;
    for (auto first = cells.begin(), last = first; first != cells.end(); first = last) {
        const std::uint32_t type = first->cell.type;
        last = std::find_if(first, cells.end(),
                            [&](const SimulatedCell& cell) { return cell.cell.type != type; });
        for (std::size_t lane = 0; lane < genes.size(); ++lane) {
            const Terms of_gene = terms_of(p, genes[lane].truth, baselines_[first_gene + lane], effects[lane],
                                           samples_[sample], type);
            terms.level[lane] = static_cast<float>(of_gene.level);
            terms.on_potential[lane] = static_cast<float>(of_gene.on_potential);
            terms.on_zeta[lane] = static_cast<float>(of_gene.on_zeta);
        }
        apply_terms(terms, {first, last}, own.subspan(static_cast<std::size_t>(first - cells.begin())));
    }

    if (p.smooth_sd > 0)
        add_smooth_field({seed_, first_gene, sample, p.smooth_sd, p.smooth_length}, cells, own);
    if (p.spillover > 0) spill_over(neighbours_[sample], p.spillover, own);
}

}  // namespace spide
