#include "compare/feature_reader.hpp"

#include <algorithm>
#include <numeric>

namespace spide::compare {

bool FeatureReader::read(std::size_t pixel) {
    const bool is_new = reader_.read(pixel);
    if (is_new) {
        hand_on();
        match_axis();
    }
    for (const auto& [first, last] : shared_) {
        const auto points = reader_.intensities().subspan(first, last + 1 - first);
        const float sum = std::accumulate(points.begin(), points.end(), 0.0F);
        const auto strongest = std::ranges::max_element(points);
        std::ranges::fill(points, 0.0F);
        *strongest = sum;
    }
    return is_new;
}

double FeatureReader::value_of(std::size_t feature) {
    auto point = static_cast<std::size_t>(std::ranges::lower_bound(mz_, list_.mz()[feature]) - mz_.begin());
    while (point > 0 && features_[point - 1] == feature) --point;
    double sum = 0;
    for (; point < features_.size() && features_[point] == feature; ++point) sum += values()[point];
    return sum;
}

std::vector<FeatureSums> FeatureReader::finish() && {
    hand_on();
    return std::move(totals_);
}

void FeatureReader::hand_on() {
    const std::span<const double> listed = list_.mz();
    for (std::size_t i = 0; i < features_.size(); ++i) {
        if (features_[i] == MzList::none) continue;
        FeatureSums& total = totals_[features_[i]];
        total.sum += sums_.sums[i];
        total.squares += sums_.squares[i];
        total.count += sums_.counts[i];
        total.offsets += sums_.squares[i] * (mz_[i] - listed[features_[i]]);
    }
}

void FeatureReader::match_axis() {
    mz_.assign(reader_.mz().begin(), reader_.mz().end());
    list_.match(mz_, features_);
    sums_.reset(mz_.size());
    shared_.clear();
    for (std::size_t i = 1; i < features_.size(); ++i) {
        if (features_[i] != features_[i - 1] || features_[i] == MzList::none) continue;
        if (shared_.empty() || shared_.back().second != i - 1) shared_.emplace_back(i - 1, i);
        shared_.back().second = i;
    }
}

}  // namespace spide::compare
