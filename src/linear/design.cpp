#include "spide/linear/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "linear/projection.hpp"
#include "spide/error.hpp"

namespace spide::linear {
namespace {

constexpr std::size_t advised_subjects = 3;

/// The place of `item` in `items`, to which it is added if need be.
template <class Item>
std::size_t place_among(std::vector<Item>& items, const Item& item) {
    const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
    if (place == items.size()) items.push_back(item);
    return place;
}

void add_units(Design& design, std::span<const SampleLabels> samples) {
    std::vector<std::pair<std::size_t, std::size_t>> known;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::size_t subject = place_among(design.subjects, samples[i].subject);
        const std::size_t cell =
            place_among(design.cells, {place_among(design.conditions, samples[i].condition),
                                       place_among(design.tissues, samples[i].tissue)});
        const std::size_t unit = place_among(known, {subject, cell});
        if (unit == design.units.size()) design.units.push_back({subject, cell});
        design.units[unit].samples.push_back(i);
    }
}

std::set<std::size_t> subjects_in(const Design& design, std::size_t cell) {
    std::set<std::size_t> subjects;
    for (const Unit& unit : design.units) {
        if (unit.cell == cell) subjects.insert(unit.subject);
    }
    return subjects;
}

void add_contrast(Design& design, std::string name, std::vector<double> weights,
                  std::optional<std::size_t> reference = {}, bool within_subjects = false) {
    if (design.contrasts.size() == Design::max_contrasts) {
        throw InputError(fmt::format(
            "{} conditions and {} tissues give more than {} contrasts, which is the limit. Keep fewer.",
            design.conditions.size(), design.tissues.size(), Design::max_contrasts));
    }
    design.contrasts.push_back({std::move(name), std::move(weights), reference, within_subjects});
}

/// The cells that have `level` of one factor, in the order of the other's levels.
std::vector<std::size_t> cells_with(const Design& design, std::size_t Cell::*fixed, std::size_t level) {
    std::vector<std::size_t> cells;
    for (std::size_t cell = 0; cell < design.cells.size(); ++cell) {
        if (design.cells[cell].*fixed == level) cells.push_back(cell);
    }
    std::ranges::sort(cells, {}, [&](std::size_t cell) {
        return design.cells[cell].condition + design.cells[cell].tissue;
    });
    return cells;
}

/// Two cells that differ in one factor, the earlier level first.
struct CellPair {
    std::size_t earlier = 0;
    std::size_t later = 0;
    std::string name;  ///< Such as "treated-control": the later level less the earlier.
};

std::vector<CellPair> add_pairs(Design& design, bool of_conditions) {
    const auto varied = of_conditions ? &Cell::condition : &Cell::tissue;
    const auto& levels = of_conditions ? design.conditions : design.tissues;
    const auto& fixed_levels = of_conditions ? design.tissues : design.conditions;
    std::vector<CellPair> pairs;
    for (std::size_t fixed = 0; fixed < fixed_levels.size(); ++fixed) {
        const auto cells = cells_with(design, of_conditions ? &Cell::tissue : &Cell::condition, fixed);
        for (auto earlier = cells.begin(); earlier != cells.end(); ++earlier) {
            for (auto later = earlier + 1; later != cells.end(); ++later) {
                pairs.push_back(
                    {*earlier, *later,
                     levels[design.cells[*later].*varied] + "-" + levels[design.cells[*earlier].*varied]});
                std::vector<double> weights(design.cells.size());
                weights[*earlier] = -1;
                weights[*later] = 1;
                const std::set<std::size_t> in_earlier = subjects_in(design, *earlier);
                add_contrast(
                    design, pairs.back().name + "|" + fixed_levels[fixed], std::move(weights), *earlier,
                    std::ranges::any_of(subjects_in(design, *later),
                                        [&](std::size_t each) { return in_earlier.contains(each); }));
            }
        }
    }
    return pairs;
}

void add_contrasts(Design& design) {
    const std::vector<CellPair> of_conditions = add_pairs(design, true);
    add_pairs(design, false);
    const auto conditions = [&](const CellPair& pair) {
        return std::pair{design.cells[pair.earlier].condition, design.cells[pair.later].condition};
    };
    const auto tissue = [&](const CellPair& pair) { return design.tissues[design.cells[pair.later].tissue]; };
    for (auto first = of_conditions.begin(); first != of_conditions.end(); ++first) {
        for (auto second = first + 1; second != of_conditions.end(); ++second) {
            if (conditions(*first) != conditions(*second)) continue;
            std::vector<double> weights(design.cells.size());
            weights[first->earlier] = weights[second->later] = 1;
            weights[first->later] = weights[second->earlier] = -1;
            add_contrast(design, fmt::format("{}*{}-{}", first->name, tissue(*second), tissue(*first)),
                         std::move(weights));
        }
    }
    if (design.contrasts.empty()) {
        throw InputError(
            design.cells.size() == 1
                ? "all samples have the same condition and tissue, so there is nothing to compare. Add "
                  "another."
                : "each condition has a tissue of its own, so their effects cannot be told apart. Leave out "
                  "one of the two columns.");
    }
}

void add_column(Design& design, std::span<const double> of_samples) {
    // From the first value, so that a constant leaves exact zeros.
    double total = 0;
    for (Unit& unit : design.units) {
        double sum = 0;
        for (const std::size_t sample : unit.samples) sum += of_samples[sample] - of_samples.front();
        total += unit.covariates.emplace_back(sum / static_cast<double>(unit.samples.size()));
    }
    for (Unit& unit : design.units)
        unit.covariates.back() -= total / static_cast<double>(design.units.size());
}

void add_covariate(Design& design, const Covariate& covariate) {
    if (covariate.words.empty()) return add_column(design, covariate.numbers);
    std::vector<std::string> levels;
    for (const std::string& word : covariate.words) place_among(levels, word);
    // A single word gives a constant column, which is refused like a constant number.
    for (std::size_t level = levels.size() > 1 ? 1 : 0; level < levels.size(); ++level) {
        std::vector<double> indicator(covariate.words.size());
        for (std::size_t i = 0; i < indicator.size(); ++i) indicator[i] = covariate.words[i] == levels[level];
        add_column(design, indicator);
    }
}

void check_variances(const Design& design, const Projection& whole) {
    if (whole.n_units <= whole.rank) {
        throw InputError(
            fmt::format("the model has {} means and coefficients for {} samples (the sections of one "
                        "subject, condition and tissue count as one), so nothing is left to estimate a "
                        "variance from. Add subjects.",
                        whole.rank, whole.n_units));
    }
    if (design.is_mixed() && whole.lambda.empty()) {
        throw InputError(
            fmt::format("the conditions and covariates tell all {} subjects apart, so the variance between "
                        "subjects cannot be estimated. Add subjects, or leave out a covariate.",
                        design.subjects.size()));
    }
    if (!whole.has_residuals()) {
        throw InputError(
            "too few subjects have more than one sample to estimate the variance within subjects. Add such "
            "subjects, or keep one sample of each subject.");
    }
}

}  // namespace

std::string Design::name_of(Cell cell) const {
    if (tissues.size() == 1) return conditions[cell.condition];
    if (conditions.size() == 1) return tissues[cell.tissue];
    return conditions[cell.condition] + ", " + tissues[cell.tissue];
}

Design make_design(std::span<const SampleLabels> samples, std::span<const Covariate> covariates) {
    if (samples.empty() || samples.size() > Design::max_samples) {
        throw InputError(
            fmt::format("there are {} samples. Give from 3 to {}.", samples.size(), Design::max_samples));
    }
    Design design{.n_samples = samples.size()};
    add_units(design, samples);
    add_contrasts(design);

    std::vector<std::size_t> all(design.units.size());
    std::iota(all.begin(), all.end(), 0);
    for (const Covariate& covariate : covariates) {
        add_covariate(design, covariate);
        const std::size_t n_columns = design.cells.size() + design.units.front().covariates.size();
        if (project(design, all, true).rank == n_columns) continue;
        throw InputError(fmt::format(
            "the covariate {:?} is constant, or follows from the condition, the tissue and the covariates "
            "before it, so its effect cannot be told from theirs. Leave it out.",
            covariate.name));
    }
    check_variances(design, project(design, all));
    return design;
}

std::vector<std::string> design_warnings(const Design& design) {
    std::vector<std::string> warnings;
    for (std::size_t cell = 0; cell < design.cells.size(); ++cell) {
        const std::size_t n = subjects_in(design, cell).size();
        if (n >= advised_subjects) continue;
        warnings.push_back(fmt::format("{:?} has only {} subject{}. Tests need at least {} to be of use.",
                                       design.name_of(design.cells[cell]), n, n == 1 ? "" : "s",
                                       advised_subjects));
    }
    std::vector<std::set<std::size_t>> conditions(design.subjects.size());
    for (const Unit& unit : design.units) conditions[unit.subject].insert(design.cells[unit.cell].condition);
    const auto twice = std::ranges::find_if(conditions, [](const auto& each) { return each.size() > 1; });
    if (twice != conditions.end()) {
        warnings.push_back(
            fmt::format("Subject {:?} is under two conditions, and is taken for one individual. If each "
                        "condition has its own subjects, give them different names.",
                        design.subjects.begin()[twice - conditions.begin()]));
    }
    return warnings;
}

}  // namespace spide::linear
