// How a study was run, and what failed.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/study/sections.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/work/duration_text.hpp"
#include "spide/work/job_id.hpp"

namespace spide::report {
namespace {

/// Of runs and failed jobs; spide status lists them all.
constexpr std::size_t max_listed = 100;

TextTable runs_table(std::span<const StudyRun> runs) {
    TextTable table{.title = "Runs",
                    .headings = {{"Start (UTC) and command"},
                                 {"Version"},
                                 {"SIMD"},
                                 {"Ranks × threads", true},
                                 {"Jobs", true},
                                 {"Time", true}}};
    if (runs.size() > max_listed) table.caption = fmt::format("The last {} of {}.", max_listed, runs.size());
    for (const StudyRun& run : runs.last(std::min(runs.size(), max_listed))) {
        table.rows.push_back({{{run.start + "\n" + run.command},
                               {run.version + "\n" + run.commit},
                               {run.simd},
                               {fmt::format("{} × {}", run.ranks, run.threads)},
                               {std::to_string(run.jobs_done)},
                               {duration_text(run.seconds)}}});
    }
    return table;
}

Block failures(const Results& results) {
    const std::vector<Job> failed = count_jobs(results.study, results.store).failed;
    if (failed.empty()) return Paragraph{"No job failed."};
    TextTable table{
        .title = "Failed jobs",
        .caption = fmt::format("{} failed, and no mean includes them. spide status --all lists them, "
                               "and spide_mpi --replay JOB runs one again.",
                               counted(failed.size(), "job")),
        .headings = {{"Job"}, {"What it is"}, {"Why it failed"}}};
    for (const Job& job : std::span(failed).first(std::min(failed.size(), max_listed))) {
        table.rows.push_back({{{to_string(job.id)},
                               {results.study.label(job)},
                               {results.store.records.at(job.id).error.value_or("")}}});
    }
    return table;
}

void add_gene_outcomes(Section& section, const Results& results) {
    const TableView outcomes(results.store.tables, "gene_outcomes");
    constexpr std::array metrics{"n_untested", "n_failed", "n_not_converged"};
    std::vector<std::string> arms;
    std::vector<std::array<double, metrics.size()>> largest;
    for (std::size_t row = 0; row < outcomes.n_rows(); ++row) {
        const std::size_t arm = place_of(arms, outcomes.text(row, "method"));
        largest.resize(arms.size(), {NAN, NAN, NAN});
        for (std::size_t i = 0; i < metrics.size(); ++i) {
            const double share = outcomes.number(row, metrics[i]) / outcomes.number(row, "n_genes");
            largest[arm][i] = std::fmax(largest[arm][i], share);
        }
    }
    if (arms.empty()) return;

    TextTable table{
        .title = "Genes without a test",
        .caption =
            "The largest share of genes at any design point. Untested and failed genes count "
            "as missed in power and recall, and are left out of type-I error. A gene whose own "
            "fit did not converge is tested at the shared fit.",
        .headings = {{"Arm"}, {"Not tested", true}, {"Fit failed", true}, {"Not converged", true}}};
    for (std::size_t arm = 0; arm < arms.size(); ++arm) {
        table.rows.push_back({{{arms[arm]}}, arms[arm]});
        for (const double share : largest[arm]) {
            table.rows.back().cells.push_back(
                {std::isnan(share) ? "unknown" : fmt::format("{:.3g}%", 100 * share)});
        }
    }
    section.blocks.emplace_back(std::move(table));
}

}  // namespace

Section provenance_section(const Results& results, std::string_view version) {
    Section section{"Provenance and failures", {failures(results)}};
    add_gene_outcomes(section, results);
    section.blocks.emplace_back(runs_table(results.store.runs));
    section.blocks.emplace_back(
        Listing{"The scenario, with its defaults filled in", results.store.scenario().text});
    section.blocks.emplace_back(
        Paragraph{fmt::format("Written by spide {}, and drawn by Plotly.js.", version)});
    return section;
}

}  // namespace spide::report
