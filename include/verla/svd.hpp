// The singular value decomposition A = U·diag(s)·Vᴴ and what follows from it, for one matrix or a batch. A is m×n, and
// k is the lesser of the two. The k values descend and are not negative, and U and V are orthonormal whatever the rank.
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

struct SvdOptions {
  bool full_matrices = false;  ///< U is m×m and Vᴴ is n×n, in place of m×k and k×n.
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct Svd {
  Matrix<T> u;
  Vector<Real<T>> s;
  Matrix<T> vh;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Svd<std::remove_const_t<T>> svd(const Queue& queue, MatrixView<T> a, const SvdOptions& options = {});

template <class R>
struct SingularValues {
  Vector<R> s;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API SingularValues<Real<T>> svdvals(const Queue& queue, MatrixView<T> a, const SvdOptions& options = {});

/// Applies Verla's check to reduced or full factors from anywhere, whatever `options.check` says. Wrong ones are
/// reported as `check_failed`, not thrown.
template <ReadableScalar T>
VERLA_API BatchReport check_svd(const Queue& queue, MatrixView<T> a, MatrixInput<T> u, VectorInput<Real<T>> s,
                                MatrixInput<T> vh, const SvdOptions& options = {});

/// As few values are kept as either limit allows.
struct Truncation {
  std::optional<Index> k{};        ///< At most so many.
  std::optional<double> cutoff{};  ///< The discarded weight may be this large. From 0 to below 1. At least one stays.
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct TruncatedSvd : Svd<T> {
  std::vector<double> discarded;  ///< For each matrix, Σs² of the values that are left out, over that of all.
};

/// The largest values and their vectors. A batch keeps as many as any of its members needs.
template <ReadableScalar T>
VERLA_API TruncatedSvd<std::remove_const_t<T>> truncated_svd(const Queue& queue, MatrixView<T> a,
                                                             const Truncation& options);

struct PolarOptions {
  Side side = Side::right;  ///< Of P: A = U·P, or on the left A = P·U.
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct Polar {
  Matrix<T> u;  ///< m×n, with orthonormal columns or rows, whichever are fewer.
  Matrix<T> p;  ///< Hermitian and positive semidefinite.
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Polar<std::remove_const_t<T>> polar(const Queue& queue, MatrixView<T> a, const PolarOptions& options = {});

/// A singular value counts as zero unless it exceeds both `atol`, and `rtol` times the largest.
struct RankOptions {
  std::optional<double> rtol{};  ///< By default max(m, n)·ε.
  double atol = 0;
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct PseudoInverse {
  Matrix<T> x;               ///< n×m
  std::vector<Index> ranks;  ///< One for each matrix, on the host.
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API PseudoInverse<std::remove_const_t<T>> pinv(const Queue& queue, MatrixView<T> a,
                                                     const RankOptions& options = {});

/// One for each matrix, on the host.
template <ReadableScalar T>
VERLA_API std::vector<Index> matrix_rank(const Queue& queue, MatrixView<T> a, const RankOptions& options = {});

/// The largest singular value over the least, for each matrix; infinite if that is zero. A has at least one entry.
template <ReadableScalar T>
VERLA_API std::vector<double> cond(const Queue& queue, MatrixView<T> a, const SvdOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes. No
// output may overlap an input.

struct GesddOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the routine's _scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `u` and `vh` are both reduced, or both square.
template <Scalar T>
VERLA_API Event gesdd(const Queue& queue, MatrixInput<T> a, MatrixView<T> u, VectorView<Real<T>> s, MatrixView<T> vh,
                      const GesddOptions& options = {});

/// The values alone.
template <ReadableScalar T>
VERLA_API Event gesdd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> s,
                             const GesddOptions& options = {});

struct GepolarOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  Side side = Side::right;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// This and the next two also give the k singular values.
template <Scalar T>
VERLA_API Event gepolar(const Queue& queue, MatrixInput<T> a, MatrixView<T> u, MatrixView<T> p, VectorView<Real<T>> s,
                        const GepolarOptions& options = {});

struct GelsdOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  std::optional<double> rtol{};  ///< As in RankOptions.
  double atol = 0;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// The pseudo-inverse. `ranks` has one entry for each matrix, which is −1 for a failure.
template <Scalar T>
VERLA_API Event gepinv(const Queue& queue, MatrixInput<T> a, MatrixView<T> x, std::span<Index> ranks,
                       VectorView<Real<T>> s, const GelsdOptions& options = {});

/// The pseudo-inverse times the m×p matrix b, and ‖A·x − b‖ for each of its columns.
template <Scalar T>
VERLA_API Event gelsd(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, std::span<Index> ranks,
                      VectorView<Real<T>> residual_norms, VectorView<Real<T>> s, const GelsdOptions& options = {});

// Bytes of scratch that suffice on this queue for `count` matrices.

enum class SvdVectors : std::uint8_t { none, reduced, full };

template <Scalar T>
VERLA_API Index gesdd_scratch_size(const Queue& queue, Index rows, Index cols, SvdVectors vectors, Index count = 1);

template <Scalar T>
VERLA_API Index gepolar_scratch_size(const Queue& queue, Index rows, Index cols, Side side, Index count = 1);

template <Scalar T>
VERLA_API Index gepinv_scratch_size(const Queue& queue, Index rows, Index cols, Index count = 1);

template <Scalar T>
VERLA_API Index gelsd_scratch_size(const Queue& queue, Index rows, Index cols, Index right_sides, Index count = 1);

}  // namespace verla
