#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spide/analysis/dropout.hpp"
#include "spide/data/conditions.hpp"
#include "spide/model/methods.hpp"
#include "spide/model/testing.hpp"
#include "spide/model/unmeasured.hpp"

namespace spide {

/// All that turns a cohort into tests.
struct Procedure {
    const Method& method;
    FitOptions fit = {};
    TestOptions test = {};
    Seed seed = {};
    bool names_sigma = true;  ///< Whether the user chose it, and so knows its unit.
};

struct AnalysisOptions {
    double fdr = 0.05;
    /// How many triplets are ranked, and keep their patients' slopes.
    std::size_t n_leading = 5000;
};

struct Reach {
    double sigma = 0;
    double n_neighbours = 0;  ///< As typical_neighbours gives them.
};

struct TestedTable {
    const Fit& fit;
    std::span<const TripletTest> tests;
};

/// One cohort's results.
struct Analysis {
    double fdr = 0;
    Fit fit;                                        ///< Without its patient_slopes.
    std::vector<TripletTest> tests;                 ///< genes × Fit::pairs
    std::vector<std::vector<TripletTest>> further;  ///< Likewise, for each of Fit::further.
    /// The places in `tests` of the leading tested triplets: by q, then by p.
    std::vector<std::size_t> leading;
    /// `leading` × samples, triplet after triplet. Empty where the method has none.
    std::vector<SampleSlope> slopes;
    std::vector<Dropout> dropout;  ///< For each index type, in the order of Fit::pairs.
    Unmeasured unmeasured;
    std::vector<Reach> reaches;  ///< For each bandwidth.

    /// The main table, and then the further ones.
    [[nodiscard]] std::vector<TestedTable> tables() const;
    /// The pooled test, if it is a further table.
    [[nodiscard]] std::span<const TripletTest> pooled() const;

    [[nodiscard]] std::size_t gene_of(std::size_t triplet) const { return triplet / fit.pairs.size(); }
    [[nodiscard]] TypePair pair_of(std::size_t triplet) const {
        return fit.pairs[triplet % fit.pairs.size()];
    }
    /// Each sample's slope in the triplet `leading[rank]`.
    [[nodiscard]] std::span<const SampleSlope> slopes_of(std::size_t rank) const {
        const std::size_t n_samples = slopes.size() / leading.size();
        return std::span{slopes}.subspan(rank * n_samples, n_samples);
    }
};

/// Throws InputError for a bandwidth that does not suit the coordinates, and for a design that the method
/// would ignore. It is quick, so call it before any other work.
void check_procedure(const Cohort& cohort, const Procedure& procedure);

/// What `analyse` asks of the method.
[[nodiscard]] FitOptions fit_options_of(const Procedure& procedure, const AnalysisOptions& options);

/// Fits and tests a cohort, and finds who took part. Throws InputError where the procedure does not suit it.
[[nodiscard]] Analysis analyse(const Cohort& cohort, const Procedure& procedure,
                               const AnalysisOptions& options);

/// The pairs of one index type, which are neighbours in Fit::pairs.
struct IndexPairs {
    std::uint32_t type = 0;
    std::size_t first = 0;
    std::size_t size = 0;

    /// One gene's part of something that has an entry for each triplet of the fit.
    [[nodiscard]] auto of(const auto& entries, const Fit& fit, std::size_t gene) const {
        return std::span{entries}.subspan(gene * fit.pairs.size() + first, size);
    }
};

[[nodiscard]] std::vector<IndexPairs> index_pairs(const Fit& fit);

}  // namespace spide
