// Moves between LAPACK's packed form and whole triangles.
#pragma once

#include "runtime/task.hpp"

namespace verla::detail {

/// Moves the entries of the square `a` that lie above its diagonal blocks of `width` to `r`, and leaves zeros.
template <class T>
struct MoveAboveBlocks {
  MatrixView<T> a;
  MatrixView<T> r;
  Index width;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(a); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// One triangle of LAPACK's packed form, in full: R with its zeros, or the reflectors with their zeros and ones.
template <class T>
struct Unpacked {
  MatrixView<const T> packed;
  Part part;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if ((i > j) == (part == Part::below)) return packed.member(b)(i, j);
    return make_scalar<T>(i == j ? 1 : 0);
  }
};

template <class T>
using Unpack = Tabulate<T, Unpacked<T>>;

}  // namespace verla::detail
