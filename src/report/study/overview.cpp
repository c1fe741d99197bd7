// What was found, what was asked for, and how much of it is done.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/study/findings.hpp"
#include "report/study/scorecard.hpp"
#include "report/study/sections.hpp"
#include "spide/store/job_counts.hpp"

namespace spide::report {
namespace {

constexpr std::size_t max_listed_values = 12;

Paragraph progress(const Results& results, std::span<const Job> needed) {
    const JobCounts state = count_jobs(results.study, results.store);
    const Outline& outline = results.outline;
    const std::string replicates =
        (outline.min_replicates < outline.replicates ? fmt::format("{} to ", outline.min_replicates) : "") +
        counted(outline.replicates, "replicate");
    if (state.n_done == state.n_jobs()) {
        return {fmt::format("The study is complete: {} at each design point, from seed {}, in {}.",
                            replicates, outline.seed, counted(state.n_done, "job"))};
    }
    std::vector<std::size_t> done(results.study.jobs().size() / outline.replicates);
    for (const Job& job : needed) done[job.task] += results.store.has_result(job.id) ? 1 : 0;
    const auto [fewest, most] = std::ranges::minmax(done);
    return {fmt::format("This report is partial: {}. Each arm has {} of the {} at each design point, from "
                        "seed {}. Figures show what there is.",
                        state.summary(), count_text(fewest, most - fewest), replicates, outline.seed),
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
    if (!family.source.empty()) lines.push_back("from the " + family.source);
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

TextTable families_table(const Results& results, std::span<const Job> needed) {
    std::map<std::string, std::pair<std::size_t, std::size_t>> jobs;
    for (const Job& job : needed) {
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

}  // namespace

Section overview_section(const Results& results) {
    const Agenda agenda = agenda_of(results.study, results.study.jobs(), results.store.records);
    const Paragraph state = progress(results, agenda.needed);
    Section section{"Summary"};
    if (state.is_warning) section.blocks.emplace_back(state);
    for (std::string& text : findings_of(results)) section.blocks.emplace_back(Paragraph{std::move(text)});
    add_scorecards(section, results);
    if (!state.is_warning) section.blocks.emplace_back(state);
    if (std::string text = results.study.precision_summary(results.store.records); !text.empty())
        section.blocks.emplace_back(Paragraph{std::move(text)});
    warn_of_limits(section, results.outline);
    section.blocks.emplace_back(families_table(results, agenda.needed));
    return section;
}

}  // namespace spide::report
