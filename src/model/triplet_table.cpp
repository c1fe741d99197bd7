#include "spide/model/triplet_table.hpp"

#include "spide/io/csv.hpp"

namespace spide {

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
        case TripletStatus::failed:
            break;
    }
    return "failed";
}

void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort, const Fit& fit,
                         std::span<const TripletTest> tests, double fdr) {
    CsvWriter csv(path);
    csv.fields("gene", "index", "niche", "test", "estimate", "se", "t", "df", "p", "q", "called", "status");
    for (const OwnColumn& column : fit.own_columns) csv.field(column.name);
    csv.end_row();
    for (std::size_t i = 0; i < tests.size(); ++i) {
        const TripletTest& test = tests[i];
        const TypePair pair = fit.pairs[i % fit.pairs.size()];
        csv.fields(cohort.genes[i / fit.pairs.size()], cohort.types[pair.index], cohort.types[pair.niche],
                   "condition", test.estimate, test.se, test.t, test.df, test.p, test.q, test.called(fdr),
                   name_of(test.status));
        for (const OwnColumn& column : fit.own_columns) csv.field(column.values[i]);
        csv.end_row();
    }
    csv.close();
}

}  // namespace spide
