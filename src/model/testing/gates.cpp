#include "spide/model/testing.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "numerics/blocks.hpp"
#include "spide/model/evidence.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

/// Sets q to the BH value among `tests`, but no lower than `floor`.
void adjust_family(std::span<TripletTest> tests, double floor, std::vector<double>& scratch) {
    scratch.resize(tests.size());
    std::ranges::transform(tests, scratch.begin(), &TripletTest::p);
    adjust_bh(scratch);
    for (std::size_t i = 0; i < tests.size(); ++i) {
        if (tests[i].status == TripletStatus::ok) tests[i].q = std::max(scratch[i], floor);
    }
}

/// No level's BH values depend on the FDR, so a triplet is called from the largest of its three on.
void gate_three_levels(const Fit& fit, Evidence& evidence) {
    const std::size_t n_indexes = evidence.n_indexes();
    const auto n_directions = static_cast<double>(evidence.directions.size());
    for (CombinedP& direction : evidence.directions) adjust_bh(direction.gene);
    for_blocks(fit.n_genes, genes_per_block, [&](std::size_t begin, std::size_t end) {
        std::vector<double> scratch;
        for (std::size_t g = begin; g < end; ++g) {
            for (CombinedP& direction : evidence.directions) {
                adjust_bh(std::span{direction.index}.subspan(g * n_indexes, n_indexes));
            }
            for (std::size_t k = 0; k < n_indexes; ++k) {
                double passes_at = 1;
                for (const CombinedP& direction : evidence.directions) {
                    const double both = std::max(direction.gene[g], direction.index[g * n_indexes + k]);
                    passes_at = std::min(passes_at, n_directions * both);
                }
                const std::size_t first = evidence.index_starts[k];
                adjust_family(std::span{evidence.triplets}.subspan(g * fit.pairs.size() + first,
                                                                   evidence.index_starts[k + 1] - first),
                              passes_at, scratch);
            }
        }
    });
}

}  // namespace

std::vector<TripletTest> test_triplets(const Fit& fit, const TestOptions& options, double fdr) {
    Evidence evidence = gather_evidence(fit, options);
    if (fit.gate == Gate::own) {
        for (std::size_t i = 0; TripletTest & test : evidence.triplets) {
            if (test.status == TripletStatus::ok) {
                test.q = fit.q.at(i);
                if (!fit.p.empty()) test.p = fit.p.at(i);
            }
            ++i;
        }
    } else if (fit.gate == Gate::screened) {
        set_level(fit, fdr, evidence.triplets);
    } else if (fit.gate == Gate::flat) {
        std::vector<double> scratch;
        adjust_family(evidence.triplets, 0, scratch);
    } else {
        gate_three_levels(fit, evidence);
    }
    return std::move(evidence.triplets);
}

void set_level(const Fit& fit, double fdr, std::span<TripletTest> tests) {
    if (fit.gate != Gate::screened) return;
    std::vector<double> q(tests.size());
    for (std::size_t i = 0; i < tests.size(); ++i) q[i] = fit.screen.at(i) < fdr ? tests[i].p : NAN;
    adjust_bh(q);
    for (std::size_t i = 0; i < tests.size(); ++i) tests[i].q = q[i];
}

std::vector<std::vector<TripletTest>> test_further(const Fit& fit) {
    std::vector<std::vector<TripletTest>> tests(fit.further.size());
    std::ranges::transform(fit.further, tests.begin(),
                           [](const Fit& table) { return test_triplets(table, {}); });
    return tests;
}

std::string_view name_of(TripletStatus status) {
    switch (status) {
        case TripletStatus::ok:
            return "ok";
        case TripletStatus::no_counts:
            return "no_counts";
        case TripletStatus::not_estimable:
            return "not_estimable";
        case TripletStatus::too_few_samples:
            return "too_few_samples";
        case TripletStatus::too_sparse:
            return "too_sparse";
        case TripletStatus::failed:
            break;
    }
    return "failed";
}

}  // namespace spide
