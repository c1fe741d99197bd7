#include "study/command/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/text/spelling.hpp"
#include "spide/io/csv.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/stats/multiple_testing.hpp"
#include "study/command/name_column.hpp"

namespace spide::study {
namespace {

/// NaN where missing.
double probability(CsvReader& csv, std::size_t column) {
    const double value = csv.number_or_nan(column);
    if (value < 0 || value > 1) {
        csv.fail(fmt::format("column {} holds {}. It needs a number from 0 to 1, or NA for no test.",
                             excerpt(csv.header()[column]), excerpt(csv.text(column))));
    }
    return value;
}

double not_negative(CsvReader& csv, std::size_t column) {
    const double value = csv.number_or_nan(column);
    if (value < 0) {
        csv.fail(fmt::format("column {} holds {}. It needs a positive number, or NA.",
                             excerpt(csv.header()[column]), excerpt(csv.text(column))));
    }
    return value;
}

bool holds(const CsvReader& csv, std::optional<std::size_t> column, std::string_view word) {
    return column && lower_case(csv.text(*column)) == word;
}

void set_q_by_bh(std::span<TripletTest> tests) {
    std::vector<double> q(tests.size());
    std::ranges::transform(tests, q.begin(), &TripletTest::p);
    adjust_bh(q);
    for (std::size_t i = 0; i < tests.size(); ++i) tests[i].q = q[i];
}

}  // namespace

double CommandOutput::fingerprint() const {
    // Each value has a weight of its own, so that changes do not cancel. Logs keep small p-values apart.
    double sum = 0;
    double weight = 0;
    for (const TripletTest& test : tests) {
        for (const double value : {std::log(test.p), std::log(test.q), test.t, test.estimate, test.se,
                                   static_cast<double>(test.status)}) {
            weight = std::fmod(weight + std::numbers::phi, 1);
            sum += (0.5 + weight) * (std::isnan(value) ? 1 : std::asinh(std::clamp(value, -1e9, 1e9)));
        }
    }
    return sum;
}

CommandOutput read_command_output(const std::filesystem::path& path, std::span<const std::string> genes,
                                  std::span<const std::string> types) {
    if (genes.empty()) throw std::runtime_error("the data set has no genes");
    CommandOutput result;
    auto& [pairs, tests] = result;
    for (std::uint32_t index = 0; index < types.size(); ++index) {
        for (std::uint32_t niche = 0; niche < types.size(); ++niche) pairs.push_back({index, niche});
    }
    tests.assign(genes.size() * pairs.size(), {NAN, NAN, NAN, NAN, NAN, NAN, TripletStatus::not_estimable});

    CsvReader csv(path, {"gene", "index", "niche", "p"});
    const NameColumn gene(csv, "gene", genes);
    const NameColumn index(csv, "index", types);
    const NameColumn niche(csv, "niche", types);
    const std::size_t p = csv.column("p");
    const auto q = csv.find_column("q");
    const auto t = csv.find_column("t");
    const auto estimate = csv.find_column("estimate");
    const auto se = csv.find_column("se");
    const auto df = csv.find_column("df");
    const auto test_name = csv.find_column("test");
    const auto status = csv.find_column("status");

    std::vector<std::size_t> lines(tests.size());
    bool all_have_t = true;
    while (csv.next()) {
        if (holds(csv, test_name, "pooled")) continue;
        const std::size_t first = gene.place() * pairs.size();
        const std::size_t row = first + index.place() * types.size() + niche.place();
        if (lines[row] != 0) {
            csv.fail(fmt::format("this gene, index and niche are also on line {}. Write one row for each.",
                                 lines[row]));
        }
        lines[row] = csv.line();

        TripletTest& test = tests[row];
        test.p = probability(csv, p);
        if (std::isnan(test.p)) {
            if (holds(csv, status, "failed")) test.status = TripletStatus::failed;
            continue;
        }
        test.status = TripletStatus::ok;
        if (q) test.q = probability(csv, *q);
        if (t) test.t = csv.number_or_nan(*t);
        if (estimate) test.estimate = csv.number_or_nan(*estimate);
        if (se) test.se = not_negative(csv, *se);
        test.df = df ? not_negative(csv, *df) : HUGE_VAL;
        all_have_t = all_have_t && !std::isnan(test.t);
    }

    if (!q) set_q_by_bh(tests);
    if (!all_have_t) {
        for (TripletTest& test : tests) test.t = -std::log(test.p);
    }
    return result;
}

}  // namespace spide::study
