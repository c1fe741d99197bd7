// From a plan's tables to its sentences.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "spide/study/patient_plan.hpp"
#include "spide/study/table_view.hpp"

namespace spide {
namespace {

/// An answer may lie this many times beyond the patients or the effects that were simulated.
constexpr double furthest_reach = 1.5;

/// A few replicates may agree by chance, so the error is at least that of independent genes.
SimulatedRecall simulated_recall(const PlanPoint& point) {
    const auto n = static_cast<double>(point.genes * point.replicates);
    const double share = (point.recall.value * n + 1) / (n + 2);
    return {strength_of(point.effect, static_cast<double>(point.patients)), point.recall.value,
            std::fmax(point.recall_se, std::sqrt(share * (1 - share) / n))};
}

Ranged strength_reaching(const PowerFormula& formula, double aim, std::span<const PlanPoint> curve) {
    std::vector<SimulatedRecall> points(curve.size());
    std::ranges::transform(curve, points.begin(), simulated_recall);
    return formula.reach(aim, points);
}

std::string percent_text(double share) {
    return fmt::format("{:.0f}%", 100 * share);
}

std::string obstacle_text(const PowerFormula& formula) {
    const double share = formula.counting_share();
    if (share > 0.5)
        return fmt::format("Counting noise is {} of a typical gene's variance, so more cells would help.",
                           percent_text(share));
    return fmt::format(
        "Variation between patients is {} of a typical gene's variance, so more cells would help little.",
        percent_text(1 - share));
}

/// `curve` ascends in patients.
std::string patients_answer(const PowerFormula& formula, const PlanRequest& request,
                            std::span<const PlanPoint> curve) {
    const Ranged strength = strength_reaching(formula, request.power, curve);
    // Two equal groups.
    const auto patients = [&](double at) {
        return std::max(2 * std::ceil(patients_for(at, curve.front().effect) / 2), double{fewest_patients});
    };
    const std::string aim =
        fmt::format("{} of such genes at FDR {}", percent_text(request.power), request.fdr);
    const double wanted = patients(strength.value);
    if (const PlanPoint& last = curve.back(); wanted > furthest_reach * static_cast<double>(last.patients)) {
        return fmt::format("{} is out of reach of {} patients, who find {}. {} To try more, give --patients.",
                           aim, last.patients, percent_text(last.recall.value), obstacle_text(formula));
    }
    if (const PlanPoint& first = curve.front();
        furthest_reach * wanted < static_cast<double>(first.patients)) {
        return fmt::format("{} patients find {}, so fewer would find {}. To try fewer, give --patients.",
                           first.patients, percent_text(first.recall.value), aim);
    }
    return fmt::format("{:.0f} patients ({:.0f} to {:.0f}) find {}.", wanted, patients(strength.low),
                       patients(strength.high), aim);
}

/// `curve` ascends in the effect.
std::string effect_answer(const PowerFormula& formula, const PlanRequest& request,
                          std::span<const PlanPoint> curve) {
    const Ranged strength = strength_reaching(formula, request.power, curve);
    const PlanPoint& last = curve.back();
    const auto effect = [&](double at) { return effect_for(at, static_cast<double>(last.patients)); };
    if (effect(strength.value) > furthest_reach * last.effect) {
        return fmt::format("{} patients are too few for any likely effect: at {} they find {} of the genes.",
                           last.patients, last.effect, percent_text(last.recall.value));
    }
    return fmt::format("{} patients find {} of the genes from an effect of {:.2g} ({:.2g} to {:.2g}).",
                       last.patients, percent_text(request.power), effect(strength.value),
                       effect(strength.low), effect(strength.high));
}

}  // namespace

PlanResults PatientPlan::results(std::span<const Table> tables) const {
    const TableView table(tables, "power_fdr");
    const EffectParameters& effects = parameters_.planted.effects;
    PlanResults results;
    results.setting = fmt::format(
        "The genes are {} in {}, and their slope on {} differs between two equal groups "
        "of "
        "patients. Only that pair is tested, at sigma {}. Brackets hold a {} range, for {}.",
        effects.effect_pool < 1 ? "among the brightest " + percent_text(effects.effect_pool) : "any",
        effects.effect_index.front(), effects.effect_niche.front(), effects.effect_sigma,
        percent_text(range_level),
        pilot_->n_folds(pilot_->pair(parameters_).index) > 0 ? "the size of the pilot and of the simulation"
                                                             : "the size of the simulation alone");
    for (const Panel& panel : panels_) {
        std::map<std::pair<double, std::size_t>, PlanPoint> points;
        for (std::size_t row = 0; row < table.n_rows(); ++row) {
            const auto count = [&](std::string_view column) {
                return static_cast<std::size_t>(table.number(row, column));
            };
            if (count("n_per") != panel.n_per || count("n_responsive") != panel.genes) continue;
            PlanPoint point{count("S"),
                            mean_cells(panel.n_per),
                            table.number(row, "effect"),
                            panel.genes,
                            {table.number(row, "tpr")},
                            table.number(row, "tpr_se"),
                            table.number(row, "fdp_all"),
                            count("tpr_n")};
            point.recall = panel.formula.range_of(simulated_recall(point));
            points[{point.effect, point.patients}] = point;
        }
        for (const auto& entry : points) results.points.push_back(entry.second);

        const auto curve_where = [&](const auto& holds) {
            std::vector<PlanPoint> curve;
            for (const auto& entry : points) {
                if (holds(entry.second)) curve.push_back(entry.second);
            }
            return curve;
        };
        const std::string design = fmt::format("{} gene{}, {} cells each", panel.genes,
                                               panel.genes == 1 ? "" : "s", mean_cells(panel.n_per));
        const auto own = curve_where([&](const PlanPoint& point) { return point.patients == own_patients_; });
        results.answers.push_back(fmt::format("{}: {}", design, effect_answer(panel.formula, request_, own)));
        for (const double effect : request_.effects) {
            const auto curve = curve_where([&](const PlanPoint& point) { return point.effect == effect; });
            results.answers.push_back(fmt::format("{}, effect {}: {}", design, effect,
                                                  patients_answer(panel.formula, request_, curve)));
        }
    }
    return results;
}

}  // namespace spide
