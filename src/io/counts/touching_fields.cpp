#include "io/counts/touching_fields.hpp"

#include <algorithm>
#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>

namespace spide {
namespace {

/// Of a field's side. The outermost centroids lie a little inside its edge.
constexpr double field_margin = 0.1;

struct Stretch {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
};

}  // namespace

LabelList touching_fields(const LabelList& fovs, std::span<const double> x, std::span<const double> y) {
    const std::size_t n_fields = fovs.levels.size();
    std::vector<std::array<Stretch, 2>> boxes(n_fields);
    std::array<double, 2> sides{};
    for (std::size_t cell = 0; cell < fovs.codes.size(); ++cell) {
        if (fovs.codes[cell] == LabelList::missing || !std::isfinite(x[cell] + y[cell])) continue;
        for (std::size_t axis = 0; const double at : {x[cell], y[cell]}) {
            Stretch& box = boxes[fovs.codes[cell]][axis];
            box = {std::min(box.low, at), std::max(box.high, at)};
            sides[axis] = std::max(sides[axis], box.high - box.low);
            ++axis;
        }
    }
    // Two fields that touch span at most two sides.
    const auto may_touch = [&](std::size_t a, std::size_t b, std::size_t axis) {
        const auto [one, other] = std::pair{boxes[a][axis], boxes[b][axis]};
        return one.low <= one.high && other.low <= other.high &&
               std::max(one.high, other.high) - std::min(one.low, other.low) <=
                   (2 + field_margin) * sides[axis];
    };
    boost::disjoint_sets_with_storage<> groups(n_fields);
    for (std::size_t a = 0; a < n_fields; ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            if (may_touch(a, b, 0) && may_touch(a, b, 1)) groups.union_set(a, b);
        }
    }
    LabelsBuilder builder;
    std::vector<std::uint32_t> codes(n_fields, LabelList::missing);
    for (const std::uint32_t fov : fovs.codes) {
        if (fov == LabelList::missing) {
            builder.add_code(fov);
            continue;
        }
        std::uint32_t& code = codes[groups.find_set(std::size_t{fov})];
        if (code == LabelList::missing) code = builder.code_of("fov " + fovs.levels[fov]);
        builder.add_code(code);
    }
    return std::move(builder).finish();
}

}  // namespace spide
