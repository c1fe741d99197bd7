#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spide {

/// The key of all the random numbers of one data set and its fits.
struct Seed {
    std::uint64_t value = 0;
};

/// What a stream is drawn for. The values are part of every data set: never renumber them.
enum class Purpose : std::uint32_t {
    positions = 1,
    potential = 2,
    cell_types = 3,
    library_sizes = 4,
    gene_means = 5,
    sample_intercepts = 6,
    counts = 7,
    rare_counts = 8,
    variance_cells = 9,
    dispersion_cells = 10,
    sample_sizes = 20,
    composition = 21,
    stressed_genes = 22,
    sample_slopes = 23,
    smooth_field = 24,
    toroidal_shift = 30,
    label_permutation = 31,
    effects = 40,
    template_labels = 41,
    thinning = 42,
    gene_levels = 43,
    gene_patterns = 44,
    population_terms = 45,
    module_slopes = 46,
    factor_fields = 47,
    subtypes = 48,
    patches = 49,
    scores = 50,
    covariates = 51,
    spillover = 52,
    outlier = 53,

    image_sds = 100,
    image_residuals = 101,
    image_field = 102,
    image_noise = 103,
    segmentation = 104,
};

/// Random numbers by address: Philox4x32-10 (Salmon et al. 2011) with the key `seed` and the counter
/// (block, subindex, index, purpose). Streams that differ in any argument are independent, so no draw
/// depends on the rank, the thread or the order of the work.
class Stream {
public:
    /// `index` and `subindex` (a gene and a cell, say) must be below 2^32.
    Stream(Seed seed, Purpose purpose, std::size_t index = 0, std::size_t subindex = 0);

    [[nodiscard]] std::uint32_t bits();
    /// Uniform on the open interval (0, 1), with 52 random bits.
    [[nodiscard]] double uniform();
    [[nodiscard]] double uniform(double low, double high) { return low + (high - low) * uniform(); }
    /// Uniform on 0, ..., n - 1.
    [[nodiscard]] std::size_t below(std::size_t n);
    /// Standard normal.
    [[nodiscard]] double normal();
    /// `k` of 0, ..., n - 1 without replacement, ascending; all of them if k >= n.
    [[nodiscard]] std::vector<std::size_t> choose(std::size_t n, std::size_t k);

private:
    Seed seed_;
    std::array<std::uint32_t, 4> counter_;
    std::array<std::uint32_t, 4> block_{};
    std::size_t used_ = 4;
};

}  // namespace spide
