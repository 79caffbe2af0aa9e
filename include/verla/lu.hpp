// The factorization P·A = L·U with partial pivoting, and linear systems, inverses and determinants, for one matrix or a
// batch. L has ones on its diagonal.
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

/// What a solver may take for granted. Of a triangular matrix the other triangle is never read.
enum class Assume : std::uint8_t { general, positive_definite, lower_triangular, upper_triangular };

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

struct LuOptions {
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct PackedLu {
  Matrix<T> lu;          ///< m×n: U, and below its diagonal L.
  Vector<Index> pivots;  ///< min(m, n): in turn, row i was exchanged with row pivots[i], counting from 0.
  BatchReport report;
};

/// A zero on the diagonal of U is no failure. The report's index names the first.
template <ReadableScalar T>
VERLA_API PackedLu<std::remove_const_t<T>> lu_factor(const Queue& queue, MatrixView<T> a,
                                                     const LuOptions& options = {});

template <Scalar T>
struct LuFactors {
  Vector<Index> order;  ///< m: row i of L·U is row order[i] of A.
  Matrix<T> l;          ///< m×min(m, n)
  Matrix<T> u;          ///< min(m, n)×n
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API LuFactors<std::remove_const_t<T>> lu(const Queue& queue, MatrixView<T> a, const LuOptions& options = {});

struct SolveOptions {
  Assume assume = Assume::general;
  Triangle triangle = Triangle::both;  ///< What is read of a positive definite matrix.
  /// A matrix is `singular` if, with its rows and columns scaled, its reciprocal condition is less than this. From 0 to
  /// below 1; by default ε. With 0, only a pivot of zero is.
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct Solution {
  Matrix<T> x;
  BatchReport report;
};

/// The X of A·X = B.
template <ReadableScalar T>
VERLA_API Solution<std::remove_const_t<T>> solve(const Queue& queue, MatrixView<T> a, MatrixInput<T> b,
                                                 const SolveOptions& options = {});

struct LuSolveOptions {
  Form form = Form::plain;  ///< How A enters the system.
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// The same from what lu_factor gives for a square A. A pivot that names no row is `out_of_range`, with its index.
template <ReadableScalar T>
VERLA_API Solution<std::remove_const_t<T>> lu_solve(const Queue& queue, MatrixView<T> lu,
                                                    VectorView<const Index> pivots, MatrixInput<T> b,
                                                    const LuSolveOptions& options = {});

struct InvOptions {
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <ReadableScalar T>
VERLA_API Solution<std::remove_const_t<T>> inv(const Queue& queue, MatrixView<T> a, const InvOptions& options = {});

/// One for each matrix, on the host.
template <Scalar T>
struct Determinants {
  std::vector<T> values;
  BatchReport report;
};

/// A determinant that overflows, or that underflows to zero, is `out_of_range`.
template <ReadableScalar T>
VERLA_API Determinants<std::remove_const_t<T>> det(const Queue& queue, MatrixView<T> a, const LuOptions& options = {});

/// A determinant is sign·exp(logarithm). If it is zero, they are 0 and −∞.
template <Scalar T>
struct LogDeterminants {
  std::vector<T> signs;
  std::vector<Real<T>> logarithms;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API LogDeterminants<std::remove_const_t<T>> slogdet(const Queue& queue, MatrixView<T> a,
                                                          const LuOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct GetrfOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the routine's _scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `lu` may be `a` itself.
template <Scalar T>
VERLA_API Event getrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> lu, VectorView<Index> pivots,
                      const GetrfOptions& options = {});

struct GetrsOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  Form form = Form::plain;
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `x` may be `b` itself.
template <Scalar T>
VERLA_API Event getrs(const Queue& queue, MatrixInput<T> lu, VectorView<const Index> pivots, MatrixInput<T> b,
                      MatrixView<T> x, const GetrsOptions& options = {});

struct GesvOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  Assume assume = Assume::general;
  Triangle triangle = Triangle::both;
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `x` may be `b` itself. `a` is left alone.
template <Scalar T>
VERLA_API Event gesv(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x,
                     const GesvOptions& options = {});

struct GeinvOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  std::optional<double> rcond{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `inverse` may be `a` itself.
template <Scalar T>
VERLA_API Event geinv(const Queue& queue, MatrixInput<T> a, MatrixView<T> inverse, const GeinvOptions& options = {});

// These write one number for each matrix.

template <Scalar T>
VERLA_API Event gedet(const Queue& queue, MatrixInput<T> a, std::span<T> values, const GetrfOptions& options = {});

template <Scalar T>
VERLA_API Event gelogdet(const Queue& queue, MatrixInput<T> a, std::span<T> signs, std::span<Real<T>> logarithms,
                         const GetrfOptions& options = {});

// Bytes of scratch that suffice on this queue for `count` matrices, whatever the options.

template <Scalar T>
VERLA_API Index getrf_scratch_size(const Queue& queue, Index rows, Index cols, Index count = 1);

/// For getrs too.
template <Scalar T>
VERLA_API Index gesv_scratch_size(const Queue& queue, Index n, Index right_sides, Index count = 1);

template <Scalar T>
VERLA_API Index geinv_scratch_size(const Queue& queue, Index n, Index count = 1);

/// For gelogdet too.
template <Scalar T>
VERLA_API Index gedet_scratch_size(const Queue& queue, Index n, Index count = 1);

}  // namespace verla
