#include "spide/model/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "numerics/blocks.hpp"
#include "numerics/packed.hpp"
#include "spide/error.hpp"
#include "spide/stats/combination.hpp"
#include "spide/stats/tabulated.hpp"

namespace spide {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

double df_of(const TripletEstimate& triplet, DfMethod method) {
    return method == DfMethod::between ? triplet.df_between : triplet.df_satterthwaite;
}

/// One table for each pair, at the largest df: that of all genes, or of all but a prior's outliers.
std::vector<StudentTails> tabulate_tails(const BandwidthFit& fit, std::size_t n_pairs, DfMethod method) {
    std::vector<double> largest(n_pairs, 1);
    for (std::size_t first = 0; first < fit.triplets.size(); first += n_pairs) {
        for (std::size_t pair = 0; pair < n_pairs; ++pair) {
            largest[pair] = std::max(largest[pair], df_of(fit.triplets[first + pair], method));
        }
    }
    return {largest.begin(), largest.end()};
}

TripletTest test_one(const TripletEstimate& triplet, DfMethod method, const StudentTails& tails) {
    if (triplet.status != TripletStatus::ok) return {nan, nan, nan, nan, nan, nan, triplet.status};
    const double t = triplet.estimate / triplet.se;
    const double df = df_of(triplet, method);
    if (!std::isfinite(t) || !std::isfinite(triplet.se) || !(df > 0)) {
        return {nan, nan, nan, nan, nan, nan, TripletStatus::failed};
    }
    return {triplet.estimate, triplet.se, t, df, tails.two_sided_p(t, df), nan, TripletStatus::ok};
}

/// The scores of some tested triplets, added up in each direction.
struct ScoreSum {
    std::size_t n = 0;
    double up = 0;  ///< Or the two-sided score.
    double down = 0;
    double covariance = 0;  ///< Under Brown, summed over every two of the scores.

    void operator+=(const ScoreSum& other) {
        n += other.n;
        up += other.up;
        down += other.down;
        covariance += other.covariance;
    }
};

ScoreSum scores_of(const TripletTest& test, Combiner combiner) {
    if (test.status != TripletStatus::ok) return {};
    if (combiner == Combiner::cauchy)
        return {1, cauchy_score(std::clamp(test.p, cauchy_clamp, 1 - cauchy_clamp)), 0};
    const double one_sided = test.p / 2;
    const bool brown = combiner == Combiner::brown;
    const double along = brown ? brown_score(one_sided) : cauchy_score(std::max(one_sided, cauchy_clamp));
    const double against = brown ? brown_score(1 - one_sided) : -along;
    return test.t > 0 ? ScoreSum{1, along, against} : ScoreSum{1, against, along};
}

/// One gene's tests at one bandwidth.
struct GeneTests {
    std::span<const TripletTest> tests;
    std::span<const double> brown_covariances;  ///< Empty unless the combiner needs them.
};

void combine_gene(const GeneTests& gene, std::size_t g, Combiner combiner, Evidence& evidence) {
    const auto store = [&](auto level, std::size_t slot, const ScoreSum& sum) {
        if (sum.n == 0) return;
        for (std::size_t direction = 0; direction < evidence.directions.size(); ++direction) {
            const double score = direction == 0 ? sum.up : sum.down;
            (evidence.directions[direction].*level)[slot] =
                combiner == Combiner::brown ? brown_p(score, sum.n, sum.covariance)
                                            : cauchy_p(score / static_cast<double>(sum.n));
        }
    };
    ScoreSum of_gene;
    std::vector<std::size_t> tested_indexes;
    for (std::size_t k = 0; k < evidence.n_indexes(); ++k) {
        ScoreSum of_index;
        for (std::size_t pair = evidence.index_starts[k]; pair < evidence.index_starts[k + 1]; ++pair)
            of_index += scores_of(gene.tests[pair], combiner);
        // A whole index type may have been withdrawn since its sums were made.
        if (combiner == Combiner::brown && of_index.n > 0) {
            if (of_index.n > 1) of_index.covariance = gene.brown_covariances[packed(k, k)];
            for (const std::size_t l : tested_indexes)
                of_gene.covariance += gene.brown_covariances[packed(k, l)];
            tested_indexes.push_back(k);
        }
        store(&CombinedP::index, g * evidence.n_indexes() + k, of_index);
        of_gene += of_index;
    }
    store(&CombinedP::gene, g, of_gene);
}

Evidence evidence_at(const Fit& fit, const BandwidthFit& bandwidth, const TestOptions& options) {
    const std::size_t n_pairs = fit.pairs.size();
    Evidence evidence{std::vector<TripletTest>(bandwidth.triplets.size()), {}, {}};
    for (std::size_t pair = 0; pair < n_pairs; ++pair) {
        if (pair == 0 || fit.pairs[pair].index != fit.pairs[pair - 1].index)
            evidence.index_starts.push_back(pair);
    }
    evidence.index_starts.push_back(n_pairs);

    const bool combines = fit.gate == Gate::three_level;
    const std::size_t n_sums =
        combines && options.combine == Combiner::brown ? packed_size(evidence.n_indexes()) : 0;
    if (bandwidth.brown_covariances.size() < fit.n_genes * n_sums) {
        throw InputError(
            "Brown's combination needs correlations, which this method lacks. Use combine=cauchy.");
    }
    if (combines) {
        evidence.directions.assign(
            options.combine == Combiner::cauchy ? 1 : 2,
            {std::vector(fit.n_genes, nan), std::vector(fit.n_genes * evidence.n_indexes(), nan)});
    }

    const std::vector<StudentTails> tails = tabulate_tails(bandwidth, n_pairs, options.df_method);
    for_blocks(fit.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
        for (std::size_t g = begin; g < end; ++g) {
            const auto tests = std::span{evidence.triplets}.subspan(g * n_pairs, n_pairs);
            for (std::size_t pair = 0; pair < n_pairs; ++pair) {
                tests[pair] =
                    test_one(bandwidth.triplets[g * n_pairs + pair], options.df_method, tails[pair]);
            }
            const auto sums = std::span{bandwidth.brown_covariances}.subspan(g * n_sums, n_sums);
            if (combines) combine_gene({tests, sums}, g, options.combine, evidence);
        }
    });
    return evidence;
}

/// Combines p_at(b) over the bandwidths b at which it is not NaN.
template <class PAt>
double across_bandwidths(const Fit& fit, std::size_t gene, const PAt& p_at) {
    const auto log_likelihood = [&](std::size_t b) {
        const std::vector<double>& values = fit.bandwidths[b].log_likelihood;
        return values.empty() || !std::isfinite(values[gene]) ? std::numeric_limits<double>::lowest()
                                                              : values[gene];
    };
    double best = std::numeric_limits<double>::lowest();
    for (std::size_t b = 0; b < fit.bandwidths.size(); ++b) {
        if (!std::isnan(p_at(b))) best = std::max(best, log_likelihood(b));
    }
    double score = 0;
    double total = 0;
    for (std::size_t b = 0; b < fit.bandwidths.size(); ++b) {
        const double weight = std::exp(log_likelihood(b) - best);
        if (std::isnan(p_at(b)) || weight < 0.1) continue;
        score += weight * cauchy_score(p_at(b));
        total += weight;
    }
    return total > 0 ? cauchy_p(score / total) : nan;
}

/// Leaves gene g's result in the first of `each`.
void merge_gene(const Fit& fit, std::size_t g, std::span<Evidence> each) {
    Evidence& merged = each.front();
    for (std::size_t i = g * fit.pairs.size(); i < (g + 1) * fit.pairs.size(); ++i) {
        TripletTest best = merged.triplets[i];
        for (const Evidence& other : each) {
            const TripletTest& test = other.triplets[i];
            if (test.status == TripletStatus::ok && !(best.p <= test.p)) best = test;
        }
        best.p = std::min(
            2 * across_bandwidths(fit, g, [&](std::size_t b) { return each[b].triplets[i].p / 2; }), 1.0);
        merged.triplets[i] = best;
    }
    for (std::size_t d = 0; d < merged.directions.size(); ++d) {
        merged.directions[d].gene[g] =
            across_bandwidths(fit, g, [&](std::size_t b) { return each[b].directions[d].gene[g]; });
        for (std::size_t i = g * merged.n_indexes(); i < (g + 1) * merged.n_indexes(); ++i) {
            merged.directions[d].index[i] =
                across_bandwidths(fit, g, [&](std::size_t b) { return each[b].directions[d].index[i]; });
        }
    }
}

}  // namespace

Evidence gather_evidence(const Fit& fit, const TestOptions& options) {
    std::vector<Evidence> each;
    each.reserve(fit.bandwidths.size());
    for (const BandwidthFit& bandwidth : fit.bandwidths) each.push_back(evidence_at(fit, bandwidth, options));
    if (each.size() > 1) {
        for_blocks(fit.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
            for (std::size_t g = begin; g < end; ++g) merge_gene(fit, g, each);
        });
    }
    return std::move(each.at(0));
}

}  // namespace spide
