#include "spide/spectra/ions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spide/error.hpp"

namespace spide {
namespace {

struct NearestIon {
    std::size_t feature = 0;
    double distance = 0;
};

std::optional<NearestIon> nearest_ion(std::span<const std::string> features, double mz) {
    std::optional<NearestIon> nearest;
    for (std::size_t j = 0; j < features.size(); ++j) {
        const auto other = mz_of(features[j]);
        if (other && (!nearest || std::abs(*other - mz) < nearest->distance))
            nearest = {j, std::abs(*other - mz)};
    }
    return nearest;
}

}  // namespace

std::string Binning::text() const {
    return fmt::format("{} {}", tolerance, units == MzUnits::ppm ? "ppm" : "m/z");
}

std::optional<double> mz_of(std::string_view name) {
    const bool has_prefix = name.size() > 1 && name[0] == 'X' && name[1] != '.';
    std::string text(name.substr(has_prefix ? 1 : 0));
    std::ranges::replace(text, ',', '.');
    double mz = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mz);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(mz) || mz <= 0) return {};
    return mz;
}

std::optional<std::size_t> find_ion(std::span<const std::string> features, std::string_view ion,
                                    const Binning& binning) {
    if (const auto same = std::ranges::find(features, ion); same != features.end())
        return same - features.begin();
    const auto mz = mz_of(ion);
    if (!mz) return std::nullopt;
    const auto nearest = nearest_ion(features, *mz);
    if (!nearest || nearest->distance > binning.reach(*mz)) return std::nullopt;
    return nearest->feature;
}

std::vector<std::size_t> find_ions(std::span<const std::string> features, std::span<const std::string> ions,
                                   const Binning& binning, std::string_view option) {
    std::vector<std::size_t> found;
    for (const std::string& ion : ions) {
        if (const auto feature = find_ion(features, ion, binning)) {
            if (std::ranges::count(found, *feature) == 0) found.push_back(*feature);
            continue;
        }
        const auto mz = mz_of(ion);
        const auto nearest = mz ? nearest_ion(features, *mz) : std::nullopt;
        if (!nearest) {
            throw InputError(
                fmt::format("{}: there is no feature {:?}. Name one as the data do, such as {:?}.", option,
                            ion.substr(0, 60), features.front().substr(0, 60)));
        }
        throw InputError(
            fmt::format("{}: no feature lies within {} of {}. The nearest is {}; give that if it is the ion.",
                        option, binning.text(), ion, features[nearest->feature]));
    }
    return found;
}

std::vector<std::string> mz_names(std::span<const double> mz) {
    constexpr int most_decimals = 17;
    std::vector<std::string> names(mz.size());
    for (int decimals = 4; decimals <= most_decimals; ++decimals) {
        std::ranges::transform(mz, names.begin(),
                               [&](double value) { return fmt::format("{:.{}f}", value, decimals); });
        if (std::ranges::adjacent_find(names) == names.end()) break;
    }
    return names;
}

}  // namespace spide
