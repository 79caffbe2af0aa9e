// The small steps of the checks in svd/check.hpp and svd/product.hpp.
#pragma once

#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"
#include "svd/bidiagonal.hpp"

namespace verla::detail {

/// M·x, or M·conj(x), and zeros below that. M is the identity, diagonal, or bidiagonal, as its vectors are null or not.
template <class T>
struct TimesBidiagonal {
  using R = Real<T>;

  MatrixView<const T> x;
  bool conjugated = false;
  VectorView<const R> diagonal = {};
  VectorView<const R> above = {};
  const Survey<R>* surveys = nullptr;  ///< If not null, the diagonal is in the caller's scale.

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (i >= x.rows) return {};
    T entry = x.member(b)(i, j);
    if (diagonal.data != nullptr)
      entry = entry * Scaling<R>(surveys != nullptr ? surveys[b].largest : R{1}).apply(diagonal.member(b)[i]);
    if (above.data != nullptr && i + 1 < x.rows) entry += x.member(b)(i + 1, j) * above.member(b)[i];
    return conjugate_if(conjugated, entry);
  }
};

template <class T>
using MultiplyBidiagonal = Tabulate<T, TimesBidiagonal<T>>;

/// Of order 2n: the diagonal and the off-diagonal of Golub and Kahan's tridiagonal matrix, and then ±s ascending, which
/// are its eigenvalues.
template <class R>
struct GolubKahanColumns {
  Bidiagonal<R> bidiagonal;
  VectorView<const R> values;

  VERLA_INLINE R operator()(Index b, Index i, Index j) const {
    const Index n = values.size;
    if (j == 0) return 0;
    if (j == 1) return (i % 2 == 0 ? bidiagonal.diagonal : bidiagonal.above).member(b)[i / 2];
    return i < n ? -values.member(b)[i] : values.member(b)[2 * n - 1 - i];
  }
};

/// Notes in the surveys whether the values descend and are not negative. After a solve there are `outputs`, and then
/// also whether they have overflowed or not converged. A task owns a matrix.
template <class R>
struct InspectValues {
  VectorView<const R> values;
  Survey<R>* surveys;
  Survey<R>* outputs;

  [[nodiscard]] TaskGrid grid() const { return {1, values.count, values.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
