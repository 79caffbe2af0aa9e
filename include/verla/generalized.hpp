// The generalized eigenproblem of a Hermitian A and a positive definite B, for one pair or a batch.
#pragma once

#include <optional>
#include <type_traits>

#include "verla/eigen.hpp"

namespace verla {

/// Numbered as in LAPACK and SciPy.
enum class Pencil : std::uint8_t {
  a_over_b = 1,   ///< A·v = λ·B·v, with Vᴴ·B·V = I.
  a_times_b = 2,  ///< A·B·v = λ·v, with Vᴴ·B·V = I.
  b_times_a = 3,  ///< B·A·v = λ·v, with Vᴴ·B⁻¹·V = I.
};

// In every routine here, a single B, or a single factor, may stand for that of each A of a batch.

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a pair has no trustworthy answer. Its input is in host memory or on the queue's device.

template <Scalar T>
struct GeneralizedOptions {
  Pencil type = Pencil::a_over_b;
  Triangle triangle = Triangle::both;  ///< Of both matrices.
  bool check = true;
  std::uint64_t seed = default_seed;
  Subset subset{};
  /// Drops the eigenvectors of B whose eigenvalues are at most this share of its largest, and solves in the span of
  /// the others. It is from 0 to below 1, and only for `a_over_b`. In place of each lost pair comes +∞ with zeros.
  std::optional<double> rtol{};
  /// The L of B = L·Lᴴ, if it is known already. The answer is still checked against B.
  MatrixView<const T> factor{};
};

template <Scalar T>
struct GeneralizedEigensystem {
  Vector<Real<T>> eigenvalues;
  Matrix<T> eigenvectors;    ///< Column j belongs to eigenvalue j. It has no columns after `eigvalsh`.
  std::vector<Index> ranks;  ///< The dimension that was kept, for each pair, on the host.
  BatchReport report;        ///< Its rcond is that of B.
};

namespace detail {
template <Scalar T, Scalar B>
VERLA_API GeneralizedEigensystem<T> solve_pencil(const Queue& queue, MatrixView<const T> a, MatrixView<const B> b,
                                                 const GeneralizedOptions<T>& options, bool with_vectors);
}  // namespace detail

/// B is of the type of A, or of its real part.
template <class B, class T>
concept MetricFor =
    std::same_as<std::remove_const_t<B>, std::remove_const_t<T>> || std::same_as<std::remove_const_t<B>, Real<T>>;

/// A B that is `not_positive_definite` has its first pivot that is not positive as the report's index. One that leaves
/// the low eigenvalues uncertain is `singular`.
template <ReadableScalar T, MetricFor<T> B>
auto eigh(const Queue& queue, MatrixView<T> a, MatrixView<B> b,
          const GeneralizedOptions<std::remove_const_t<T>>& options = {}) {
  return detail::solve_pencil<std::remove_const_t<T>, std::remove_const_t<B>>(queue, a, b, options, true);
}

template <ReadableScalar T, MetricFor<T> B>
auto eigvalsh(const Queue& queue, MatrixView<T> a, MatrixView<B> b,
              const GeneralizedOptions<std::remove_const_t<T>>& options = {}) {
  return detail::solve_pencil<std::remove_const_t<T>, std::remove_const_t<B>>(queue, a, b, options, false);
}

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

template <Scalar T>
struct HegvdOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least hegvd_scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each pair; if null, a failure is thrown by the event's wait().
  Pencil type = Pencil::a_over_b;
  Triangle triangle = Triangle::both;
  bool check = true;
  std::uint64_t seed = default_seed;
  Index first = 0;  ///< The number of the first eigenvalue that is wanted.
  /// Goes by the eigenvectors of B, which takes twice as long and answers for more B of `a_over_b`. The value level
  /// does so by itself where it has to.
  bool careful = false;
  std::optional<double> rtol{};  ///< As above. It needs `ranks`,
  std::span<Index> ranks{};      ///< one for each pair, which is −1 for a failure.
  MatrixView<const T> factor{};
};

/// The w.size eigenvalues from number `first` on, and their eigenvectors unless `v` has no columns. Nothing may
/// overlap.
template <Scalar T>
VERLA_API Event hegvd(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, VectorView<Real<T>> w, MatrixView<T> v,
                      const std::type_identity_t<HegvdOptions<T>>& options = {});

/// Bytes of scratch that suffice for hegvd on `count` pairs of order n on this queue, whatever the options.
template <Scalar T>
VERLA_API Index hegvd_scratch_size(const Queue& queue, Index n, Index count = 1);

}  // namespace verla
