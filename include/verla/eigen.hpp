// The Hermitian eigenproblem A = V diag(w) Vᴴ, with w ascending and V unitary, for one matrix or a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "verla/array.hpp"
#include "verla/operand.hpp"
#include "verla/report.hpp"

namespace verla {

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

/// Eigenvalues first, first + 1, …, last, where 0 is the lowest.
struct IndexRange {
  Index first;
  Index last;
};

/// The eigenvalues in (low, high], of a single matrix. Either end may be infinite.
struct ValueInterval {
  double low;
  double high;
};

/// By default the whole spectrum.
using Subset = std::variant<std::monostate, IndexRange, ValueInterval>;

struct EighOptions {
  Triangle triangle = Triangle::both;
  bool check = true;
  std::uint64_t seed = default_seed;
  Subset subset{};
};

template <Scalar T>
struct Eigensystem {
  Vector<Real<T>> eigenvalues;
  Matrix<T> eigenvectors;  ///< Column j belongs to eigenvalue j.
  BatchReport report;
};

template <Scalar T>
struct Spectrum {
  Vector<Real<T>> eigenvalues;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Eigensystem<std::remove_const_t<T>> eigh(const Queue& queue, MatrixView<T> a,
                                                   const EighOptions& options = {});

template <ReadableScalar T>
VERLA_API Spectrum<std::remove_const_t<T>> eigvalsh(const Queue& queue, MatrixView<T> a,
                                                    const EighOptions& options = {});

struct CheckEighOptions {
  Triangle triangle = Triangle::both;
  std::uint64_t seed = default_seed;
};

/// Applies Verla's check to eigenvalues, in any order, and eigenvectors from anywhere. A wrong answer is reported as
/// `check_failed`, not thrown.
template <ReadableScalar T>
VERLA_API BatchReport check_eigh(const Queue& queue, MatrixView<T> a, VectorInput<Real<T>> w, MatrixInput<T> v,
                                 const CheckEighOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct HeevdOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least heevd_scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  Triangle triangle = Triangle::both;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// Eigenvalues and eigenvectors. `v` may be `a` itself; nothing else may overlap.
template <Scalar T>
VERLA_API Event heevd(const Queue& queue, MatrixInput<T> a, VectorView<Real<T>> w, MatrixView<T> v,
                      const HeevdOptions& options = {});

/// Eigenvalues alone.
template <ReadableScalar T>
VERLA_API Event heevd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> w,
                             const HeevdOptions& options = {});

/// The w.size eigenvalues from number `first` on, and their eigenvectors unless `v` has no columns. Nothing may
/// overlap.
template <Scalar T>
VERLA_API Event heevd_subset(const Queue& queue, MatrixInput<T> a, Index first, VectorView<Real<T>> w, MatrixView<T> v,
                             const HeevdOptions& options = {});

/// Bytes of scratch that suffice for heevd on `count` matrices of order n on this queue, whatever the options.
template <Scalar T>
VERLA_API Index heevd_scratch_size(const Queue& queue, Index n, Index count = 1);

/// The same for heevd_values.
template <Scalar T>
VERLA_API Index heevd_values_scratch_size(const Queue& queue, Index n, Index count = 1);

/// The same for heevd_subset, where `v` has this many columns.
template <Scalar T>
VERLA_API Index heevd_subset_scratch_size(const Queue& queue, Index n, Index vectors, Index count = 1);

}  // namespace verla
