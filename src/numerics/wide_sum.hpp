// Long sums whose rounding error does not grow with their length.
// The rounding error of each addition is found exactly, and summed apart (Ogita, Rump and Oishi, 2005).
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// Terms that may be added in working precision before their sum goes into a WideSum.
inline constexpr int short_sum_length = 32;

/// A sum and the rounding errors of its additions (Knuth's two-sum): about twice the precision of T, with no wider
/// type, which double does not have and some GPUs lack for float.
template <class T>
struct WideSum {
  T sum{};
  T error{};

  VERLA_INLINE void add(T term) {
    const T total = sum + term;
    const T taken = total - sum;
    error += (sum - (total - taken)) + (term - taken);
    sum = total;
  }

  /// Moves what it can of the error into the sum. Over a million like terms the error would grow until it rounds too.
  VERLA_INLINE void settle() {
    const T owed = error;
    error = T{};
    add(owed);
  }

  [[nodiscard]] VERLA_INLINE T value() const { return sum + error; }
};

}  // namespace verla::detail
