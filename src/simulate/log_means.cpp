#include "simulate/log_means.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/dependence.hpp"
#include "simulate/lane_normals.hpp"
#include "simulate/smooth_field.hpp"
#include "simulate/tile_terms.hpp"

namespace spide {
namespace {

/// The offset at which the composition effect changes sign.
constexpr double neutral_offset = 0.3;

/// What a gene draws anew in each sample.
struct SampleEffects {
    double intercept = 0;  ///< Added to its log mean in all cells.
    double slope = 0;      ///< On the potential, in cells of type A.
};

/// One gene's terms in the study's model and its stress scenarios.
struct Terms {
    double level = 0;
    double on_potential = 0;
    double on_zeta = 0;
};

Terms terms_of(const CohortParameters& p, const GeneTruth& truth, LogMeans::Baselines baselines,
               SampleEffects effects, const SimulatedSample& sample, std::uint32_t type) {
    const double r = sample.traits.responder() ? 1 : 0;
    const double k = truth.stress != StressEffect::none ? 1 : 0;
    const double baseline = truth.marker_of == type ? baselines.own_type : baselines.other_types;
    Terms terms{baseline + effects.intercept + k * r * p.shared_response, 0, k * p.shared_niche};
    if (type != planted_pair.index) return terms;

    if (truth.effect == GeneEffect::flat) terms.level += r * p.beta_ct;
    if (truth.effect == GeneEffect::planted) terms.on_potential += r * p.beta;
    const double about_half = effects.slope + k * (2 * r - 1) * p.beta_reversing;
    terms.level += k * r * p.beta_composition * (sample.offset - neutral_offset) - about_half / 2;
    terms.on_potential += about_half;
    terms.on_zeta += r * truth.on_zeta;
    return terms;
}

}  // namespace

LogMeans::LogMeans(const CohortParameters& parameters, Seed seed, std::span<const SimulatedGene> genes,
                   std::span<const SimulatedSample> samples, std::span<const TrueEffect> effects)
    : parameters_(parameters),
      seed_(seed),
      genes_(genes),
      samples_(samples),
      columns_(parameters),
      regressors_(draw_regressors(parameters, seed, samples)),
      patterns_(draw_patterns(parameters, seed, samples, effects)) {
    for (const SimulatedGene& gene : genes)
        baselines_.push_back({std::log(gene.truth.mean), std::log(gene.off_type_mean)});
    if (!has_spillover(parameters)) return;
    for (const auto& sample : samples)
        neighbours_.push_back(find_neighbours(sample.cells, parameters.spillover_radius));
}

void LogMeans::append(std::size_t tile, std::size_t sample, std::vector<Floats>& log_means) const {
    const auto& p = parameters_;
    const std::size_t first_gene = tile * tile_width;
    const auto genes = genes_.subspan(first_gene, genes_in_tile(tile, genes_.size()));
    const SampleTraits& traits = samples_[sample].traits;
    std::array<SampleEffects, tile_width> effects;
    for (std::size_t lane = 0; lane < genes.size(); ++lane) {
        const auto draw = [&](double sd, Purpose purpose) {
            return sd > 0 ? sd * SampleNormals(seed_, purpose, first_gene + lane, traits.normals).next() : 0;
        };
        effects[lane] = {draw(p.sample_sd, Purpose::sample_intercepts),
                         draw(p.slope_sd, Purpose::sample_slopes)};
    }

    const auto& cells = samples_[sample].cells;
    const std::size_t n_before = log_means.size();
    log_means.resize(n_before + cells.size());
    const auto own = std::span{log_means}.subspan(n_before);
    std::vector<Floats> terms(columns_.size);
    std::vector<Floats> normals;
    for (const auto [type, first, size] : samples_[sample].populations) {
        std::ranges::fill(terms, Floats{});
        terms[RegressorColumns::level] = Floats::all(silent);
        terms[RegressorColumns::library] = Floats::all(1);
        for (std::size_t lane = 0; lane < genes.size(); ++lane) {
            const Terms of_gene = terms_of(p, genes[lane].truth, baselines_[first_gene + lane], effects[lane],
                                           samples_[sample], type);
            terms[RegressorColumns::level][lane] = static_cast<float>(of_gene.level);
            terms[RegressorColumns::potential][lane] = static_cast<float>(of_gene.on_potential);
            terms[RegressorColumns::zeta][lane] = static_cast<float>(of_gene.on_zeta);
        }
        if (p.population_sd > 0 || p.gene_slope_sd > 0) add_own_terms(tile, sample, type, terms, normals);
        patterns_.add_to(tile, sample, type, terms);
        apply_terms(terms, std::span{regressors_[sample]}.subspan(first * terms.size()),
                    own.subspan(first, size));
    }

    if (p.smooth_sd > 0)
        add_smooth_field({seed_, first_gene, sample, p.smooth_sd, p.smooth_length}, cells, own);
    if (traits.spillover > 0) spill_over(neighbours_[sample], traits.spillover, own);
}

void LogMeans::add_own_terms(std::size_t tile, std::size_t sample, std::size_t type, std::span<Floats> terms,
                             std::vector<Floats>& normals) const {
    const std::size_t first_gene = tile * tile_width;
    const std::size_t n_types = type_count(parameters_);
    const std::size_t n_slopes = parameters_.gene_slope_sd > 0 ? n_types : 0;
    normals.assign(1 + n_slopes, Floats{});
    for (const auto [owner, weight] : samples_[sample].traits.normals) {
        if (weight > 0)
            add_normals({seed_, Purpose::population_terms, first_gene, owner * n_types + type}, weight,
                        normals);
    }

    const auto level_sd = static_cast<float>(parameters_.population_sd);
    for (std::size_t lane = 0; lane < genes_in_tile(tile, genes_.size()); ++lane) {
        terms[RegressorColumns::level][lane] += level_sd * normals[0][lane];
        const auto slope_sd = static_cast<float>(genes_[first_gene + lane].slope_sd);
        for (std::size_t k = 0; k < n_slopes; ++k)
            terms[RegressorColumns::first_density + k][lane] += slope_sd * normals[1 + k][lane];
    }
}

}  // namespace spide
