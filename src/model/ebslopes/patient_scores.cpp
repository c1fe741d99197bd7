#include "model/ebslopes/patient_scores.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/lane_floats.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Fills in one tile of PatientScores after another.
class TileScorer {
public:
    TileScorer(const SlopeModel& model, PatientScores& result, GeneColumn& per_weight)
        : model_(&model),
          result_(&result),
          per_weight_(&per_weight),
          n_(model.n_slopes()),
          n_directions_(model.contrast().size() > 0 ? 2 * n_ : n_),
          weights_(model.design().n_patients() * n_directions_),
          variances_(weights_),
          traces_(model.design().n_patients()),
          scratch_(n_) {}

    void score(std::size_t tile, const PatientRegression& regression) {
        Floats weight{};
        Floats variance{};
        for (std::size_t h = 0; const PatientDesign::Stratum& stratum : model_->design().strata()) {
            for (const std::size_t i : stratum) {
                score_patient(tile, regression, i);
                weight += traces_[i];
            }
            for (std::size_t k = 0; k < n_; ++k) {
                Floats total{};
                for (const std::size_t i : stratum) total += variances_[i * n_directions_ + k];
                result_->inverse_variances[h * n_ + k].tile(tile) = ratio_or_zero(is_positive(total), total);
                variance += total;
            }
            ++h;
        }
        const Floats usable =
            make_lanes<float>([&](std::size_t lane) { return model_->genes().usable[tile].test(lane); });
        result_->usable.tile(tile) = usable;
        result_->scale.tile(tile) = usable * regression.scale();
        result_->sensitivity.tile(tile) = ratio_or_zero(
            weight, make_lanes<float>([&](std::size_t lane) { return std::sqrt(variance[lane]); }));
        per_weight_->tile(tile) = ratio_or_zero(usable, weight);
        if (n_directions_ == n_) return;
        const auto equations = regression.last_equations();
        result_->contrast[tile] = {{equations.begin(), equations.end()}, inflations()};
    }

private:
    void score_patient(std::size_t tile, const PatientRegression& regression, std::size_t i) {
        const PatientBasis& basis = regression.bases().patients[i];
        // The results go to more columns than the CPU follows by itself.
        for (std::size_t k = i * n_; k < (i + 1) * n_ && tile + 1 < result_->usable.n_tiles(); ++k) {
            hwy::Prefetch(&result_->scores[k].tile(tile + 1));
            hwy::Prefetch(&result_->variances[k].tile(tile + 1));
        }
        multiply(shared(basis.root), regression.residuals().data() + basis.first, scratch_.data());
        for (std::size_t k = 0; k < n_; ++k) result_->scores[i * n_ + k].tile(tile) = scratch_[k];

        const auto weights = regression.weights().subspan(basis.first_band, basis.bands.size());
        for (std::size_t j = 0; j < weights.size(); ++j)
            scratch_[j] = weights[j] * regression.noise_shares()[basis.first_band + j];
        const SharedMatrix squares = shared(basis.squares).top_rows(n_directions_);
        Floats* const whole = &weights_[i * n_directions_];
        Floats* const variances = &variances_[i * n_directions_];
        multiply(squares, weights.data(), whole);
        multiply(squares, scratch_.data(), variances);
        const PatientSum own = regression.sum(i);
        for (std::size_t k = 0; k < n_directions_; ++k)
            variances[k] = whole[k] + variances[k] * own.squares[k];
        traces_[i] = {};
        for (std::size_t k = 0; k < n_; ++k) {
            result_->variances[i * n_ + k].tile(tile) = variances[k];
            traces_[i] += whole[k];
        }
    }

    /// Σ x²Q / Σ x²W along each direction, where x is the contrast about its weighted mean in each stratum.
    [[nodiscard]] std::vector<Floats> inflations() const {
        const auto contrast = [&](std::size_t i) { return static_cast<float>(model_->contrast().data()[i]); };
        std::vector<Floats> variances(n_directions_);
        std::vector<Floats> weights(n_directions_);
        for (const PatientDesign::Stratum& stratum : model_->design().strata()) {
            Floats total{};
            Floats moment{};
            for (const std::size_t i : stratum) {
                total += traces_[i];
                moment += traces_[i] * contrast(i);
            }
            const Floats mean = model_->design().has_means() ? ratio_or_zero(moment, total) : Floats{};
            for (const std::size_t i : stratum) {
                const Floats square = (mean + -contrast(i)) * (mean + -contrast(i));
                for (std::size_t k = 0; k < n_directions_; ++k) {
                    variances[k] += square * variances_[i * n_directions_ + k];
                    weights[k] += square * weights_[i * n_directions_ + k];
                }
            }
        }
        for (std::size_t k = 0; k < n_directions_; ++k)
            variances[k] = lane_by_lane(variances[k], weights[k],
                                        [](float q, float w) { return w > 1e-30F ? q / w : 1; });
        return variances;
    }

    const SlopeModel* model_;
    PatientScores* result_;
    GeneColumn* per_weight_;  ///< 1 / Σ tr W
    std::size_t n_;
    std::size_t n_directions_;
    std::vector<Floats> weights_;    ///< Patients × directions: the diagonal of W.
    std::vector<Floats> variances_;  ///< Likewise of Q.
    std::vector<Floats> traces_;
    std::vector<Floats> scratch_;
};

std::vector<double> bright_variances(const PatientScores& scores, std::span<const std::size_t> genes) {
    const std::size_t n = scores.n_slopes;
    std::vector<double> quartiles(n);
    parallel_for(n, [&](std::size_t k) {
        GeneColumn sums(scores.n_genes);
        for (std::size_t column = k; column < scores.inverse_variances.size(); column += n) {
            for (std::size_t tile = 0; tile < sums.n_tiles(); ++tile) {
                const Floats& inverse = scores.inverse_variances[column].tile(tile);
                sums.tile(tile) += ratio_or_zero(is_positive(inverse), inverse);
            }
        }
        std::vector<double> totals(genes.size());
        std::ranges::transform(genes, totals.begin(), [&](std::size_t gene) { return sums[gene]; });
        quartiles[k] =
            std::max(quantile(totals, 0.75), 1e-20) / static_cast<double>(scores.design.n_patients());
    });
    return quartiles;
}

/// A patient with fewer cells than slopes, or without some niche, has directions that hold nothing.
void add_ridge(PatientScores& scores) {
    const auto n_patients = static_cast<double>(scores.design.n_patients());
    // Each gene adds 1 to the sum of the traces.
    const double ridge =
        1e-3 * static_cast<double>(scores.n_usable) / (n_patients * static_cast<double>(scores.n_slopes));
    std::vector<double> ranks(scores.typical_weights.size());
    scores.whitening.resize(ranks.size());
    parallel_for(ranks.size(), [&](std::size_t i) {
        scores.typical_weights[i].diagonal().array() += ridge;
        scores.whitening[i] = whitening_basis(scores.typical_weights[i]);
        // Σ t / (t + ridge) over the eigenvalues t.
        ranks[i] = static_cast<double>(scores.n_slopes) - ridge * scores.whitening[i].squaredNorm();
    });
    const double n_directions = std::accumulate(ranks.begin(), ranks.end(), 0.0);
    scores.df = n_directions * static_cast<double>(scores.design.n_free()) / n_patients;
}

}  // namespace

PatientScores patient_scores(const SlopeModel& model, const Spillover& spillover) {
    const PatientDesign& design = model.design();
    PatientScores result{design, model.n_slopes(), model.n_genes(), model.usable_genes().size()};
    const GeneColumn zeros(model.n_genes());
    result.scores = blank_columns(design.n_patients() * result.n_slopes, result.n_genes);
    result.variances = blank_columns(result.scores.size(), result.n_genes);
    result.inverse_variances = blank_columns(design.strata().size() * result.n_slopes, result.n_genes);
    result.usable = result.scale = result.sensitivity = zeros;
    if (model.contrast().size() > 0) result.contrast.resize(tiles_for(result.n_genes));

    GeneColumn per_weight = zeros;
    std::vector<TileScorer> scorers(thread_count(), {model, result, per_weight});
    model.for_each_tile([&](std::size_t tile, const PatientRegression& regression, std::size_t thread) {
        scorers[thread].score(tile, regression);
    });
    result.leaks = spillover.leaks(result.sensitivity, model.usable_genes());
    result.bright_variances = bright_variances(result, model.usable_genes());
    result.typical_weights = std::move(model.pooled_weights({&per_weight, 1})[0]);
    add_ridge(result);
    return result;
}

}  // namespace spide
