#include "compare/named_ions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/text/spelling.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/spectra/ions.hpp"

namespace spide::compare {

Measurements with_named_ions(std::span<const std::string> names, const Binning& binning, const Sheet& sheet,
                             const Options& options) {
    Measurements measured;
    for (const std::string& name : names) measured.listed.push_back({name});
    std::vector<std::string> unused = sheet.unused_columns;
    const std::set<std::string_view> features(names.begin(), names.end());
    std::erase_if(unused, [&](const std::string& column) { return features.contains(column); });
    if (!unused.empty())
        measured.notes.push_back(
            {fmt::format("These columns of the sheet are not used: {}.", listed(unused))});

    for (const std::string& ion : options.exclude) {
        if (const auto feature = find_ion(names, ion, binning)) {
            measured.listed[*feature].fate = Fate::excluded;
        } else {
            measured.notes.push_back(
                {fmt::format("No feature is {}, or within {} of it, so none is excluded for it.",
                             excerpt(ion), binning.text()),
                 true});
        }
    }
    const auto mark = [&](std::span<const std::string> ions, std::string_view option, Fate fate) {
        for (const std::size_t j : find_ions(names, ions, binning, option)) measured.listed[j].fate = fate;
    };
    mark(options.standards, "--set standards", Fate::standard);
    mark(options.markers, "--markers", Fate::marker);
    mark(options.lowered, "--lowered", Fate::marker);
    for (const std::string& ion : sheet.drawn_from) {
        if (const auto feature = find_ion(names, ion, binning)) measured.listed[*feature].fate = Fate::marker;
    }
    return measured;
}

}  // namespace spide::compare
