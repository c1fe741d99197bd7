#include "spide/pilot/power.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "numerics/symmetric.hpp"
#include "pilot/type_model.hpp"
#include "simulate/effects.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/summary.hpp"
#include "stats/find_root.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr double patients_lost = 4;
/// The curve is too flat to read a strength from a recall nearer than this to 0 or 1.
constexpr double flat_end = 0.02;

/// The |t| that is exceeded with the chance p.
double two_sided_quantile(double p, double df) {
    return std::exp(LogF(1, df).upper_quantile(std::log(p)) / 2);
}

double off_the_ends(double recall, double end) {
    return std::clamp(recall, end, 1 - end);
}

/// Evenly spaced among those that may respond.
std::vector<std::size_t> some_of_pool(const TypeModel& model, const EffectParameters& effects) {
    constexpr std::size_t most = 200;
    const std::vector<std::size_t> pool = brightest(model.means, effects.effect_pool, effects.n_responsive);
    std::vector<std::size_t> genes(std::min(most, pool.size()));
    for (std::size_t i = 0; i < genes.size(); ++i)
        genes[i] = pool[(2 * i + 1) * pool.size() / (2 * genes.size())];
    return genes;
}

/// Of the weighted difference between two equal groups. `variation` multiplies that between patients.
PowerFormula::Precisions gene_precisions(const TypeModel& model, std::span<const std::size_t> genes,
                                         std::uint32_t niche, double scale, double variation = 1) {
    const Index n = model.variation.shape.rows();
    const MatrixXd identity = MatrixXd::Identity(n, n);
    PowerFormula::Precisions precisions;
    for (const std::size_t gene : genes) {
        const auto row = static_cast<Index>(gene);
        const MatrixXd between =
            variation * model.variation.shape *
            (model.variation.own_multiple(row) + model.variation.programme_multiple(row));
        MatrixXd weight = MatrixXd::Zero(n, n);
        double n_patients = 0;
        for (Index sample = 0; const MatrixXd& spread : model.spreads) {
            const double per_cell = 1 / (1 / model.levels(row, sample++) + model.psi[gene]);
            if (spread.size() == 0) continue;
            const MatrixXd noise = solve_symmetric(scale * per_cell * spread + 1e-8 * identity, identity);
            weight += solve_symmetric(noise + between, identity);
            ++n_patients;
        }
        precisions.push_back(1 / (4 * n_patients * solve_symmetric(weight, identity)(niche, niche)));
    }
    return precisions;
}

}  // namespace

double strength_of(double effect, double n_patients) {
    return std::log(effect * effect * (n_patients - patients_lost));
}

double patients_for(double strength, double effect) {
    return std::exp(strength) / (effect * effect) + patients_lost;
}

double effect_for(double strength, double n_patients) {
    return std::sqrt(std::exp(strength) / (n_patients - patients_lost));
}

PowerFormula::PowerFormula(Precisions whole, std::vector<Precisions> folds, Setting setting)
    : whole_(std::move(whole)), folds_(std::move(folds)), setting_(setting) {}

PowerFormula::PowerFormula(const Pilot& pilot, const PilotParameters& parameters, double fdr) {
    pilot.check(parameters);
    const auto [index, niche] = pilot.pair(parameters);
    const EffectParameters& effects = parameters.planted.effects;
    const TypeModel& model = pilot.model(index, parameters);
    setting_ = {static_cast<double>(model.means.size()), static_cast<double>(effects.n_responsive),
                effects.effect_spread, fdr};
    const std::vector<std::size_t> genes = some_of_pool(model, effects);
    const double scale = cell_scale(pilot.cohort(), parameters.n_per);
    whole_ = gene_precisions(model, genes, niche, scale);
    const std::size_t n_folds = pilot.n_folds(index);
    for (std::size_t fold = 0; fold < n_folds; ++fold)
        folds_.push_back(gene_precisions(pilot.model(index, parameters, fold), genes, niche, scale));

    Precisions shares = gene_precisions(model, genes, niche, scale, 0);
    std::ranges::transform(whole_, shares, shares.begin(), std::divides{});
    counting_share_ = median(shares);
}

double PowerFormula::found(const Precisions& genes, double strength, double threshold) const {
    constexpr std::array places{-0.8, -0.4, 0.0, 0.4, 0.8};
    const double scale = std::exp(strength);
    double sum = 0;
    for (const double precision : genes) {
        const double z = std::sqrt(scale * precision);
        for (const double place : places)
            sum += normal_cdf(z * (1 + place * setting_.effect_spread) - threshold);
    }
    return sum / static_cast<double>(genes.size() * places.size());
}

/// At which the expected false calls are their share of all calls, of which there is one at least.
double PowerFormula::threshold_at(double recall) const {
    const auto [n_genes, n_responsive, spread, fdr] = setting_;
    const double n_false = fdr / (1 - fdr) * std::max(recall * n_responsive, 1.0);
    return two_sided_quantile(std::min(n_false / n_genes, 0.1), HUGE_VAL);
}

double PowerFormula::needed(const Precisions& genes, double recall) const {
    constexpr double widest = 50;
    const double threshold = threshold_at(recall);
    const auto excess = [&](double strength) { return found(genes, strength, threshold) - recall; };
    if (excess(-widest) >= 0) return -widest;
    return excess(widest) <= 0 ? widest : find_root(excess, -widest, widest);
}

double PowerFormula::needed(double recall) const {
    return needed(whole_, recall);
}

double PowerFormula::recall(double strength) const {
    // From above, as the procedure itself steps down.
    double recall = 1;
    for (double before = 2; before - recall > 1e-7;)
        before = std::exchange(recall, found(whole_, strength, threshold_at(recall)));
    return recall;
}

double PowerFormula::pilot_margin(double recall) const {
    if (folds_.empty()) return 0;
    std::vector<double> strengths;
    strengths.reserve(folds_.size());
    for (const Precisions& fold : folds_) strengths.push_back(needed(fold, recall));
    const auto n = static_cast<double>(folds_.size());
    return two_sided_quantile(1 - range_level, n - 1) * standard_deviation(strengths) * (n - 1) /
           std::sqrt(n);
}

Ranged PowerFormula::range_of(const SimulatedRecall& point) const {
    const double centre = off_the_ends(point.recall, flat_end);
    const double strength = needed(centre);
    const double margin = pilot_margin(centre);
    const double chance = two_sided_quantile(1 - range_level, HUGE_VAL) * point.se;
    return {point.recall,
            std::max(point.recall - std::hypot(centre - recall(strength - margin), chance), 0.0),
            std::min(point.recall + std::hypot(recall(strength + margin) - centre, chance), 1.0)};
}

Ranged PowerFormula::reach(double aim, std::span<const SimulatedRecall> points) const {
    // The formula is taken to err by this share of the distance over which it is followed.
    constexpr double misfit = 0.3;
    const auto is_readable = [](const SimulatedRecall& point) {
        return point.recall == off_the_ends(point.recall, flat_end);
    };
    const bool has_readable = std::ranges::any_of(points, is_readable);
    const double target = needed(aim);
    double sum = 0;
    double weights = 0;
    for (const SimulatedRecall& point : points) {
        if (has_readable && !is_readable(point)) continue;
        const double centre = off_the_ends(point.recall, flat_end);
        const double step = std::min(centre, 1 - centre) / 4;
        const double se = point.se * (needed(centre + step) - needed(centre - step)) / (2 * step);
        const double distance = target - needed(centre);
        const double weight = 1 / (se * se + std::pow(misfit * distance, 2) + 1e-12);
        sum += weight * (point.strength + distance);
        weights += weight;
    }
    const double margin =
        std::hypot(pilot_margin(aim), two_sided_quantile(1 - range_level, HUGE_VAL) / std::sqrt(weights));
    return {sum / weights, sum / weights - margin, sum / weights + margin};
}

double seconds_per_cohort(const Pilot& pilot, const PilotParameters& parameters) {
    const TypePair pair = pilot.pair(parameters);
    const Cohort& cohort = pilot.cohort();
    const auto n_samples = static_cast<double>(cohort.samples.size());
    const double share = cell_scale(pilot.cohort(), parameters.n_per) / n_samples;
    const double n_cells = share * static_cast<double>(cohort.cells.size());
    const double n_index =
        share * static_cast<double>(std::ranges::count(cohort.cells, pair.index, &Cell::type));
    const auto n_genes = static_cast<double>(cohort.genes.size());
    const auto n_types = static_cast<double>(cohort.types.size());
    // A density is about a 64th of the cells in reach.
    double in_reach = 0;
    for (const double z : pilot.densities(parameters.planted.effects.effect_sigma).values)
        in_reach += 64 * std::expm1(z) / static_cast<double>(cohort.cells.size());
    in_reach = std::min({in_reach, static_cast<double>(cohort.cells.size()) / n_samples, 1e4});
    // Whole sections are worked out once, but each window twice.
    const auto n_patients = static_cast<double>(parameters.n_samples);
    const double n_mapped = parameters.n_per == 0 ? std::min(n_patients, n_samples) : 2 * n_patients;
    // The factors are nanoseconds, matched roughly to one AVX2 core.
    const double each = n_genes * (n_index * (10 + n_types) + n_cells + 1000 + 20 * std::pow(n_types, 3));
    return 1e-9 * (n_patients * (each + 500 * n_cells) + 2 * n_mapped * n_cells * in_reach);
}

}  // namespace spide
