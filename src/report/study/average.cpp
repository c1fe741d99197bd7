#include "report/study/average.hpp"

#include <algorithm>
#include <cmath>

namespace spide::report {
namespace {

double mean_at_point(const std::pair<const Keys, Average::Point>& entry) {
    return entry.second.estimate.mean;
}

}  // namespace

void Average::add(const Keys& keys, const std::string& where, const Estimate& estimate) {
    if (std::isnan(estimate.mean)) return;
    ++points_.try_emplace(keys, Point{estimate, where}).first->second.uses;
    ++n_uses_;
}

double Average::fewest_replicates() const {
    double fewest = NAN;
    for (const auto& [keys, point] : points_) fewest = std::fmin(fewest, point.estimate.df + 1);
    return fewest;
}

const Average::Point& Average::lowest() const {
    return std::ranges::min_element(points_, {}, mean_at_point)->second;
}

const Average::Point& Average::highest() const {
    return std::ranges::max_element(points_, {}, mean_at_point)->second;
}

Estimate Average::estimate() const {
    double pooled = 0;
    double n_pooled = 0;
    for (const auto& [keys, point] : points_) {
        const Estimate& each = point.estimate;
        if (each.df < 1) continue;
        pooled += each.se * each.se * (each.df + 1);
        ++n_pooled;
    }
    double mean = n_uses_ > 0 ? 0 : NAN;
    double variance = 0;
    double spread = 0;
    for (const auto& [keys, point] : points_) {
        const Estimate& each = point.estimate;
        const double weight = static_cast<double>(point.uses) / static_cast<double>(n_uses_);
        const double part = weight * weight * (each.df < 1 ? pooled / n_pooled : each.se * each.se);
        mean += weight * each.mean;
        variance += part;
        spread += part * part / std::max(each.df, 1.0);
    }
    if (n_pooled == 0) return {mean, NAN, 0};
    return {mean, std::sqrt(variance), variance > 0 ? std::max(variance * variance / spread, 1.0) : 1};
}

const Average::Point* Average::outlier(double level) const {
    const Point* worst = nullptr;
    for (const auto& [keys, point] : points_) {
        if (point.estimate.exceeds(level, points_.size()) &&
            (!worst || point.estimate.mean > worst->estimate.mean))
            worst = &point;
    }
    return worst;
}

bool Average::stays_below(double level) const {
    const Estimate whole = estimate();
    if (whole.se != 0) return Estimate{-whole.mean, whole.se, whole.df}.exceeds(-level);
    return whole.mean + 3 / (fewest_replicates() * static_cast<double>(points_.size())) < level;
}

}  // namespace spide::report
