#include "report/study/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/study/results.hpp"

namespace spide::report {
namespace {

/// Enough to show a layout's shape, and few enough to tell apart in a small panel.
constexpr std::size_t n_cells = 600;

constexpr std::array<std::pair<Layout, const char*>, 4> layouts{{{Layout::gradient, "gradient"},
                                                                 {Layout::clustered, "clustered"},
                                                                 {Layout::random, "random"},
                                                                 {Layout::multiniche, "multiniche"}}};

void add_cell(Series& series, const Cell& cell) {
    series.x.push_back(cell.x);
    series.y.push_back(cell.y);
}

/// The first sample as cell types, as potential and as the counts of a planted housekeeping gene.
std::array<Plot, 3> plots_of(const SimulatedCohort& data) {
    const auto& [cohort, truth] = data;
    const auto gene = static_cast<std::size_t>(
        std::ranges::find(truth.genes, GeneCategory::housekeeping, &GeneTruth::category) -
        truth.genes.begin());

    std::vector<Series> types;
    types.reserve(cohort.types.size());
    for (const std::string& type : cohort.types) {
        types.push_back(
            {.mark = Mark::cloud, .ink = Ink::group, .name = "type " + type, .keys = {{"type", type}}});
    }
    Series potential{.mark = Mark::cloud, .ink = Ink::scale};
    Series counts = potential;
    Series others{.mark = Mark::cloud, .ink = Ink::faint};
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const Cell& cell = cohort.cells[i];
        if (cell.sample != 0) continue;
        add_cell(types[cell.type], cell);
        add_cell(potential, cell);
        potential.values.push_back(truth.potential[i]);
        const bool is_index = cell.type == truth.pair.index;
        add_cell(is_index ? counts : others, cell);
        if (is_index) counts.values.push_back(std::log2(1.0 + cohort.counts.at(gene, i)));
    }
    const Axis x{"x", "x"};
    const Axis y{"y", "y"};
    return {Plot{x, y, types}, Plot{x, y, {potential}, {}, {"Potential ρ", "potential"}},
            Plot{x, y, {others, counts}, {}, {"log₂(1 + count)", "log2_1p_count"}}};
}

}  // namespace

Figure layouts_figure(CohortParameters parameters, Seed seed) {
    parameters.n_samples = 2;
    parameters.n_per = n_cells;
    parameters.n_markers = parameters.n_housekeeping = parameters.n_planted = 1;
    parameters.n_flat = 0;
    parameters.effects = {};
    parameters.clumping = 1;
    // A marker for each type, the multiniche layout's included, and a gene of each other category.
    parameters.layout = Layout::multiniche;
    parameters.n_genes = type_count(parameters) + 2;

    Figure figure{
        .title = "The four layouts",
        .what =
            "One responder of each layout: its cell types, the potential ρ that attracts B cells "
            "and carries the true signal, and a planted housekeeping gene's counts in its A cells.",
        .how =
            "The gene's log mean rises by beta × ρ in these cells, while an estimator sees ρ only "
            "through the density of B.",
        .setting = fmt::format("Drawn for this figure with {} and beta = {}.",
                               counted(parameters.n_per, "cell"), parameters.beta),
        .square = true,
        .rows = {{"Cell types"}, {"True signal"}, {"One gene's counts in A cells; other cells are grey"}}};
    constexpr std::array shown{"types", "potential", "counts"};
    for (const auto& [layout, name] : layouts) {
        parameters.layout = layout;
        std::array<Plot, 3> plots = plots_of(simulate_cohort(parameters, seed));
        for (std::size_t row = 0; row < plots.size(); ++row) {
            figure.rows[row].panels.push_back(
                {name, std::move(plots[row]), {{"layout", name}, {"shows", shown[row]}}});
        }
    }
    return figure;
}

}  // namespace spide::report
