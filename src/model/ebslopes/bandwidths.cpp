#include "model/ebslopes/bandwidths.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace spide {
namespace {

/// Places among the bandwidths.
struct BandwidthChoice {
    std::vector<std::size_t> of_types;
    std::map<std::size_t, std::size_t> of_findings;  ///< The exceptions, by Candidate::finding.

    [[nodiscard]] std::size_t of(std::size_t finding) const {
        const auto found = of_findings.find(finding);
        return found == of_findings.end() ? of_types[finding % of_types.size()] : found->second;
    }
};

ResultTable merged_tables(std::vector<ResultTable> tables, const BandwidthChoice& choice) {
    ResultTable& merged = tables[0];
    Fit& fit = merged.fit;
    std::vector<Candidate> candidates;
    std::vector<Programme> programmes;
    for (std::size_t b = 0; b < tables.size(); ++b) {
        std::ranges::copy_if(tables[b].candidates, std::back_inserter(candidates),
                             [&](const Candidate& candidate) { return choice.of(candidate.finding) == b; });
        for (Programme& programme : std::move(tables[b].fit.programmes).value_or(std::vector<Programme>{})) {
            if (choice.of_types[programme.index] == b) programmes.push_back(std::move(programme));
        }
        if (b == 0) continue;
        for (std::size_t type = 0; type < merged.contrasts.size(); ++type) {
            if (merged.contrasts[type].size() == 0) merged.contrasts[type] = tables[b].contrasts[type];
        }
        for (std::size_t row = 0; row < fit.gene_sets.size(); ++row) {
            const SetTest& other = tables[b].fit.gene_sets[row];
            if (other.p < fit.gene_sets[row].p || std::isnan(fit.gene_sets[row].p))
                fit.gene_sets[row] = other;
        }
    }
    const auto runs = runs_of(fit.pairs);
    for (std::size_t gene = 0; gene < fit.n_genes && tables.size() > 1; ++gene) {
        for (const auto [begin, end] : runs) {
            const std::size_t b = choice.of(gene * choice.of_types.size() + fit.pairs[begin].index);
            for (std::size_t pair = begin; pair < end && b != 0; ++pair)
                copy_row(tables[b].fit, gene * fit.pairs.size() + pair, fit);
        }
    }
    std::ranges::stable_sort(programmes, {}, &Programme::index);
    fit.programmes = std::move(programmes);
    merged.candidates = std::move(candidates);
    return std::move(merged);
}

}  // namespace

ResultTable merged_by_evidence(std::vector<ResultTable> tables,
                               const std::vector<std::vector<double>>& evidence) {
    const std::vector<TypePair>& pairs = tables[0].fit.pairs;
    BandwidthChoice choice{std::vector<std::size_t>(tables[0].contrasts.size()), {}};
    std::vector<std::size_t> of_pairs(pairs.size());
    std::vector<double> most(choice.of_types.size(), -HUGE_VAL);
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
        const auto best =
            std::ranges::max_element(evidence, {}, [&](const auto& of_all) { return of_all[pair]; });
        of_pairs[pair] = static_cast<std::size_t>(best - evidence.begin());
        if ((*best)[pair] <= most[pairs[pair].index]) continue;
        most[pairs[pair].index] = (*best)[pair];
        choice.of_types[pairs[pair].index] = of_pairs[pair];
    }

    std::map<std::size_t, double> surest;
    for (std::size_t b = 0; b < tables.size(); ++b) {
        for (const Candidate& lead : tables[b].candidates) {
            if (lead.row != lead.lead_row || of_pairs[lead.row % pairs.size()] != b) continue;
            double& least = surest.try_emplace(lead.finding, 1).first->second;
            if (lead.local_fdr >= least) continue;
            least = lead.local_fdr;
            choice.of_findings[lead.finding] = b;
        }
    }
    return merged_tables(std::move(tables), choice);
}

ResultTable merged_by_q(std::vector<ResultTable> tables) {
    const Fit& first = tables[0].fit;
    BandwidthChoice choice{std::vector<std::size_t>(tables[0].contrasts.size()), {}};
    const auto runs = runs_of(first.pairs);
    for (std::size_t gene = 0; gene < first.n_genes && tables.size() > 1; ++gene) {
        for (const PairRun run : runs) {
            const auto best = std::ranges::min_element(tables, {}, [&](const ResultTable& table) {
                double least = HUGE_VAL;
                for (std::size_t pair = run.begin; pair < run.end; ++pair)
                    least = std::fmin(least, table.fit.q[gene * first.pairs.size() + pair]);
                return least;
            });
            choice.of_findings[gene * choice.of_types.size() + first.pairs[run.begin].index] =
                static_cast<std::size_t>(best - tables.begin());
        }
    }
    return merged_tables(std::move(tables), choice);
}

}  // namespace spide
