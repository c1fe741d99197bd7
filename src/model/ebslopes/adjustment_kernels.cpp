#include "model/ebslopes/adjustment_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/adjustment_kernels.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

HWY_INLINE FloatVec constant(double value) {
    return splat(static_cast<float>(value));
}

/// A vector of genes.
struct Genes {
    std::size_t tile;
    std::size_t lane;

    [[nodiscard]] HWY_INLINE FloatVec of(const GeneColumn& column) const {
        return load(column.tile(tile), lane);
    }
    HWY_INLINE void set(GeneColumn& column, FloatVec values) const { store(values, column.tile(tile), lane); }

    [[nodiscard]] HWY_INLINE FloatVec squares_of(ColumnSpan columns) const {
        auto sum = splat(0.0F);
        for (const GeneColumn& column : columns) sum = hn::MulAdd(of(column), of(column), sum);
        return sum;
    }
};

template <class Visit>
HWY_INLINE void for_all_genes(const GeneColumn& like, const Visit& visit) {
    for (std::size_t tile = 0, n_tiles = like.n_tiles(); tile < n_tiles; ++tile) {
#pragma GCC unroll 2
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) visit(Genes{tile, lane});
    }
}

struct OwnScatter {
    HWY_INLINE OwnScatter(Genes genes, FloatVec squares, ColumnSpan loadings, double df) {
        const auto rank = static_cast<double>(loadings.size());
        const auto explained = genes.squares_of(loadings);
        // Noise alone gives each loading a square of 1.
        share = hn::Clamp(splat(1.0F) - (explained - constant(rank)) / hn::Max(squares, constant(df)),
                          constant(ebslopes_constants.least_own_share), splat(1.0F));
        scatter = hn::Max(squares - explained, splat(0.0F)) / (share * constant(std::max(df - rank, 1.0)));
    }

    FloatVec share;  ///< Of the gene's variance.
    FloatVec scatter;
};

/// A product over genes in each lane, with its binary exponent kept apart. A term must be below 2¹²⁶.
class LongProduct {
public:
    HWY_INLINE void multiply(FloatVec term, std::size_t lane) {
        const auto bits = hn::BitCast(IntTag{}, load(fractions_, lane) * term);
        const auto exponent = hn::ShiftRight<23>(bits) - splat(127);
        add_to(exponent, exponents_, lane);
        store(hn::BitCast(FloatTag{}, bits - hn::ShiftLeft<23>(exponent)), fractions_, lane);
    }

    [[nodiscard]] double log() const {
        double fraction = 1;
        double exponent = 0;
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            fraction *= fractions_[lane];
            exponent += exponents_[lane];
        }
        return std::log(fraction) + exponent * std::numbers::ln2;
    }

private:
    Floats fractions_ = Floats::all(1);
    Lanes<std::int32_t> exponents_{};
};

/// One patient's scores and variances on one slope.
struct PatientColumns {
    const Floats* scores;
    const Floats* variances;
};

/// One vector of genes under `Size` contrasts. `patients` are one stratum's after another, and `values` has
/// the contrasts' c and c² for each of them, `stride` apart.
template <std::size_t Size>
HWY_INLINE void score_genes(const PatientScores& scores, const PatientColumns* patients,
                            const std::array<float, 2>* values, std::size_t stride, std::size_t slope,
                            Genes genes, ContrastScores* results) {
    std::array<FloatVec, Size> score;
    std::array<FloatVec, Size> variance;
    std::array<Floats, Size> explained{};
#pragma GCC unroll 8
    for (std::size_t c = 0; c < Size; ++c) score[c] = variance[c] = splat(0.0F);
    // There are more columns than the CPU follows by itself.
    const std::size_t ahead = std::min(genes.tile + 2, scores.usable.n_tiles() - 1);
    for (std::size_t h = 0; const PatientDesign::Stratum& stratum : scores.design.strata()) {
        std::array<FloatVec, Size> mean;
#pragma GCC unroll 8
        for (std::size_t c = 0; c < Size; ++c) mean[c] = splat(0.0F);
        for (const PatientColumns* const end = patients + stratum.size(); patients != end;
             ++patients, values += stride) {
            hwy::Prefetch(patients->scores + ahead);
            hwy::Prefetch(patients->variances + ahead);
            const auto own_score = load(patients->scores[genes.tile], genes.lane);
            const auto own_variance = load(patients->variances[genes.tile], genes.lane);
#pragma GCC unroll 8
            for (std::size_t c = 0; c < Size; ++c) {
                score[c] = hn::MulAdd(splat(values[c][0]), own_score, score[c]);
                mean[c] = hn::MulAdd(splat(values[c][0]), own_variance, mean[c]);
                variance[c] = hn::MulAdd(splat(values[c][1]), own_variance, variance[c]);
            }
        }
        if (!scores.design.has_means()) continue;
        const auto inverse = genes.of(scores.inverse_variances[h++ * scores.n_slopes + slope]);
#pragma GCC unroll 8
        for (std::size_t c = 0; c < Size; ++c) add_to(mean[c] * inverse * mean[c], explained[c], genes.lane);
    }
#pragma GCC unroll 8
    for (std::size_t c = 0; c < Size; ++c) {
        // Where one condition has next to no weight, the difference would be all rounding.
        const auto sd = hn::Sqrt(hn::Max(variance[c] - load(explained[c], genes.lane),
                                         hn::MulAdd(variance[c], splat(1e-4F), splat(1e-20F))));
        genes.set(results[c].z[slope], score[c] / sd);
        genes.set(results[c].sd[slope], sd);
    }
}

}  // namespace

void multiply(const GeneColumn& x, const GeneColumn& y, GeneColumn& product) {
    for_all_genes(x, [&](Genes genes) { genes.set(product, genes.of(x) * genes.of(y)); });
}

void sum_squares(ColumnSpan columns, GeneColumn& sums) {
    for_all_genes(sums, [&](Genes genes) { genes.set(sums, genes.squares_of(columns)); });
}

void score_contrasts(const PatientScores& scores, std::span<const Eigen::VectorXd> contrasts,
                     std::span<ContrastScores> results) {
    std::vector<std::size_t> order;
    for (const PatientDesign::Stratum& stratum : scores.design.strata())
        order.insert(order.end(), stratum.begin(), stratum.end());
    std::vector<std::array<float, 2>> values;
    for (const std::size_t i : order) {
        for (const Eigen::VectorXd& contrast : contrasts) {
            const auto c = static_cast<float>(contrast.data()[i]);
            values.push_back({c, c * c});
        }
    }
    std::vector<PatientColumns> patients(order.size());
    for (std::size_t slope = 0; slope < scores.n_slopes; ++slope) {
        std::ranges::transform(order, patients.begin(), [&](std::size_t i) {
            const std::size_t column = i * scores.n_slopes + slope;
            return PatientColumns{&scores.scores[column].tile(0), &scores.variances[column].tile(0)};
        });
        for_all_genes(scores.usable, [&](Genes genes) {
            for_each_group<float_step == tile_width ? 8 : 4>(contrasts.size(), [&](std::size_t c, auto size) {
                score_genes<size>(scores, patients.data(), &values[c], contrasts.size(), slope, genes,
                                  &results[c]);
            });
        });
    }
}

void own_scatter(const GeneColumn& squares, ColumnSpan loadings, double df, GeneColumn& scatter) {
    for_all_genes(squares, [&](Genes genes) {
        genes.set(scatter, OwnScatter(genes, genes.of(squares), loadings, df).scatter);
    });
}

void variance_factors(const Programmes& programmes, ColumnSpan fitted, ColumnSpan loadings, double df,
                      GeneColumn& factors) {
    for_all_genes(factors, [&](Genes genes) {
        const OwnScatter own(genes, genes.of(programmes.squares) - genes.squares_of(fitted), loadings, df);
        const auto moderated =
            hn::MulAdd(genes.of(programmes.own_share), own.scatter, genes.of(programmes.prior_part));
        genes.set(factors, own.share * hn::Max(moderated, splat(1.0F)));
    });
}

void regression_weights(const GeneColumn& usable, const GeneColumn& factors, ColumnSpan residuals,
                        const Eigen::VectorXd& inflations, GeneColumn& weights) {
    const Eigen::VectorXf units =
        (inflations * std::pow(ebslopes_constants.outlying_z, 2)).cwiseInverse().cast<float>();
    for_all_genes(weights, [&](Genes genes) {
        auto largest = splat(0.0F);
        for (const float* unit = units.data(); const GeneColumn& column : residuals)
            largest = hn::Max(largest, genes.of(column) * genes.of(column) * splat(*unit++));
        // 1 / (f · (1 + (largest / f)²))
        const auto factor = genes.of(factors);
        genes.set(weights, genes.of(usable) * factor / hn::MulAdd(factor, factor, largest * largest));
    });
}

double slope_evidence(const AdjustedSlope& slope, std::size_t n_usable) {
    constexpr std::array sizes = ebslopes_constants.gate_sizes;
    const std::array shares{1 / static_cast<double>(n_usable), ebslopes_constants.gate_shares[0],
                            ebslopes_constants.gate_shares[1]};
    const auto one = splat(1.0F);
    const auto per_inflation = constant(1 / slope.inflation);
    const auto per_bright = constant(1 / slope.bright_variance);
    std::array<std::array<LongProduct, 3>, sizes.size()> likelihoods;
    for_all_genes(slope.sd, [&](Genes genes) {
        const auto per_factor = one / genes.of(slope.factors);
        const auto residual = genes.of(slope.residuals);
        const auto half_square = splat(0.5F) * hn::Min(residual * residual * per_factor * per_inflation,
                                                       constant(ebslopes_constants.largest_square));
        const auto precision = genes.of(slope.sd) * genes.of(slope.sd) * per_factor * per_bright;
#pragma GCC unroll 2
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            const auto noise_share = one / hn::MulAdd(constant(sizes[i] * sizes[i]), precision, one);
            const auto excess =
                hn::MulSub(exp(half_square * (one - noise_share)), hn::Sqrt(noise_share), one);
#pragma GCC unroll 3
            for (std::size_t j = 0; j < shares.size(); ++j)
                likelihoods[i][j].multiply(hn::MulAdd(constant(shares[j]), excess, one), genes.lane);
        }
    });
    double best = 0;
    for (const auto& of_size : likelihoods) {
        for (const LongProduct& likelihood : of_size) best = std::max(best, likelihood.log());
    }
    return best;
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(multiply);
HWY_EXPORT(sum_squares);
HWY_EXPORT(score_contrasts);
HWY_EXPORT(own_scatter);
HWY_EXPORT(variance_factors);
HWY_EXPORT(regression_weights);
HWY_EXPORT(slope_evidence);

void multiply(const GeneColumn& x, const GeneColumn& y, GeneColumn& product) {
    HWY_DYNAMIC_DISPATCH(multiply)(x, y, product);
}

void sum_squares(ColumnSpan columns, GeneColumn& sums) {
    HWY_DYNAMIC_DISPATCH(sum_squares)(columns, sums);
}

void score_contrasts(const PatientScores& scores, std::span<const Eigen::VectorXd> contrasts,
                     std::span<ContrastScores> results) {
    HWY_DYNAMIC_DISPATCH(score_contrasts)(scores, contrasts, results);
}

void own_scatter(const GeneColumn& squares, ColumnSpan loadings, double df, GeneColumn& scatter) {
    HWY_DYNAMIC_DISPATCH(own_scatter)(squares, loadings, df, scatter);
}

void variance_factors(const Programmes& programmes, ColumnSpan fitted, ColumnSpan loadings, double df,
                      GeneColumn& factors) {
    HWY_DYNAMIC_DISPATCH(variance_factors)(programmes, fitted, loadings, df, factors);
}

void regression_weights(const GeneColumn& usable, const GeneColumn& factors, ColumnSpan residuals,
                        const Eigen::VectorXd& inflations, GeneColumn& weights) {
    HWY_DYNAMIC_DISPATCH(regression_weights)(usable, factors, residuals, inflations, weights);
}

double slope_evidence(const AdjustedSlope& slope, std::size_t n_usable) {
    return HWY_DYNAMIC_DISPATCH(slope_evidence)(slope, n_usable);
}

}  // namespace spide
#endif
