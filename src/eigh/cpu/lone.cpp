#include "eigh/cpu/lone.hpp"

#include "householder/cpu/simd.hpp"
#include "tridiagonal/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
using SpreadSquare = std::array<Bundle<T>, Index{max_fused_order} * max_fused_order / Bundle<T>::size>;

template <class T>
Bundle<T> first_in_all_lanes(const Bundle<T>& x) {
  Bundle<T> all;
  for (int part = 0; part < parts<T>; ++part) std::fill_n(all.part[part], Bundle<T>::size, x.part[part][0]);
  return all;
}

/// Row i of column j goes to lane j % size of q(i, j / size).
template <class T>
void form_spread_basis(const Processor& cpu, const LoneEigensystem<T>& system, MatrixView<Bundle<T>> q) {
  constexpr Index size = Bundle<T>::size;
  std::fill_n(q.data, q.rows * q.cols, Bundle<T>{});
  for (Index j = 0; j < q.rows; ++j) q(j, j / size).set(j % size, make_scalar<T>(1));
  for (Index j = system.tau.size - 1; j >= 0; --j) {
    const Index rest = q.rows - j - 1;
    const Index left = (j + 1) / size;
    std::array<Bundle<T>, max_fused_order> v;
    for (Index i = 0; i < rest; ++i) v[i] = first_in_all_lanes(system.reduced(j + 1 + i, j));
    cpu.kernels<ReflectorKernels<T>>().reflect_bundles(v.data(), first_in_all_lanes(system.tau[j]),
                                                       {&q(j + 1, left), rest, q.cols - left, q.rows});
  }
}

}  // namespace

template <class T>
LoneOutcome<Real<T>> finish_lone(const Processor& cpu, const LoneEigensystem<T>& system, bool check) {
  using R = Real<T>;
  constexpr std::size_t size = Bundle<T>::size;
  const Index n = system.basis.rows;
  const Index groups = divide_up(n, size);
  alignas(cache_line_bytes) SpreadSquare<T> spread[2];
  const auto by_columns = column_major(spread[0].data(), n, groups);
  const auto by_rows = column_major(spread[1].data(), groups, n);
  form_spread_basis(cpu, system, by_columns);
  std::fill_n(by_rows.data, groups * n, Bundle<T>{});
  for_each_entry(0, n, 0, n, [&](std::size_t i, std::size_t j) {
    by_rows(i / size, j).set(i % size, by_columns(i, j / size)[j % size]);
  });

  for (Index j = 0; j < n; ++j) {
    system.d[j] = first_in_all_lanes(system.d[j]);
    system.e[j] = first_in_all_lanes(system.e[j]);
  }
  const Index height = groups * parts<T>;
  LoneOutcome<R> outcome{cpu.kernels<TridiagonalKernels<R>>().diagonalize_bundles(
                             system.d, system.e, {reinterpret_cast<Bundle<R>*>(by_rows.data), height, n, height}),
                         {}};

  alignas(cache_line_bytes) LoneSquare<T> plain[2];
  const auto v = column_major(plain[0].data(), n, n);
  for_each_entry(0, n, 0, n, [&](std::size_t i, std::size_t j) {
    system.basis(i, j).set(0, v(i, j) = by_rows(i / size, j)[i % size]);
  });
  if (!check) return outcome;
  const auto a = column_major(plain[1].data(), n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) a(j, i) = conjugate(a(i, j) = system.scaled(i, j)[0]);
  }
  outcome.measured = measure_lone<T>(cpu.kernels<BlasKernels<T>>(), cpu.kernels<RunKernels<T>>(), a, v,
                                     {system.d->part[0], n, Bundle<R>::size});
  return outcome;
}

#define VERLA_INSTANTIATE(T) \
  template LoneOutcome<Real<T>> finish_lone(const Processor&, const LoneEigensystem<T>&, bool);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail::cpu
