// The few lines of results that end a run.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "study/tables/results.hpp"

namespace spide {
namespace {

using namespace study;

using Line = std::vector<std::string>;

struct Mean {
    double sum = 0;
    std::size_t n = 0;

    void add(double value) {
        if (std::isnan(value)) return;
        sum += value;
        ++n;
    }
    [[nodiscard]] double value() const { return sum / static_cast<double>(n); }
};

/// What a line of the summary covers.
struct LineSums {
    std::vector<Range> means{};  ///< For each metric, the lowest and the highest of any design point.
    std::vector<std::size_t> n_values{};
    std::size_t n_jobs = 0;
    std::size_t n_ended = 0;
    std::size_t n_results = 0;

    void add(const RowValues& row, const Case& each, const Results& results) {
        means.resize(row.metrics.size(), {NAN, NAN});
        n_values.resize(row.metrics.size());
        for (std::size_t metric = 0; metric < row.metrics.size(); ++metric) {
            Mean at_point;
            for (const double value : row.metrics[metric]) at_point.add(value);
            means[metric] = {std::fmin(means[metric].min, at_point.value()),
                             std::fmax(means[metric].max, at_point.value())};
            n_values[metric] += at_point.n;
        }
        for (std::size_t replicate = 1; replicate <= results.stop(each).replicates; ++replicate) {
            ++n_jobs;
            n_ended += results.record_or_failure(each.task, replicate) ? 1 : 0;
            n_results += results.record(each.task, replicate) ? 1 : 0;
        }
    }

    [[nodiscard]] std::string text(std::size_t metric) const {
        const std::size_t n = n_values[metric];
        // No result has such a metric, as with recall where nothing is planted.
        if (n == 0 && n_results > 0) return "NA";
        const std::string low = fmt::format("{:.3f}", means[metric].min);
        const std::string high = fmt::format("{:.3f}", means[metric].max);
        const std::string mean = n == 0 ? "NA" : low == high ? low : low + " to " + high;
        return n < n_jobs ? fmt::format("{} (n = {} of {})", mean, n, n_jobs) : mean;
    }
};

/// The first `n_left` columns are set to the left, and the rest to the right.
std::string aligned(const std::vector<Line>& lines, std::size_t n_left) {
    std::vector<std::size_t> widths(lines.front().size());
    for (const Line& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
    }
    std::string text;
    for (const Line& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            text += i < n_left ? fmt::format("  {:<{}}", line[i], widths[i])
                               : fmt::format("  {:>{}}", line[i], widths[i]);
        }
        text += '\n';
    }
    return text;
}

std::string family_headline(std::span<const Case> cases, const Results& results) {
    TableLayout layout = lay_out(cases, &FamilyKind::headline);
    const Family& family = *cases.front().family;
    const Names declared = names_of(layout.spec().keys);
    std::erase_if(layout.keys, [&](std::string_view key) {
        const bool of_simulator = find_parameter(family.kind->domain->data, key) != nullptr;
        if (of_simulator && !find_parameter(family.data_parameters(), key)) return true;
        return !find_name(key, declared) && !is_arm_key(layout, key);
    });

    std::vector<Line> labels;
    std::map<Line, LineSums> sums;
    for (const Source source : layout.sources) {
        for (const RowValues& row : results.all_rows(layout, source)) {
            Line label;
            for (const auto& key : row.keys) label.push_back(key ? to_text(*key) : "");
            if (!sums.contains(label)) labels.push_back(label);
            sums[label].add(row, *source.study_case, results);
        }
    }
    std::erase_if(labels, [&](const Line& label) { return sums[label].n_ended == 0; });
    if (labels.empty()) return {};

    const Names header = joined(layout.keys, layout.metrics);
    std::vector<Line> lines{{header.begin(), header.end()}};
    for (const Line& label : labels) {
        lines.push_back(label);
        for (std::size_t metric = 0; metric < layout.metrics.size(); ++metric)
            lines.back().push_back(sums[label].text(metric));
    }
    const std::string_view remark = layout.spec().name;
    return family.name + (remark.empty() ? "" : fmt::format(" ({})", remark)) + "\n" +
           aligned(lines, layout.keys.size());
}

}  // namespace

std::string Study::headline(const Records& records) const {
    const Results results(*plan_, records);
    std::string text;
    for (std::span<const Case> rest = plan_->cases; !rest.empty();) {
        const auto n_cases =
            static_cast<std::size_t>(std::ranges::count(rest, rest[0].family, &Case::family));
        text += family_headline(rest.first(n_cases), results);
        rest = rest.subspan(n_cases);
    }
    if (text.empty()) return text;
    return fmt::format("Means over replicates at FDR {}, from the lowest design point to the highest:\n{}",
                       usual_fdr, text);
}

}  // namespace spide
