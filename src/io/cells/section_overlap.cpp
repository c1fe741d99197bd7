#include "io/cells/section_overlap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// Fields of view in one frame may overlap by a tenth of each side, which adds 23% to their area.
constexpr double most_overlap = 1.25;

struct Box {
    double left = HUGE_VAL;
    double right = -HUGE_VAL;
    double bottom = HUGE_VAL;
    double top = -HUGE_VAL;

    void add(const Cell& cell) {
        *this = {std::min(left, cell.x), std::max(right, cell.x), std::min(bottom, cell.y),
                 std::max(top, cell.y)};
    }
    [[nodiscard]] double area() const { return (right - left) * (top - bottom); }
};

struct Part {
    Box box;
    std::vector<bool> has_type;
};

/// The cells of one section, split by a column.
class Section {
public:
    void add(const Cell& cell, std::uint32_t label, std::size_t n_types) {
        if (label != label_) {
            const auto [entry, is_new] = places_.try_emplace(label, parts_.size());
            if (is_new) parts_.push_back({{}, std::vector<bool>(n_types)});
            is_stacked_ = is_stacked_ && is_new;
            place_ = entry->second;
            label_ = label;
        }
        whole_.add(cell);
        parts_[place_].box.add(cell);
        parts_[place_].has_type[cell.type] = true;
    }

    [[nodiscard]] std::size_t n_parts() const { return parts_.size(); }
    /// Whether each part's cells came together.
    [[nodiscard]] bool is_stacked() const { return is_stacked_; }

    [[nodiscard]] bool parts_overlap() const {
        double area = 0;
        for (const Part& part : parts_) area += part.box.area();
        return area > most_overlap * whole_.area();
    }

    /// Whether the parts only merge cell types or only divide them, as lineages and subclusters do.
    [[nodiscard]] bool parts_follow_types() const {
        std::set<std::size_t> types;
        std::size_t n_pairs = 0;
        for (const Part& part : parts_) {
            for (std::size_t type = 0; type < part.has_type.size(); ++type) {
                if (!part.has_type[type]) continue;
                types.insert(type);
                ++n_pairs;
            }
        }
        return n_pairs == std::max(types.size(), parts_.size());
    }

private:
    Box whole_;
    std::vector<Part> parts_;
    std::map<std::uint32_t, std::size_t> places_;  ///< For each label, its part's place in `parts_`.
    std::uint32_t label_ = LabelList::missing;     ///< The label of the cell that was added last.
    std::size_t place_ = 0;                        ///< That label's place in `parts_`.
    bool is_stacked_ = true;
};

/// What makes a column a likely one of sections.
enum class Clue : std::uint8_t { name, order };

void check(JoinedColumn field, Clue clue, const Cohort& cohort, std::span<const std::uint32_t> records) {
    std::vector<std::vector<Section>> samples(cohort.samples.size());
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const Cell& cell = cohort.cells[i];
        const std::uint32_t label = field.code(records[i]);
        if (label == LabelList::missing) continue;
        auto& sections = samples[cell.sample];
        if (cell.section >= sections.size()) sections.resize(cell.section + 1);
        sections[cell.section].add(cell, label, cohort.types.size());
        if (clue == Clue::order && !sections[cell.section].is_stacked()) return;
    }
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        for (const Section& section : samples[sample]) {
            if (section.n_parts() < 2 || !section.parts_overlap()) continue;
            if (clue == Clue::order && section.parts_follow_types()) continue;
            throw InputError(fmt::format(
                "{0}: the column {1} splits sample {2} into {3} parts that lie on top of each other. If they "
                "are fields of view, name the slide's coordinates with --obsm (after squidpy, spatial_fov) "
                "or --x-column and --y-column. If they are sections, give --section-column {1}. If they "
                "share their coordinates, {4}.",
                field.source->table.path.string(), excerpt(field.column->name),
                excerpt(cohort.samples[sample].name), section.n_parts(),
                clue == Clue::order ? "name the sections or give --section-column none"
                : folded(field.column->name) == "fov"
                    ? "rename the column or give --section-column none"
                    : "name both the sections and the coordinates, or give --section-column none"));
        }
    }
}

}  // namespace

void refuse_overlapping_parts(const ColumnChoice& choice, const CohortColumns& named, const Cohort& cohort,
                              std::span<const std::uint32_t> records) {
    const CohortColumns& chosen = choice.chosen();
    for (const auto names :
         {possible_section_names(), roles::sample.usual_names, roles::section.usual_names}) {
        for (const std::string_view name : names) {
            if (!named.section.empty() && !named.x.empty() && name != "fov") continue;
            for (const JoinedColumn field : choice.find(name)) {
                if (field.column->name != chosen.sample && field.column->name != chosen.section)
                    check(field, Clue::name, cohort, records);
            }
        }
    }
    if (!named.section.empty()) return;
    for (const JoinedColumn field : choice.labelled()) {
        if (comes_in_blocks(field.n_levels(), records.size())) check(field, Clue::order, cohort, records);
    }
}

void refuse_repeated_ids(const JoinedTables& tables, const Cohort& cohort,
                         std::span<const std::uint32_t> records) {
    std::vector<std::pair<std::size_t, std::uint32_t>> hashes;
    hashes.reserve(records.size());
    for (std::uint32_t i = 0; i < records.size(); ++i) {
        const std::size_t section = std::size_t{cohort.cells[i].sample} << 32U | cohort.cells[i].section;
        if (const std::string& id = tables.ids[records[i]]; !id.empty())
            hashes.emplace_back(std::hash<std::string>{}(id) + section, i);
    }
    std::ranges::sort(hashes);
    for (std::size_t i = 1; i < hashes.size(); ++i) {
        const std::uint32_t record = records[hashes[i].second];
        if (hashes[i].first != hashes[i - 1].first ||
            tables.ids[record] != tables.ids[records[hashes[i - 1].second]])
            continue;
        throw InputError(fmt::format(
            "{}: the id {} occurs more than once in sample {}, so its cells seem to come from several "
            "sections, which would lie on top of each other. Name their column with --section-column, or "
            "give their files one by one. If they share their coordinates, make the ids unique or give "
            "--section-column none.",
            tables.inputs[tables.of_inputs.rows[record]].id_file.string(), excerpt(tables.ids[record]),
            excerpt(cohort.samples[cohort.cells[hashes[i].second].sample].name)));
    }
}

}  // namespace spide
