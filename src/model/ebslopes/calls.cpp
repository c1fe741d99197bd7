#include "model/ebslopes/calls.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "model/ebslopes/constants.hpp"

namespace spide {
namespace {

/// For candidates in ascending order of local FDR, the least level at which each is called.
/// A gene's correlated niches and contrasts each add to the false calls, but only its first lead counts.
std::vector<double> false_rates(std::span<const Candidate> open) {
    std::vector<double> rates(open.size(), 1);
    double n_false = 0;
    std::unordered_set<std::size_t> findings;
    for (std::size_t i = 0; i < open.size(); ++i) {
        n_false += open[i].local_fdr;
        if (open[i].row == open[i].lead_row) findings.insert(open[i].finding);
        const double budget = ebslopes_constants.false_row_share * static_cast<double>(findings.size());
        const bool ties_with_next = i + 1 < open.size() && open[i + 1].local_fdr == open[i].local_fdr;
        if (!ties_with_next && budget > 0) rates[i] = std::min(n_false / budget, 1.0);
    }
    for (std::size_t i = rates.size(); i-- > 1;) rates[i - 1] = std::min(rates[i - 1], rates[i]);
    return rates;
}

/// The level at which each table's each pair opens. A pair that passes the gate falsely brings all its calls,
/// so the larger its share of the findings, the more surely it must pass.
std::vector<std::vector<double>> opening_levels(std::span<const Candidate> candidates,
                                                std::span<const std::vector<double>> gate_p) {
    std::vector n_findings(gate_p.size(), std::vector<double>(gate_p[0].size()));
    std::map<double, double> n_within;  // The expected true findings of the pairs with at most this p.
    for (const Candidate& candidate : candidates) {
        if (candidate.row != candidate.lead_row) continue;
        const std::size_t pair = candidate.row % gate_p[0].size();
        n_findings[candidate.table][pair] += 1 - candidate.local_fdr;
        n_within[gate_p[candidate.table][pair]] += 1 - candidate.local_fdr;
    }
    for (double total = 0; auto& [p, n] : n_within) n = total += n;

    std::vector levels(gate_p.begin(), gate_p.end());
    for (std::size_t table = 0; table < levels.size(); ++table) {
        for (std::size_t pair = 0; double& level : levels[table]) {
            const double n_beyond_first = n_findings[table][pair++] - 1;
            if (n_beyond_first <= 0 || level == n_within.begin()->first) continue;
            const double share = n_beyond_first / n_within.at(level);
            level = std::min(level * std::max(share / ebslopes_constants.false_pair_share, 1.0), 1.0);
        }
    }
    return levels;
}

}  // namespace

std::size_t lead_niche(std::span<const NicheEvidence> niches) {
    const auto lead = std::ranges::max_element(niches, {}, [](const NicheEvidence& niche) {
        return std::pair{(1 - niche.local_fdr) * std::abs(niche.posterior_z), std::abs(niche.t_alone)};
    });
    return static_cast<std::size_t>(lead - niches.begin());
}

bool is_supported(const NicheEvidence& niche, bool is_lead) {
    if (!(niche.local_fdr <= ebslopes_constants.largest_local_fdr)) return false;
    const auto agrees = [&](double t) { return t * niche.posterior_z > 0; };
    if (!is_lead) return niche.p <= ebslopes_constants.further_p && agrees(niche.t);
    if (niche.p <= ebslopes_constants.lead_p) return agrees(niche.t);
    return niche.p_alone <= ebslopes_constants.lead_p && agrees(niche.t_alone);
}

void set_q(std::vector<Candidate> candidates, std::span<const std::vector<double>> gate_p,
           std::span<const std::span<double>> q) {
    std::ranges::stable_sort(candidates, {}, &Candidate::local_fdr);
    const auto openings = opening_levels(candidates, gate_p);
    const auto opens_at = [&](const Candidate& candidate) {
        const std::vector<double>& p = openings[candidate.table];
        return std::max(p[candidate.row % p.size()], p[candidate.lead_row % p.size()]);
    };
    std::set<double> levels;
    for (const Candidate& candidate : candidates) {
        levels.insert(opens_at(candidate));
        q[candidate.table][candidate.row] = 1;
    }
    std::vector<Candidate> open;
    for (const double level : levels) {
        open.clear();
        std::ranges::copy_if(candidates, std::back_inserter(open),
                             [&](const Candidate& candidate) { return opens_at(candidate) <= level; });
        for (std::size_t i = 0; const double rate : false_rates(open)) {
            const Candidate& candidate = open[i++];
            double& own = q[candidate.table][candidate.row];
            own = std::min(own, std::max(level, rate));
        }
    }
    for (const Candidate& candidate : candidates) {
        const std::span<double> own = q[candidate.table];
        own[candidate.row] = std::max(own[candidate.row], own[candidate.lead_row]);
    }
}

}  // namespace spide
