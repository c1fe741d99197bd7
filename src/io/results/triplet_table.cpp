#include "spide/io/triplet_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>

#include "numerics/blocks.hpp"
#include "spide/io/csv.hpp"

namespace spide {
namespace {

/// The main table sets the columns.
void write_triplet_header(CsvWriter& csv, const Fit& main) {
    csv.fields("gene", "index", "niche", "test", "estimate", "se", "t", "df", "p", "q", "called", "status");
    for (const OwnColumn& column : main.own_columns) csv.field(column.name);
    if (main.gate == Gate::screened) csv.field("in_family");
    csv.end_row();
}

/// Spelling numbers is most of the work, and many a column repeats the row before.
class NumberColumn {
public:
    void write(double number, CsvRows& csv) {
        if (std::bit_cast<std::uint64_t>(number) == bits_ && size_ > 0) {
            csv.spelled_fields({text_.data(), size_});
            return;
        }
        const std::size_t start = csv.text().size();
        csv.field(number);
        bits_ = std::bit_cast<std::uint64_t>(number);
        size_ = csv.text().copy(text_.data(), text_.size(), start);
    }

private:
    std::uint64_t bits_ = 0;
    std::array<char, 32> text_{};
    std::size_t size_ = 0;
};

class TripletSpeller {
public:
    TripletSpeller(const Cohort& cohort, const Fit& main, double fdr)
        : cohort_(&cohort),
          fdr_(fdr),
          is_screened_(main.gate == Gate::screened),
          own_(main.own_columns.size()) {}

    void write(const TestedTable& table, std::size_t row, CsvRows& csv) {
        const Fit& fit = table.fit;
        const TripletTest& test = table.tests[row];
        const TypePair pair = fit.pairs[row % fit.pairs.size()];
        csv.fields(cohort_->genes[row / fit.pairs.size()], cohort_->types[pair.index],
                   cohort_->types[pair.niche], fit.comparison.test(), test.estimate, test.se, test.t);
        df_.write(test.df, csv);
        csv.field(test.p);
        q_.write(test.q, csv);
        csv.fields(test.called(fdr_), name_of(test.status));
        for (std::size_t i = 0; i < own_.size(); ++i) {
            const OwnColumn& column = fit.own_columns[i];
            if (column.values.empty()) {
                csv.field(column.text.empty() ? std::string_view{"NA"} : column.text);
            } else if (column.is_flag && !std::isnan(column.values[row])) {
                csv.field(column.values[row] != 0);
            } else {
                own_[i].write(column.values[row], csv);
            }
        }
        if (is_screened_) csv.field(!std::isnan(test.q));
        csv.end_row();
    }

private:
    const Cohort* cohort_;
    double fdr_;
    bool is_screened_;
    NumberColumn df_;
    NumberColumn q_;
    std::vector<NumberColumn> own_;
};

}  // namespace

void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort,
                         std::span<const TestedTable> tables, double fdr) {
    constexpr std::size_t block_size = 1024;
    CsvWriter csv(path);
    write_triplet_header(csv, tables[0].fit);
    for (const TestedTable& table : tables) {
        csv.write_blocks(blocks_for(table.tests.size(), block_size), [&](std::size_t block, CsvRows& rows) {
            TripletSpeller speller(cohort, tables[0].fit, fdr);
            const std::size_t end = std::min((block + 1) * block_size, table.tests.size());
            for (std::size_t row = block * block_size; row < end; ++row) speller.write(table, row, rows);
        });
    }
    csv.close();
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
    CsvWriter csv(path);
    write_triplet_header(csv, tables[0].fit);
    TripletSpeller speller(cohort, tables[0].fit, fdr);
    for (const auto& [q, p, table, row] : calls) speller.write(tables[table], row, csv);
    csv.close();
}

}  // namespace spide
