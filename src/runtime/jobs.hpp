// Jobs that move data and gather reports. T is float, double or a Complex of them.
// No job is given an empty output, and a job's result never depends on what its outputs or workspace held.
#pragma once

#include <cstdint>

#include "numerics/scalar.hpp"
#include "verla/queue.hpp"
#include "verla/report.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// to = from, for any strides and element size.
struct CopyStrided {
  RawView from;
  RawView to;
};

/// to = from, with zero imaginary parts. For complex T only.
template <class T>
struct CopyReal {
  MatrixView<const Real<T>> from;
  MatrixView<T> to;
};

/// A matrix, perhaps conjugated. Transposition is in the view's strides.
template <class T>
struct Operand {
  MatrixView<const T> view;
  bool conjugated = false;
};

template <class T>
Operand<std::remove_const_t<T>> plain(MatrixView<T> a) {
  return {a, false};
}

template <class T>
Operand<std::remove_const_t<T>> adjoint(MatrixView<T> a) {
  return {a.transposed(), is_complex<T>};
}

/// Fills with NaN each member of `output` whose report does not say that it succeeded.
template <class T>
struct PoisonFailures {
  const Report* reports;
  MatrixView<T> output;
};

/// How a batch fared, in two words that integer atomics can gather. Zero bytes mean that nothing succeeded.
struct Tally {
  std::uint64_t successes;
  std::uint64_t first_failure;  ///< The largest failure_key.

  static constexpr std::uint64_t failure_key(Index index, Status status) {
    return ~(static_cast<std::uint64_t>(index) << 8U | static_cast<std::uint64_t>(status));
  }
  [[nodiscard]] constexpr Index failed_index() const {
    return first_failure == 0 ? 0 : static_cast<Index>(~first_failure >> 8U);
  }
  [[nodiscard]] constexpr Status failed_status() const {
    return first_failure == 0 ? Status::not_run : static_cast<Status>(~first_failure & 0xffU);
  }
};

/// Adds the reports to a tally that starts as zero.
struct TallyReports {
  const Report* reports;
  Index count;
  Tally* tally;
};

}  // namespace verla::detail
