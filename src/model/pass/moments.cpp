#include "model/pass/moments.hpp"

#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/moments.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Terms are taken up to this many at a time, which keeps their sums in registers.
constexpr std::size_t group_size = 4;

/// Σ residual · centred covariate for each of one group, and last Σ residual itself.
template <std::size_t Size>
HWY_INLINE auto centred_scores(const Populations& populations, const Chunk& chunk, std::size_t first,
                               const Floats* residuals) {
    std::array<const float*, Size> x;
    for (std::size_t k = 0; k < Size; ++k) x[k] = populations.centred(first + k) + chunk.begin;
    std::array<Floats, Size + 1> sums;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        // Even and odd rows have their own sums, so that an addition need not wait for the last one.
        std::array<FloatVec, Size + 1> even;
        even.fill(splat(0.0F));
        auto odd = even;
        const auto add_row = [&](std::size_t i, auto& sum) {
            const auto residual = load(residuals[i], lane);
            for (std::size_t k = 0; k < Size; ++k) sum[k] = hn::MulAdd(residual, splat(x[k][i]), sum[k]);
            sum[Size] = sum[Size] + residual;
        };
        for (std::size_t i = 0; i + 1 < chunk.size; i += 2) {
            add_row(i, even);
            add_row(i + 1, odd);
        }
        if (chunk.size % 2 == 1) add_row(chunk.size - 1, even);
        for (std::size_t k = 0; k <= Size; ++k) store(even[k] + odd[k], sums[k], lane);
    }
    return sums;
}

/// One chunk's weights and centred terms.
struct WeightedRows {
    const Floats* weights;
    const double* terms;
    std::size_t n_rows;
    std::size_t n_terms;
};

/// Adds the products of `Rows` terms from `first_row` on with `Columns` terms from `first_column` on. A block
/// on the diagonal has only its lower triangle. In the leftmost, the first column's term is 1.
template <std::size_t Rows, std::size_t Columns, bool Diagonal, bool Leftmost>
void add_block(WeightedRows rows, std::size_t first_row, std::size_t first_column, Doubles* products) {
    const auto for_each_product = [](const auto& visit) __attribute__((always_inline)) {
#pragma GCC unroll 4
        for (std::size_t a = 0; a < Rows; ++a) {
#pragma GCC unroll 4
            for (std::size_t b = 0; b < (Diagonal ? a + 1 : Columns); ++b) visit(a, b);
        }
    };
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        std::array<DoubleVec, Rows * Columns> sums;
        for_each_product([&](std::size_t a, std::size_t b) { sums[a * Columns + b] = splat(0.0); });
        const double* x = rows.terms;
        for (std::size_t i = 0; i < rows.n_rows; ++i, x += rows.n_terms) {
            const auto weight = load_widened(rows.weights[i], lane);
            for_each_product([&](std::size_t a, std::size_t b) {
                auto& sum = sums[a * Columns + b];
                const auto weighted =
                    Leftmost && Diagonal && a == 0 ? weight : weight * splat(x[first_row + a]);
                sum = Leftmost && b == 0 ? sum + weighted
                                         : hn::MulAdd(weighted, splat(x[first_column + b]), sum);
            });
        }
        for_each_product([&](std::size_t a, std::size_t b) {
            add_to(sums[a * Columns + b], products[packed(first_row + a, first_column + b)], lane);
        });
    }
}

HWY_INLINE void add_blocks(WeightedRows rows, Doubles* products) {
    for_each_group<group_size>(rows.n_terms, [&](std::size_t first_row, auto size) {
        if (first_row == 0) return add_block<size, size, true, true>(rows, 0, 0, products);
        add_block<size, group_size, false, true>(rows, first_row, 0, products);
        for (std::size_t first_column = group_size; first_column < first_row; first_column += group_size)
            add_block<size, group_size, false, false>(rows, first_row, first_column, products);
        add_block<size, size, true, false>(rows, first_row, first_row, products);
    });
}

}  // namespace

void add_scores(const Populations& populations, const Chunk& chunk, const Floats* residuals,
                Doubles* scores) {
    const auto centres = populations.centres(chunk.population);
    for_each_group<group_size>(centres.size(), [&](std::size_t first, auto size) {
        const auto sums = centred_scores<size>(populations, chunk, first, residuals);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto total = load_widened(sums.back(), lane);
            if (first == 0) add_to(total, scores[0], lane);
            for (std::size_t k = 0; k < size; ++k) {
                add_to(hn::MulAdd(splat(centres[first + k]), total, load_widened(sums[k], lane)),
                       scores[1 + first + k], lane);
            }
        }
    });
}

void add_products(const Populations& populations, const Chunk& chunk, const Floats* weights,
                  Doubles* products) {
    add_blocks({weights, populations.terms(chunk.begin), chunk.size, populations.n_terms()}, products);
}

void uncentre(const Populations& populations, Doubles* products) {
    for (std::size_t h = 0; h < populations.all().size(); ++h, products += populations.n_products()) {
        const auto centres = populations.centres(h);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto sum = [&](std::size_t a, std::size_t b) { return load(products[packed(a, b)], lane); };
            for (std::size_t a = 1; a <= centres.size(); ++a) {
                const auto centred = sum(a, 0);
                const auto centre = splat(centres[a - 1]);
                store(hn::MulAdd(centre, sum(0, 0), centred), products[packed(a, 0)], lane);
                for (std::size_t b = 1; b <= a; ++b) {
                    store(
                        hn::MulAdd(centre, sum(b, 0), hn::MulAdd(splat(centres[b - 1]), centred, sum(a, b))),
                        products[packed(a, b)], lane);
                }
            }
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_scores);
HWY_EXPORT(add_products);
HWY_EXPORT(uncentre);

void add_scores(const Populations& populations, const Chunk& chunk, const ChunkValues& residuals,
                std::span<Doubles> scores) {
    HWY_DYNAMIC_DISPATCH(add_scores)
    (populations, chunk, residuals.data(), &scores[chunk.population * populations.n_terms()]);
}

void ProductSums::add(const Chunk& chunk, const ChunkValues& weights) {
    HWY_DYNAMIC_DISPATCH(add_products)
    (*populations_, chunk, weights.data(), &sums_[chunk.population * populations_->n_products()]);
}

std::vector<Doubles> ProductSums::finish() && {
    HWY_DYNAMIC_DISPATCH(uncentre)(*populations_, sums_.data());
    return std::move(sums_);
}

}  // namespace spide
#endif
