#include "spide/numerics/lane_systems.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/lane_systems.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using HWY_NAMESPACE::load;

/// An entry that all lanes share.
HWY_INLINE DoubleVec load(double entry, std::size_t /*lane*/) {
    return splat(entry);
}

/// to −= a · b
HWY_INLINE void subtract_product(const auto& a, const Doubles& b, Doubles& to) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        store(hn::NegMulAdd(load(a, lane), load(b, lane), load(to, lane)), to, lane);
    }
}

HWY_INLINE Doubles product(const Doubles& a, const auto& b) {
    Doubles result;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        store(load(a, lane) * load(b, lane), result, lane);
    }
    return result;
}

/// One row's step of solving L y = x.
HWY_INLINE void forward(const SystemShape& shape, const auto* entries, std::size_t row, Doubles* x) {
    const auto columns = shape.columns(row);
    const auto* values = entries + shape.start(row);
    const Doubles known = x[columns[0]];
    for (std::size_t k = 1; k < columns.size(); ++k) subtract_product(values[k], known, x[columns[k]]);
}

/// One row's step of solving D Lᵀ x = y.
HWY_INLINE void backward(const SystemShape& shape, const auto* entries, std::size_t row, Doubles* x) {
    const auto columns = shape.columns(row);
    const auto* values = entries + shape.start(row);
    Doubles unknown = product(x[columns[0]], values[0]);
    // The nearest unknown was found last, so the sum need not wait for it until the end.
    for (std::size_t k = columns.size(); k-- > 1;) subtract_product(values[k], x[columns[k]], unknown);
    x[columns[0]] = unknown;
}

HWY_INLINE void substitute(const SystemShape& shape, const auto* entries, Doubles* x) {
    for (std::size_t row = 0; row < shape.n_columns(); ++row) forward(shape, entries, row, x);
    for (std::size_t row = shape.n_columns(); row-- > 0;) backward(shape, entries, row, x);
}

}  // namespace

/// Leaves 1/D on the diagonal, or 0 for a dependent column, and Lᵀ after it.
void factor(const SystemShape& shape, Doubles* entries, Doubles* least_pivots, double tolerance) {
    for (std::size_t row = 0; row < shape.n_columns(); ++row) {
        least_pivots[row] = product(entries[shape.start(row)], Doubles::all(tolerance));
    }
    for (std::size_t row = 0; row < shape.n_columns(); ++row) {
        const auto columns = shape.columns(row);
        Doubles* values = entries + shape.start(row);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto pivot = load(values[0], lane);
            store(hn::IfThenElseZero(pivot > load(least_pivots[row], lane), splat(1.0) / pivot), values[0],
                  lane);
        }
        for (std::size_t first = 1; first < columns.size(); ++first) {
            const Doubles multiplier = product(values[first], values[0]);
            const std::size_t other = shape.row_of(columns[first]);
            Doubles* target = entries + shape.start(other);
            // The other row has every column that is left of this one, in the same order, and maybe more.
            const std::uint32_t* target_column = shape.columns(other).data();
            for (std::size_t k = first, at = 0; k < columns.size(); ++k, ++at) {
                while (target_column[at] != columns[k]) ++at;
                subtract_product(multiplier, values[k], target[at]);
            }
            values[first] = multiplier;
        }
    }
}

void solve(const SystemShape& shape, const Doubles* entries, Doubles* x) {
    substitute(shape, entries, x);
}

void solve_shared(const SystemShape& shape, const double* entries, Doubles* x) {
    substitute(shape, entries, x);
}

/// Solves for a 1 in the first of `rows`, and gives the unknowns of those rows alone. They must be ascending,
/// and hold every row that any of them has an entry in.
void solve_unit(const SystemShape& shape, const Doubles* entries, std::span<const std::size_t> rows,
                Doubles* x) {
    for (const std::size_t row : rows) x[shape.columns(row)[0]] = Doubles::all(row == rows[0] ? 1 : 0);
    // Forwards, only the chain of each row's first later entry is other than 0.
    for (std::size_t row = rows[0]; shape.columns(row).size() > 1; row = shape.row_of(shape.columns(row)[1]))
        forward(shape, entries, row, x);
    for (std::size_t i = rows.size(); i-- > 0;) backward(shape, entries, rows[i], x);
}

void add_linked(std::span<const Link> links, const Doubles* from, Doubles* to) {
    for (const Link link : links) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            add_to(load(from[link.from], lane), to[link.to], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(factor);
HWY_EXPORT(solve);
HWY_EXPORT(solve_shared);
HWY_EXPORT(solve_unit);
HWY_EXPORT(add_linked);

LaneSystems::LaneSystems(const SystemShape& shape)
    : shape_(&shape), entries_(shape.n_entries()), least_pivots_(shape.n_columns()) {}

void LaneSystems::factor(double tolerance) {
    HWY_DYNAMIC_DISPATCH(factor)(*shape_, entries_.data(), least_pivots_.data(), tolerance);
}

std::bitset<tile_width> LaneSystems::singular() const {
    auto least = Doubles::all(1);
    for (std::size_t row = 0; row < shape_->n_columns(); ++row) {
        const Doubles& inverse_pivot = entries_[shape_->start(row)];
        least = make_lanes<double>(
            [&](std::size_t lane) { return std::min(least[lane], std::abs(inverse_pivot[lane])); });
    }
    std::bitset<tile_width> lanes;
    for (std::size_t lane = 0; lane < tile_width; ++lane) lanes[lane] = least[lane] == 0;
    return lanes;
}

void LaneSystems::solve(std::span<Doubles> x) const {
    HWY_DYNAMIC_DISPATCH(solve)(*shape_, entries_.data(), x.data());
}

void LaneSystems::invert_last(std::size_t n, std::span<Doubles> inverse) const {
    const std::size_t first = shape_->n_columns() - n;
    std::vector<bool> needed(shape_->n_columns());
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < shape_->n_columns(); ++row) {
        const auto columns = shape_->columns(row);
        if (columns[0] < first && !needed[columns[0]]) continue;
        rows.push_back(row);
        if (columns.size() > 1) needed[columns[1]] = true;
    }
    std::vector<Doubles> x(shape_->n_columns());
    for (std::span<const std::size_t> rest = rows; !rest.empty(); rest = rest.subspan(1)) {
        const std::size_t a = shape_->columns(rest[0])[0];
        if (a < first) continue;
        HWY_DYNAMIC_DISPATCH(solve_unit)(*shape_, entries_.data(), rest, x.data());
        for (const std::size_t row : rest) {
            const std::size_t b = shape_->columns(row)[0];
            if (b >= first)
                inverse[(a - first) * n + b - first] = inverse[(b - first) * n + a - first] = x[b];
        }
    }
}

SharedFactors::SharedFactors(LaneSystems matrix) : shape_(&matrix.shape()) {
    matrix.factor();
    for (const Doubles& entry : matrix.entries()) entries_.push_back(entry[0]);
}

void SharedFactors::solve(std::span<Doubles> x) const {
    HWY_DYNAMIC_DISPATCH(solve_shared)(*shape_, entries_.data(), x.data());
}

void add_linked(std::span<const Link> links, std::span<const Doubles> from, std::span<Doubles> to) {
    HWY_DYNAMIC_DISPATCH(add_linked)(links, from.data(), to.data());
}

}  // namespace spide
#endif
