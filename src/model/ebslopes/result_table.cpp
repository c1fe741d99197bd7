#include "model/ebslopes/result_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/ebslopes/prior_search.hpp"
#include "numerics/blocks.hpp"
#include "spide/stats/distributions.hpp"
#include "spide/stats/tabulated.hpp"

namespace spide {
namespace {

/// In the order of Fit::own_columns.
enum Column : std::uint8_t { lfdr, posterior_mean, low, high, p_alone, lead, spillover_possible };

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

}  // namespace

ResultTable::ResultTable(const Cohort& cohort, const TypeMeans& means, std::vector<TypePair> pairs,
                         bool has_patient_slopes)
    : means_(&means) {
    const std::vector blank(cohort.counts.n_genes() * pairs.size(), std::numeric_limits<double>::quiet_NaN());
    fit_ = {cohort.counts.n_genes(), std::move(pairs), std::vector<BandwidthFit>(1), Gate::own, blank};
    for (const char* name : {"lfdr", "posterior_mean", "low", "high", "p_alone"})
        fit_.own_columns.push_back({name, blank});
    for (const char* name : {"lead", "spillover_possible"}) fit_.own_columns.push_back({name, blank, true});
    fit_.bandwidths[0].triplets.assign(blank.size(), TripletEstimate::untested(TripletStatus::not_estimable));
    fit_.programmes.emplace();
    if (has_patient_slopes) fit_.patient_slopes.resize(blank.size() * cohort.samples.size());
}

void ResultTable::leave_untested(std::size_t pair, TripletStatus why) {
    auto& triplets = fit_.bandwidths[0].triplets;
    for (std::size_t row = pair; row < triplets.size(); row += fit_.pairs.size()) triplets[row].status = why;
}

void ResultTable::leave_unusable(const SlopeModel& model, std::span<const std::size_t> pairs) {
    for (std::size_t gene = 0; gene < fit_.n_genes; ++gene) {
        if (model.status(gene) == TripletStatus::ok) continue;
        for (const std::size_t pair : pairs)
            fit_.bandwidths[0].triplets[gene * fit_.pairs.size() + pair].status = model.status(gene);
    }
}

void ResultTable::add_index(const SlopeModel& model, const IndexScores& index,
                            std::span<const std::size_t> pairs, const Eigen::VectorXd& labelling) {
    add_genes(model, index, pairs, labelling);
    if (!fit_.patient_slopes.empty()) add_patients(model, pairs);

    const Eigen::VectorXd contrast = model.design().contrast(labelling);
    for (std::size_t j = 0; j < index.programmes.size(); ++j) {
        if (index.programmes.members[j].empty()) continue;
        Programme programme{fit_.pairs[pairs[0]].index, index.programmes.members[j], {}};
        for (const std::uint32_t niche : index.niches)
            programme.tests.push_back(test_programme(index, j, niche, contrast));
        if (fit_.programmes) fit_.programmes->push_back(std::move(programme));
    }
}

void ResultTable::add_genes(const SlopeModel& model, const IndexScores& index,
                            std::span<const std::size_t> pairs, const Eigen::VectorXd& labelling) {
    const IndexEffects effects(slope_contrasts(model, index, labelling));
    const auto genes = model.usable_genes();
    const std::uint32_t type = fit_.pairs[pairs[0]].index;
    std::vector<std::vector<Candidate>> found(blocks_for(genes.size(), genes_per_block));
    for_blocks(genes.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<NicheEvidence> niches(pairs.size());
        for (std::size_t g = begin; g < end; ++g) {
            for (std::size_t k = 0; k < pairs.size(); ++k) niches[k] = effects.evidence(g, index.niches[k]);
            const std::size_t leader = lead_niche(niches);
            const std::size_t first_row = genes[g] * fit_.pairs.size();
            const bool is_foreign = means_->is_foreign(genes[g], type);
            const double half_width = effects.half_width(g);
            for (std::size_t k = 0; k < pairs.size(); ++k) {
                const std::size_t row = first_row + pairs[k];
                const auto set = [&](Column column, double value) {
                    fit_.own_columns[column].values[row] = value;
                };
                const TripletEstimate triplet = effects.estimate(g, index.niches[k]);
                fit_.bandwidths[0].triplets[row] = triplet;
                fit_.q[row] = 1;
                set(lfdr, niches[k].local_fdr);
                set(posterior_mean, effects.mean(g, index.niches[k]));
                set(low, triplet.estimate - half_width * triplet.se);
                set(high, triplet.estimate + half_width * triplet.se);
                set(p_alone, niches[k].p_alone);
                set(lead, k == leader ? 1 : 0);
                set(spillover_possible, is_foreign ? 1 : 0);
                if (is_supported(niches[leader], true) && is_supported(niches[k], k == leader))
                    found[begin / genes_per_block].push_back(
                        {row, first_row + pairs[leader], niches[k].local_fdr});
            }
        }
    });
    for (const auto& block : found) candidates_.insert(candidates_.end(), block.begin(), block.end());
}

void ResultTable::add_patients(const SlopeModel& model, std::span<const std::size_t> pairs) {
    const IndexModel& index = model.index();
    const std::size_t n_samples = index.model().cohort().samples.size();
    parallel_for(index.model().n_tiles(), [&](std::size_t tile) {
        const auto slopes = reported_slopes(index, tile, model.fit(tile));
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!model.usable(tile).test(lane)) continue;
            for (const std::size_t pair : pairs) {
                const std::size_t row = (tile * tile_width + lane) * fit_.pairs.size() + pair;
                for (std::size_t h = 0; const Patient& patient : index.patients()) {
                    fit_.patient_slopes[row * n_samples + patient.sample] =
                        slopes[h++ * model.n_slopes() + fit_.pairs[pair].niche][lane];
                }
            }
        }
    });
}

Fit ResultTable::called_through_gate(std::span<const double> gate_p) && {
    set_q(std::move(candidates_), gate_p, fit_.q);
    return std::move(fit_);
}

Fit ResultTable::called_on_p() && {
    fit_.gate = Gate::flat;
    fit_.q.clear();
    // These calls owe nothing to the prior, so neither does the lead.
    const auto& triplets = fit_.bandwidths[0].triplets;
    std::vector<double>& leads = fit_.own_columns[lead].values;
    const auto size = [&](std::size_t row) { return std::abs(triplets[row].estimate / triplets[row].se); };
    const auto finding = [&](std::size_t row) {
        return std::pair{row / fit_.pairs.size(), fit_.pairs[row % fit_.pairs.size()].index};
    };
    for (std::size_t row = 0, best = triplets.size(); row < triplets.size(); ++row) {
        if (triplets[row].status != TripletStatus::ok) continue;
        leads[row] = 0;
        if (best < row && finding(best) == finding(row)) {
            if (!(size(row) > size(best))) continue;
            leads[best] = 0;
        }
        best = row;
        leads[best] = 1;
    }
    return std::move(fit_);
}

}  // namespace spide
