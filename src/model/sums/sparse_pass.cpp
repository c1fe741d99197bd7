#include "model/sums/sparse_pass.hpp"

#include <algorithm>

#include "numerics/blocks.hpp"
#include "numerics/lane_floats.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/sums/sparse_pass.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// Here the lanes hold a row's terms, and not genes: z, then every x², then 1. Each gene has `width` of them
/// in `sums`, of which the first K gain y·d·z, and the rest ((y − μ)² − μ²)·d² times theirs. `factors` has
/// each gene's d = 1 / (1 + ψμ) and its rate.
void add_section(const IndexTerms& terms, const SectionRows& section, const std::array<float, 2>* factors,
                 std::size_t width, Floats* sums) {
    const std::size_t n = terms.n_slopes;
    // The one block of lanes in which both kinds meet.
    const std::size_t mixed = n / tile_width;
    std::vector<Floats> row_terms(width);
    auto* const flat = reinterpret_cast<float*>(row_terms.data());
    flat[3 * n] = 1;
    const std::uint64_t* const starts = terms.counts->counts.starts.data();
    const std::uint32_t* const genes = terms.counts->counts.genes.data();
    const std::uint32_t* const counts = terms.counts->counts.counts.data();
    for (std::size_t row = section.begin; row < section.end; ++row) {
        const float* const x = terms.of_row(row);
        std::copy_n(x, n, flat);
        for (std::size_t k = 0; k < 2 * n; ++k) flat[n + k] = x[k] * x[k];
        const float twice_size = 2 * terms.counts->sizes[row];
        const Floats* const own = row_terms.data();
        for (std::size_t i = starts[row], end = starts[row + 1]; i < end; ++i) {
            const auto [damping, rate] = factors[genes[i]];
            const auto count = static_cast<float>(counts[i]);
            const auto linear = splat(count * damping);
            const auto square = splat(count * damping * damping * (count - twice_size * rate));
            Floats* const sum = sums + genes[i] * width;
            const auto add = [&](std::size_t block, std::size_t lane, FloatVec factor) {
                store(hn::MulAdd(factor, load(own[block], lane), load(sum[block], lane)), sum[block], lane);
            };
            for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
                const auto is_linear = hn::Iota(FloatTag{}, static_cast<float>(lane)) <
                                       splat(static_cast<float>(n % tile_width));
                for (std::size_t block = 0; block < mixed; ++block) add(block, lane, linear);
                add(mixed, lane, hn::IfThenElse(is_linear, linear, square));
                for (std::size_t block = mixed + 1; block < width; ++block) add(block, lane, square);
            }
        }
    }
}

/// Moves the first n sums of a tile's genes to where the lanes hold genes, and leaves 0.
void take_transposed(Floats* by_gene, std::size_t n, Floats* by_sum) {
    const std::size_t width = tiles_for(n);
    const auto places = hn::Iota(IntTag{}, 0) * splat(static_cast<std::int32_t>(width * tile_width));
    for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const float* const first = &by_gene[lane * width + k / tile_width][k % tile_width];
            store(hn::GatherIndex(FloatTag{}, first, places), by_sum[k], lane);
        }
    }
    std::fill_n(by_gene, tile_width * width, Floats{});
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_section);
HWY_EXPORT(take_transposed);

namespace {

struct SparseWorkspace {
    std::vector<Floats> by_gene;
    std::vector<std::array<float, 2>> factors;
    /// For each of a patient's sections and each tile: d times the rate.
    std::vector<Floats> weights;
};

void sum_patient(const IndexTerms& terms, std::size_t patient, SparseWorkspace& workspace,
                 PatientSums& sums) {
    const IndexCounts& index = *terms.counts;
    const std::size_t n_sums = terms.n_slopes + terms.n_directions() + 1;
    const std::size_t width = tiles_for(n_sums);
    auto& [by_gene, factors, weights] = workspace;
    by_gene.resize(index.n_tiles() * tile_width * width);
    factors.resize(index.n_tiles() * tile_width);
    weights.clear();
    const auto [first, end] = index.sections_of(patient);
    for (std::size_t h = first; h < end; ++h) {
        const SectionRows& section = index.sections[h];
        for (std::size_t tile = 0; tile < index.n_tiles(); ++tile) {
            const Floats rate = section.totals[tile] * static_cast<float>(1 / section.size);
            const Floats typical = rate * static_cast<float>(section.squared_size / section.size);
            const Floats damping = Floats::all(1) / (index.psi[tile] * typical + 1);
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                factors[tile * tile_width + lane] = {damping[lane], rate[lane]};
            weights.push_back(damping * rate);
        }
        HWY_DYNAMIC_DISPATCH(add_section)(terms, section, factors.data(), width, by_gene.data());
    }

    std::vector<Floats> squared(end - first);
    Eigen::MatrixXf of_sections(terms.n_directions() + 1, squared.size());
    for (std::size_t h = first; h < end; ++h)
        of_sections.col(static_cast<Eigen::Index>(h - first)) = terms.sections[h].squares;
    for (std::size_t tile = 0; tile < index.n_tiles(); ++tile) {
        const PatientSum own = sums.of(tile, patient);
        // The squares follow the scores.
        HWY_DYNAMIC_DISPATCH(take_transposed)(&by_gene[tile * tile_width * width], n_sums, own.score.data());
        for (std::size_t h = first; h < end; ++h) {
            const Floats& weight = weights[(h - first) * index.n_tiles() + tile];
            own.information += weight * static_cast<float>(terms.sections[h].share);
            own.weight += weight * static_cast<float>(index.sections[h].size);
            squared[h - first] = weight * weight;
        }
        add_product(shared(of_sections), squared.data(), own.squares.data());
    }
}

}  // namespace

PatientSums sums_without_slopes(const IndexTerms& terms) {
    PatientSums sums(terms.counts->n_genes, terms.patients.size(), terms.n_slopes);
    std::vector<SparseWorkspace> workspaces(thread_count());
    parallel_for(terms.patients.size(), [&](std::size_t patient, std::size_t thread) {
        sum_patient(terms, patient, workspaces[thread], sums);
    });
    return sums;
}

}  // namespace spide
#endif
