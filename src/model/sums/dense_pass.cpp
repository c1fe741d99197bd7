#include "model/sums/dense_pass.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/sums/dense_pass.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Few enough for the buffers to stay in the L1 cache.
constexpr std::size_t dense_rows = 64;

struct DenseChunk {
    std::array<Floats, dense_rows> residuals;  ///< The counts at first.
    std::array<Floats, dense_rows> weights;    ///< slopes · z at first.
    std::array<Floats, dense_rows> squares;
};

void find_residuals(const SectionModel& model, std::span<const float> sizes, DenseChunk& chunk,
                    SectionSums& sums) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto rate = load(model.rate, lane);
        const auto psi = load(model.psi, lane);
        auto counts = splat(0.0F);
        auto weight = counts;
        auto squares = counts;
        auto poisson_squares = counts;
        auto squared_weights = counts;
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            const auto eta = hn::Clamp(load(chunk.weights[i], lane), splat(-30.0F), splat(30.0F));
            const auto mean = rate * splat(sizes[i]) * exp(eta);
            const auto damping = splat(1.0F) / hn::MulAdd(psi, mean, splat(1.0F));
            const auto count = load(chunk.residuals[i], lane) * damping;
            // Squares of much less would be denormal, and slow.
            const auto own = hn::IfThenElseZero(mean > splat(1e-15F), mean * damping);
            const auto residual = count - own;
            const auto square = residual * residual;
            store(residual, chunk.residuals[i], lane);
            store(own, chunk.weights[i], lane);
            store(square, chunk.squares[i], lane);
            counts += count;
            weight += own;
            squares += square;
            poisson_squares = hn::MulAdd(count, damping, poisson_squares);
            squared_weights = hn::MulAdd(own, own, squared_weights);
        }
        add_to(counts, sums.counts, lane);
        add_to(weight, sums.weight, lane);
        add_to(squares, sums.squares, lane);
        add_to(poisson_squares, sums.poisson_squares, lane);
        add_to(squared_weights, sums.squared_weights, lane);
    }
}

}  // namespace

void sum_section(const IndexTerms& terms, const SectionModel& model, Sandwich sandwich, SectionSums& sums) {
    const std::size_t width = terms.n_directions();
    DenseChunk chunk;
    std::vector<float>& squared = sums.scratch;
    squared.resize(width * dense_rows);
    auto entry = model.entries.begin();
    for (std::size_t first = model.rows.begin; first < model.rows.end; first += dense_rows) {
        const std::size_t n_rows = std::min(dense_rows, model.rows.end - first);
        const SharedMatrix directions{terms.of_row(first), width, n_rows, 1, width};
        std::fill_n(chunk.residuals.begin(), n_rows, Floats{});
        const std::size_t offset = (first - model.rows.begin) * tile_width;
        auto* const counts = reinterpret_cast<float*>(chunk.residuals.data());
        for (; entry != model.entries.end() && entry->place - offset < n_rows * tile_width; ++entry)
            counts[entry->place - offset] = entry->count;
        multiply(directions.top_rows(terms.n_slopes).transposed(), model.slopes.data(), chunk.weights.data());
        find_residuals(model, std::span{terms.counts->sizes}.subspan(first, n_rows), chunk, sums);

        const auto add = [&](const SharedMatrix& matrix, const auto& values, std::vector<Floats>& sum) {
            spide::add_product(matrix.top_rows(sum.size()), values.data(), sum.data());
        };
        add(directions, chunk.residuals, sums.scores);
        add(directions, chunk.weights, sums.weighted);
        if (sandwich == Sandwich::no) continue;
        add(directions, chunk.squares, sums.first_moments);
        for (std::size_t i = 0; i < width * n_rows; ++i) squared[i] = directions.data[i] * directions.data[i];
        add({squared.data(), width, n_rows, 1, width}, chunk.squares, sums.second_moments);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(sum_section);

void sum_section(const IndexTerms& terms, const SectionModel& model, Sandwich sandwich, SectionSums& sums) {
    const std::size_t n_moments = sandwich == Sandwich::yes ? terms.n_directions() : 0;
    sums.counts = sums.weight = sums.squares = sums.poisson_squares = sums.squared_weights = {};
    sums.scores.assign(terms.n_slopes, {});
    sums.weighted.assign(std::max(n_moments, terms.n_slopes), {});
    sums.first_moments.assign(n_moments, {});
    sums.second_moments.assign(n_moments, {});
    HWY_DYNAMIC_DISPATCH(sum_section)(terms, model, sandwich, sums);
}

}  // namespace spide
#endif
