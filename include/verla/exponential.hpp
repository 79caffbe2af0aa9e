// The exponential of any square matrix, or of a batch.
//
// A result that overflows is `out_of_range`. One of which rounding may have left no digit is `singular`. The report's
// rcond is ε over the estimate of the relative error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "verla/array.hpp"
#include "verla/operand.hpp"
#include "verla/report.hpp"

namespace verla {

// The value level allocates its result on the queue's device, leaves its input alone, waits, and throws NumericalError
// if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

struct ExpmOptions {
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct Exponential {
  Matrix<T> x;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Exponential<std::remove_const_t<T>> expm(const Queue& queue, MatrixView<T> a,
                                                   const ExpmOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct GeexpOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least geexp_scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// x = exp(a). They must not overlap.
template <Scalar T>
VERLA_API Event geexp(const Queue& queue, MatrixInput<T> a, MatrixView<T> x, const GeexpOptions& options = {});

/// Bytes of scratch that suffice for geexp on `count` matrices of order n on this queue, whatever the options.
template <Scalar T>
VERLA_API Index geexp_scratch_size(const Queue& queue, Index n, Index count = 1);

}  // namespace verla
