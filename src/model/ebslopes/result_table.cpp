#include "model/ebslopes/result_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/gene_sets.hpp"
#include "model/ebslopes/prior_search.hpp"
#include "model/ebslopes/reported_slopes.hpp"
#include "model/patients/leading_slopes.hpp"
#include "numerics/blocks.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/tabulated.hpp"

namespace spide {
namespace {

/// The half-width of a 95% interval, in standard errors.
double interval_factor(double df) {
    return std::exp(LogF(1, df).upper_quantile(std::log(0.05)) / 2);
}

/// The estimates and the prior of one index type.
class IndexEffects {
public:
    explicit IndexEffects(SlopeContrasts contrasts)
        : contrasts_(std::move(contrasts)),
          effects_(learn_effects(contrasts_)),
          common_df_(std::ranges::max(contrasts_.df)),
          common_factor_(interval_factor(common_df_)),
          tails_(common_df_) {}

    /// The factor on local FDRs when they are added up.
    [[nodiscard]] double caution() const {
        return std::min(1 + ebslopes_constants.programme_caution * contrasts_.programme_share,
                        ebslopes_constants.largest_caution);
    }

    // `gene` counts among the usable ones.

    [[nodiscard]] TripletEstimate estimate(std::size_t gene, std::size_t slope) const {
        const double df = contrasts_.df[gene];
        return {difference(gene, slope), std::sqrt(contrasts_.variances[at(gene, slope)]), df, df};
    }
    [[nodiscard]] double mean(std::size_t gene, std::size_t slope) const {
        return effects_.means[at(gene, slope)];
    }
    [[nodiscard]] double half_width(std::size_t gene) const {
        return contrasts_.df[gene] == common_df_ ? common_factor_ : interval_factor(contrasts_.df[gene]);
    }

    /// Of each of the slopes.
    void find_evidence(std::size_t gene, std::span<const std::uint32_t> slopes,
                       std::span<NicheEvidence> evidence, std::vector<double>& scratch) const {
        const std::size_t n = contrasts_.n_slopes;
        const float* const precision = &contrasts_.precisions[gene * packed_size(n)];
        scratch.resize(2 * n);
        double* const differences = scratch.data();
        double* const scores = differences + n;
        for (std::size_t a = 0; a < n; ++a) {
            const float* const row = precision + packed_size(a);
            const double own = differences[a] = difference(gene, a);
            double sum = row[a] * own;
            for (std::size_t b = 0; b < a; ++b) {
                sum += row[b] * differences[b];
                scores[b] += row[b] * own;
            }
            scores[a] = sum;
        }
        for (std::size_t i = 0; const std::size_t slope : slopes) {
            const double root = std::sqrt(std::max(double{precision[packed(slope, slope)]}, 0.0));
            const double sd = root * std::sqrt(contrasts_.score_inflations[at(gene, slope)]);
            const TripletEstimate joint = estimate(gene, slope);
            const double t = joint.estimate / joint.se;
            const double t_alone = sd > 0 ? scores[slope] / sd : 0;
            evidence[i++] = {.t = t,
                             .p = tails_.two_sided_p(t, joint.df_between),
                             .t_alone = t_alone,
                             .p_alone = tails_.two_sided_p(t_alone, joint.df_between),
                             .local_fdr = effects_.local_fdr[at(gene, slope)],
                             .posterior_z = mean(gene, slope) * root};
        }
    }

private:
    [[nodiscard]] std::size_t at(std::size_t gene, std::size_t slope) const {
        return gene * contrasts_.n_slopes + slope;
    }
    [[nodiscard]] double difference(std::size_t gene, std::size_t slope) const {
        return contrasts_.estimates[at(gene, slope)] - effects_.shift[slope];
    }

    SlopeContrasts contrasts_;
    EffectPosteriors effects_;
    double common_df_;  ///< That of all genes but the outliers of the variances' prior.
    double common_factor_;
    StudentTails tails_;
};

/// From the tenth to the ninetieth percentile of a density's log, about its mean in each section.
double density_range(const IndexTerms& terms, std::uint32_t niche) {
    // So many cells give it to 2%.
    constexpr std::size_t enough = 2048;
    const std::size_t n_rows = terms.counts->n_rows();
    std::vector<double> values(std::min(n_rows, enough));
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = terms.of_row(i * n_rows / values.size())[niche];
    return quantile(values, 0.9) - quantile(values, 0.1);
}

/// Returns each row's p.
std::vector<double> add_genes(const SlopeModel& model, const IndexScores& index,
                              std::span<const std::size_t> pairs, const Spillover& spillover,
                              ResultTable& table) {
    using enum EbColumn;
    Fit& fit = table.fit;
    const IndexEffects effects(slope_contrasts(model, index));
    const auto genes = model.usable_genes();
    std::vector<double> ranges(pairs.size());
    parallel_for(pairs.size(),
                 [&](std::size_t k) { ranges[k] = density_range(model.terms(), index.niches[k]); });
    std::vector<double> p(fit.q.size(), NAN);
    std::vector<std::vector<Candidate>> found(blocks_for(genes.size(), genes_per_block));
    for_blocks(genes.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<NicheEvidence> niches(pairs.size());
        std::vector<double> scratch;
        for (std::size_t g = begin; g < end; ++g) {
            effects.find_evidence(g, index.niches, niches, scratch);
            const std::size_t leader = lead_niche(niches);
            const std::size_t first_row = genes[g] * fit.pairs.size();
            const bool is_foreign = spillover.is_foreign(genes[g]);
            const double half_width = effects.half_width(g);
            for (std::size_t k = 0; k < pairs.size(); ++k) {
                const std::size_t row = first_row + pairs[k];
                const auto set = [&](EbColumn column, double value) { values_of(fit, column)[row] = value; };
                const TripletEstimate triplet = effects.estimate(g, index.niches[k]);
                fit.bandwidths[0].triplets[row] = triplet;
                fit.q[row] = 1;
                p[row] = niches[k].p;
                set(lfdr, niches[k].local_fdr);
                set(posterior_mean, effects.mean(g, index.niches[k]));
                set(low, triplet.estimate - half_width * triplet.se);
                set(high, triplet.estimate + half_width * triplet.se);
                set(p_alone, niches[k].p_alone);
                set(lead, k == leader ? 1 : 0);
                set(spillover_possible, is_foreign ? 1 : 0);
                set(sigma, table.sigma);
                set(fold_change, std::exp(triplet.estimate * ranges[k]));
                if (is_supported(niches[leader], true) && is_supported(niches[k], k == leader)) {
                    found[begin / genes_per_block].push_back(
                        {row, first_row + pairs[leader], effects.caution() * niches[k].local_fdr,
                         genes[g] * table.contrasts.size() + spillover.index()});
                }
            }
        }
    });
    for (const auto& block : found)
        table.candidates.insert(table.candidates.end(), block.begin(), block.end());
    return p;
}

void add_gene_sets(const SlopeModel& model, const IndexScores& index, std::span<const std::size_t> pairs,
                   std::span<const GeneSet> sets, ResultTable& table) {
    Fit& fit = table.fit;
    GeneColumn background = index.scores.usable;
    for (const Candidate& candidate : table.candidates) background[candidate.row / fit.pairs.size()] = 0;
    for (std::size_t i = 0; SetTest test : test_gene_sets(model, index, sets, background)) {
        if (test.estimate.status == TripletStatus::ok) test.sigma = table.sigma;
        fit.gene_sets[i / pairs.size() * fit.pairs.size() + pairs[i % pairs.size()]] = test;
        ++i;
    }
}

TripletStatus why_unusable(const GeneSums& genes, std::size_t gene) {
    const IndexTerms& terms = *genes.terms;
    if (terms.counts->totals[gene] == 0) return TripletStatus::no_counts;
    for (std::size_t h = 0; const SectionRows& section : terms.counts->sections) {
        if (terms.sections[h++].share > 0 && section.totals[gene / tile_width][gene % tile_width] > 0)
            return TripletStatus::failed;
    }
    return TripletStatus::not_estimable;
}

}  // namespace

void ResultTable::absorb(const ResultTable& part, std::size_t first_slopes) {
    const std::size_t n_own = part.fit.pairs.size();
    const auto first =
        static_cast<std::size_t>(std::ranges::find(fit.pairs, part.fit.pairs[0]) - fit.pairs.begin());
    const auto row_of = [&](std::size_t row) { return row / n_own * fit.pairs.size() + first + row % n_own; };
    const auto copy = [&](const auto& from, auto& to, std::size_t begin, std::size_t end) {
        for (std::size_t row = begin * n_own; row < std::min(end * n_own, from.size()); row += n_own)
            std::copy_n(&from[row], n_own, &to[row_of(row)]);
    };
    for_blocks(fit.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
        copy(part.fit.bandwidths[0].triplets, fit.bandwidths[0].triplets, begin, end);
        copy(part.fit.q, fit.q, begin, end);
        for (std::size_t i = 0; i < fit.own_columns.size(); ++i)
            copy(part.fit.own_columns[i].values, fit.own_columns[i].values, begin, end);
    });
    copy(part.fit.gene_sets, fit.gene_sets, 0, part.fit.gene_sets.size() / n_own);

    for (std::size_t row = 0; const std::uint32_t place : part.fit.patient_slopes.places) {
        if (place != PatientSlopes::none)
            fit.patient_slopes.places[row_of(row)] = static_cast<std::uint32_t>(first_slopes + place);
        ++row;
    }
    std::ranges::transform(fit.patient_slopes.shares, part.fit.patient_slopes.shares,
                           fit.patient_slopes.shares.begin(), std::multiplies{});
    for (Candidate candidate : part.candidates) {
        candidate.row = row_of(candidate.row);
        candidate.lead_row = row_of(candidate.lead_row);
        candidates.push_back(candidate);
    }
    const std::uint32_t type = part.fit.pairs[0].index;
    contrasts[type] = part.contrasts[type];
    if (fit.programmes && part.fit.programmes)
        fit.programmes->insert(fit.programmes->end(), part.fit.programmes->begin(),
                               part.fit.programmes->end());
}

std::vector<PairRun> runs_of(std::span<const TypePair> pairs) {
    std::vector<PairRun> runs;
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
        if (pair == 0 || pairs[pair].index != pairs[pair - 1].index) runs.push_back({pair, pair});
        ++runs.back().end;
    }
    return runs;
}

void copy_row(const Fit& from, std::size_t row, Fit& to) {
    to.bandwidths[0].triplets[row] = from.bandwidths[0].triplets[row];
    to.q[row] = from.q[row];
    for (std::size_t i = 0; i < to.own_columns.size(); ++i) {
        if (!to.own_columns[i].values.empty())
            to.own_columns[i].values[row] = from.own_columns[i].values[row];
    }
    if (!to.patient_slopes.places.empty()) to.patient_slopes.places[row] = from.patient_slopes.places[row];
}

ResultTable::ResultTable(const Cohort& cohort, std::vector<TypePair> pairs, const Comparison& comparison,
                         double bandwidth)
    : sigma(bandwidth), contrasts(cohort.types.size()) {
    const std::vector blank(cohort.counts.n_genes() * pairs.size(), std::numeric_limits<double>::quiet_NaN());
    fit = {cohort.counts.n_genes(), std::move(pairs), std::vector<BandwidthFit>(1), Gate::own, blank};
    fit.comparison = comparison;
    for (const char* name : {"lfdr", "posterior_mean"}) fit.own_columns.push_back({name, blank});
    fit.own_columns.push_back({"contrast", {}, false, comparison.contrast});
    for (const char* name : {"low", "high", "p_alone"}) fit.own_columns.push_back({name, blank});
    for (const char* name : {"lead", "spillover_possible"}) fit.own_columns.push_back({name, blank, true});
    for (const char* name : {"sigma", "fold_change"}) fit.own_columns.push_back({name, blank});
    fit.bandwidths[0].triplets.assign(blank.size(), TripletEstimate::untested(TripletStatus::not_estimable));
    fit.programmes.emplace();
}

void ResultTable::leave_untested(std::size_t pair, TripletStatus why) {
    auto& triplets = fit.bandwidths[0].triplets;
    for (std::size_t row = pair; row < triplets.size(); row += fit.pairs.size()) triplets[row].status = why;
    for (std::size_t row = pair; row < fit.gene_sets.size(); row += fit.pairs.size())
        fit.gene_sets[row].estimate.status = why;
}

void ResultTable::leave_unusable(const GeneSums& genes, std::span<const std::size_t> pairs) {
    for (std::size_t gene = 0; gene < fit.n_genes; ++gene) {
        if (genes.is_usable(gene)) continue;
        for (const std::size_t pair : pairs)
            fit.bandwidths[0].triplets[gene * fit.pairs.size() + pair].status = why_unusable(genes, gene);
    }
}

void ResultTable::add_index(const Cohort& cohort, const SlopeModel& model, const IndexScores& index,
                            std::span<const std::size_t> pairs, const Spillover& spillover,
                            std::size_t n_leading) {
    const std::vector<double> p = add_genes(model, index, pairs, spillover, *this);
    if (!fit.patient_slopes.places.empty()) {
        const double limit = limit_of_leading(p, n_leading);
        std::vector<bool> may_lead(p.size());
        for (std::size_t row = 0; row < p.size(); ++row) may_lead[row] = p[row] <= limit;
        for (const Candidate& candidate : candidates) may_lead[candidate.row] = true;
        report_slopes(model.genes(), may_lead, pairs, cohort.samples.size(), fit);
    }

    const Eigen::VectorXd& contrast = model.contrast();
    Eigen::VectorXd& of_samples = contrasts[spillover.index()];
    of_samples.setZero(std::ssize(cohort.samples));
    for (Eigen::Index i = 0; const std::uint32_t sample : model.design().samples())
        of_samples[sample] = contrast[i++] / contrast.norm();
    if (!fit.gene_sets.empty()) add_gene_sets(model, index, pairs, cohort.gene_sets, *this);

    for (std::size_t j = 0; j < index.programmes.size(); ++j) {
        if (index.programmes.members[j].empty()) continue;
        Programme programme{spillover.index(), index.programmes.members[j], {}};
        for (const std::uint32_t niche : index.niches)
            programme.tests.push_back(test_programme(index, j, niche, contrast));
        if (fit.programmes) fit.programmes->push_back(std::move(programme));
    }
}

}  // namespace spide
