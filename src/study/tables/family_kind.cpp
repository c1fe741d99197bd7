#include "study/tables/family_kind.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "study/cohort/kinds.hpp"
#include "study/image/kinds.hpp"
#include "study/means/kinds.hpp"

namespace spide::study {
namespace {

const Value& required(const Row& row, std::string_view name) {
    const Value* value = row.find(name);
    if (!value) throw std::logic_error("a table reads the unknown key " + std::string(name));
    return *value;
}

bool may_have_targets(const TableSpec& table) {
    return table.shape == TableShape::summary && !table.name.ends_with("timing");
}

}  // namespace

Names FamilyKind::target_metrics() const {
    Names names;
    for (const TableSpec& table : tables) {
        if (may_have_targets(table)) names = joined(names, names_of(table.metrics));
    }
    return names;
}

const TableSpec* FamilyKind::table_of_target(std::string_view metric) const {
    const auto found = std::ranges::find_if(tables, [&](const TableSpec& table) {
        return may_have_targets(table) && std::ranges::count(table.metrics, metric, &Metric::name) > 0;
    });
    return found == tables.end() ? nullptr : &*found;
}

std::span<const FamilyKind> family_kinds() {
    static const std::vector<FamilyKind> kinds = [] {
        std::vector<FamilyKind> all;
        for (const auto kinds_of_domain : {cohort_kinds, image_kinds, means_kinds}) {
            std::ranges::move(kinds_of_domain(), std::back_inserter(all));
        }
        return all;
    }();
    return kinds;
}

std::vector<const Domain*> domains() {
    std::vector<const Domain*> all;
    for (const FamilyKind& kind : family_kinds()) {
        if (std::ranges::find(all, kind.domain) == all.end()) all.push_back(kind.domain);
    }
    return all;
}

const Value* Row::find(std::string_view name) const {
    for (const auto& [key, value] : chosen) {
        if (key == name) return &value;
    }
    if (const auto found = settings->find(name); found != settings->end()) return &found->second;
    for (const Parameters parameters : {task->data_parameters(), task->domain->options}) {
        if (const Parameter* parameter = find_parameter(parameters, name)) return &parameter->default_value;
    }
    return nullptr;
}

double Row::number(std::string_view name) const {
    return std::get<double>(required(*this, name));
}

const std::string& Row::text(std::string_view name) const {
    return std::get<std::string>(required(*this, name));
}

std::size_t Row::fdr_index() const {
    const double level = find("fdr") ? number("fdr") : usual_fdr;
    return static_cast<std::size_t>(std::ranges::find(task->fdr, level) - task->fdr.begin());
}

Key fdr_key() {
    return {"fdr",
            [](const Row& row) { return std::vector<Value>(row.fdr_levels.begin(), row.fdr_levels.end()); }};
}

}  // namespace spide::study
