#include "model/ebslopes/slope_contrasts.hpp"

#include <algorithm>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/constants.hpp"
#include "numerics/lane_floats.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Solves one tile's ContrastEquations after another.
class ContrastSolver {
public:
    /// All must outlive the solver. `effects` is α.
    ContrastSolver(const ContrastScores& raw, ColumnSpan offsets, const Eigen::MatrixXf& effects)
        : raw_(&raw),
          offsets_(offsets),
          effects_(&effects),
          n_(offsets.size()),
          rank_(static_cast<std::size_t>(effects.rows())),
          covariance_(packed_size(n_)),
          scratch_(covariance_),
          score_(n_),
          estimates_(n_),
          variances_(n_),
          noise_(rank_ * n_),
          moved_(n_),
          woodbury_(packed_size(rank_ + n_)) {}

    void solve(const ContrastEquations& tile, std::size_t number, const Floats& factors) {
        const auto information = std::span{tile.equations}.first(packed_size(n_));
        std::ranges::copy(information, covariance_.begin());
        invert(covariance_.data(), n_, scratch_.data());
        for (std::size_t k = 0; k < n_; ++k)
            score_[k] =
                tile.equations[packed_size(n_) + k] - offsets_[k].tile(number) * raw_->sd[k].tile(number);
        multiply(covariance_.data(), score_, estimates_.data());

        Floats by_model{};
        Floats by_sandwich{};
        for (std::size_t k = 0; k < n_; ++k) {
            const Floats alone = score_[k] * score_[k] / information[packed(k, k)];
            const Floats joint = estimates_[k] * estimates_[k] / covariance_[packed(k, k)];
            by_model = larger_of(by_model, larger_of(alone, joint));
            by_sandwich = larger_of(by_sandwich,
                                    larger_of(alone / tile.inflations[k], joint / tile.inflations[n_ + k]));
            variances_[k] = covariance_[packed(k, k)] * tile.inflations[n_ + k];
        }
        inflation_ =
            lane_by_lane(by_model, by_sandwich, [](float x, float y) { return y > 1e-20F ? x / y : 1; });
        add_programmes_noise(information, number);
        for (Floats& variance : variances_) variance = variance * factors;
        per_precision_ = Floats::all(1) / (inflation_ * factors);
    }

    void store(const ContrastEquations& tile, std::size_t lane, std::size_t row,
               SlopeContrasts& result) const {
        float* precision = &result.precisions[row * packed_size(n_)];
        for (std::size_t k = 0; k < n_; ++k) {
            result.estimates[row * n_ + k] = estimates_[k][lane];
            result.variances[row * n_ + k] = variances_[k][lane];
            result.score_inflations[row * n_ + k] = tile.inflations[k][lane] / inflation_[lane];
            for (const Floats& entry : std::span{&woodbury_[packed(rank_ + k, rank_)], k + 1})
                *precision++ = entry[lane] * per_precision_[lane];
        }
    }

private:
    /// The scores' covariance gains V Vᵀ, where V is sd · αᵀ. By Woodbury's identity the precision is then
    /// H − V (I + Vᵀ H⁻¹ V)⁻¹ Vᵀ, which is a Schur complement.
    void add_programmes_noise(std::span<const Floats> information, std::size_t tile) {
        for (std::size_t j = 0; j < rank_; ++j) {
            const auto own = std::span{noise_}.subspan(j * n_, n_);
            for (std::size_t k = 0; k < n_; ++k)
                woodbury_[packed(rank_ + k, j)] = own[k] =
                    raw_->sd[k].tile(tile) * effects_->data()[k * rank_ + j];
            multiply(covariance_.data(), own, moved_.data());
            for (std::size_t k = 0; k < n_; ++k) variances_[k] += moved_[k] * moved_[k];
            for (std::size_t l = 0; l <= j; ++l) {
                Floats sum = l == j ? inflation_ : Floats{};
                for (std::size_t k = 0; k < n_; ++k) sum += moved_[k] * noise_[l * n_ + k];
                woodbury_[packed(j, l)] = sum;
            }
        }
        for (std::size_t k = 0; k < n_; ++k)
            std::copy_n(&information[packed_size(k)], k + 1, &woodbury_[packed(rank_ + k, rank_)]);
        if (rank_ > 0) eliminate(woodbury_.data(), rank_ + n_, 0, rank_);
    }

    const ContrastScores* raw_;
    ColumnSpan offsets_;
    const Eigen::MatrixXf* effects_;
    std::size_t n_;
    std::size_t rank_;
    std::vector<Floats> covariance_;
    std::vector<Floats> scratch_;
    std::vector<Floats> score_;
    std::vector<Floats> estimates_;
    std::vector<Floats> variances_;
    std::vector<Floats> noise_;
    std::vector<Floats> moved_;
    std::vector<Floats> woodbury_;
    Floats inflation_{};  ///< By which the sandwich estimate lowers the gene's largest z².
    Floats per_precision_{};
};

}  // namespace

SlopeContrasts slope_contrasts(const SlopeModel& model, const IndexScores& index) {
    const std::size_t n = model.n_slopes();
    ContrastScores raw = blank_scores(index.scores);
    score_contrasts(index.scores, {&model.contrast(), 1}, {&raw, 1});
    Adjustment adjustment(model.n_genes(), n);
    adjustment.fit(index, model.contrast(), raw);
    // The shift stays in, since the prior fits it with each gene's exact information.
    const GeneColumns offsets = adjustment.offsets();
    const Eigen::MatrixXf effects = adjustment.effects().cast<float>();

    const auto genes = model.usable_genes();
    const std::vector<double> blank(genes.size() * n);
    SlopeContrasts result{n,
                          blank,
                          blank,
                          std::vector<float>(genes.size() * packed_size(n)),
                          std::vector<float>(blank.size()),
                          index.programmes.prior_df,
                          model.abundances(),
                          adjustment.programme_share()};
    const double most_df =
        ebslopes_constants.most_df_per_patient * static_cast<double>(model.design().n_free() - 1);
    for (double& df : result.df) df = std::min(df + adjustment.df(), most_df);

    std::vector<ContrastSolver> solvers(thread_count(), {raw, offsets, effects});
    parallel_for(index.scores.contrast.size(), [&](std::size_t tile, std::size_t thread) {
        solvers[thread].solve(index.scores.contrast[tile], tile, adjustment.factors().tile(tile));
        auto row =
            static_cast<std::size_t>(std::ranges::lower_bound(genes, tile * tile_width) - genes.begin());
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (model.genes().usable[tile][lane])
                solvers[thread].store(index.scores.contrast[tile], lane, row++, result);
        }
    });
    return result;
}

}  // namespace spide
