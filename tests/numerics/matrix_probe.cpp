#include "matrix_probe.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/matrix_probe.cpp"
#include <hwy/foreach_target.h>

#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

template <class Rows, class Columns>
void store_entries(const Matrix<Rows, Columns>& x, probe::Entries& to, std::size_t lane) {
    const std::size_t n = x.n_columns();
    for (std::size_t i = 0; i < to.size(); ++i) store(x(i / n, i % n), to[i], lane);
}

template <class Size>
void operate_on_lanes(Size n, const probe::Operands& in, probe::MatrixResults& out) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto x =
            make_matrix(n, n, [&](std::size_t a, std::size_t b) { return load(in.x[a * n + b], lane); });
        const auto s =
            make_symmetric(n, [&](std::size_t a, std::size_t b) { return load(in.s[packed(a, b)], lane); });
        const auto v = make_vector(n, [&](std::size_t a) { return load(in.v[a], lane); });

        store_entries((s - x) * v(0), out.combination, lane);
        store_entries(x * s, out.product, lane);
        store_entries(x * v, out.image, lane);
        store_entries(symmetric_product(s, s), out.square, lane);
        store_entries(inverse(s), out.inverse, lane);
        store(trace(x), out.trace, lane);
        store(inner(x, s), out.inner, lane);
    }
}

void probe_matrices(const probe::Operands& in, probe::Sizes sizes, probe::MatrixResults& out) {
    if (sizes == probe::Sizes::at_run_time) return operate_on_lanes(in.n, in, out);
    with_size(in.n, [&](auto n) { operate_on_lanes(n, in, out); });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(probe_matrices);

probe::MatrixResults probe::operate(const Operands& operands, Sizes sizes) {
    const Entries square(operands.n * operands.n);
    MatrixResults results{.combination = square,
                          .product = square,
                          .image = Entries(operands.n),
                          .square = square,
                          .inverse = square};
    HWY_DYNAMIC_DISPATCH(probe_matrices)(operands, sizes, results);
    return results;
}

}  // namespace spide
#endif
