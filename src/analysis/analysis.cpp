#include "spide/analysis/analysis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "spide/error.hpp"
#include "spide/niche/bandwidth.hpp"

namespace spide {
namespace {

/// A cohort that has calls needs every labelling anyway, so keeping more would seldom save time.
constexpr std::size_t one_fit_gate_bytes = std::size_t{1} << 25U;

std::vector<std::size_t> leading_triplets(std::span<const TripletTest> tests, const PatientSlopes& slopes,
                                          std::size_t n_leading) {
    std::vector<std::tuple<double, double, std::size_t>> ranks;
    for (std::size_t i = 0; i < tests.size(); ++i) {
        if (!slopes.places.empty() && slopes.places[i] == PatientSlopes::none) continue;
        // A triplet outside the method's gate has no q, and comes after all that have one.
        if (tests[i].status == TripletStatus::ok) ranks.emplace_back(std::fmin(tests[i].q, 2), tests[i].p, i);
    }
    std::vector<std::size_t> leading(std::min(n_leading, ranks.size()));
    std::ranges::partial_sort(ranks, ranks.begin() + std::ssize(leading));
    for (std::size_t rank = 0; rank < leading.size(); ++rank) leading[rank] = std::get<2>(ranks[rank]);
    return leading;
}

}  // namespace

std::vector<TestedTable> Analysis::tables() const {
    std::vector<TestedTable> all{{fit, tests}};
    for (std::size_t i = 0; i < further.size(); ++i) all.push_back({fit.further[i], further[i]});
    return all;
}

std::span<const TripletTest> Analysis::pooled() const {
    if (further.empty() || fit.further.back().comparison.kind != Comparison::Kind::pooled) return {};
    return further.back();
}

std::vector<IndexPairs> index_pairs(const Fit& fit) {
    std::vector<IndexPairs> indexes;
    for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
        const std::uint32_t type = fit.pairs[pair].index;
        if (indexes.empty() || indexes.back().type != type) indexes.push_back({type, pair, 0});
        ++indexes.back().size;
    }
    return indexes;
}

void check_procedure(const Cohort& cohort, const Procedure& procedure) {
    check_bandwidths(cohort, procedure.fit.sigma,
                     procedure.names_sigma ? least_neighbours : least_neighbours_by_default);
    if (procedure.method.ignores.design && !(cohort.sample_columns.empty() && cohort.gene_sets.empty())) {
        throw InputError(fmt::format(
            "{} compares two groups of samples gene by gene, and would ignore covariates, a trend, further "
            "conditions and gene sets. Choose --method ebslopes, or leave those out.",
            procedure.method.name));
    }
    const auto [first, last] = std::ranges::minmax(cohort.samples, {}, &Sample::stratum);
    if (first.stratum == last.stratum || procedure.method.uses_strata) return;
    std::vector<std::string_view> able;
    for (const Method& method : methods()) {
        if (method.uses_strata) able.push_back(method.name);
    }
    throw InputError(fmt::format(
        "the samples have strata, which {} would ignore. Choose --method {}, or give --strata-column none.",
        procedure.method.name, fmt::join(able, " or ")));
}

FitOptions fit_options_of(const Procedure& procedure, const AnalysisOptions& options) {
    FitOptions fit = procedure.fit;
    fit.patient_slopes = {options.n_leading, options.fdr};
    fit.gate_bytes = one_fit_gate_bytes;
    return fit;
}

Analysis analyse(const Cohort& cohort, const Procedure& procedure, const AnalysisOptions& options) {
    Analysis analysis;
    analysis.fdr = options.fdr;
    analysis.fit = procedure.method.fit(cohort, fit_options_of(procedure, options), procedure.seed);
    analysis.tests = test_triplets(analysis.fit, procedure.test, options.fdr);
    analysis.further = test_further(analysis.fit);
    for (const double sigma : procedure.fit.sigma)
        analysis.reaches.push_back({sigma, typical_neighbours(cohort, sigma)});
    analysis.unmeasured = find_unmeasured(cohort);

    const std::size_t n_samples = cohort.samples.size();
    const PatientSlopes slopes = std::exchange(analysis.fit.patient_slopes, {});
    analysis.leading = leading_triplets(analysis.tests, slopes, options.n_leading);
    for (std::size_t rank = 0; rank < analysis.leading.size() && !slopes.places.empty(); ++rank) {
        std::copy_n(&slopes.values[slopes.places[analysis.leading[rank]] * n_samples], n_samples,
                    std::back_inserter(analysis.slopes));
    }

    std::vector contributions(cohort.types.size(), std::vector<Contribution>(n_samples));
    for (const Cell& cell : cohort.cells) ++contributions[cell.type][cell.sample].n_cells;
    for (const IndexPairs& index : index_pairs(analysis.fit)) {
        for (std::size_t i = 0; Contribution & given : contributions[index.type]) {
            given.has_counts = analysis.unmeasured.has_counts[index.type][i];
            if (!slopes.shares.empty()) given.share_of_slopes = slopes.shares[index.type * n_samples + i];
            ++i;
        }
        analysis.dropout.push_back(find_dropout(cohort.samples, index.type, contributions[index.type],
                                                procedure.method.fewest_cells(procedure.fit)));
    }
    return analysis;
}

}  // namespace spide
