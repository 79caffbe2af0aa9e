// Wide sums over the members of a batch.
#pragma once

#include "runtime/task.hpp"

namespace verla::detail {

/// The wide sum of all members of `parts`, into the one matrix `sum`.
template <class T>
struct SumMembers {
  MatrixView<const T> parts;
  MatrixView<T> sum;

  [[nodiscard]] TaskGrid grid() const { return {sum.rows * sum.cols, 1, parts.count}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index member, Index item) const;
};

/// The same with a lane to an entry, for a few large parts.
template <class T>
struct SumOfMembers {
  MatrixView<const T> parts;

  VERLA_INLINE T operator()(Index /*member*/, Index i, Index j) const {
    WideSum<T> sum;
    share_out(
        Alone{}, 0, parts.count, [&](Index part) { return parts.member(part)(i, j); },
        [&](Index /*part*/, T x) { sum.add(x); });
    return sum.value();
  }
};

template <class T>
using SumFewMembers = Tabulate<T, SumOfMembers<T>>;

}  // namespace verla::detail
