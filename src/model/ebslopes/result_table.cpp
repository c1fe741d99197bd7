#include "model/ebslopes/result_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/gene_sets.hpp"
#include "model/ebslopes/prior_search.hpp"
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

    [[nodiscard]] NicheEvidence evidence(std::size_t gene, std::size_t slope) const {
        const double* const precision = &contrasts_.precisions[at(gene, slope) * contrasts_.n_slopes];
        double score = 0;
        for (std::size_t k = 0; k < contrasts_.n_slopes; ++k) score += precision[k] * difference(gene, k);
        const double root = std::sqrt(precision[slope]);
        const TripletEstimate joint = estimate(gene, slope);
        const double t = joint.estimate / joint.se;
        const double t_alone = root > 0 ? score / root : 0;
        return {.t = t,
                .p = tails_.two_sided_p(t, joint.df_between),
                .t_alone = t_alone,
                .p_alone = tails_.two_sided_p(t_alone, joint.df_between),
                .local_fdr = effects_.local_fdr[at(gene, slope)],
                .posterior_z = mean(gene, slope) * root};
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
double density_range(const Populations& populations, std::uint32_t niche) {
    std::vector<double> values(populations.centred(niche), populations.centred(niche) + populations.n_rows());
    return quantile(values, 0.9) - quantile(values, 0.1);
}

void add_genes(const SlopeModel& model, const IndexScores& index, std::span<const std::size_t> pairs,
               const Eigen::VectorXd& labelling, const TypeMeans& means, ResultTable& table) {
    using enum EbColumn;
    Fit& fit = table.fit;
    const IndexEffects effects(slope_contrasts(model, index, labelling));
    const auto genes = model.usable_genes();
    std::vector<double> ranges(pairs.size());
    parallel_for(pairs.size(), [&](std::size_t k) {
        ranges[k] = density_range(model.index().model().populations(), index.niches[k]);
    });
    std::vector<std::vector<Candidate>> found(blocks_for(genes.size(), genes_per_block));
    for_blocks(genes.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<NicheEvidence> niches(pairs.size());
        for (std::size_t g = begin; g < end; ++g) {
            for (std::size_t k = 0; k < pairs.size(); ++k) niches[k] = effects.evidence(g, index.niches[k]);
            const std::size_t leader = lead_niche(niches);
            const std::size_t first_row = genes[g] * fit.pairs.size();
            const bool is_foreign = means.is_foreign(genes[g], model.type());
            const double half_width = effects.half_width(g);
            for (std::size_t k = 0; k < pairs.size(); ++k) {
                const std::size_t row = first_row + pairs[k];
                const auto set = [&](EbColumn column, double value) { values_of(fit, column)[row] = value; };
                const TripletEstimate triplet = effects.estimate(g, index.niches[k]);
                fit.bandwidths[0].triplets[row] = triplet;
                fit.q[row] = 1;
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
                         genes[g] * table.contrasts.size() + model.type()});
                }
            }
        }
    });
    for (const auto& block : found)
        table.candidates.insert(table.candidates.end(), block.begin(), block.end());
}

void add_patients(const SlopeModel& model, std::span<const std::size_t> pairs, Fit& fit) {
    const IndexModel& index = model.index();
    const std::size_t n_samples = index.model().cohort().samples.size();
    parallel_for(index.model().n_tiles(), [&](std::size_t tile) {
        const auto slopes = reported_slopes(index, tile, model.fit(tile));
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!model.usable(tile).test(lane)) continue;
            for (const std::size_t pair : pairs) {
                const std::size_t row = (tile * tile_width + lane) * fit.pairs.size() + pair;
                for (std::size_t h = 0; const Patient& patient : index.patients()) {
                    fit.patient_slopes[row * n_samples + patient.sample] =
                        slopes[h++ * model.n_slopes() + fit.pairs[pair].niche][lane];
                }
            }
        }
    });
}

void add_gene_sets(const SlopeModel& model, const IndexScores& index, std::span<const std::size_t> pairs,
                   const Eigen::VectorXd& contrast, std::span<const Candidate> candidates,
                   ResultTable& table) {
    Fit& fit = table.fit;
    GeneColumn background = index.scores.usable;
    for (const Candidate& candidate : candidates) background[candidate.row / fit.pairs.size()] = 0;
    for (std::size_t i = 0; SetTest test : test_gene_sets(model, index, contrast, background)) {
        if (test.estimate.status == TripletStatus::ok) test.sigma = table.sigma;
        fit.gene_sets[i / pairs.size() * fit.pairs.size() + pairs[i % pairs.size()]] = test;
        ++i;
    }
}

}  // namespace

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
    const std::size_t n_samples = to.patient_slopes.size() / to.q.size();
    std::copy_n(from.patient_slopes.data() + row * n_samples, n_samples,
                to.patient_slopes.data() + row * n_samples);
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

void ResultTable::leave_unusable(const SlopeModel& model, std::span<const std::size_t> pairs) {
    for (std::size_t gene = 0; gene < fit.n_genes; ++gene) {
        if (model.status(gene) == TripletStatus::ok) continue;
        for (const std::size_t pair : pairs)
            fit.bandwidths[0].triplets[gene * fit.pairs.size() + pair].status = model.status(gene);
    }
}

void ResultTable::add_index(const SlopeModel& model, const IndexScores& index,
                            std::span<const std::size_t> pairs, const Eigen::VectorXd& labelling,
                            const TypeMeans& means) {
    const std::size_t n_before = candidates.size();
    add_genes(model, index, pairs, labelling, means, *this);
    if (!fit.patient_slopes.empty()) add_patients(model, pairs, fit);

    const Eigen::VectorXd contrast = model.design().contrast(labelling);
    contrasts[model.type()].setZero(labelling.size());
    for (Eigen::Index i = 0; const std::uint32_t sample : model.design().samples())
        contrasts[model.type()][sample] = contrast[i++] / contrast.norm();
    if (!fit.gene_sets.empty())
        add_gene_sets(model, index, pairs, contrast, std::span{candidates}.subspan(n_before), *this);

    for (std::size_t j = 0; j < index.programmes.size(); ++j) {
        if (index.programmes.members[j].empty()) continue;
        Programme programme{model.type(), index.programmes.members[j], {}};
        for (const std::uint32_t niche : index.niches)
            programme.tests.push_back(test_programme(index, j, niche, contrast));
        if (fit.programmes) fit.programmes->push_back(std::move(programme));
    }
}

}  // namespace spide
