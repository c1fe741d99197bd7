#include "model/pass/predictors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/predictors.cpp"
#include <hwy/foreach_target.h>

#include "model/pass/predictors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void population_predictors(const Populations& populations, std::span<const Link> links,
                           const Doubles* coefficients, std::size_t first, std::span<Floats> predictors) {
    using Sums = std::array<DoubleVec, tile_width / double_step>;
    auto link = links.begin();
    const std::size_t first_term = first * populations.n_terms();
    const auto linked_sum = [&](std::size_t term) {
        Sums sums;
        sums.fill(splat(0.0));
        for (; link != links.end() && link->to == first_term + term; ++link) {
            for (std::size_t v = 0; v < sums.size(); ++v)
                sums[v] = sums[v] + load(coefficients[link->from], v * double_step);
        }
        return sums;
    };
    for (std::size_t h = first, term = 0; term < predictors.size(); ++h) {
        Floats& at_centre = predictors[term];
        Sums intercept = linked_sum(term++);
        for (const double centre : populations.centres(h)) {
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
    // A pass that goes from tile to tile is back for the next population before these have left the cache.
    for (const std::size_t end = first_term + predictors.size() + populations.n_terms();
         link != links.end() && link->to < end; ++link) {
        hwy::Prefetch(coefficients[link->from].data());
        hwy::Prefetch(coefficients[link->from].data() + tile_width / 2);
    }
}

void load_counts(const CountMatrix::Tile& tile, const Populations& populations, const Chunk& chunk,
                 Floats* y) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_count(tile, populations, chunk, lane,
                       [=](std::size_t row, FloatVec count) { store(count, y[row], lane); });
    }
}

void predict(const ChunkSource& source, Floats* eta) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step)
        predict_rows(
            source, lane, splat(0.0F), [](FloatVec sum) { return sum; }, eta);
}

void predict_gene(const Populations& populations, const Floats* predictor, std::size_t lane, float* eta) {
    for (const Population population : populations.all()) {
        // The last vector runs over into the next population, which then overwrites it.
        for_each_group<slope_group>(populations.n_covariates(), [&](std::size_t first, auto size) {
            std::array<FloatVec, size> slope;
            std::array<const float*, size> x;
            for (std::size_t k = 0; k < size; ++k) {
                slope[k] = splat(predictor[1 + first + k][lane]);
                x[k] = populations.centred(first + k);
            }
            const auto start = splat(predictor[0][lane]);
            for (std::size_t row = population.begin; row < population.end; row += float_step) {
                auto sum = first == 0 ? start : hn::LoadU(FloatTag{}, eta + row);
                for (std::size_t k = 0; k < size; ++k)
                    sum = hn::MulAdd(slope[k], hn::LoadU(FloatTag{}, x[k] + row), sum);
                hn::StoreU(sum, FloatTag{}, eta + row);
            }
        });
        predictor += populations.n_terms();
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(population_predictors);
HWY_EXPORT(load_counts);
HWY_EXPORT(predict);
HWY_EXPORT(predict_gene);

std::vector<Floats> population_predictors(const Populations& populations, std::span<const Link> links,
                                          std::span<const Doubles> coefficients) {
    std::vector<Floats> predictors(populations.all().size() * populations.n_terms());
    population_predictors(populations, links, coefficients, 0, predictors);
    return predictors;
}

void population_predictors(const Populations& populations, std::span<const Link> links,
                           std::span<const Doubles> coefficients, std::size_t first,
                           std::span<Floats> predictors) {
    HWY_DYNAMIC_DISPATCH(population_predictors)(populations, links, coefficients.data(), first, predictors);
}

void load_counts(const CountMatrix::Tile& tile, const Populations& populations, const Chunk& chunk,
                 std::span<Floats> y) {
    HWY_DYNAMIC_DISPATCH(load_counts)(tile, populations, chunk, y.data());
}

void predict(const ChunkSource& source, std::span<Floats> eta) {
    HWY_DYNAMIC_DISPATCH(predict)(source, eta.data());
}

void predict_gene(const Populations& populations, std::span<const Floats> predictors, std::size_t lane,
                  std::span<float> eta) {
    HWY_DYNAMIC_DISPATCH(predict_gene)(populations, predictors.data(), lane, eta.data());
}

}  // namespace spide
#endif
