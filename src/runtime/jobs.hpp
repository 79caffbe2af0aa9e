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

  /// From the top: the member, 22 bits for the report's index, and 6 for its status.
  static constexpr std::uint64_t failure_key(Index member, const Report& report) {
    const auto index = static_cast<std::uint64_t>(report.status == Status::not_run ? 0 : report.index + 1) & index_mask;
    return ~(static_cast<std::uint64_t>(member) << 28U | index << 6U | static_cast<std::uint64_t>(report.status));
  }
  [[nodiscard]] constexpr Index failed_member() const { return static_cast<Index>(fields() >> 28U); }
  [[nodiscard]] constexpr Report failed_report() const {
    return {static_cast<Status>(fields() & 63U), NAN, NAN, static_cast<std::int32_t>(fields() >> 6U & index_mask) - 1};
  }

 private:
  static constexpr std::uint64_t index_mask = (1U << 22U) - 1;

  [[nodiscard]] constexpr std::uint64_t fields() const { return first_failure == 0 ? 0 : ~first_failure; }
};

/// Adds the reports to a tally that starts as zero.
struct TallyReports {
  const Report* reports;
  Index count;
  Tally* tally;
};

}  // namespace verla::detail
