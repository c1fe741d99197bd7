#include "spide/io/fit_tables.hpp"

#include <algorithm>
#include <cmath>

#include "spide/io/csv.hpp"

namespace spide {

void write_patient_slopes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    csv.row("gene", "index", "niche", "sample", "condition", "slope", "se");
    for (std::size_t rank = 0; const std::size_t triplet : analysis.leading) {
        const TypePair pair = analysis.pair_of(triplet);
        for (std::size_t i = 0; const SampleSlope& own : analysis.slopes_of(rank++)) {
            const Sample& sample = cohort.samples[i++];
            csv.row(cohort.genes[analysis.gene_of(triplet)], cohort.types[pair.index],
                    cohort.types[pair.niche], sample.name, condition_of(cohort, sample), own.slope, own.se);
        }
    }
    csv.close();
}

void write_programmes(const std::filesystem::path& path, const Cohort& cohort,
                      std::span<const Programme> programmes, double fdr) {
    CsvWriter csv(path);
    csv.row("programme", "index", "niche", "test", "n_genes", "estimate", "p", "q", "called", "se");
    for (std::size_t number = 1; const Programme& programme : programmes) {
        for (const Programme::Test& test : programme.tests) {
            csv.row(number, cohort.types[programme.index], cohort.types[test.niche], "condition",
                    programme.members.size(), test.estimate, test.p, test.q, test.q <= fdr, test.se);
        }
        ++number;
    }
    csv.close();
}

void write_programme_genes(const std::filesystem::path& path, const Cohort& cohort,
                           std::span<const Programme> programmes) {
    CsvWriter csv(path);
    csv.row("programme", "index", "gene", "loading");
    for (std::size_t number = 1; const Programme& programme : programmes) {
        std::vector<Programme::Member> members = programme.members;
        std::ranges::stable_sort(members, {},
                                 [](const Programme::Member& member) { return -std::abs(member.loading); });
        for (const Programme::Member& member : members)
            csv.row(number, cohort.types[programme.index], cohort.genes[member.gene], member.loading);
        ++number;
    }
    csv.close();
}

void write_dropout(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    csv.row("index", "sample", "condition", "n_cells", "status", "p", "follows_condition");
    for (const Dropout& dropout : analysis.dropout) {
        for (std::size_t i = 0; i < cohort.samples.size(); ++i) {
            csv.row(cohort.types[dropout.type], cohort.samples[i].name,
                    condition_of(cohort, cohort.samples[i]), dropout.n_cells[i],
                    name_of(dropout.participation[i]), dropout.p, dropout.follows_condition());
        }
    }
    csv.close();
}

void write_calibration(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis,
                       const Calibration& calibration) {
    constexpr double none = NAN;
    CsvWriter csv(path);
    csv.row("null", "test", "measure", "index", "band", "n", "value", "low", "high", "least", "most",
            "verdict");
    for (const NullResult& null : calibration.nulls) {
        const auto start_row = [&](std::string_view measure, std::string_view index, double band,
                                   std::size_t n, double value, Interval interval) {
            csv.fields(name_of(null.kind), null.is_pooled ? "pooled" : "condition", measure, index, band, n,
                       value, interval.low, interval.high);
        };
        const auto explain = [&](std::string_view measure, std::string_view index, Proportion proportion) {
            start_row(measure, index, none, proportion.total, proportion.share(),
                      judge_calls(proportion, null.call_limit).interval);
            csv.row(none, none, "NA");
        };
        const std::size_t n = null.with_calls.total;
        start_row("any_call", "NA", none, n, null.calls.value, null.calls.interval);
        csv.row(0, null.call_limit, name_of(null.calls.verdict));
        for (double band = 1; const Criterion& spread : null.spread) {
            start_row("rms_z", "NA", band++, n, spread.value, spread.interval);
            csv.row(spread_limits.low, spread_limits.high,
                    std::isnan(spread.value) ? "NA" : name_of(spread.verdict));
        }
        explain("no_test", "NA", {null.n_untested, null.n_untested + n});
        for (std::size_t k = 0; k < null.by_index.size(); ++k)
            explain("any_call_in_index", cohort.types[analysis.dropout[k].type], null.by_index[k]);
    }
    csv.close();
}

}  // namespace spide
