#pragma once

#include <map>
#include <string>

#include "report/study/results.hpp"

namespace spide::report {

/// One metric of one arm over independent design points. One that several sweeps share counts once for each.
class Average {
public:
    struct Point {
        Estimate estimate;
        std::string where;  ///< Such as "S = 4"; empty if nothing is varied.
        std::size_t uses = 0;
    };

    /// `keys` tell design points apart. A missing mean is passed over.
    void add(const Keys& keys, const std::string& where, const Estimate& estimate);

    [[nodiscard]] const std::map<Keys, Point>& points() const { return points_; }
    [[nodiscard]] std::size_t n_uses() const { return n_uses_; }
    [[nodiscard]] double fewest_replicates() const;
    /// There must be a point.
    [[nodiscard]] const Point& lowest() const;
    [[nodiscard]] const Point& highest() const;

    /// A point with one replicate borrows the others' mean variance. The df are Welch and Satterthwaite's.
    [[nodiscard]] Estimate estimate() const;
    /// The highest point that exceeds `level` even after Bonferroni's correction for their number; or null.
    [[nodiscard]] const Point* outlier(double level) const;
    /// In the mean, or at an outlier, which a mean over many points would hide.
    [[nodiscard]] bool exceeds(double level) const { return estimate().exceeds(level) || outlier(level); }
    /// Whether the whole 95% interval of the mean lies below `level`. If no replicate differed from the rest,
    /// the interval reaches 3 / n above it.
    [[nodiscard]] bool stays_below(double level) const;

private:
    std::map<Keys, Point> points_;
    std::size_t n_uses_ = 0;
};

}  // namespace spide::report
