// The jobs for products with a Hermitian result (herk, her2k) or operand (hemm), of which only the lower triangle
// counts.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/stream.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// c += alpha·a·bᴴ, which is Hermitian, on and below the diagonal, in as many leading columns as c has. What lies above
/// it must be initialised, and may be changed.
template <class T>
struct HermitianUpdate {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> c;
  double alpha = 1;
};

/// c = a·b. Nothing above the diagonal of a is read, and the diagonal is taken as real.
template <class T>
struct HermitianMultiply {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> c;
};

/// The product of b with the diagonal blocks of a, which have this order.
template <class T>
struct DiagonalBlocksProduct {
  MatrixView<const T> a;
  MatrixView<const T> b;
  Index order;

  VERLA_INLINE T operator()(Index member, Index i, Index j) const {
    const MatrixView<const T> lower = a.member(member);
    const Index first = i / order * order;
    T sum{};
    for (Index k = first; k < lesser(a.rows, first + order); ++k) {
      const T entry = k == i ? make_scalar<T>(real_part(lower(i, i))) : k < i ? lower(i, k) : conjugate(lower(k, i));
      sum = add_product(sum, entry, b.member(member)(k, j));
    }
    return sum;
  }
};

/// Every back end's HermitianMultiply. Small diagonal blocks join in pairs, so that nearly all the work is in plain
/// products with the blocks between them.
template <class T>
void multiply_by_blocks(Stream& stream, const HermitianMultiply<T>& job) {
  const auto& [a, b, c] = job;
  if (c.empty()) return;
  const Index order = stream.tuning.size(64, 5);
  stream.run(Tabulate<T, DiagonalBlocksProduct<T>>{c, {a, b, order}});
  for (Index half = order; half < a.rows; half *= 2) {
    for (Index first = 0, middle = half; middle < a.rows; first += 2 * half, middle += 2 * half) {
      const Index rest = lesser(half, a.rows - middle);
      const auto below = a.block(middle, first, rest, half);
      stream.run(
          Multiply<T>{plain(below), plain(b.block(first, 0, half, b.cols)), c.block(middle, 0, rest, c.cols), 1, 1});
      stream.run(
          Multiply<T>{adjoint(below), plain(b.block(middle, 0, rest, b.cols)), c.block(first, 0, half, c.cols), 1, 1});
    }
  }
}

}  // namespace verla::detail
