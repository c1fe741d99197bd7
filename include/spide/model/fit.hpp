#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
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
    /// All that Brown's method needs of the correlations of a gene's estimates: Σ brown_covariance over every
    /// two tested triplets, one of the k-th index type and one of the l-th. Each gene has a sum for each l ≤
    /// k, at k(k + 1)/2 + l. Empty where the estimator has none.
    std::vector<double> brown_covariances;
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
    /// If there are no values, every row has this text, or NA for none.
    std::string text = {};
};

/// One patient's own slope on a niche density. Both are NaN where the patient has none.
struct SampleSlope {
    float slope = std::numeric_limits<float>::quiet_NaN();
    float se = std::numeric_limits<float>::quiet_NaN();
};

/// The patients' slopes in those triplets that may come to lead the table.
struct PatientSlopes {
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

    std::vector<std::uint32_t> places = {};  ///< For each triplet, its row of `values`, or none.
    std::vector<SampleSlope> values = {};    ///< Rows of one for each of Cohort::samples.
    /// Cohort::types × samples: the share of an index type's tested triplets that the sample's cells can
    /// give a slope for. It is 1 where none is tested.
    std::vector<float> shares = {};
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

/// How a gene set's mean slope on one niche compares with that of the other genes.
struct SetTest {
    TripletEstimate estimate = TripletEstimate::untested(TripletStatus::not_estimable);
    std::size_t n_genes = 0;  ///< Its members that were tested.
    double p = std::numeric_limits<double>::quiet_NaN();
    double q = p;
    double sigma = p;
};

/// What the estimates of a Fit are.
struct Comparison {
    enum class Kind : std::uint8_t {
        groups,  ///< The tested condition's slope less the reference's.
        level,   ///< The same for one of several conditions.
        any,     ///< Of those, the one with the strongest evidence. Fit::p tests them all at once.
        trend,   ///< The change in slope for each unit of the condition.
        pooled,  ///< The mean slope over all samples.
    };

    Kind kind = Kind::groups;
    std::string contrast = {};  ///< Its name in the tables.
    std::size_t level = 1;      ///< The place of a `level` among the conditions.

    /// As in the `test` column of the tables.
    [[nodiscard]] const char* test() const { return kind == Kind::pooled ? "pooled" : "condition"; }
};

/// What every estimator returns.
struct Fit {
    std::size_t n_genes = 0;
    std::vector<TypePair> pairs;  ///< By index, then by niche.
    std::vector<BandwidthFit>
        bandwidths;  ///< One for each of FitOptions::sigma, or under Gate::own just one.
    Gate gate = Gate::three_level;
    std::vector<double> q = {};  ///< For each triplet, under Gate::own.
    std::vector<OwnColumn> own_columns = {};
    std::vector<double> screen = {};  ///< For each triplet, under Gate::screened.
    std::vector<double> p = {};       ///< For each triplet, where that is not the t-test of its estimate.
    /// Empty unless FitOptions::patient_slopes asks for them and the estimator has them.
    PatientSlopes patient_slopes = {};
    /// By index type. Absent where the estimator looks for none.
    std::optional<std::vector<Programme>> programmes = {};
    /// What a user should know of how these calls were made, in whole sentences.
    std::vector<std::string> warnings = {};
    Comparison comparison = {};
    std::size_t n_labellings =
        0;  ///< The most that a permutation test behind q could use, besides the real one.
    std::vector<SetTest> gene_sets = {};  ///< Cohort::gene_sets × pairs, set after set, if they were tested.
    /// The same genes and pairs under further comparisons: each level, and then the pooled test. They have
    /// the same own columns, and none further.
    std::vector<Fit> further = {};

    /// Null if there is none of that name.
    [[nodiscard]] const OwnColumn* own_column(std::string_view name) const {
        for (const OwnColumn& column : own_columns) {
            if (column.name == name) return &column;
        }
        return nullptr;
    }
};

}  // namespace spide
