#include "spide/io/fit_tables.hpp"

#include <algorithm>
#include <cmath>

#include "spide/io/csv.hpp"

namespace spide {
namespace {

std::string_view text_or_na(const std::string& text) {
    return text.empty() ? std::string_view{"NA"} : text;
}

/// Of each sample.
std::vector<std::string> condition_fields(const Cohort& cohort) {
    std::vector<std::string> fields(cohort.samples.size());
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = text_or_na(condition_of(cohort, i));
    return fields;
}

/// Calls `visit(number, comparison, programme)`.
template <class Visit>
void for_each_programme(const Analysis& analysis, const Visit& visit) {
    for (std::size_t number = 1; const TestedTable& table : analysis.tables()) {
        if (!table.fit.programmes) continue;
        for (const Programme& programme : *table.fit.programmes)
            visit(number++, table.fit.comparison, programme);
    }
}

}  // namespace

void write_patient_slopes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    const auto conditions = condition_fields(cohort);
    csv.row("gene", "index", "niche", "sample", "condition", "slope", "se");
    for (std::size_t rank = 0; const std::size_t triplet : analysis.leading) {
        const TypePair pair = analysis.pair_of(triplet);
        for (std::size_t i = 0; const SampleSlope& own : analysis.slopes_of(rank++)) {
            csv.row(cohort.genes[analysis.gene_of(triplet)], cohort.types[pair.index],
                    cohort.types[pair.niche], cohort.samples[i].name, conditions[i], own.slope, own.se);
            ++i;
        }
    }
    csv.close();
}

void write_programmes(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    csv.row("programme", "index", "niche", "test", "n_genes", "estimate", "p", "q", "called", "se",
            "contrast");
    for_each_programme(
        analysis, [&](std::size_t number, const Comparison& comparison, const Programme& programme) {
            for (const Programme::Test& test : programme.tests) {
                csv.row(number, cohort.types[programme.index], cohort.types[test.niche], comparison.test(),
                        programme.members.size(), test.estimate, test.p, test.q, test.q <= analysis.fdr,
                        test.se, text_or_na(comparison.contrast));
            }
        });
    csv.close();
}

void write_programme_genes(const std::filesystem::path& path, const Cohort& cohort,
                           const Analysis& analysis) {
    CsvWriter csv(path);
    csv.row("programme", "index", "gene", "loading");
    for_each_programme(
        analysis, [&](std::size_t number, const Comparison& /*comparison*/, const Programme& programme) {
            std::vector<Programme::Member> members = programme.members;
            std::ranges::stable_sort(
                members, {}, [](const Programme::Member& member) { return -std::abs(member.loading); });
            for (const Programme::Member& member : members)
                csv.row(number, cohort.types[programme.index], cohort.genes[member.gene], member.loading);
        });
    csv.close();
}

void write_gene_sets(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    csv.row("set", "index", "niche", "test", "n_genes", "estimate", "p", "q", "called", "se", "contrast",
            "df", "sigma", "status");
    for (const TestedTable& table : analysis.tables()) {
        const Fit& fit = table.fit;
        for (std::size_t row = 0; const SetTest& test : fit.gene_sets) {
            const TypePair pair = fit.pairs[row % fit.pairs.size()];
            csv.row(cohort.gene_sets[row++ / fit.pairs.size()].name, cohort.types[pair.index],
                    cohort.types[pair.niche], fit.comparison.test(), test.n_genes, test.estimate.estimate,
                    test.p, test.q, test.q <= analysis.fdr, test.estimate.se,
                    text_or_na(fit.comparison.contrast), test.estimate.df_between, test.sigma,
                    name_of(test.estimate.status));
        }
    }
    csv.close();
}

void write_dropout(const std::filesystem::path& path, const Cohort& cohort, const Analysis& analysis) {
    CsvWriter csv(path);
    const auto conditions = condition_fields(cohort);
    csv.row("index", "sample", "condition", "n_cells", "status", "p", "follows_condition");
    for (const Dropout& dropout : analysis.dropout) {
        for (std::size_t i = 0; i < cohort.samples.size(); ++i) {
            csv.row(cohort.types[dropout.type], cohort.samples[i].name, conditions[i], dropout.n_cells[i],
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
