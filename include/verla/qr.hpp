// The QR factorization A = Q·R, with and without column pivoting, for one matrix or a batch of any shape.
//
// With k = min(m, n), LAPACK's packed form holds R on and above the diagonal, and below it the tails of k reflectors:
// Q = H₀·H₁⋯, Hⱼ = I − τⱼ·vⱼ·vⱼᴴ. Signs are LAPACK's, and a column that is already reduced gets τ = 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "verla/array.hpp"
#include "verla/operand.hpp"
#include "verla/report.hpp"

namespace verla {

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

enum class QrMode : std::uint8_t {
  reduced,   ///< Q is m×k and R is k×n.
  complete,  ///< Q is m×m and R is m×n.
  r,         ///< Q has no columns, and R is k×n.
};

struct QrOptions {
  QrMode mode = QrMode::reduced;
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct QrFactors {
  Matrix<T> q;
  Matrix<T> r;
  BatchReport report;
};

/// A·P = Q·R, where the diagonal of R does not grow in size.
template <Scalar T>
struct PivotedQrFactors {
  Matrix<T> q;
  Matrix<T> r;
  Vector<Index> pivots;  ///< Column j of A·P is column pivots[j] of A, counting from 0.
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API QrFactors<std::remove_const_t<T>> qr(const Queue& queue, MatrixView<T> a, const QrOptions& options = {});

template <ReadableScalar T>
VERLA_API PivotedQrFactors<std::remove_const_t<T>> pivoted_qr(const Queue& queue, MatrixView<T> a,
                                                              const QrOptions& options = {});

struct CheckQrOptions {
  std::uint64_t seed = default_seed;
};

/// Applies Verla's check to reduced or complete factors from anywhere. A wrong answer, or an R that is not upper
/// triangular, is reported as `check_failed`, not thrown.
template <ReadableScalar T>
VERLA_API BatchReport check_qr(const Queue& queue, MatrixView<T> a, MatrixInput<T> q, MatrixInput<T> r,
                               const CheckQrOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct FactorOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the routine's _scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// Overwrites `a` with its packed form. `tau` has k entries.
template <Scalar T>
VERLA_API Event geqrf(const Queue& queue, MatrixView<T> a, std::type_identity_t<VectorView<T>> tau,
                      const FactorOptions& options = {});

/// The same for A·P. `pivots` has n entries, and is only written.
template <Scalar T>
VERLA_API Event geqp3(const Queue& queue, MatrixView<T> a, VectorView<Index> pivots,
                      std::type_identity_t<VectorView<T>> tau, const FactorOptions& options = {});

/// Overwrites the m×n `a`, whose first tau.size columns hold reflectors, with the first n columns of their product.
/// tau.size ≤ n ≤ m.
template <Scalar T>
VERLA_API Event ungqr(const Queue& queue, MatrixView<T> a, VectorInput<T> tau, const FactorOptions& options = {});

/// Overwrites `c` with Q·c or c·Q, where Q, in the given form, is the product of the reflectors in the first tau.size
/// columns of `a`.
template <Scalar T>
VERLA_API Event unmqr(const Queue& queue, Side side, Form form, MatrixInput<T> a, VectorInput<T> tau, MatrixView<T> c,
                      const FactorOptions& options = {});

/// Q and R themselves, in one call with one check. `q` is m×k or m×m, and `r` has as many rows as `q` has columns; or
/// `q` has no columns, and `r` is k×n. Nothing may overlap.
template <Scalar T>
VERLA_API Event factor_qr(const Queue& queue, MatrixInput<T> a, MatrixView<T> q, std::type_identity_t<MatrixView<T>> r,
                          const FactorOptions& options = {});

// Bytes of scratch that suffice on this queue for `count` matrices, whatever the options.

template <Scalar T>
VERLA_API Index geqrf_scratch_size(const Queue& queue, Index rows, Index cols, Index count = 1);

template <Scalar T>
VERLA_API Index geqp3_scratch_size(const Queue& queue, Index rows, Index cols, Index count = 1);

template <Scalar T>
VERLA_API Index ungqr_scratch_size(const Queue& queue, Index rows, Index cols, Index reflectors, Index count = 1);

/// `rows` and `cols` are those of c.
template <Scalar T>
VERLA_API Index unmqr_scratch_size(const Queue& queue, Side side, Index rows, Index cols, Index reflectors,
                                   Index count = 1);

template <Scalar T>
VERLA_API Index factor_qr_scratch_size(const Queue& queue, QrMode mode, Index rows, Index cols, Index count = 1);

}  // namespace verla
