#pragma once

#include <map>
#include <string>
#include <vector>

#include "spide/analysis/analysis.hpp"

/// An analysis in words, for the terminal and the report alike. Users' names are quoted and escaped.
namespace spide {

/// What became of some triplets.
struct TripletCounts {
    std::size_t n_tested = 0;
    std::size_t n_called = 0;
    std::size_t n_failed = 0;
    std::map<TripletStatus, std::size_t> not_tested = {};

    void add(std::span<const TripletTest> tests, double fdr);
    [[nodiscard]] std::size_t n_not_tested() const;
};

/// The conditions, what was not measured, and the numbers of triplets tested and called, a line each.
[[nodiscard]] std::vector<std::string> describe(const Cohort& cohort, const Analysis& analysis);

/// What the reader must know before trusting the results: no test at all, strata with one condition, or
/// dropout that follows the condition.
[[nodiscard]] std::vector<std::string> warnings_of(const Cohort& cohort, const Analysis& analysis);

}  // namespace spide
