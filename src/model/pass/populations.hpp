#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numerics/packed.hpp"
#include "spide/data/cohort.hpp"
#include "spide/niche/density.hpp"

namespace spide {

/// The cells of one type in one sample. Within it every model's linear predictor is an intercept plus
/// a slope for each covariate, however wide the design is. Those are the population's *terms*: term 0 is the
/// intercept and term 1 + k the slope of covariate k.
struct Population {
    std::uint32_t sample = 0;
    std::uint32_t type = 0;
    std::size_t begin = 0;  ///< Its rows of Populations.
    std::size_t end = 0;
    std::uint32_t section = 0;  ///< 0 unless the sections are kept apart.

    [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Rows of one population that a pass handles at once: few enough for its buffers to stay in the L1 cache,
/// and for single-precision sums to stay accurate.
struct Chunk {
    static constexpr std::size_t max_size = 128;

    std::size_t population = 0;
    std::size_t begin = 0;
    std::size_t size = 0;
};

/// Whether the tissue sections of a sample share their populations.
enum class Sections { together, apart };

/// The cells that a fit uses, one in each row, sorted by sample and then by type, with their covariates.
class Populations {
public:
    /// `covariates` has a row for each of the cohort's cells, and at least one column.
    /// `cells` are the ones to use.
    Populations(const Cohort& cohort, const NicheDensities& covariates, std::span<const std::uint32_t> cells,
                Sections sections = Sections::together);
    /// Every cell.
    Populations(const Cohort& cohort, const NicheDensities& covariates,
                Sections sections = Sections::together);

    [[nodiscard]] std::size_t n_rows() const { return cells_.size(); }
    [[nodiscard]] std::size_t n_covariates() const { return n_covariates_; }
    [[nodiscard]] std::size_t n_terms() const { return n_covariates_ + 1; }
    /// The pairs of terms, each at packed(a, b).
    [[nodiscard]] std::size_t n_products() const { return packed_size(n_terms()); }

    /// Those that have cells.
    [[nodiscard]] std::span<const Population> all() const { return populations_; }
    /// They cover the rows in order.
    [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }
    /// Each row's cell in the cohort.
    [[nodiscard]] std::span<const std::uint32_t> cells() const { return cells_; }
    [[nodiscard]] std::span<const std::uint32_t> cells(const Chunk& chunk) const {
        return cells().subspan(chunk.begin, chunk.size);
    }

    /// 1, then the row's covariates less their means in its population. The next row's follow.
    [[nodiscard]] const double* terms(std::size_t row) const { return terms_.data() + row * n_terms(); }
    /// The means of the covariates in a population.
    [[nodiscard]] std::span<const double> centres(std::size_t population) const {
        return std::span{centres_}.subspan(population * n_covariates_, n_covariates_);
    }
    /// One covariate for every row, less its population's mean, so that single precision loses nothing to
    /// cancellation. A tile's width of zeros follows the last row, for kernels that work in groups.
    [[nodiscard]] const float* centred(std::size_t covariate) const {
        return centred_.data() + covariate * (n_rows() + tile_width);
    }

private:
    void add_population(const Population& population, const NicheDensities& covariates);

    std::size_t n_covariates_;
    std::vector<std::uint32_t> cells_;
    std::vector<Population> populations_;
    std::vector<Chunk> chunks_;
    std::vector<double> terms_;
    std::vector<double> centres_;
    std::vector<float> centred_;
};

/// The rows of each of the cohort's types.
[[nodiscard]] std::vector<double> type_sizes(const Populations& populations, std::size_t n_types);

}  // namespace spide
