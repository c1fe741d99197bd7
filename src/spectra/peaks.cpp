#include "spide/spectra/peaks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr std::size_t peak_reach = 2;

std::vector<double> smoothed_profile(const std::vector<double>& values) {
    constexpr std::size_t reach = 4;
    constexpr double sd = 2;
    std::array<double, 2 * reach + 1> weights{};
    for (std::size_t k = 0; k < weights.size(); ++k)
        weights[k] = std::exp(-std::pow((static_cast<double>(k) - reach) / sd, 2) / 2);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

    std::vector<double> padded(values.size() + 2 * reach, values.back());
    std::ranges::copy(values, std::fill_n(padded.begin(), reach, values.front()));
    std::vector<double> result(values.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
        const double weight = weights[k] / total;
        for (std::size_t i = 0; i < result.size(); ++i) result[i] += weight * padded[i + k];
    }
    return result;
}

std::vector<double> above_baseline(const std::vector<double>& values) {
    constexpr std::size_t reach = 50;
    std::vector<double> window(values.data(), values.data() + std::min(reach, values.size()));
    std::ranges::sort(window);
    std::vector<double> result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (i > reach) window.erase(std::ranges::lower_bound(window, values[i - reach - 1]));
        if (const std::size_t next = i + reach; next < values.size())
            window.insert(std::ranges::upper_bound(window, values[next]), values[next]);
        result[i] = std::max(0.0, values[i] - quantile_of_sorted(window, 0.5));
    }
    return result;
}

double noise_of(const std::vector<double>& values) {
    const auto n = static_cast<double>(values.size());
    const double drift = (values.back() - values.front()) / (n - 1);
    double sum = 0;
    for (const double value : values) sum += std::abs(value - drift);
    return sum / n;
}

}  // namespace

std::vector<Peak> pick_peaks(std::span<const double> mz, std::span<const float> intensities,
                             const PeakOptions& options) {
    if (mz.size() <= 2 * peak_reach) return {};
    std::vector<double> x(intensities.begin(), intensities.end());
    if (options.smoothing == Smoothing::gaussian) x = smoothed_profile(x);
    if (options.baseline == Baseline::median) x = above_baseline(x);

    const double least = options.snr * noise_of(x);
    std::vector<Peak> peaks;
    for (std::size_t i = peak_reach; i + peak_reach < x.size(); ++i) {
        if (x[i] < least || x[i] <= std::max(x[i - 1], x[i - 2]) || x[i] < std::max(x[i + 1], x[i + 2]))
            continue;
        const double rise = x[i] - x[i - 1];
        const double fall = x[i] - x[i + 1];
        // The lesser, since writers leave out runs of zeros.
        const double spacing = std::min(mz[i] - mz[i - 1], mz[i + 1] - mz[i]);
        peaks.push_back({i, mz[i] + spacing * (rise - fall) / (rise + fall) / 2, x[i]});
    }
    return peaks;
}

double point_spacing(std::span<const double> mz) {
    std::vector<double> gaps;
    for (std::size_t i = 1; i < mz.size(); ++i) {
        if (mz[i] > 0) gaps.push_back(1e6 * (mz[i] - mz[i - 1]) / mz[i]);
    }
    return gaps.size() < 2 * peak_reach ? 0 : median(gaps);
}

}  // namespace spide
