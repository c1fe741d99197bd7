#include "model/sweep.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "spide/numerics/arrow_matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/sweep.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Covariates are taken up to this many at a time, which keeps their slopes or sums in registers.
constexpr std::size_t group_size = 4;
/// Predictors are formed this many at a time, past the end of the run if need be.
constexpr std::size_t rows_per_batch = 8;
static_assert(Run::max_size % rows_per_batch == 0);

/// Calls `visit(first, size)` for groups that cover `n` covariates, with the size as a constant.
template <class Visit>
HWY_INLINE void for_each_group(std::size_t n, const Visit& visit) {
    std::size_t first = 0;
    for (; first + group_size <= n; first += group_size) visit(first, hwy::SizeTag<group_size>{});
    if (n - first == 3) visit(first, hwy::SizeTag<3>{});
    if (n - first == 2) visit(first, hwy::SizeTag<2>{});
    if (n - first == 1) visit(first, hwy::SizeTag<1>{});
}

template <class Count>
void widen(const std::vector<Lanes<Count>>& tile, std::span<const std::uint32_t> cells, Floats* y) {
    // Runs read in bursts with long pauses, which the CPU's own prefetcher does not see through.
    const Lanes<Count>* counts = tile.data();
    const std::size_t next = cells.back() + std::size_t{1};
    for (std::size_t cell = next; cell < std::min(next + Run::max_size, tile.size());
         cell += 64 / sizeof(*counts)) {
        hwy::Prefetch(counts + cell);
    }
#pragma GCC unroll 4
    for (const std::uint32_t cell : cells) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto stored = hn::LoadU(hn::Rebind<Count, FloatTag>{}, counts[cell].data() + lane);
            if constexpr (sizeof(Count) == sizeof(float)) {
                store(hn::ConvertTo(FloatTag{}, stored), *y, lane);
            } else {
                store(hn::ConvertTo(FloatTag{}, hn::PromoteTo(IntTag{}, stored)), *y, lane);
            }
        }
        ++y;
    }
}

/// η += Σ slope · centred covariate over one group; the first group starts from the intercept instead.
template <std::size_t Size>
void add_slopes(const Strata& strata, const Run& run, std::size_t first, hwy::SizeTag<Size> /*size*/,
                const Doubles* slopes, const Floats& intercept, Floats* eta) {
    std::array<Floats, Size> narrow;
    std::array<const float*, Size> x;
    for (std::size_t k = 0; k < Size; ++k) {
        x[k] = strata.centred(first + k) + run.begin;
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            store_narrowed(load(slopes[first + k], lane), narrow[k], lane);
        }
    }
    const std::size_t n = run.size;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        std::array<FloatVec, Size> slope;
        for (std::size_t k = 0; k < Size; ++k) slope[k] = load(narrow[k], lane);
        const auto start = load(intercept, lane);
        for (std::size_t batch = 0; batch < n; batch += rows_per_batch) {
            for (std::size_t j = 0; j < rows_per_batch; ++j) {
                const std::size_t i = batch + j;
                auto sum = first == 0 ? start : load(eta[i], lane);
                for (std::size_t k = 0; k < Size; ++k) sum = hn::MulAdd(slope[k], splat(x[k][i]), sum);
                store(sum, eta[i], lane);
            }
        }
    }
}

/// Σ residual · centred covariate for each of one group, and last Σ residual itself.
template <std::size_t Size>
HWY_INLINE auto centred_scores(const Strata& strata, const Run& run, std::size_t first,
                               hwy::SizeTag<Size> /*size*/, const Floats* residuals) {
    std::array<const float*, Size> x;
    for (std::size_t k = 0; k < Size; ++k) x[k] = strata.centred(first + k) + run.begin;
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
        for (std::size_t i = 0; i + 1 < run.size; i += 2) {
            add_row(i, even);
            add_row(i + 1, odd);
        }
        if (run.size % 2 == 1) add_row(run.size - 1, even);
        for (std::size_t k = 0; k <= Size; ++k) store(even[k] + odd[k], sums[k], lane);
    }
    return sums;
}

/// Adds Σ weight · x_a · x_b for the `Size` terms b from `first` on.
template <std::size_t Size>
HWY_INLINE void add_product_row(const Strata& strata, const Run& run, std::size_t a, std::size_t first,
                                hwy::SizeTag<Size> /*size*/, const Floats* weights, Doubles* row) {
    // Two vectors of genes at a time give enough independent sums to fill the pipelines.
    constexpr std::size_t width = 2;
    const std::size_t stride = strata.n_terms();
    for (std::size_t lane = 0; lane < tile_width; lane += width * double_step) {
        std::array<DoubleVec, width * Size> sums;
        sums.fill(splat(0.0));
        const double* x = strata.terms(run.begin).data();
        for (std::size_t i = 0; i < run.size; ++i, x += stride) {
            for (std::size_t v = 0; v < width; ++v) {
                const auto weighted = load_widened(weights[i], lane + v * double_step) * splat(x[a]);
                for (std::size_t k = 0; k < Size; ++k) {
                    sums[v * Size + k] = hn::MulAdd(weighted, splat(x[first + k]), sums[v * Size + k]);
                }
            }
        }
        for (std::size_t v = 0; v < width; ++v) {
            for (std::size_t k = 0; k < Size; ++k)
                add_to(sums[v * Size + k], row[first + k], lane + v * double_step);
        }
    }
}

}  // namespace

void load_counts(const CountMatrix::Tile& tile, std::span<const std::uint32_t> cells, Floats* y) {
    std::visit([&](const auto& counts) { widen(counts, cells, y); }, tile);
}

void predict(const Strata& strata, const Run& run, const Doubles* coefficients, Floats* eta) {
    const auto centres = strata.centres(run.stratum);
    Floats intercept;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        auto sum = load(coefficients[0], lane);
        for (std::size_t k = 0; k < centres.size(); ++k) {
            sum = hn::MulAdd(load(coefficients[1 + k], lane), splat(centres[k]), sum);
        }
        store_narrowed(sum, intercept, lane);
    }
    for_each_group(centres.size(), [&](std::size_t first, auto size) {
        add_slopes(strata, run, first, size, coefficients + 1, intercept, eta);
    });
}

void add_scores(const Strata& strata, const Run& run, const Floats* residuals, Doubles* scores) {
    const auto centres = strata.centres(run.stratum);
    for_each_group(centres.size(), [&](std::size_t first, auto size) {
        const auto sums = centred_scores(strata, run, first, size, residuals);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto total = load_widened(sums.back(), lane);
            if (first == 0) add_to(total, scores[0], lane);
            for (std::size_t k = 0; k + 1 < sums.size(); ++k) {
                add_to(hn::MulAdd(splat(centres[first + k]), total, load_widened(sums[k], lane)),
                       scores[1 + first + k], lane);
            }
        }
    });
}

void add_products(const Strata& strata, const Run& run, const Floats* weights, Doubles* products) {
    for (std::size_t a = 0; a < strata.n_terms(); ++a) {
        for_each_group(a + 1, [&](std::size_t first, auto size) {
            add_product_row(strata, run, a, first, size, weights, products + Strata::product(a, 0));
        });
    }
}

void add_offsets(const float* offsets, std::span<const std::uint32_t> cells, Floats* eta) {
    for (const std::uint32_t cell : cells) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            add_to(splat(offsets[cell]), *eta, lane);
        ++eta;
    }
}

void add_totals(std::span<const Floats> values, Doubles& total) {
    Floats sums;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto sum = splat(0.0F);
        for (const Floats& value : values) sum = sum + load(value, lane);
        store(sum, sums, lane);
    }
    add_widened(sums, total);
}

void predict_gene(const Strata& strata, const Doubles* coefficients, std::size_t lane, float* eta) {
    for (std::size_t h = 0; h < strata.strata().size(); ++h, coefficients += strata.n_terms()) {
        const auto centres = strata.centres(h);
        double intercept = coefficients[0][lane];
        for (std::size_t k = 0; k < centres.size(); ++k) intercept += coefficients[1 + k][lane] * centres[k];
        // The last vector runs over into the next stratum, which then overwrites it.
        const Stratum stratum = strata.strata()[h];
        for_each_group(centres.size(), [&]<std::size_t Size>(std::size_t first, hwy::SizeTag<Size> /*size*/) {
            std::array<FloatVec, Size> slope;
            std::array<const float*, Size> x;
            for (std::size_t k = 0; k < Size; ++k) {
                slope[k] = splat(static_cast<float>(coefficients[1 + first + k][lane]));
                x[k] = strata.centred(first + k);
            }
            const auto start = splat(static_cast<float>(intercept));
            for (std::size_t row = stratum.begin; row < stratum.end; row += float_step) {
                auto sum = first == 0 ? start : hn::LoadU(FloatTag{}, eta + row);
                for (std::size_t k = 0; k < Size; ++k)
                    sum = hn::MulAdd(slope[k], hn::LoadU(FloatTag{}, x[k] + row), sum);
                hn::StoreU(sum, FloatTag{}, eta + row);
            }
        });
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(load_counts);
HWY_EXPORT(predict);
HWY_EXPORT(add_scores);
HWY_EXPORT(add_products);
HWY_EXPORT(add_offsets);
HWY_EXPORT(add_totals);
HWY_EXPORT(predict_gene);

void load_counts(const CountMatrix::Tile& tile, std::span<const std::uint32_t> cells, std::span<Floats> y) {
    HWY_DYNAMIC_DISPATCH(load_counts)(tile, cells, y.data());
}

void predict(const Strata& strata, const Run& run, std::span<const Doubles> coefficients, RunValues& eta) {
    HWY_DYNAMIC_DISPATCH(predict)(strata, run, &coefficients[run.stratum * strata.n_terms()], eta.data());
}

void add_scores(const Strata& strata, const Run& run, const RunValues& residuals, std::span<Doubles> scores) {
    HWY_DYNAMIC_DISPATCH(add_scores)(strata, run, residuals.data(), &scores[run.stratum * strata.n_terms()]);
}

void add_products(const Strata& strata, const Run& run, const RunValues& weights,
                  std::span<Doubles> products) {
    HWY_DYNAMIC_DISPATCH(add_products)
    (strata, run, weights.data(), &products[run.stratum * strata.n_products()]);
}

void add_offsets(std::span<const float> offsets, std::span<const std::uint32_t> cells, RunValues& eta) {
    HWY_DYNAMIC_DISPATCH(add_offsets)(offsets.data(), cells, eta.data());
}

std::vector<Doubles> stratum_totals(const CountMatrix::Tile& tile, const Strata& strata) {
    std::vector<Doubles> totals(strata.strata().size());
    RunValues y;
    for (const Run& run : strata.runs()) {
        load_counts(tile, strata.cells(run), y);
        HWY_DYNAMIC_DISPATCH(add_totals)(std::span{y}.first(run.size), totals[run.stratum]);
    }
    return totals;
}

std::vector<Doubles> type_totals(const CountMatrix::Tile& tile, const Strata& strata, std::size_t n_types) {
    std::vector<Link> links;
    for (const Stratum& stratum : strata.strata())
        links.push_back({static_cast<std::uint32_t>(links.size()), stratum.type});
    std::vector<Doubles> totals(n_types);
    add_linked(links, stratum_totals(tile, strata), totals);
    return totals;
}

void predict_gene(const Strata& strata, std::span<const Doubles> coefficients, std::size_t lane,
                  std::span<float> eta) {
    HWY_DYNAMIC_DISPATCH(predict_gene)(strata, coefficients.data(), lane, eta.data());
}

}  // namespace spide
#endif
