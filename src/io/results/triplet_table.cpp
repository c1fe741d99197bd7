#include "spide/io/triplet_table.hpp"

#include <cmath>

#include "spide/io/csv.hpp"

namespace spide {

void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort, const Fit& fit,
                         std::span<const TripletTest> tests, double fdr) {
    CsvWriter csv(path);
    csv.fields("gene", "index", "niche", "test", "estimate", "se", "t", "df", "p", "q", "called", "status");
    for (const OwnColumn& column : fit.own_columns) csv.field(column.name);
    if (fit.gate == Gate::screened) csv.field("in_family");
    csv.end_row();
    const auto write_rows = [&](std::string_view name, std::span<const TripletTest> rows) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const TripletTest& test = rows[i];
            const TypePair pair = fit.pairs[i % fit.pairs.size()];
            csv.fields(cohort.genes[i / fit.pairs.size()], cohort.types[pair.index], cohort.types[pair.niche],
                       name, test.estimate, test.se, test.t, test.df, test.p, test.q, test.called(fdr),
                       name_of(test.status));
            for (const OwnColumn& column : fit.own_columns) {
                if (column.is_flag && !std::isnan(column.values[i])) {
                    csv.field(column.values[i] != 0);
                } else {
                    csv.field(column.values[i]);
                }
            }
            if (fit.gate == Gate::screened) csv.field(!std::isnan(test.q));
            csv.end_row();
        }
    };
    write_rows("condition", tests);
    write_rows("pooled", test_pooled(fit));
    csv.close();
}

}  // namespace spide
