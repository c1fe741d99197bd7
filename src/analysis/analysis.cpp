#include "spide/analysis/analysis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "spide/error.hpp"
#include "spide/niche/bandwidth.hpp"

namespace spide {
namespace {

std::vector<std::size_t> leading_triplets(std::span<const TripletTest> tests, std::size_t n_leading) {
    std::vector<std::tuple<double, double, std::size_t>> ranks;
    for (std::size_t i = 0; i < tests.size(); ++i) {
        // A triplet outside the method's gate has no q, and comes after all that have one.
        if (tests[i].status == TripletStatus::ok) ranks.emplace_back(std::fmin(tests[i].q, 2), tests[i].p, i);
    }
    std::vector<std::size_t> leading(std::min(n_leading, ranks.size()));
    std::ranges::partial_sort(ranks, ranks.begin() + std::ssize(leading));
    for (std::size_t rank = 0; rank < leading.size(); ++rank) leading[rank] = std::get<2>(ranks[rank]);
    return leading;
}

/// The patients' slopes of one index type, within a fit that may have others too.
class IndexSlopes {
public:
    IndexSlopes(const Fit& fit, std::uint32_t type, std::size_t n_samples)
        : fit_(fit), pairs_(pairs_of(fit, type)), n_samples_(n_samples) {}

    /// `niche` counts among the type's pairs.
    [[nodiscard]] std::span<const SampleSlope> of(std::size_t gene, std::size_t niche) const {
        const std::size_t triplet = gene * fit_.pairs.size() + pairs_.first + niche;
        return std::span{fit_.patient_slopes}.subspan(triplet * n_samples_, n_samples_);
    }

    /// Adds up each patient's slopes, and returns the number of triplets in which anyone has one.
    std::size_t count(std::span<Contribution> contributions) const {
        std::size_t n_triplets = 0;
        for (std::size_t gene = 0; gene < fit_.n_genes; ++gene) {
            for (std::size_t niche = 0; niche < pairs_.size; ++niche) {
                bool any = false;
                for (std::size_t sample = 0; const SampleSlope& own : of(gene, niche)) {
                    const bool has_slope = !std::isnan(own.slope);
                    contributions[sample++].n_slopes += has_slope ? 1 : 0;
                    any = any || has_slope;
                }
                n_triplets += any ? 1 : 0;
            }
        }
        return n_triplets;
    }

private:
    static IndexPairs pairs_of(const Fit& fit, std::uint32_t type) {
        const auto all = index_pairs(fit);
        return *std::ranges::find(all, type, &IndexPairs::type);
    }

    const Fit& fit_;
    IndexPairs pairs_;
    std::size_t n_samples_;
};

void keep_leading_slopes(const IndexSlopes& slopes, const IndexPairs& index, Analysis& analysis) {
    for (std::size_t rank = 0; const std::size_t triplet : analysis.leading) {
        if (analysis.pair_of(triplet).index == index.type) {
            const auto own =
                slopes.of(analysis.gene_of(triplet), triplet % analysis.fit.pairs.size() - index.first);
            std::ranges::copy(own, analysis.slopes.data() + rank * own.size());
        }
        ++rank;
    }
}

/// At most; a type that is both index and niche makes no pair with itself.
std::size_t bytes_of_all_slopes(const Cohort& cohort, const FitOptions& options) {
    const std::size_t n_indexes = options.index.empty() ? cohort.types.size() : options.index.size();
    const std::size_t n_niches = options.niche.empty() ? cohort.types.size() - 1 : options.niche.size();
    // Each bandwidth and each level has them, until the tables are joined.
    const std::size_t n_levels = condition_groups(cohort).size();
    const std::size_t n_copies = options.sigma.size() * (n_levels > 2 ? n_levels : 1);
    return n_copies * cohort.counts.n_genes() * n_indexes * n_niches * cohort.samples.size() *
           sizeof(SampleSlope);
}

Fit refit_for_slopes(const Cohort& cohort, const Procedure& procedure, std::uint32_t type) {
    FitOptions options = procedure.fit;
    options.index = {cohort.types[type]};
    options.patient_slopes = true;
    options.on_progress = {};
    return procedure.method.fit(cohort, options, procedure.seed);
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

Analysis analyse(const Cohort& cohort, const Procedure& procedure, const AnalysisOptions& options) {
    const std::size_t n_samples = cohort.samples.size();
    FitOptions fit_options = procedure.fit;
    fit_options.patient_slopes = bytes_of_all_slopes(cohort, fit_options) <= options.slope_bytes;

    Analysis analysis;
    analysis.fdr = options.fdr;
    analysis.fit = procedure.method.fit(cohort, fit_options, procedure.seed);
    analysis.tests = test_triplets(analysis.fit, procedure.test, options.fdr);
    analysis.further = test_further(analysis.fit);
    for (const double sigma : procedure.fit.sigma)
        analysis.reaches.push_back({sigma, typical_neighbours(cohort, sigma)});
    analysis.leading = leading_triplets(analysis.tests, options.n_leading);
    analysis.unmeasured = find_unmeasured(cohort);

    std::vector contributions(cohort.types.size(), std::vector<Contribution>(n_samples));
    for (const Cell& cell : cohort.cells) {
        Contribution& given = contributions[cell.type][cell.sample];
        ++given.n_cells;
        given.has_counts = analysis.unmeasured.has_counts[cell.type][cell.sample];
    }
    for (const IndexPairs& index : index_pairs(analysis.fit)) {
        std::size_t n_slopes = 0;
        if (procedure.method.has_patient_slopes) {
            const bool refits = !fit_options.patient_slopes;
            const Fit refit = refits ? refit_for_slopes(cohort, procedure, index.type) : Fit{};
            const IndexSlopes slopes(refits ? refit : analysis.fit, index.type, n_samples);
            analysis.slopes.resize(analysis.leading.size() * n_samples);
            keep_leading_slopes(slopes, index, analysis);
            n_slopes = slopes.count(contributions[index.type]);
        }
        analysis.dropout.push_back(find_dropout(cohort.samples, index.type, contributions[index.type],
                                                procedure.method.fewest_cells(procedure.fit), n_slopes));
    }
    analysis.fit.patient_slopes = std::vector<SampleSlope>{};
    return analysis;
}

}  // namespace spide
