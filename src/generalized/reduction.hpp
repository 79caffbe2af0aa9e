// Takes a Hermitian A to C = L⁻¹·A·L⁻ᴴ.
//
// It goes by substitution, and takes the mean of C and Cᴴ rather than one triangle. The error is then that of a small
// change of A, where an inverse of L, or one triangle, would multiply it by the condition of B.
#pragma once

#include "blas/triangular_solve.hpp"
#include "generalized/pencil_tasks.hpp"
#include "generalized/tiled_reduction.hpp"

namespace verla::detail {

/// Both triangles of `a` are read and written. By halves, with Y = A₂₁·L₁₁⁻ᴴ − L₂₁·C₁₁/2, it is
/// C₂₁ = L₂₂⁻¹·(Y − L₂₁·C₁₁/2), and C₂₂ comes from A₂₂ − Y·L₂₁ᴴ − L₂₁·Yᴴ.
template <class T>
void reduce_to_standard(Stream& stream, Index leaf_order, MatrixView<const T> l, MatrixView<T> a) {
  const auto divide_right = [&](MatrixView<const T> by, MatrixView<T> x) {
    solve_triangular<T>(stream, Triangle::lower, {by, is_complex<T>}, false, x.transposed());
  };
  if constexpr (std::is_same_v<T, double>) {
    if (ReduceInTiles::suits(stream.tuning, a.rows)) return stream.run(ReduceInTiles{l, a});
  }
  if (a.rows <= leaf_order) {
    solve_triangular(stream, Triangle::lower, plain(l), false, a);
    divide_right(l, a);
    return stream.run(Symmetrize<T>{a, a});
  }
  const Index half = divide_up(a.rows, 2 * leaf_order) * leaf_order;
  const Index rest = a.rows - half;
  const auto l11 = l.block(0, 0, half, half);
  const auto l21 = l.block(half, 0, rest, half);
  const auto l22 = l.block(half, half, rest, rest);
  const auto a11 = a.block(0, 0, half, half);
  const auto a21 = a.block(half, 0, rest, half);
  const auto a22 = a.block(half, half, rest, rest);
  const Multiply<T> take_half{plain(l21), plain(a11), a21, -0.5, 1};

  reduce_to_standard(stream, leaf_order, l11, a11);
  divide_right(l11, a21);
  stream.run(take_half);
  stream.run(Multiply<T>{plain(a21), adjoint(l21), a22, -2, 1});
  stream.run(Symmetrize<T>{a22, a22});
  stream.run(take_half);
  solve_triangular(stream, Triangle::lower, plain(l22), false, a21);
  stream.run(Symmetrize<T>{a21, a.block(0, half, half, rest), true});
  reduce_to_standard(stream, leaf_order, l22, a22);
}

}  // namespace verla::detail
