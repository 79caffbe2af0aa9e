// Jobs of the check. A block of probes has at most probe_count columns and a row stride of 1. Long sums are
// WideSums.
#pragma once

#include <cstdint>

#include "hermitian/input.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail {

/// x(i, k) = gaussian(seed, i·probe_count + k), for one matrix of probe_count columns, which the whole batch shares.
template <class T>
struct DrawProbes {
  MatrixView<T> x;
  std::uint64_t seed;
};

/// y = A·x for the scaled input, read afresh from the caller's memory, and the sum of squares of each row of A.
/// Both may be anything for a matrix that its survey refuses.
template <class T>
struct ProbeHermitian {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  MatrixView<const T> x;
  MatrixView<T> y;
  VectorView<Real<T>> row_squares;
};

/// y = a·x, for any strides of a. It shares no code with Multiply, whose results it judges.
template <class T>
struct ProbeMatrix {
  Operand<T> a;  ///< It may have no columns.
  MatrixView<const T> x;
  MatrixView<T> y;
  const Survey<Real<T>>* surveys =
      nullptr;                 ///< If not null, a is in the caller's scale, and is scaled as the input was.
  bool upper = false;          ///< Takes a as zero below its diagonal, whatever is there.
  bool subtract = false;       ///< y −= a·x instead.
  bool lower = false;          ///< Takes a as zero above its diagonal.
  bool unit_diagonal = false;  ///< Takes that of a triangle as ones.
};

}  // namespace verla::detail
