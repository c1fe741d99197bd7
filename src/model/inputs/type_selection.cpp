#include "model/inputs/type_selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spide/error.hpp"

namespace spide {
namespace {

std::vector<std::uint32_t> types_named(const Cohort& cohort, const std::vector<std::string>& names,
                                       std::string_view option) {
    for (const auto& name : names) {
        if (std::ranges::count(cohort.types, name) == 0) {
            throw InputError(
                fmt::format("{} names the cell type \"{}\", which the cohort lacks. Choose from: {:?}.",
                            option, name, fmt::join(cohort.types, ", ")));
        }
    }
    std::vector<std::uint32_t> types;
    for (std::uint32_t type = 0; type < cohort.types.size(); ++type) {
        if (names.empty() || std::ranges::count(names, cohort.types[type]) > 0) types.push_back(type);
    }
    return types;
}

}  // namespace

TypeSelection select_types(const Cohort& cohort, const FitOptions& options) {
    TypeSelection types{
        types_named(cohort, options.index, "index"), types_named(cohort, options.niche, "niche"), {}};
    for (const auto index : types.index) {
        for (const auto niche : types.niche) {
            if (index != niche) types.pairs.push_back({index, niche});
        }
    }
    if (types.pairs.empty()) {
        throw InputError(
            fmt::format("there is nothing to test: a type is never its own niche, so index and niche must "
                        "hold two different cell types. The cohort has: {:?}.",
                        fmt::join(cohort.types, ", ")));
    }
    return types;
}

void report_progress(const Cohort& cohort, const FitOptions& options, std::uint32_t next) {
    if (!options.on_progress) return;
    std::vector<double> n_cells(cohort.types.size());
    for (const Cell& cell : cohort.cells) ++n_cells[cell.type];
    double done = 0;
    double all = 0;
    for (const std::uint32_t type : select_types(cohort, options).index) {
        done += type < next ? n_cells[type] : 0;
        all += n_cells[type];
    }
    options.on_progress("Fitting", all > 0 ? done / all : 0);
}

}  // namespace spide
