// What was asked for, how much of it is done, and how it was run.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "report/scorecard.hpp"
#include "report/sections.hpp"
#include "spide/runner/tally.hpp"
#include "spide/study/job_id.hpp"

namespace spide::report {
namespace {

/// Of runs and failed jobs; spide status lists them all.
constexpr std::size_t max_listed = 100;
constexpr std::size_t max_listed_values = 12;

Paragraph progress(const Results& results) {
    const Tally state = tally(results.study.jobs(), results.store);
    const std::size_t replicates = results.outline.replicates;
    if (state.n_done == state.n_jobs()) {
        return {fmt::format("The study is complete: {} at each design point, from seed {}, in {}.",
                            counted(replicates, "replicate"), results.outline.seed,
                            counted(state.n_done, "job"))};
    }
    std::vector<std::size_t> done(state.n_jobs() / replicates);
    for (const Job& job : results.study.jobs()) done[job.task] += results.store.has_result(job.id) ? 1 : 0;
    const auto [fewest, most] = std::ranges::minmax(done);
    return {fmt::format("This report is partial: {}. Each arm has {}{} of the {} at each design point, from "
                        "seed {}. Figures show what there is.",
                        state.summary(), fewest < most ? fmt::format("{} to ", fewest) : "", most,
                        counted(replicates, "replicate"), results.outline.seed),
            true};
}

/// The data parameters that every family sets alike.
std::vector<std::string> common_data(const Outline& outline) {
    std::vector<std::string> common = outline.families.front().data;
    for (const Outline::Family& family : outline.families) {
        std::erase_if(common,
                      [&](const std::string& each) { return std::ranges::count(family.data, each) == 0; });
        for (const Outline::Sweep& sweep : family.sweeps) {
            for (const Outline::Axis& axis : sweep.axes) {
                std::erase_if(common,
                              [&](const std::string& each) { return each.starts_with(axis.name + "="); });
            }
        }
    }
    return common;
}

std::string design_text(const Outline::Family& family, std::span<const std::string> common) {
    std::vector<std::string> lines;
    for (const Outline::Sweep& sweep : family.sweeps) {
        std::vector<std::string> axes;
        for (const auto& [name, values, is_option] : sweep.axes) {
            const auto shown = std::span(values).first(std::min(values.size(), max_listed_values));
            axes.push_back(fmt::format("{} {{{}{}}}", name, fmt::join(shown, "; "),
                                       shown.size() < values.size() ? "; …" : ""));
        }
        const std::string prefix = family.sweeps.size() > 1 ? sweep.name + ": " : "";
        lines.push_back(prefix + (axes.empty() ? "one point" : fmt::to_string(fmt::join(axes, " × "))));
    }
    std::vector<std::string> own = family.data;
    std::erase_if(own, [&](const std::string& each) { return std::ranges::count(common, each) > 0; });
    if (!own.empty()) lines.push_back(fmt::format("with {}", fmt::join(own, ", ")));
    return fmt::to_string(fmt::join(lines, "\n"));
}

/// A line for each set of changes, with the arms that have it.
std::string arms_text(const Outline::Family& family) {
    std::vector<std::string> changes;
    std::vector<std::string> lines;
    for (const Outline::Arm& arm : family.arms) {
        const std::size_t line = place_of(changes, describe_changes(arm.changes));
        lines.resize(changes.size());
        lines[line] += (lines[line].empty() ? "" : ", ") + arm.name;
        if (arm.name == arm.method && arm.options.empty()) continue;
        lines[line] +=
            fmt::format(" ({}{}{})", arm.method, arm.options.empty() ? "" : ", ", describe(arm.options));
    }
    for (std::size_t line = 0; line < lines.size(); ++line) {
        if (!changes[line].empty()) lines[line] += " with " + changes[line];
    }
    return fmt::to_string(fmt::join(lines, "\n"));
}

TextTable families_table(const Results& results) {
    std::map<std::string, std::pair<std::size_t, std::size_t>> jobs;
    for (const Job& job : results.study.jobs()) {
        for (const std::string& family : results.study.families(job)) {
            jobs[family].first += results.store.has_result(job.id) ? 1 : 0;
            ++jobs[family].second;
        }
    }
    TextTable table{.title = "What was run",
                    .caption =
                        "Data parameters that are not named have their defaults. A job that several "
                        "families share is run once, and counted in each.",
                    .headings = {{"Family"}, {"Design points"}, {"Arms"}, {"Jobs done", true}}};
    const std::vector<std::string> common = common_data(results.outline);
    if (!common.empty()) table.caption.insert(0, fmt::format("All have {}. ", fmt::join(common, ", ")));
    for (const Outline::Family& family : results.outline.families) {
        const auto [n_done, n_jobs] = jobs[family.name];
        table.rows.push_back(
            {{{family.name == family.kind ? family.name : family.name + "\n(" + family.kind + ")"},
              {design_text(family, common)},
              {arms_text(family)},
              {fmt::format("{} of {}", n_done, n_jobs)}}});
    }
    return table;
}

void warn_of_limits(Section& section, const Outline& outline) {
    std::map<std::string, std::size_t> n_sweeps;
    for (const Outline::Family& family : outline.families) n_sweeps[family.kind] += family.sweeps.size();
    for (const auto& [kind, n] : n_sweeps) {
        if (n <= max_scopes_of_kind) continue;
        section.blocks.emplace_back(
            Paragraph{fmt::format("Only the first {} of the {} sweeps of kind {} have figures. spide export "
                                  "writes the tables of all.",
                                  max_scopes_of_kind, n, kind),
                      true});
    }
}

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
    const std::vector<Job> failed = tally(results.study.jobs(), results.store).failed;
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

Section overview_section(const Results& results) {
    Section section{"Summary", {progress(results)}};
    warn_of_limits(section, results.outline);
    add_scorecards(section, results);
    section.blocks.emplace_back(families_table(results));
    return section;
}

Section provenance_section(const Results& results, std::string_view version) {
    Section section{"Provenance and failures", {failures(results)}};
    add_gene_outcomes(section, results);
    section.blocks.emplace_back(runs_table(results.store.runs));
    section.blocks.emplace_back(Listing{"The scenario, with its defaults filled in", results.store.scenario});
    section.blocks.emplace_back(
        Paragraph{fmt::format("Written by spide {}, and drawn by Plotly.js.", version)});
    return section;
}

}  // namespace spide::report
