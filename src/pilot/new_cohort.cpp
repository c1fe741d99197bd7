// A cohort of any size, drawn from what a pilot shows.

#include <algorithm>
#include <cmath>

#include "model/pass/populations.hpp"
#include "numerics/blocks.hpp"
#include "numerics/symmetric.hpp"
#include "pilot/type_model.hpp"
#include "simulate/count_sampler.hpp"
#include "simulate/lane_normals.hpp"
#include "simulate/names.hpp"
#include "simulate/planting.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/niche/sections.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/pilot/pilot.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using CellNumbers = std::vector<std::uint32_t>;

/// The pilot's patient whose tissue each new one gets. They serve equally often, as far as that goes.
std::vector<std::size_t> draw_donors(std::size_t n_donors, std::size_t n_samples, Stream stream) {
    std::vector<std::size_t> donors = stream.choose(n_donors, n_samples % n_donors);
    for (std::size_t i = 0; donors.size() < n_samples; ++i) donors.push_back(i % n_donors);
    for (std::size_t n = donors.size(); n > 1; --n) std::swap(donors[n - 1], donors[stream.below(n)]);
    return donors;
}

/// The `n` cells of a section in a square about a random one. The square lies within the section if it can.
CellNumbers window_of(const Cohort& pilot, const TissueSection& section, std::size_t n, Stream& stream) {
    const double share = static_cast<double>(n) / static_cast<double>(section.cells.size());
    const double half = std::sqrt(share * section.width() * section.height()) / 2;
    const auto inside = [&](double at, double low, double high) {
        return high - low > 2 * half ? std::clamp(at, low + half, high - half) : (low + high) / 2;
    };
    const Cell& chosen = pilot.cells[section.cells[stream.below(section.cells.size())]];
    const double x = inside(chosen.x, section.left, section.right);
    const double y = inside(chosen.y, section.bottom, section.top);
    std::vector<double> distances;
    for (const std::uint32_t i : section.cells)
        distances.push_back(std::max(std::abs(pilot.cells[i].x - x), std::abs(pilot.cells[i].y - y)));
    const std::vector<std::size_t> nearest = ascending_order(distances);
    CellNumbers window(n);
    for (std::size_t i = 0; i < n; ++i) window[i] = section.cells[nearest[i]];
    return window;
}

/// Gives the cohort its samples and cells, population after population, and returns the pilot's cell that
/// each copies. A sample takes its donor's sections in turn, again if need be, and a window of the last.
CellNumbers copy_tissue(const Cohort& pilot, const PilotParameters& p, Seed seed, Cohort& cohort) {
    // A smaller rest would make a section that shows no slope.
    constexpr std::size_t least_window = 10;
    std::vector<std::vector<TissueSection>> sections(pilot.samples.size());
    for (TissueSection& section : tissue_sections(pilot.cells))
        sections[pilot.cells[section.cells.front()].sample].push_back(std::move(section));
    const double scale = cell_scale(pilot, p.n_per);
    CellNumbers originals;
    for (const std::size_t donor : draw_donors(sections.size(), p.n_samples, {seed, Purpose::composition})) {
        const auto sample = static_cast<std::uint32_t>(cohort.samples.size());
        cohort.samples.push_back({numbered('S', sample, p.n_samples), sample % 2 == 1});
        double n_cells = 0;
        for (const TissueSection& section : sections[donor])
            n_cells += static_cast<double>(section.cells.size());
        auto left = static_cast<std::size_t>(std::max(1.0, std::round(scale * n_cells)));
        Stream stream{seed, Purpose::positions, sample};
        const std::size_t first = stream.below(sections[donor].size());
        for (std::uint32_t number = 0; number == 0 || left >= (p.n_per == 0 ? 1 : least_window); ++number) {
            const TissueSection& section = sections[donor][(first + number) % sections[donor].size()];
            CellNumbers cells =
                section.cells.size() <= left ? section.cells : window_of(pilot, section, left, stream);
            std::ranges::stable_sort(cells, {}, [&](std::uint32_t i) { return pilot.cells[i].type; });
            for (const std::uint32_t i : cells)
                cohort.cells.push_back(
                    {pilot.cells[i].x, pilot.cells[i].y, sample, pilot.cells[i].type, number});
            originals.insert(originals.end(), cells.begin(), cells.end());
            left -= cells.size();
        }
    }
    return originals;
}

/// Whole sections keep the densities that they have in the pilot.
NicheDensities copied_densities(const NicheDensities& of_pilot, const CellNumbers& originals) {
    NicheDensities z{of_pilot.n_types, {}};
    for (const std::uint32_t i : originals) {
        for (std::size_t k = 0; k < z.n_types; ++k) z.values.push_back(of_pilot.at(i, k));
    }
    return z;
}

/// Draws the counts of one type's cells.
class TypeCounts {
public:
    TypeCounts(const Cohort& pilot, const TypeModel& model, std::uint32_t type, const CellNumbers& originals,
               const NicheDensities& z, Seed seed, SimulatedCohort& data)
        : pilot_(pilot),
          model_(model),
          type_(type),
          originals_(originals),
          seed_(seed),
          data_(data),
          populations_(data.cohort, z, cells_of_type(), Sections::apart) {
        const Spectrum spectrum = spectrum_of(model.variation.shape);
        root_ = spectrum.with_values(spectrum.values.max(0).sqrt());
        for (std::size_t sample = 0; sample < data.cohort.samples.size(); ++sample) {
            Stream stream{seed, Purpose::module_slopes, type, sample};
            MatrixXd& normals = programmes_.emplace_back(model.variation.loadings.cols(), root_.rows());
            for (double& value : normals.reshaped()) value = stream.normal();
        }
    }

    /// `flat` is the log fold change of the genes with a flat effect.
    void draw(std::size_t tile, double flat) const {
        const Genes genes = draw_genes(tile);
        std::vector<Floats> log_means;
        std::vector<Lanes<std::uint32_t>> counts;
        for (std::size_t number = 0; const Population& population : populations_.all()) {
            const std::size_t first_cell = populations_.cells()[population.begin];
            log_means.assign(blocks_for(population.size(), cells_per_block) * cells_per_block, Floats{});
            set_log_means(genes, population, log_means);
            if (data_.cohort.samples[population.sample].responder)
                add_effects(genes, population, flat, log_means);
            counts.resize(log_means.size());
            // Each population starts a block of random numbers, in a sequence of its type's own.
            const std::size_t block = population.begin / cells_per_block + 2 * number++;
            draw_counts({{seed_.value + type_}, genes.first, block * cells_per_block}, log_means, genes.psi,
                        counts);
            data_.cohort.counts.set_cells(tile, first_cell, std::span{counts}.first(population.size()));
        }
    }

private:
    /// A tile's genes in this cohort. Lanes past the last gene have no counts.
    struct Genes {
        std::size_t first = 0;
        std::size_t size = 0;
        Doubles psi = Doubles::all(1);
        VectorXd own_sds{};
        MatrixXd loadings{};
    };

    [[nodiscard]] CellNumbers cells_of_type() const {
        CellNumbers cells;
        for (std::uint32_t i = 0; i < data_.cohort.cells.size(); ++i) {
            if (data_.cohort.cells[i].type == type_) cells.push_back(i);
        }
        return cells;
    }

    [[nodiscard]] Genes draw_genes(std::size_t tile) const {
        const SlopeVariation& variation = model_.variation;
        Genes genes{tile * tile_width, genes_in_tile(tile, model_.psi.size())};
        genes.own_sds.resize(static_cast<Index>(genes.size));
        genes.loadings = variation.loadings.middleRows(static_cast<Index>(genes.first), genes.own_sds.size());
        for (std::size_t lane = 0; lane < genes.size; ++lane) {
            const auto gene = static_cast<Index>(genes.first + lane);
            const auto row = static_cast<Index>(lane);
            Stream stream{seed_, Purpose::gene_patterns, genes.first + lane, type_};
            double rest = stream.uniform();
            for (Index m = 0; const double multiple : SlopeVariation::multiples) {
                if (rest > 0) genes.own_sds[row] = std::sqrt(multiple);
                rest -= variation.chances(gene, m++);
            }
            for (Index j = 0; j < genes.loadings.cols(); ++j)
                genes.loadings(row, j) += variation.loading_sds(gene, j) * stream.normal();
            genes.psi[lane] = model_.psi[genes.first + lane];
        }
        return genes;
    }

    /// One for each type. They are the same in all sections of the sample.
    [[nodiscard]] std::vector<Floats> draw_slopes(const Genes& genes, std::size_t sample) const {
        std::vector<Floats> slopes(populations_.n_covariates());
        add_normals({seed_, Purpose::sample_slopes, genes.first, sample * slopes.size() + type_}, 1, slopes);
        MatrixXd normals = genes.loadings * programmes_[sample];
        for (Index k = 0; const Floats& own : slopes) {
            for (Index row = 0; row < normals.rows(); ++row)
                normals(row, k) += genes.own_sds[row] * own[static_cast<std::size_t>(row)];
            ++k;
        }
        const MatrixXd drawn = normals * root_ + model_.variation.common.middleRows(
                                                     static_cast<Index>(genes.first), normals.rows());
        for (Index k = 0; Floats & slope : slopes) {
            slope = make_lanes<float>(
                [&](std::size_t lane) { return lane < genes.size ? drawn(static_cast<Index>(lane), k) : 0; });
            ++k;
        }
        return slopes;
    }

    void set_log_means(const Genes& genes, const Population& population, std::span<Floats> log_means) const {
        // A density that is 0 but for a few cells could otherwise give those absurd means.
        constexpr float largest_change = 4;
        constexpr double no_counts = -100;
        const std::vector<Floats> slopes = draw_slopes(genes, population.sample);
        Floats squares{};
        for (std::size_t i = 0; i < population.size(); ++i) {
            const double* z = populations_.terms(population.begin + i) + 1;
            Floats change{};
            for (const Floats& slope : slopes) {
                const auto density = static_cast<float>(*z++);
#pragma omp simd
                for (std::size_t lane = 0; lane < tile_width; ++lane) change[lane] += slope[lane] * density;
            }
#pragma omp simd
            for (std::size_t lane = 0; lane < tile_width; ++lane) {
                const float below = change[lane] < largest_change ? change[lane] : largest_change;
                log_means[i][lane] = below;
                squares[lane] += below * below;
            }
        }
        // The pilot's levels are means over such changes, which raise a mean by about half their variance.
        const std::uint32_t* originals = &originals_[populations_.cells()[population.begin]];
        const Floats levels = make_lanes<float>([&](std::size_t lane) {
            if (lane >= genes.size) return no_counts;
            const double raise = std::min(0.5 * squares[lane] / static_cast<double>(population.size()), 2.0);
            return std::log(model_.levels(static_cast<Index>(genes.first + lane),
                                          pilot_.cells[*originals].sample)) -
                   raise;
        });
        for (std::size_t i = 0; i < population.size(); ++i) {
            const float log_size = model_.log_sizes[originals[i]];
#pragma omp simd
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                log_means[i][lane] += levels[lane] + log_size;
        }
    }

    void add_effects(const Genes& genes, const Population& population, double flat,
                     std::span<Floats> log_means) const {
        // Keeps every count within 32 bits.
        constexpr float largest_log_mean = 14;
        const Truth& truth = data_.truth;
        const auto add = [&](std::size_t lane, const auto& change_at) {
            for (std::size_t i = 0; i < population.size(); ++i) {
                float& log_mean = log_means[i][lane];
                log_mean = std::min(log_mean + static_cast<float>(change_at(i)), largest_log_mean);
            }
        };
        for (std::size_t lane = 0; lane < genes.size; ++lane) {
            const std::size_t gene = genes.first + lane;
            if (truth.genes[gene].effect == GeneEffect::flat && truth.pair.index == type_)
                add(lane, [&](std::size_t) { return flat; });
            // A gene has at most one.
            const auto found = std::ranges::lower_bound(truth.effects, gene, {}, &TrueEffect::gene);
            if (found != truth.effects.end() && found->gene == gene) {
                const TrueEffect& each = *found;
                const float* z = populations_.centred(each.pair.niche) + population.begin;
                if (each.pair.index == type_) add(lane, [&](std::size_t i) { return each.effect * z[i]; });
            }
        }
    }

    const Cohort& pilot_;
    const TypeModel& model_;
    std::uint32_t type_;
    const CellNumbers& originals_;
    Seed seed_;
    SimulatedCohort& data_;
    Populations populations_;
    MatrixXd root_;                     ///< Of the shape of the variation.
    std::vector<MatrixXd> programmes_;  ///< For each sample, programmes × types: standard normal.
};

}  // namespace

SimulatedCohort Pilot::simulate(const PilotParameters& parameters, Seed seed) const {
    check(parameters);
    const EffectParameters& effects = parameters.planted.effects;
    SimulatedCohort data;
    auto& [cohort, truth] = data;
    cohort.genes = cohort_->genes;
    cohort.types = cohort_->types;
    const CellNumbers originals = copy_tissue(*cohort_, parameters, seed, cohort);
    cohort.counts = CountMatrix(cohort.genes.size(), cohort.cells.size());
    truth = draw_truth(
        parameters.planted, planted_pairs(*cohort_, parameters.planted, "pilot"),
        [&](std::uint32_t type) { return model(type, parameters).means; }, cohort.genes.size(), seed);

    const NicheDensities z = parameters.n_per == 0
                                 ? copied_densities(densities(effects.effect_sigma), originals)
                                 : log_densities(cohort, effects.effect_sigma);
    for (const std::uint32_t type : counted_types(parameters)) {
        const TypeCounts counts(*cohort_, model(type, parameters), type, originals, z, seed, data);
        parallel_for(cohort.counts.n_tiles(),
                     [&](std::size_t tile) { counts.draw(tile, parameters.planted.beta_ct); });
    }
    return data;
}

}  // namespace spide
