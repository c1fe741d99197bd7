#include "spide/segment/kmeans.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace spide {
namespace {

constexpr int max_iterations = 10;
/// Every move lowers the sum of squares, so only rounding could keep the quick sweeps going this long.
constexpr std::size_t max_quick_sweeps = 1000;

class HartiganWong {
public:
    HartiganWong(const Coordinates& points, std::span<const std::size_t> starts)
        : n_points_(points.front().size()),
          n_dimensions_(points.size()),
          points_(n_points_ * n_dimensions_),
          clusters_(starts.size()),
          labels_(n_points_),
          runners_up_(n_points_) {
        for (std::size_t i = 0; i < n_points_; ++i) {
            for (std::size_t d = 0; d < n_dimensions_; ++d) points_[i * n_dimensions_ + d] = points[d][i];
        }
        for (std::size_t c = 0; c < starts.size(); ++c) {
            clusters_[c].mean.assign(point(starts[c]), point(starts[c]) + n_dimensions_);
            clusters_[c].live_until = n_points_ + 1;
        }
        for (std::size_t i = 0; i < n_points_; ++i) assign_to_nearest(i);
        for (std::size_t i = 0; i < n_points_; ++i) update(clusters_[labels_[i]], i, +1);
    }

    Labels run() && {
        for (int iteration = 0; iteration < max_iterations; ++iteration) {
            if (!sweep_all_clusters()) break;
            sweep_runners_up();
            // With two clusters the runner-up is the only choice, so nothing is left to try.
            if (clusters_.size() == 2) break;
        }
        return std::move(labels_);
    }

private:
    struct Cluster {
        std::vector<double> mean;
        double size = 0;
        /// A point's squared distance times these is what the sum of squares gains when it joins, and
        /// loses when it leaves.
        double join_factor = 0;
        double leave_factor = 0;
        /// The step of the full sweeps from which the cluster no longer counts as recently changed.
        std::size_t live_until = 0;
        /// The same for the quick sweeps.
        std::size_t fresh_until = 0;
    };

    [[nodiscard]] const double* point(std::size_t i) const { return &points_[i * n_dimensions_]; }

    [[nodiscard]] double square(std::size_t i, const Cluster& cluster) const {
        const double* x = point(i);
        double sum = 0;
        for (std::size_t d = 0; d < n_dimensions_; ++d) {
            sum += (x[d] - cluster.mean[d]) * (x[d] - cluster.mean[d]);
        }
        return sum;
    }
    [[nodiscard]] double join_cost(std::size_t i, const Cluster& to) const {
        return square(i, to) * to.join_factor;
    }
    [[nodiscard]] double leave_gain(std::size_t i, const Cluster& from) const {
        return square(i, from) * from.leave_factor;
    }

    void assign_to_nearest(std::size_t i) {
        double least = std::numeric_limits<double>::infinity();
        double second = least;
        for (Label c = 0; c < clusters_.size(); ++c) {
            const double distance = square(i, clusters_[c]);
            if (distance < least) {
                second = std::exchange(least, distance);
                runners_up_[i] = std::exchange(labels_[i], c);
            } else if (distance < second) {
                second = distance;
                runners_up_[i] = c;
            }
        }
    }

    /// Adds point i to the cluster (`sign` +1) or takes it out (-1).
    void update(Cluster& cluster, std::size_t i, double sign) const {
        const double size = cluster.size + sign;
        for (std::size_t d = 0; d < n_dimensions_; ++d) {
            cluster.mean[d] = (cluster.mean[d] * cluster.size + sign * point(i)[d]) / size;
        }
        cluster.size = size;
        cluster.join_factor = size / (size + 1);
        // No move gains less than nothing, so a cluster keeps its last point.
        cluster.leave_factor = size > 1 ? size / (size - 1) : 0;
    }

    void move_to_runner_up(std::size_t i) {
        update(clusters_[labels_[i]], i, -1);
        update(clusters_[runners_up_[i]], i, +1);
        std::swap(labels_[i], runners_up_[i]);
        n_unmoved_ = 0;
    }

    /// Offers each point every cluster that could have become better for it. Returns false once all
    /// the points in a row have stayed.
    bool sweep_all_clusters() {
        for (std::size_t i = 0; i < n_points_; ++i) {
            ++step_;
            ++n_unmoved_;
            Cluster& from = clusters_[labels_[i]];
            if (from.size > 1) {
                const Label runner_up = runners_up_[i];
                double least = join_cost(i, clusters_[runner_up]);
                for (Label c = 0; c < clusters_.size(); ++c) {
                    if (c == labels_[i] || c == runner_up) continue;
                    if (step_ >= from.live_until && step_ >= clusters_[c].live_until) continue;
                    if (const double cost = join_cost(i, clusters_[c]); cost < least) {
                        least = cost;
                        runners_up_[i] = c;
                    }
                }
                if (least < leave_gain(i, from)) {
                    from.live_until = clusters_[runners_up_[i]].live_until = step_ + n_points_;
                    move_to_runner_up(i);
                }
            }
            if (n_unmoved_ == n_points_) return false;
        }
        return true;
    }

    /// Offers each point its runner-up alone, until all the points in a row have stayed.
    void sweep_runners_up() {
        std::size_t end = n_points_;
        for (auto& cluster : clusters_) cluster.fresh_until = end;
        for (std::size_t step = 0, i = 0; step < std::min(end, max_quick_sweeps * n_points_); ++step) {
            Cluster& from = clusters_[labels_[i]];
            Cluster& to = clusters_[runners_up_[i]];
            if (step < std::max(from.fresh_until, to.fresh_until) && join_cost(i, to) < leave_gain(i, from)) {
                end = from.fresh_until = to.fresh_until = step + n_points_;
                from.live_until = to.live_until = step_ + n_points_ + 1;
                move_to_runner_up(i);
            }
            if (++i == n_points_) i = 0;
        }
    }

    std::size_t n_points_;
    std::size_t n_dimensions_;
    std::vector<double> points_;  ///< Point after point.
    std::vector<Cluster> clusters_;
    Labels labels_;
    Labels runners_up_;
    std::size_t step_ = 0;       ///< Points visited by the full sweeps.
    std::size_t n_unmoved_ = 0;  ///< Of those, how many since the last move of either kind.
};

}  // namespace

std::vector<std::size_t> random_starts(const Coordinates& points, std::size_t k, Stream& stream) {
    std::vector<std::size_t> order(points.front().size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<std::size_t> starts;
    for (std::size_t n = 0; n < order.size() && starts.size() < k; ++n) {
        std::swap(order[n], order[n + stream.below(order.size() - n)]);
        const auto same_place = [&](std::size_t start) {
            return std::ranges::all_of(points, [&](const auto& x) { return x[start] == x[order[n]]; });
        };
        if (std::ranges::none_of(starts, same_place)) starts.push_back(order[n]);
    }
    return starts;
}

Labels kmeans(const Coordinates& points, std::span<const std::size_t> starts) {
    if (starts.size() < 2) return Labels(points.front().size());
    return HartiganWong(points, starts).run();
}

}  // namespace spide
