#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// Why a (gene, index, niche) triplet has no test. `failed` is a fit gone wrong; the rest is "not tested".
enum class TripletStatus : std::uint8_t {
    ok,
    no_counts,        ///< The gene has no count to fit.
    not_estimable,    ///< The cohort cannot tell this term from the others, as when a type lacks a condition.
    too_few_samples,  ///< Too few samples have enough cells of the index type.
    too_sparse,       ///< The method leaves out genes that so few cells express.
    failed,           ///< The gene's information matrix is singular, or a value is not finite.
};

/// How a triplet's slope on the niche density differs between the conditions.
/// The numbers are NaN unless the status is ok; a df of infinity means the normal distribution.
struct TripletEstimate {
    double estimate = 0;
    double se = 0;
    double df_between = 0;
    double df_satterthwaite = 0;
    TripletStatus status = TripletStatus::ok;

    [[nodiscard]] static constexpr TripletEstimate untested(TripletStatus why) {
        constexpr double missing = std::numeric_limits<double>::quiet_NaN();
        return {missing, missing, missing, missing, why};
    }
};

/// An estimator's result at one bandwidth.
struct BandwidthFit {
    std::vector<TripletEstimate> triplets;  ///< genes × Fit::pairs, gene after gene
    /// For each gene, the correlations of its estimates: pairs (a, b) with b < a, at a(a − 1)/2 + b.
    /// Empty where the estimator has none.
    std::vector<float> correlations;
    std::vector<double> log_likelihood;  ///< Each gene's, to weigh bandwidths by; empty where there is none.
    std::optional<double> sample_tau2;   ///< The variance of the samples' random intercepts.
    /// Genes whose own fit did not converge, and which are tested at the shared fit instead.
    std::size_t n_not_converged = 0;
};

/// How p-values become calls.
enum class Gate {
    three_level,  ///< BH over genes, then over a gene's index types, then over their niches.
    flat,         ///< One BH over all triplets.
    own,          ///< The estimator gives Fit::q itself, for its one bandwidth.
    screened,     ///< One BH over the triplets whose Fit::screen is below the level, so q depends on that.
};

/// A value for each triplet that only some estimators have. It becomes a column of triplets.csv.
struct OwnColumn {
    std::string name;
    std::vector<double> values;
    bool is_flag = false;  ///< Whether the values are 1 for true and 0 for false.
};

/// One patient's own slope on a niche density. Both are NaN where the patient has none.
struct SampleSlope {
    float slope = std::numeric_limits<float>::quiet_NaN();
    float se = std::numeric_limits<float>::quiet_NaN();
};

/// Genes whose slopes vary together between patients, in one index type.
struct Programme {
    struct Member {
        std::size_t gene = 0;
        double loading = 0;  ///< The gene's slope over the programme's.
    };
    /// How the programme's slope on one niche differs between the conditions.
    struct Test {
        std::uint32_t niche = 0;
        double estimate = 0;
        double se = 0;
        double p = 0;
        double q = 0;  ///< Bonferroni's, over the whole table.
    };

    std::uint32_t index = 0;
    std::vector<Member> members;
    std::vector<Test> tests;
};

/// What every estimator returns.
struct Fit {
    std::size_t n_genes = 0;
    std::vector<TypePair> pairs;           ///< By index, then by niche.
    std::vector<BandwidthFit> bandwidths;  ///< One for each of FitOptions::sigma.
    Gate gate = Gate::three_level;
    std::vector<double> q = {};  ///< For each triplet, under Gate::own.
    std::vector<OwnColumn> own_columns = {};
    std::vector<double> screen = {};  ///< For each triplet, under Gate::screened.
    /// Each triplet's mean slope over all samples, where the estimator tests that too.
    std::vector<TripletEstimate> pooled = {};
    /// triplets × Cohort::samples, triplet after triplet. Empty unless FitOptions::patient_slopes is set and
    /// the estimator has them.
    std::vector<SampleSlope> patient_slopes = {};
    /// By index type. Absent where the estimator looks for none.
    std::optional<std::vector<Programme>> programmes = {};
    /// What a user should know of how these calls were made, in whole sentences.
    std::vector<std::string> warnings = {};
};

}  // namespace spide
