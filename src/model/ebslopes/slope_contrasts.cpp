#include "model/ebslopes/slope_contrasts.hpp"

#include <algorithm>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/constants.hpp"
#include "numerics/symmetric.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/slope_contrasts.cpp"
#include <hwy/foreach_target.h>

#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// Subtracts the programmes' part, `offsets` · sd, from a tile's scores. Their covariance gains sd · `noise`
/// · sd, with sd on a diagonal, and is multiplied by the genes' factors. Both matrices are packed.
void subtract_programmes(ColumnSpan offsets, ColumnSpan sds, std::span<const double> noise,
                         const GeneColumn& factors, std::size_t tile, Coefficients& coefficients,
                         std::span<Doubles> precision) {
    const std::size_t n = sds.size();
    const auto estimates = std::span{coefficients.estimates}.last(n);
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto sd = [&](std::size_t k) { return load_widened(sds[k].tile(tile), lane); };
        const auto per_score = load_packed(n, coefficients.model_covariance, lane);
        const auto offset =
            make_vector(n, [&](std::size_t k) { return load_widened(offsets[k].tile(tile), lane) * sd(k); });
        const auto added = make_symmetric(
            n, [&](std::size_t a, std::size_t b) { return sd(a) * sd(b) * splat(noise[packed(a, b)]); });
        const auto covariance = (load_packed(n, coefficients.covariance, lane) + sandwich(per_score, added)) *
                                load_widened(factors.tile(tile), lane);
        store_vector(load_vector(n, estimates, lane) - per_score * offset, estimates, lane);
        store_packed(covariance, coefficients.covariance, lane);
        store_packed(inverse(covariance), precision, lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(subtract_programmes);

namespace {

void store_gene(const Coefficients& coefficients, std::span<const Doubles> precision, std::size_t lane,
                std::size_t row, SlopeContrasts& result) {
    const std::size_t n = result.n_slopes;
    for (std::size_t a = 0; a < n; ++a) {
        result.estimates[row * n + a] = std::span{coefficients.estimates}.last(n)[a][lane];
        result.variances[row * n + a] = coefficients.covariance[packed(a, a)][lane];
        for (std::size_t b = 0; b < n; ++b)
            result.precisions[(row * n + a) * n + b] = precision[packed(a, b)][lane];
    }
}

}  // namespace

SlopeContrasts slope_contrasts(const SlopeModel& model, const IndexScores& index,
                               const Eigen::VectorXd& labelling) {
    const std::size_t n = model.n_slopes();
    const PatientDesign& design = model.design();
    const Eigen::VectorXd contrast = design.contrast(labelling);
    ContrastScores raw = blank_scores(index.scores);
    score_contrasts(index.scores, {&contrast, 1}, {&raw, 1});
    Adjustment adjustment(model.n_genes(), n);
    adjustment.fit(index, contrast, raw);
    // The shift stays in, since the prior fits it with each gene's exact information.
    const GeneColumns offsets = adjustment.offsets();
    const Eigen::MatrixXd effects = adjustment.effects();
    const std::vector<double> noise = pack(effects.transpose() * effects);

    const auto genes = model.usable_genes();
    const std::vector<double> blank(genes.size() * n);
    SlopeContrasts result{n,
                          blank,
                          blank,
                          std::vector<double>(blank.size() * n),
                          index.programmes.prior_df,
                          model.abundances(),
                          adjustment.programme_share()};
    const double most_df = ebslopes_constants.most_df_per_patient * static_cast<double>(design.n_free() - 1);
    for (double& df : result.df) df = std::min(df + adjustment.df(), most_df);

    const Eigen::MatrixXd columns = design.columns_with(contrast);
    model.for_each_tile(
        [&](std::size_t tile, const PatientSlopes& /*slopes*/, const WeightedPatients& patients) {
            Coefficients coefficients;
            std::vector<Doubles> precision(packed_size(n));
            regress(patients, design, columns, coefficients);
            HWY_DYNAMIC_DISPATCH(subtract_programmes)
            (offsets, raw.sd, noise, adjustment.factors(), tile, coefficients, precision);
            auto row =
                static_cast<std::size_t>(std::ranges::lower_bound(genes, tile * tile_width) - genes.begin());
            for (std::size_t lane = 0; lane < tile_width; ++lane) {
                if (model.usable(tile).test(lane)) store_gene(coefficients, precision, lane, row++, result);
            }
        });
    return result;
}

}  // namespace spide
#endif
