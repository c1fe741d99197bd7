#include "spide/analysis/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace spide {
namespace {

/// The first few, with commas between them.
std::string short_list(std::span<const std::string> items) {
    constexpr std::size_t most = 10;
    return fmt::format("{}{}", fmt::join(items.first(std::min(items.size(), most)), ", "),
                       items.size() > most ? fmt::format(" and {} more", items.size() - most) : "");
}

std::string quoted_samples(const Cohort& cohort, std::span<const std::uint32_t> samples) {
    std::vector<std::string> names;
    for (const std::uint32_t i : samples) names.push_back(fmt::format("{:?}", cohort.samples[i].name));
    return short_list(names);
}

std::string group_of(const Cohort& cohort, std::uint32_t sample) {
    const auto groups = condition_groups(cohort);
    return std::ranges::find_if(
               groups,
               [&](const ConditionGroup& group) { return std::ranges::binary_search(group.samples, sample); })
        ->name;
}

std::string describe_conditions(const Cohort& cohort, const Comparison& comparison) {
    if (comparison.kind == Comparison::Kind::pooled)
        return fmt::format("The mean slope of {} samples", cohort.samples.size());
    std::vector<std::string> groups;
    for (const auto& [name, samples] : condition_groups(cohort))
        groups.push_back(fmt::format("{:?} ({} samples)", name, samples.size()));
    if (comparison.kind == Comparison::Kind::trend)
        return fmt::format("A trend in the condition, which is {}", fmt::join(groups, " or "));
    return fmt::format("{} against the reference {}", fmt::join(std::span{groups}.subspan(1), ", "),
                       groups[0]);
}

/// The calls that belong to a programme which is called on the same niche. They are not separate evidence.
void describe_programmes(const Analysis& analysis, std::vector<std::string>& lines) {
    const Fit& fit = analysis.fit;
    if (!fit.programmes) return;
    std::set<std::size_t> calls;
    for (const Programme& programme : *fit.programmes) {
        for (const Programme::Test& test : programme.tests) {
            const auto pair = std::ranges::find(fit.pairs, TypePair{programme.index, test.niche});
            if (!(test.q <= analysis.fdr) || pair == fit.pairs.end()) continue;
            for (const Programme::Member& member : programme.members) {
                const std::size_t triplet =
                    member.gene * fit.pairs.size() + static_cast<std::size_t>(pair - fit.pairs.begin());
                if (analysis.tests[triplet].called(analysis.fdr)) calls.insert(triplet);
            }
        }
    }
    if (calls.empty()) return;
    lines.push_back(
        fmt::format("  {} in programmes: genes that respond together, and may be one finding. "
                    "programme_genes.csv lists them",
                    calls.size()));
}

void describe_further_calls(const Analysis& analysis, std::vector<std::string>& lines) {
    std::size_t n_set_tests = 0;
    std::size_t n_set_calls = 0;
    for (const auto& [fit, tests] : analysis.tables()) {
        for (const SetTest& test : fit.gene_sets) {
            n_set_tests += test.estimate.status == TripletStatus::ok ? 1 : 0;
            n_set_calls += test.q <= analysis.fdr ? 1 : 0;
        }
        if (&fit == &analysis.fit) continue;
        TripletCounts counts;
        counts.add(tests, analysis.fdr);
        lines.push_back(fit.comparison.kind == Comparison::Kind::pooled
                            ? fmt::format("{} called by the pooled test, of the mean slope", counts.n_called)
                            : fmt::format("  {} in {:?}, of {} tested", counts.n_called,
                                          fit.comparison.contrast, counts.n_tested));
    }
    if (std::ranges::any_of(analysis.tables(),
                            [](TestedTable table) { return !table.fit.gene_sets.empty(); }))
        lines.push_back(fmt::format("{} of {} tests of gene sets called", n_set_calls, n_set_tests));
}

void describe_unmeasured(const Cohort& cohort, const Unmeasured& unmeasured,
                         std::vector<std::string>& lines) {
    if (!unmeasured.samples.empty()) {
        lines.push_back(fmt::format("{} of {} samples left out, with no count of any gene: {}",
                                    unmeasured.samples.size(), cohort.samples.size(),
                                    quoted_samples(cohort, unmeasured.samples)));
    }
    if (unmeasured.gaps.empty()) return;
    lines.push_back(fmt::format(
        "{} of {} genes not tested, with more zeros than chance explains; taken as never measured",
        unmeasured.genes().size(), cohort.genes.size()));
    for (const PanelGap& gap : unmeasured.gaps) {
        std::vector<std::string> genes;
        for (const std::size_t gene : gap.genes) genes.push_back(fmt::format("{:?}", cohort.genes[gene]));
        lines.push_back(
            fmt::format("  in {}: {}",
                        gap.kind == GroupKind::stratum
                            ? "the stratum of " + quoted_samples(cohort, gap.samples)
                            : fmt::format("the condition {:?}", group_of(cohort, gap.samples.front())),
                        short_list(genes)));
    }
}

/// The names of the measured samples whose stratum lacks a measured one of another condition.
std::vector<std::string> samples_without_a_match(const Cohort& cohort, const Unmeasured& unmeasured) {
    const auto values = condition_values(cohort, find_sample_column(cohort, condition_column));
    std::vector<std::uint32_t> measured;
    std::map<std::uint32_t, std::set<double>> present;
    for (std::uint32_t i = 0; i < cohort.samples.size(); ++i) {
        if (std::ranges::binary_search(unmeasured.samples, i)) continue;
        measured.push_back(i);
        present[cohort.samples[i].stratum].insert(values[i]);
    }
    std::vector<std::string> names;
    for (const std::uint32_t i : measured) {
        if (present[cohort.samples[i].stratum].size() == 1) names.push_back(cohort.samples[i].name);
    }
    return names;
}

}  // namespace

void TripletCounts::add(std::span<const TripletTest> tests, double fdr) {
    for (const TripletTest& test : tests) {
        if (test.status == TripletStatus::ok) {
            ++n_tested;
            n_called += test.called(fdr) ? 1 : 0;
        } else if (test.status == TripletStatus::failed) {
            ++n_failed;
        } else {
            ++not_tested[test.status];
        }
    }
}

std::size_t TripletCounts::n_not_tested() const {
    std::size_t sum = 0;
    for (const auto& [status, count] : not_tested) sum += count;
    return sum;
}

std::vector<std::string> describe(const Cohort& cohort, const Analysis& analysis) {
    TripletCounts counts;
    counts.add(analysis.tests, analysis.fdr);
    std::vector<std::string> lines{
        fmt::format("{} genes, {} cells, {} cell types: {:?}", cohort.genes.size(), cohort.cells.size(),
                    cohort.types.size(), fmt::join(cohort.types, ", ")),
        describe_conditions(cohort, analysis.fit.comparison)};
    for (const auto [sigma, n_neighbours] : analysis.reaches)
        lines.push_back(
            fmt::format("sigma {} takes in {} neighbours: the median within two sigma", sigma, n_neighbours));
    describe_unmeasured(cohort, analysis.unmeasured, lines);
    lines.push_back(fmt::format("{} triplets: {} tested, {} not tested, {} failed", analysis.tests.size(),
                                counts.n_tested, counts.n_not_tested(), counts.n_failed));
    for (const auto& [status, count] : counts.not_tested)
        lines.push_back(fmt::format("  {} {}", count, name_of(status)));
    for (const BandwidthFit& bandwidth : analysis.fit.bandwidths) {
        if (bandwidth.n_not_converged == 0) continue;
        lines.push_back(fmt::format("{} genes did not converge and are tested at the shared fit",
                                    bandwidth.n_not_converged));
    }
    lines.push_back(fmt::format("{} called at FDR {}", counts.n_called, analysis.fdr));
    describe_programmes(analysis, lines);
    if (!analysis.slopes.empty() && counts.n_called > analysis.leading.size()) {
        lines.push_back(fmt::format("patient_slopes.csv has only the first {} calls; --slopes-for gives more",
                                    analysis.leading.size()));
    }
    describe_further_calls(analysis, lines);
    return lines;
}

std::vector<std::string> warnings_of(const Cohort& cohort, const Analysis& analysis) {
    std::vector<std::string> warnings = analysis.fit.warnings;
    const bool is_pooled = analysis.fit.comparison.kind == Comparison::Kind::pooled;
    if (analysis.leading.empty()) {
        warnings.emplace_back(fmt::format(
            "No triplet could be tested for {}, so the lack of calls says nothing. The column `status` of "
            "triplets.csv gives the reasons.",
            is_pooled ? "a slope" : "a difference between the conditions"));
    }
    if (is_pooled) return warnings;
    if (const auto names = samples_without_a_match(cohort, analysis.unmeasured); !names.empty()) {
        const std::size_t n_measured = cohort.samples.size() - analysis.unmeasured.samples.size();
        warnings.push_back(
            fmt::format("A stratum with only one condition adds nothing to the difference, which therefore "
                        "rests on {} of the {} samples. The others are {:?}.",
                        n_measured - names.size(), n_measured, fmt::join(names, ", ")));
    }
    for (const Dropout& dropout : analysis.dropout) {
        if (!dropout.follows_condition()) continue;
        warnings.push_back(fmt::format(
            "Who is left out follows the condition for the index type {:?}: {} of {} {:?} samples are "
            "usable, against {} of {} {:?} samples (Fisher's exact p = {:.2g}). Any result for this type may "
            "be confounded with its presence.",
            cohort.types[dropout.type], dropout.tested.count, dropout.tested.total, cohort.tested_condition,
            dropout.reference.count, dropout.reference.total, cohort.reference_condition, dropout.p));
    }
    return warnings;
}

}  // namespace spide
