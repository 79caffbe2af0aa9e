// The Cholesky factorization A = L·Lᴴ = Uᴴ·U of Hermitian positive definite matrices, and systems with them, for one
// matrix or a batch. A factor has a positive diagonal, and zeros in its other triangle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "verla/array.hpp"
#include "verla/operand.hpp"
#include "verla/report.hpp"

namespace verla {

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

struct CholeskyOptions {
  Triangle triangle = Triangle::both;  ///< What is read of A.
  bool upper = false;                  ///< The factor is U.
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct CholeskyFactor {
  Matrix<T> factor;
  BatchReport report;
};

/// A matrix that is `not_positive_definite` has the first pivot that is not positive as its report's index.
template <ReadableScalar T>
VERLA_API CholeskyFactor<std::remove_const_t<T>> cholesky(const Queue& queue, MatrixView<T> a,
                                                          const CholeskyOptions& options = {});

/// Applies Verla's check to a factor from anywhere, whatever `options.check` says. A wrong one is reported as
/// `check_failed`, not thrown.
template <ReadableScalar T>
VERLA_API BatchReport check_cholesky(const Queue& queue, MatrixView<T> a, MatrixInput<T> factor,
                                     const CholeskyOptions& options = {});

struct ChoSolveOptions {
  bool upper = false;  ///< The factor is U. Its other triangle is never read.
  bool check = true;
};

template <Scalar T>
struct CholeskySolution {
  Matrix<T> x;
  BatchReport report;
};

/// The X of A·X = B, from a factor of A. A zero on its diagonal is `not_positive_definite`, with that index.
template <ReadableScalar T>
VERLA_API CholeskySolution<std::remove_const_t<T>> cho_solve(const Queue& queue, MatrixView<T> factor, MatrixInput<T> b,
                                                             const ChoSolveOptions& options = {});

struct PivotedCholeskyOptions {
  Triangle triangle = Triangle::both;
  bool upper = false;
  /// It stops when no pivot exceeds this share of the largest entry of A. From 0 to below 1; by default (n + 8)·ε.
  std::optional<double> tolerance{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// Pᵀ·A·P = L·Lᴴ, but for a remainder within the tolerance. The diagonal of L does not grow.
template <Scalar T>
struct PivotedCholeskyFactor {
  Matrix<T> factor;          ///< n×n. The columns of L from the rank on are zero.
  Vector<Index> pivots;      ///< Row j of Pᵀ·A·P comes from row pivots[j] of A, counting from 0.
  std::vector<Index> ranks;  ///< One for each matrix, on the host.
  BatchReport report;
};

/// For semidefinite matrices. An indefinite one is `not_positive_definite`, with the number of pivots that were taken
/// as its index.
template <ReadableScalar T>
VERLA_API PivotedCholeskyFactor<std::remove_const_t<T>> pivoted_cholesky(const Queue& queue, MatrixView<T> a,
                                                                         const PivotedCholeskyOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct PotrfOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the routine's _scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  Triangle triangle = Triangle::both;
  bool upper = false;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// All of `factor` is written. It may be `a` itself.
template <Scalar T>
VERLA_API Event potrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> factor, const PotrfOptions& options = {});

struct PotrsOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  bool upper = false;
  bool check = true;
};

/// `x` may be `b` itself.
template <Scalar T>
VERLA_API Event potrs(const Queue& queue, MatrixInput<T> factor, MatrixInput<T> b, MatrixView<T> x,
                      const PotrsOptions& options = {});

struct PstrfOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  Triangle triangle = Triangle::both;
  bool upper = false;
  std::optional<double> tolerance{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `factor` may be `a` itself. `ranks` has one entry for each matrix, which is −1 for a failure.
template <Scalar T>
VERLA_API Event pstrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> factor, VectorView<Index> pivots,
                      std::span<Index> ranks, const PstrfOptions& options = {});

// Bytes of scratch that suffice on this queue for `count` matrices of order n, whatever the options.

template <Scalar T>
VERLA_API Index potrf_scratch_size(const Queue& queue, Index n, Index count = 1);

template <Scalar T>
VERLA_API Index potrs_scratch_size(const Queue& queue, Index n, Index right_sides, Index count = 1);

template <Scalar T>
VERLA_API Index pstrf_scratch_size(const Queue& queue, Index n, Index count = 1);

}  // namespace verla
