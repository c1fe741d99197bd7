#include "model/ebslopes/family.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/ebslopes/any_difference.hpp"
#include "model/ebslopes/bandwidths.hpp"
#include "model/ebslopes/constants.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

/// One table for each question.
std::vector<ResultTable> called_through_gate(FamilyResults& family, std::span<const LabellingList> labellings,
                                             std::size_t n_labellings, const ProgressListener& on_progress) {
    const std::size_t n_pairs = family.tables[0][0].fit.pairs.size();
    const bool has_candidates = std::ranges::any_of(family.tables, [](const auto& tables) {
        return std::ranges::any_of(tables,
                                   [](const ResultTable& table) { return !table.candidates.empty(); });
    });
    std::vector gate_p(family.tables.size(), std::vector<double>(n_pairs, 1));
    // An untested pair has less evidence than any tested one.
    std::vector evidence(family.tables.size(),
                         std::vector(family.tables[0].size(), std::vector<double>(n_pairs, -1)));
    if (!family.indexes.empty()) {
        const GateResult gate =
            gate_pairs(family.indexes, labellings, has_candidates ? n_labellings : 1, on_progress);
        for (std::size_t i = 0, k = 0; i < family.indexes.size(); ++i) {
            const std::size_t question = family.indexes[i].question;
            for (const std::size_t pair : family.indexes[i].pairs) {
                gate_p[question][pair] = std::min(gate_p[question][pair], gate.p[k]);
                evidence[question][family.indexes[i].bandwidth][pair] = gate.evidence[k++];
            }
        }
    }

    std::vector<ResultTable> tables;
    std::vector<Candidate> candidates;
    for (std::size_t question = 0; question < family.tables.size(); ++question) {
        tables.push_back(merged_by_evidence(std::move(family.tables[question]), evidence[question]));
        for (Candidate candidate : tables.back().candidates) {
            candidate.table = question;
            candidates.push_back(candidate);
        }
    }
    std::vector<std::span<double>> q;
    q.reserve(tables.size());
    for (ResultTable& table : tables) q.emplace_back(table.fit.q);
    set_q(std::move(candidates), gate_p, q);
    return tables;
}

/// These calls owe nothing to the prior, so neither does the lead.
void lead_by_t(Fit& fit) {
    const auto& triplets = fit.bandwidths[0].triplets;
    std::vector<double>& leads = values_of(fit, EbColumn::lead);
    const auto size = [&](std::size_t row) { return std::abs(triplets[row].estimate / triplets[row].se); };
    const auto runs = runs_of(fit.pairs);
    for (std::size_t first = 0; first < triplets.size(); first += fit.pairs.size()) {
        for (const auto [begin, end] : runs) {
            std::optional<std::size_t> best;
            for (std::size_t row = first + begin; row < first + end; ++row) {
                if (triplets[row].status != TripletStatus::ok) continue;
                leads[row] = 0;
                if (!best || size(row) > size(*best)) best = row;
            }
            if (best) leads[*best] = 1;
        }
    }
}

/// With Benjamini and Hochberg's adjustment of all p-values, at all bandwidths.
std::vector<ResultTable> called_on_p(FamilyResults& family) {
    std::vector<double> q;
    for (const auto& tables : family.tables) {
        for (const ResultTable& table : tables) {
            for (const TripletEstimate& row : table.fit.bandwidths[0].triplets)
                q.push_back(student_two_sided_p(row.estimate / row.se, row.df_between));
        }
    }
    adjust_bh(q);
    std::vector<ResultTable> merged;
    for (const double* next = q.data(); auto& tables : family.tables) {
        for (ResultTable& table : tables) {
            std::copy_n(next, table.fit.q.size(), table.fit.q.begin());
            next += table.fit.q.size();
        }
        lead_by_t(merged.emplace_back(merged_by_q(std::move(tables))).fit);
    }
    return merged;
}

/// Each test took the least p of the bandwidths, and pays for that as by Bonferroni.
void call_gene_sets(std::span<ResultTable> tables, std::size_t n_bandwidths) {
    std::vector<double> q;
    for (const ResultTable& table : tables) {
        for (const SetTest& test : table.fit.gene_sets)
            q.push_back(std::min(test.p * static_cast<double>(n_bandwidths), 1.0));
    }
    adjust_bh(q);
    for (std::size_t i = 0; ResultTable & table : tables) {
        for (SetTest& test : table.fit.gene_sets) test.q = q[i++];
    }
}

std::string few_labellings_warning(const Comparison& comparison, std::size_t n_labellings) {
    const bool is_pooled = comparison.kind == Comparison::Kind::pooled;
    return fmt::format(
        "{} in only {} ways, too few for a permutation test. So q is Benjamini and Hochberg's adjustment of "
        "p, and only very large effects can be called. {} are enough for the test.",
        is_pooled ? "In the pooled test, these patients' signs can be flipped"
                  : "The conditions can be dealt out to these samples",
        n_labellings, is_pooled ? "Six patients" : "Four samples of each condition, or six pairs,");
}

}  // namespace

void FamilyResults::absorb(FamilyResults part, std::size_t n_samples) {
    for (std::size_t question = 0; question < tables.size(); ++question) {
        for (std::size_t bandwidth = 0; const ResultTable& table : part.tables[question]) {
            tables[question][bandwidth++].absorb(table, slopes.size() / n_samples);
            const std::vector<SampleSlope>& values = table.fit.patient_slopes.values;
            slopes.insert(slopes.end(), values.begin(), values.end());
        }
    }
    const std::vector<TypePair>& pairs = tables[0][0].fit.pairs;
    const auto first = std::ranges::find(pairs, part.tables[0][0].fit.pairs[0]) - pairs.begin();
    for (GatedIndex& index : part.indexes) {
        for (std::size_t& pair : index.pairs) pair += static_cast<std::size_t>(first);
        indexes.push_back(std::move(index));
    }
    lacks_genes = lacks_genes || part.lacks_genes;
}

Fit call_family(FamilyResults family, std::span<const LabellingList> labellings,
                const ProgressListener& on_progress) {
    std::size_t n_labellings = ebslopes_constants.n_labellings + 1;
    for (const GatedIndex& index : family.indexes)
        n_labellings = std::min(n_labellings, labellings[index.question].size());
    const std::size_t n_bandwidths = family.tables[0].size();
    const bool can_permute = n_labellings >= ebslopes_constants.least_labellings;
    std::vector<ResultTable> tables = can_permute
                                          ? called_through_gate(family, labellings, n_labellings, on_progress)
                                          : called_on_p(family);
    call_gene_sets(tables, n_bandwidths);

    Fit fit = tables.size() == 1 ? std::move(tables[0].fit) : any_difference(tables);
    for (std::size_t level = 0; level < tables.size() && tables.size() > 1; ++level)
        fit.further.emplace_back(std::move(tables[level].fit)).patient_slopes = {};
    fit.patient_slopes.values = std::move(family.slopes);
    fit.n_labellings = can_permute ? n_labellings - 1 : 0;
    if (!can_permute) fit.warnings.push_back(few_labellings_warning(fit.comparison, n_labellings));
    if (family.lacks_genes) {
        fit.warnings.push_back(
            fmt::format("An index type with under {} genes is not tested, since ebslopes learns from all "
                        "genes together. For so few, choose --method slopes.",
                        ebslopes_constants.min_genes));
    }
    return fit;
}

}  // namespace spide
