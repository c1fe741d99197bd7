#include "spide/io/triplet_table.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "spide/io/csv.hpp"

namespace spide {
namespace {

class TripletWriter {
public:
    /// The main table sets the columns.
    TripletWriter(const std::filesystem::path& path, const Cohort& cohort, const Fit& main, double fdr)
        : csv_(path), cohort_(&cohort), fdr_(fdr), is_screened_(main.gate == Gate::screened) {
        csv_.fields("gene", "index", "niche", "test", "estimate", "se", "t", "df", "p", "q", "called",
                    "status");
        for (const OwnColumn& column : main.own_columns) csv_.field(column.name);
        if (is_screened_) csv_.field("in_family");
        csv_.end_row();
    }

    void write(const TestedTable& table, std::size_t row) {
        const Fit& fit = table.fit;
        const TripletTest& test = table.tests[row];
        const TypePair pair = fit.pairs[row % fit.pairs.size()];
        csv_.fields(cohort_->genes[row / fit.pairs.size()], cohort_->types[pair.index],
                    cohort_->types[pair.niche], fit.comparison.test(), test.estimate, test.se, test.t,
                    test.df, test.p, test.q, test.called(fdr_), name_of(test.status));
        for (const OwnColumn& column : fit.own_columns) {
            if (column.values.empty()) {
                csv_.field(column.text.empty() ? std::string_view{"NA"} : column.text);
            } else if (column.is_flag && !std::isnan(column.values[row])) {
                csv_.field(column.values[row] != 0);
            } else {
                csv_.field(column.values[row]);
            }
        }
        if (is_screened_) csv_.field(!std::isnan(test.q));
        csv_.end_row();
    }

    void close() { csv_.close(); }

private:
    CsvWriter csv_;
    const Cohort* cohort_;
    double fdr_;
    bool is_screened_;
};

}  // namespace

void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort,
                         std::span<const TestedTable> tables, double fdr) {
    TripletWriter writer(path, cohort, tables[0].fit, fdr);
    for (const TestedTable& table : tables) {
        for (std::size_t row = 0; row < table.tests.size(); ++row) writer.write(table, row);
    }
    writer.close();
}

void write_call_table(const std::filesystem::path& path, const Cohort& cohort,
                      std::span<const TestedTable> tables, double fdr) {
    std::vector<std::tuple<double, double, std::size_t, std::size_t>> calls;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        for (std::size_t row = 0; const TripletTest& test : tables[table].tests) {
            if (test.called(fdr)) calls.emplace_back(test.q, test.p, table, row);
            ++row;
        }
    }
    std::ranges::sort(calls);
    TripletWriter writer(path, cohort, tables[0].fit, fdr);
    for (const auto& [q, p, table, row] : calls) writer.write(tables[table], row);
    writer.close();
}

}  // namespace spide
