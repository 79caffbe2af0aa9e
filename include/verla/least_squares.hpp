// Linear least squares: for each column b of B, the shortest x that minimises ‖A·x − b‖.
//
// By default, neither columns that merely differ in scale nor rows that differ in weight lower the rank. The norm
// that is minimised is that of the caller's x. docs/qr.md has the rules.
#pragma once

#include <optional>

#include "verla/qr.hpp"

namespace verla {

struct LstsqOptions {
  /// As in NumPy, a singular value of A counts as zero unless it exceeds this share of the largest. One that is not
  /// between 0 and 1 stands for ε/2. By default no SVD is computed, and only what rounding errors can account for is
  /// dependent.
  std::optional<double> rcond{};
  bool check = true;
};

template <Scalar T>
struct LeastSquares {
  Matrix<T> x;                     ///< n×p
  std::vector<Index> ranks;        ///< One for each matrix, on the host.
  Vector<Real<T>> residual_norms;  ///< ‖A·x − b‖, not squared, for each of the p right-hand sides.
  BatchReport report;
};

/// The value level. `a` is m×n and `b` is m×p, in host memory or on the queue's device.
template <ReadableScalar T>
VERLA_API LeastSquares<std::remove_const_t<T>> lstsq(const Queue& queue, MatrixView<T> a, MatrixInput<T> b,
                                                     const LstsqOptions& options = {});

struct GelsyOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  /// A column is dependent if, beside the columns that are kept, no more than this share of its norm remains. That is
  /// not the rule of lstsq's rcond, for which the queue level has gelsd.
  std::optional<double> rcond{};
  bool check = true;
};

/// The queue level, which leaves `a` and `b` alone. `ranks` has one entry for each matrix, which is −1 for a failure.
template <Scalar T>
VERLA_API Event gelsy(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, std::span<Index> ranks,
                      VectorView<Real<T>> residual_norms, const GelsyOptions& options = {});

template <Scalar T>
VERLA_API Index gelsy_scratch_size(const Queue& queue, Index rows, Index cols, Index right_sides, Index count = 1);

}  // namespace verla
