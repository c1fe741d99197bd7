// Figures of one imaging data set, from the arrays that docs/imaging.md lists.

#include "report/study/pictures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "spide/study/image_settings.hpp"
#include "spide/work/job_id.hpp"

namespace spide::report {
namespace {

// Beyond these, pixels and features are drawn at even steps, and further arms are left out.
constexpr std::size_t max_side = 120;
constexpr std::size_t max_features = 3000;
constexpr std::size_t max_analyses = 12;

constexpr std::array<const char*, 2> conditions{"control", "treated"};

/// A row of the replicate table, with its job's record.
struct Analysis {
    std::size_t row = 0;
    std::string arm;
    std::string label;
    const Record* record = nullptr;
    /// Whether it is the true ROI on the samples that another arm kept, and so has no job of its own.
    bool borrowed = false;

    [[nodiscard]] const std::vector<float>& array(const std::string& name) const {
        return record->arrays.at(name);
    }
    [[nodiscard]] const std::vector<float>& tested(const std::string& name) const {
        return array(borrowed ? "oracle-on-" + name : name);
    }
    /// The sample of best score in a condition, from 0.
    [[nodiscard]] std::size_t best_sample(std::size_t condition) const {
        const std::vector<float>& kept = array("kept");
        return static_cast<std::size_t>(kept.at(condition * kept.size() / 2)) - 1;
    }
    [[nodiscard]] Panel panel(std::string title, decltype(Panel::content) content) const {
        return {std::move(title), std::move(content), {{"method", label}}, arm};
    }
};

class Pictures {
public:
    Pictures(const Scope& scope, const TableView& replicates) : scope_(scope), table_(replicates) {
        std::vector<std::string> axes;
        for (const Outline::Axis& axis : scope.sweep.axes) axes.push_back(axis.name);
        const Results& results = scope.results;
        for (const std::size_t row : select_rows(results, table_, scope.family.name, scope.sweep.name, {})) {
            if (table_.number(row, "replicate") != 1) continue;
            const JobId job = parse_job_id(table_.text(row, "job"));
            if (analyses_.empty()) {
                point_ = keys_of(table_, row, axes);
                image_ = parse_image_parameters(results.study.data_set(*results.study.find(job)).assignments);
            }
            if (keys_of(table_, row, axes) != point_ || analyses_.size() == max_analyses) break;
            const std::string arm = table_.text(row, "method");
            const auto* entry =
                entry_of(scope.family, [&](const auto& key) { return table_.text(row, key); });
            analyses_.push_back({row, arm, entry ? entry_label(*entry) : arm, &results.store.records.at(job),
                                 entry == nullptr});
        }
    }

    void add_to(Section& section) const {
        if (analyses_.empty()) return;
        for (Figure figure : {ion_images(), regions(), overlaps(), volcanoes()}) {
            if (figure.rows.front().panels.empty()) continue;
            figure.title += scope_.suffix();
            figure.setting.insert(
                0, point_.empty() ? "Replicate 1. " : "Replicate 1 at " + describe(point_) + ". ");
            if (analyses_.size() == max_analyses)
                figure.setting += fmt::format(" At most {} arms.", max_analyses);
            figure.square = true;
            section.blocks.emplace_back(std::move(figure));
        }
    }

private:
    /// `value` takes a pixel's place in the record's arrays.
    [[nodiscard]] Heatmap picture(Scale scale, const std::function<double(std::size_t)>& value) const {
        const std::size_t step = (std::max(image_.width, image_.height) - 1) / max_side + 1;
        const auto axis = [&](const char* name, std::size_t length) {
            Axis made{name, name};
            for (std::size_t at = 0; at < length; at += step) made.names.push_back(std::to_string(at + 1));
            for (const std::size_t place :
                 {std::size_t{0}, (made.names.size() - 1) / 2, made.names.size() - 1}) {
                made.ticks.push_back({static_cast<double>(place), made.names[place]});
            }
            return made;
        };
        Heatmap map{axis("x", image_.width), axis("y", image_.height), std::move(scale)};
        for (std::size_t y = 0; y < image_.height; y += step) {
            for (std::size_t x = 0; x < image_.width; x += step)
                map.values.push_back(value(x * image_.height + y));
        }
        return map;
    }

    [[nodiscard]] std::string sample_title(std::size_t condition) const {
        return fmt::format("Sample {}, {}", analyses_.front().best_sample(condition) + 1,
                           conditions.at(condition));
    }

    [[nodiscard]] Figure ion_images() const {
        constexpr std::array roles{"ROI-defining", "null", "differential"};
        const Analysis& first = analyses_.front();
        Figure figure{
            .title = "Ion images",
            .what =
                "One feature that defines the region of interest (ROI), one null feature and one "
                "that treatment changes within the ROI, in a sample of each condition.",
            .how =
                "What the three images of a row have in common is the spatial field that all features "
                "share, which a segmentation may follow instead of the ROI."};
        for (std::size_t condition = 0; condition < conditions.size(); ++condition) {
            figure.rows.push_back({sample_title(condition)});
            for (std::size_t i = 0; i < roles.size(); ++i) {
                const std::size_t start = (condition * roles.size() + i) * image_.width * image_.height;
                const std::string feature = fmt::format("f{}", first.array("ion_features").at(i));
                const auto& values = first.array("ion_images");
                figure.rows.back().panels.push_back(
                    {fmt::format("{}, {}", feature, roles[i]),
                     picture({"Intensity", "intensity"},
                             [&](std::size_t pixel) { return values.at(start + pixel); }),
                     {{"condition", conditions[condition]}, {"feature", feature}}});
            }
        }
        return figure;
    }

    [[nodiscard]] Figure regions() const {
        Figure figure{
            .title = "The true ROI and each arm's",
            .what =
                "Each arm's ROI in its colour, over the true ROI in grey, in the samples of the ion "
                "images.",
            .how =
                "The score after each name is the share of the true ROI that is covered less the share of "
                "the rest: 1 is perfect and 0 is chance.",
            .setting = "In the CSV, 1 is the true ROI alone, 2 the arm's alone, and 3 both."};
        const Scale scale{"ROI", "roi", Scale::Kind::mask};
        const std::vector<float>& truth = analyses_.front().array("true_roi");
        for (std::size_t condition = 0; condition < conditions.size(); ++condition) {
            const std::size_t sample = analyses_.front().best_sample(condition);
            PanelRow row{sample_title(condition)};
            row.panels.push_back({"true ROI",
                                  picture(scale, [&](std::size_t i) { return truth.at(i); }),
                                  {{"method", "truth"}}});
            for (const Analysis& each : analyses_) {
                if (each.borrowed) continue;
                const std::vector<float>& masks = each.array("roi_masks");
                const auto state = [&](std::size_t i) {
                    return truth.at(i) +
                           ((static_cast<unsigned>(masks.at(i)) >> sample & 1U) != 0 ? 2.0 : 0.0);
                };
                row.panels.push_back(
                    each.panel(fmt::format("{}: {:.2f}", each.label, each.array("scores").at(sample)),
                               picture(scale, state)));
            }
            for (Panel& panel : row.panels) panel.keys.emplace_back("condition", conditions[condition]);
            figure.rows.push_back(std::move(row));
        }
        return figure;
    }

    [[nodiscard]] Figure overlaps() const {
        Figure figure{
            .title = "The features behind a segmentation",
            .what =
                "The overlap between the top features of an arm's segmentation in a control sample, "
                "those in a treated sample, and the features that truly define the ROI.",
            .how = "A segmentation that follows the ROI has most of its features in the middle.",
            .rows = {{}}};
        std::vector<std::string> samples;
        for (const Analysis& each : analyses_) {
            const auto n = [&](std::string_view column) { return table_.number(each.row, column); };
            const double all = n("all_three");
            if (std::isnan(all)) continue;
            const double control_treated = n("control_treated") - all;
            const double control_roi = n("control_roi") - all;
            const double treated_roi = n("treated_roi") - all;
            figure.rows[0].panels.push_back(each.panel(
                each.label,
                Venn{{"control", "treated", "ROI-defining"},
                     {n("n_control") - control_treated - control_roi - all,
                      n("n_treated") - control_treated - treated_roi - all, control_treated,
                      n("n_roi") - control_roi - treated_roi - all, control_roi, treated_roi, all}}));
            samples.push_back(
                fmt::format("{} and {} for {}", n("control_sample"), n("treated_sample"), each.label));
        }
        figure.setting = fmt::format("Samples {}.", fmt::join(samples, "; "));
        return figure;
    }

    [[nodiscard]] Figure volcanoes() const {
        const std::size_t step = (image_.n_features - 1) / max_features + 1;
        Figure figure{
            .title = "Volcano plots",
            .what =
                "Each feature's difference in mean within the ROI, treated less control, against its "
                "Benjamini–Hochberg q-value.",
            .how =
                "Features above the dotted line are called; if the null cloud is not centred on 0, the "
                "choice of ROIs has shifted all features at once.",
            .setting = step > 1 ? fmt::format("One feature in {} is drawn.", step) : "",
            .rows = {{}}};
        const double fdr = scope_.results.fdr;
        for (const Analysis& each : analyses_) {
            Plot plot{{"Difference", "estimate"},
                      {.label = "−log₁₀ q", .column = "minus_log10_q", .includes = {0}},
                      {{Mark::cloud, Ink::faint, "null"}, {Mark::cloud, Ink::plain, "differential"}},
                      Guide{fmt::format("FDR {}", fdr), -std::log10(fdr)}};
            for (Series& series : plot.series) series.keys = {{"truth", series.name}};
            for (std::size_t j = 0; j < image_.n_features; j += step) {
                Series& series = plot.series[each.array("true_effect").at(j) != 0 ? 1 : 0];
                series.x.push_back(each.tested("estimate").at(j));
                series.y.push_back(-std::log10(each.tested("q").at(j)));
            }
            figure.rows[0].panels.push_back(each.panel(each.label, std::move(plot)));
        }
        return figure;
    }

    const Scope& scope_;
    const TableView& table_;
    Keys point_;
    ImageParameters image_;
    std::vector<Analysis> analyses_;
};

}  // namespace

void add_pictures(Section& section, const Scope& scope, const TableView& replicates) {
    Pictures(scope, replicates).add_to(section);
}

}  // namespace spide::report
