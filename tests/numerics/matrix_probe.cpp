#include "matrix_probe.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/matrix_probe.cpp"
#include <hwy/foreach_target.h>

#include "numerics/small_matrix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

template <class Size>
void store_entries(const Matrix<Size>& x, probe::Entries& to, std::size_t lane) {
    const std::size_t n = x.n_rows();
    for (std::size_t i = 0; i < n * n; ++i) store(x(i / n, i % n), to[i], lane);
}

template <class Size>
void operate_on_lanes(Size n, const probe::Operands& in, probe::MatrixResults& out) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto x =
            make_matrix(n, n, [&](std::size_t a, std::size_t b) { return load(in.x[a * n + b], lane); });
        const auto s = load_packed(n, in.s, lane);
        const auto v = load_vector(n, in.v, lane);
        const auto symmetric = plus_transposed(x);
        auto combination = zeros(n, n);
        combination += x + (s - transposed(x)) * v(0);

        store_entries(combination, out.combination, lane);
        store_entries(x * s, out.product, lane);
        store_vector(x * v, out.image, lane);
        store_packed(symmetric, out.plus_transposed, lane);
        store_entries(outer(v), out.outer, lane);
        store_entries(sandwich(s, symmetric), out.sandwich, lane);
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
                          .plus_transposed = Entries(packed_size(operands.n)),
                          .outer = square,
                          .sandwich = square,
                          .inverse = square};
    HWY_DYNAMIC_DISPATCH(probe_matrices)(operands, sizes, results);
    return results;
}

}  // namespace spide
#endif
