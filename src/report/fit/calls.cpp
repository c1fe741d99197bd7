// The section in which the reader finds a cohort's calls, and any gene.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "report/fit/sections.hpp"
#include "spide/analysis/methods_text.hpp"

namespace spide::report {
namespace {

// With these limits and those of the tissue, a page stays under 25 MB, of which 9 are the plotting library.
constexpr std::size_t max_explored_calls = 10'000;
constexpr std::size_t max_explored_genes = 25'000;
constexpr std::size_t max_picture_bytes = 8'000'000;
/// Besides the calls, so many of the other leading triplets have pictures.
constexpr std::size_t n_uncalled_pictures = 20;

/// A row of one of an analysis's tables.
struct Listed {
    const TestedTable* table;
    std::size_t triplet;

    [[nodiscard]] const TripletTest& test() const { return table->tests[triplet]; }
    /// The least is the strongest. `slopes` gives no q outside its screen.
    [[nodiscard]] std::pair<double, double> rank() const {
        return {std::fmin(test().q, 2), std::fmin(test().p, 2)};
    }
    /// NaN if the method has no such column.
    [[nodiscard]] double own(std::string_view name) const {
        const OwnColumn* const column = table->fit.own_column(name);
        return column ? column->values[triplet] : NAN;
    }
};

std::vector<Listed> all_calls(std::span<const TestedTable> tables, double fdr) {
    std::vector<Listed> calls;
    for (const TestedTable& table : tables) {
        for (std::size_t triplet = 0; triplet < table.tests.size(); ++triplet) {
            if (table.tests[triplet].called(fdr)) calls.push_back({&table, triplet});
        }
    }
    std::ranges::stable_sort(calls, {}, &Listed::rank);
    return calls;
}

/// The strongest row of each gene that has none of this table among the listed.
std::vector<Listed> other_genes(const TestedTable& table, std::span<const Listed> listed) {
    const std::size_t n_pairs = table.fit.pairs.size();
    std::vector<bool> is_listed(table.fit.n_genes);
    for (const Listed& row : listed) {
        if (row.table == &table) is_listed[row.triplet / n_pairs] = true;
    }
    std::vector<Listed> rows;
    for (std::size_t first = 0; first < table.tests.size(); first += n_pairs) {
        if (is_listed[first / n_pairs]) continue;
        Listed best{&table, first};
        for (Listed row = best; ++row.triplet < first + n_pairs;) {
            if (row.rank() < best.rank()) best = row;
        }
        rows.push_back(best);
    }
    std::ranges::stable_sort(rows, {}, &Listed::rank);
    return rows;
}

std::string brief_number(double number) {
    return std::isnan(number) ? "" : fmt::format("{:.3g}", number);
}

struct ListedColumn {
    TripletExplorer::Column column;
    std::function<std::string(const Listed&)> text;
};

std::vector<ListedColumn> listed_columns(const Cohort& cohort, const Analysis& analysis) {
    std::vector<ListedColumn> columns{
        {{"Gene"}, [&](const Listed& row) { return cohort.genes[analysis.gene_of(row.triplet)]; }},
        {{"Index"}, [&](const Listed& row) { return cohort.types[analysis.pair_of(row.triplet).index]; }},
        {{"Niche"}, [&](const Listed& row) { return cohort.types[analysis.pair_of(row.triplet).niche]; }}};
    const auto add_number = [&](const char* heading, double TripletTest::*number) {
        columns.push_back(
            {{heading, true}, [=](const Listed& row) { return brief_number(row.test().*number); }});
    };
    const auto add_own = [&](const char* heading, std::string_view name) {
        const OwnColumn* const own = analysis.fit.own_column(name);
        if (!own) return;
        columns.push_back(
            {{heading, !own->is_flag}, [=](const Listed& row) {
                 return !own->is_flag ? brief_number(row.own(name)) : row.own(name) == 1 ? "yes" : "no";
             }});
    };
    if (!analysis.further.empty()) {
        columns.push_back({{"Test"}, [](const Listed& row) {
                               const Comparison& comparison = row.table->fit.comparison;
                               return comparison.contrast.empty() ? comparison.test() : comparison.contrast;
                           }});
    }
    add_number("Estimate", &TripletTest::estimate);
    add_number("SE", &TripletTest::se);
    add_own("Fold change", "fold_change");
    add_number("p", &TripletTest::p);
    add_number("q", &TripletTest::q);
    columns.push_back({{"Called"}, [&](const Listed& row) {
                           if (row.test().status != TripletStatus::ok) return "not tested";
                           return row.test().called(analysis.fdr) ? "yes" : "no";
                       }});
    if (analysis.reaches.size() > 1) add_own("Sigma", "sigma");
    add_own("Lead niche", "lead");
    add_own("Spillover possible", "spillover_possible");
    return columns;
}

/// Gives the rows their pictures in turn, for as long as the page has room. Returns the calls that have none.
std::size_t add_pictures(const Cohort& cohort, const Analysis& analysis, const ShownTissue& shown,
                         std::span<const Listed> listed, TripletExplorer& explorer) {
    std::map<WantedPicture, std::size_t> places;
    std::vector<WantedPicture> wanted;
    std::size_t n_bytes = 0;
    std::size_t n_calls_without = 0;
    for (std::size_t i = 0, n_uncalled = 0; i < listed.size(); ++i) {
        TripletExplorer::Row& row = explorer.rows[i];
        if (listed[i].test().status != TripletStatus::ok ||
            (!row.is_called && ++n_uncalled > n_uncalled_pictures))
            break;
        const double sigma = listed[i].own("sigma");
        const WantedPicture picture{listed[i].triplet, std::isnan(sigma) ? analysis.reaches[0].sigma : sigma};
        if (!places.contains(picture)) {
            n_bytes += picture_bytes(shown, analysis.pair_of(picture.triplet).index);
            if (n_bytes > max_picture_bytes) {
                n_calls_without += row.is_called ? 1 : 0;
                continue;
            }
            places[picture] = wanted.size();
            wanted.push_back(picture);
        }
        row.picture = places[picture];
    }
    explorer.pictures = triplet_pictures(cohort, analysis, shown, wanted);
    return n_calls_without;
}

TripletExplorer explorer_of(const Cohort& cohort, const Analysis& analysis, const ShownTissue& shown) {
    const std::vector<TestedTable> tables = analysis.tables();
    TripletExplorer explorer{fmt::format(
        "The table has the calls, and the strongest triplet of every other gene; triplets.csv has all "
        "tests. The estimate is {}.",
        meaning_of_estimate(cohort, analysis.fit.comparison))};
    if (analysis.fit.own_column("lead")) {
        explorer.caption +=
            " The lead niche explains the gene best. Spillover is possible where another type expresses the "
            "gene over twice as highly, so that its transcripts may have leaked in.";
    }
    std::vector<Listed> listed;
    const auto list = [&](std::span<const Listed> rows, std::size_t most, std::string_view kind) {
        if (rows.size() > most)
            explorer.caption += fmt::format(" Only the first {} of {} {} are here.", most, rows.size(), kind);
        std::ranges::copy(rows.first(std::min(rows.size(), most)), std::back_inserter(listed));
    };
    list(all_calls(tables, analysis.fdr), max_explored_calls, "calls");
    list(other_genes(tables[0], listed), max_explored_genes, "other genes");

    const auto columns = listed_columns(cohort, analysis);
    for (const ListedColumn& column : columns) explorer.columns.push_back(column.column);
    for (const Listed& row : listed) {
        explorer.rows.push_back({{}, row.test().called(analysis.fdr)});
        for (const ListedColumn& column : columns) explorer.rows.back().cells.push_back(column.text(row));
    }
    if (const std::size_t n = add_pictures(cohort, analysis, shown, listed, explorer); n > 0)
        explorer.caption += fmt::format(" The page has no room for pictures of the weakest {} calls.", n);
    for (const ConditionGroup& group : shown.groups) {
        std::vector<std::string>& names = explorer.patients.emplace_back();
        for (const std::uint32_t i : group.samples) names.push_back(cohort.samples[i].name);
    }
    return explorer;
}

Figure grid_of_calls(const Cohort& cohort, const Analysis& analysis) {
    const std::size_t n_types = cohort.types.size();
    Heatmap grid{{.label = "Niche type", .column = "niche", .names = cohort.types},
                 {.label = "Index type", .column = "index", .names = cohort.types},
                 {"Calls", "calls"},
                 std::vector<double>(n_types * n_types, NAN)};
    for (std::size_t triplet = 0; triplet < analysis.tests.size(); ++triplet) {
        if (analysis.tests[triplet].status != TripletStatus::ok) continue;
        const TypePair pair = analysis.pair_of(triplet);
        double& n_calls = grid.values[pair.index * n_types + pair.niche];
        n_calls = std::fmax(n_calls, 0) + (analysis.tests[triplet].called(analysis.fdr) ? 1 : 0);
    }
    return {.title = "Calls by pair of types",
            .what = "The genes that are called in each index type, on the density of each niche type.",
            .how =
                "A blank pair was not tested. Common types have more power, so few calls need not mean few "
                "effects.",
            .rows = {{"", {{"", std::move(grid)}}}}};
}

}  // namespace

Section calls_section(const Cohort& cohort, const Analysis& analysis, const ShownTissue& shown) {
    Section section{"Calls"};
    if (analysis.leading.empty()) return section;
    section.blocks.emplace_back(explorer_of(cohort, analysis, shown));
    if (analysis.tests[analysis.leading[0]].called(analysis.fdr))
        section.blocks.emplace_back(grid_of_calls(cohort, analysis));
    return section;
}

}  // namespace spide::report
