#include "model/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/sweep.cpp"
#include <hwy/foreach_target.h>

#include "model/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Calls `visit(i, lane, y)` for each row and each vector of genes.
template <class Visit>
HWY_INLINE void for_each_count(const CountMatrix::Tile& tile, const Strata& strata, const Run& run,
                               const Visit& visit) {
    std::visit(
        [&](const auto& cells) {
            const RunCounts counts(cells, strata, run);
            for (std::size_t i = 0, n = run.size; i < n; ++i) {
                for (std::size_t lane = 0; lane < tile_width; lane += float_step)
                    visit(i, lane, counts(i, lane));
            }
        },
        tile);
}

}  // namespace

void stratum_predictors(const Strata& strata, std::span<const Link> links, const Doubles* coefficients,
                        Floats* predictors) {
    using Sums = std::array<DoubleVec, tile_width / double_step>;
    auto link = links.begin();
    const auto linked_sum = [&](std::size_t term) {
        Sums sums;
        sums.fill(splat(0.0));
        for (; link != links.end() && link->to == term; ++link) {
            for (std::size_t v = 0; v < sums.size(); ++v)
                sums[v] = sums[v] + load(coefficients[link->from], v * double_step);
        }
        return sums;
    };
    for (std::size_t h = 0, term = 0; h < strata.strata().size(); ++h) {
        Floats& at_centre = predictors[term];
        Sums intercept = linked_sum(term++);
        for (const double centre : strata.centres(h)) {
            const Sums slope = linked_sum(term);
            for (std::size_t v = 0; v < slope.size(); ++v) {
                store_narrowed(slope[v], predictors[term], v * double_step);
                intercept[v] = hn::MulAdd(slope[v], splat(centre), intercept[v]);
            }
            ++term;
        }
        for (std::size_t v = 0; v < intercept.size(); ++v)
            store_narrowed(intercept[v], at_centre, v * double_step);
    }
}

void load_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run, Floats* y) {
    for_each_count(tile, strata, run,
                   [=](std::size_t i, std::size_t lane, FloatVec count) { store(count, y[i], lane); });
}

void observe(const RunSource& source, Floats* y, Floats* eta) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_row(source, lane, splat(0.0F), [=](std::size_t row, FloatVec count, FloatVec predictor) {
            store(count, y[row], lane);
            store(predictor, eta[row], lane);
        });
    }
}

void add_totals(const CountMatrix::Tile& tile, const Strata& strata, const Run& run, Doubles& total) {
    Floats sums{};
    for_each_count(tile, strata, run,
                   [&](std::size_t /*i*/, std::size_t lane, FloatVec count) { add_to(count, sums, lane); });
    add_widened(sums, total);
}

void add_weighted_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run,
                         const Floats& weights, Floats* sums) {
    for_each_count(tile, strata, run, [&weights, sums](std::size_t i, std::size_t lane, FloatVec count) {
        store(hn::MulAdd(load(weights, lane), count, load(sums[i], lane)), sums[i], lane);
    });
}

void predict_gene(const Strata& strata, const Floats* predictor, std::size_t lane, float* eta) {
    for (const Stratum stratum : strata.strata()) {
        // The last vector runs over into the next stratum, which then overwrites it.
        for_each_group<slope_group>(strata.n_covariates(), [&](std::size_t first, auto size) {
            std::array<FloatVec, size> slope;
            std::array<const float*, size> x;
            for (std::size_t k = 0; k < size; ++k) {
                slope[k] = splat(predictor[1 + first + k][lane]);
                x[k] = strata.centred(first + k);
            }
            const auto start = splat(predictor[0][lane]);
            for (std::size_t row = stratum.begin; row < stratum.end; row += float_step) {
                auto sum = first == 0 ? start : hn::LoadU(FloatTag{}, eta + row);
                for (std::size_t k = 0; k < size; ++k)
                    sum = hn::MulAdd(slope[k], hn::LoadU(FloatTag{}, x[k] + row), sum);
                hn::StoreU(sum, FloatTag{}, eta + row);
            }
        });
        predictor += strata.n_terms();
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(stratum_predictors);
HWY_EXPORT(load_counts);
HWY_EXPORT(observe);
HWY_EXPORT(add_totals);
HWY_EXPORT(add_weighted_counts);
HWY_EXPORT(predict_gene);

std::vector<Floats> stratum_predictors(const Strata& strata, std::span<const Link> links,
                                       std::span<const Doubles> coefficients) {
    std::vector<Floats> predictors(strata.strata().size() * strata.n_terms());
    HWY_DYNAMIC_DISPATCH(stratum_predictors)(strata, links, coefficients.data(), predictors.data());
    return predictors;
}

void load_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run, std::span<Floats> y) {
    HWY_DYNAMIC_DISPATCH(load_counts)(tile, strata, run, y.data());
}

void observe(const RunSource& source, std::span<Floats> y, std::span<Floats> eta) {
    HWY_DYNAMIC_DISPATCH(observe)(source, y.data(), eta.data());
}

std::vector<Doubles> stratum_totals(const CountMatrix::Tile& tile, const Strata& strata) {
    std::vector<Doubles> totals(strata.strata().size());
    for (const Run& run : strata.runs())
        HWY_DYNAMIC_DISPATCH(add_totals)(tile, strata, run, totals[run.stratum]);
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

void add_weighted_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run,
                         const Floats& weights, RunValues& sums) {
    HWY_DYNAMIC_DISPATCH(add_weighted_counts)(tile, strata, run, weights, sums.data());
}

void predict_gene(const Strata& strata, std::span<const Floats> predictors, std::size_t lane,
                  std::span<float> eta) {
    HWY_DYNAMIC_DISPATCH(predict_gene)(strata, predictors.data(), lane, eta.data());
}

}  // namespace spide
#endif
