#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>

#include "spide/data/truth.hpp"
#include "spide/model/testing.hpp"
#include "spide/work/record.hpp"

namespace spide::study {

// A record holds counts, from which every rate is derived exactly. The structs below are runs of floats
// in its arrays, so stores depend on the order of their members. "The pair" is where effects are planted,
// and a gene that a stress scenario gives an effect there counts as planted.

/// Genes by GeneCategory.
using ByCategory = std::array<float, 3>;

/// The array "truth".
struct TruthCounts {
    static constexpr const char* array = "truth";
    ByCategory planted{};
    float flat = 0;
};

/// The array "tests": one for each DfMethod. Counts of genes, by their test of the pair.
struct TestCounts {
    static constexpr const char* array = "tests";
    ByCategory significant{};  ///< Planted, with p < 0.05.
    ByCategory specific{};     ///< Planted, with the largest |t| of their index type at the pair.
    float null_significant = 0;
    float null_tested = 0;
    float untested = 0;
    float failed = 0;
};

/// The array "calls": one for each Combiner, DfMethod and FDR level, the last varying fastest.
struct CallCounts {
    static constexpr const char* array = "calls";
    ByCategory planted{};  ///< On the pair, as are the next two.
    float unplanted = 0;   ///< Flat genes included.
    float flat = 0;
    float null_triplets = 0;  ///< False calls on any triplet.
    float all_triplets = 0;
};

/// The array "other_truth". Records of scoring version 1 lack it, the next and "estimation".
struct OtherTruthCounts {
    static constexpr const char* array = "other_truth";
    ByCategory planted{};  ///< Effects in other pairs.
};

/// The array "other_calls": one for each of "calls".
struct OtherCallCounts {
    static constexpr const char* array = "other_calls";
    ByCategory planted{};   ///< True calls in other pairs.
    float findings = 0;     ///< Genes with a call in an index type where they have an effect.
    float right_leads = 0;  ///< Those whose first-ranked niche is that of an effect.
};

inline constexpr std::size_t n_df_methods = 2;

[[nodiscard]] constexpr std::size_t calls_index(TestOptions options, std::size_t level,
                                                std::size_t n_levels) {
    const auto combiner = static_cast<std::size_t>(options.combine);
    return (combiner * n_df_methods + static_cast<std::size_t>(options.df_method)) * n_levels + level;
}

/// All 0 if the record has no such array.
template <class Counts>
[[nodiscard]] Counts read_counts(const Record& record, std::size_t index) {
    constexpr std::size_t length = sizeof(Counts) / sizeof(float);
    static const std::string name = Counts::array;
    const auto found = record.arrays.find(name);
    if (found == record.arrays.end()) return {};
    const std::vector<float>& values = found->second;
    if (values.size() < (index + 1) * length) throw std::out_of_range("a record's array is too short");
    Counts counts;
    std::memcpy(static_cast<void*>(&counts), &values[index * length], sizeof(Counts));
    return counts;
}

/// Where nothing is planted, this array counts the pair's −log10 p in bins of `null_p_bin` from 0, up to
/// the last that is not empty. Values past `null_p_limit` fall in the bin before it.
[[nodiscard]] const char* null_p_array(DfMethod df_method);
inline constexpr double null_p_bin = 0.05;
inline constexpr double null_p_limit = 30;

/// One of several conditions against the reference.
struct LevelTests {
    std::vector<TripletTest> tests;
    std::vector<double> effects;
};

struct ScoreOptions {
    std::span<const double> fdr;  ///< Ascending.
    bool has_df_methods = true;
    bool keep_statistics = false;       ///< Adds the array "t": each gene's t of the pair.
    std::span<const double> effects{};  ///< As for sum_estimation.
    std::span<const double>
        leads{};  ///< 1 in the rows that the method names as leads. Without them, its ranks decide.
    /// Beside a table of any difference. Their calls count as further triplets', and only they have
    /// estimates.
    std::span<const LevelTests> levels{};
    /// If set, it is shown the tests with the default options, at the usual FDR level.
    std::function<void(std::span<const TripletTest>)> show{};
};

/// Tests a fit in every way, and counts the outcomes against the truth.
[[nodiscard]] Record score_fit(const Fit& fit, const Truth& truth, const ScoreOptions& options);

/// The same for tests that no choice can change: genes × `pairs`, gene after gene.
[[nodiscard]] Record score_tests(std::span<const TypePair> pairs, std::span<const TripletTest> tests,
                                 const Truth& truth, const ScoreOptions& options);

}  // namespace spide::study
