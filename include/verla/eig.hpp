// General square matrices, one or a batch: the Hessenberg form, the Schur form, and eigenvalues with their vectors.
//
// Eigenvalues are complex, and in no particular order. Those of a real matrix are real, or come in exact conjugate
// pairs with the positive imaginary part first, and so do their vectors.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "verla/array.hpp"
#include "verla/report.hpp"

namespace verla {

/// The type of the eigenvalues and eigenvectors of a matrix of T.
template <class T>
using ComplexOf = std::complex<Real<T>>;

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

struct SchurOptions {
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// A = Q·H·Qᴴ, where H is zero below its first subdiagonal, and the first column of Q is that of the identity.
template <Scalar T>
struct Hessenberg {
  Matrix<T> h;
  Matrix<T> q;
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Hessenberg<std::remove_const_t<T>> hessenberg(const Queue& queue, MatrixView<T> a,
                                                        const SchurOptions& options = {});

/// A = Q·T·Qᴴ, where T is upper triangular. If it is real, a conjugate pair is a 2×2 block on its diagonal, with equal
/// diagonal entries and the other two of opposite signs.
template <Scalar T>
struct Schur {
  Matrix<T> t;
  Matrix<T> q;
  Vector<ComplexOf<T>> values;  ///< In the order of T's diagonal.
  BatchReport report;
};

template <ReadableScalar T>
VERLA_API Schur<std::remove_const_t<T>> schur(const Queue& queue, MatrixView<T> a, const SchurOptions& options = {});

struct EigOptions {
  bool left = false;             ///< Also find the left eigenvectors.
  bool conditions = false;       ///< Also find the condition of each eigenvalue.
  bool balance = true;           ///< Try a diagonal similarity first, which gives badly scaled matrices more digits.
  bool allow_defective = false;  ///< Return vectors even if they are no basis.
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// Each vector has length 1, and an entry of the largest modulus is real and positive. What was not asked for is empty.
template <Scalar T>
struct Eig {
  Vector<ComplexOf<T>> values;
  Matrix<ComplexOf<T>> vectors;       ///< A·x = λ·x
  Matrix<ComplexOf<T>> left_vectors;  ///< yᴴ·A = λ·yᴴ
  Vector<Real<T>> conditions;         ///< 1/|yᴴ·x|: a small change of A moves λ by at most this multiple of its norm.
  BatchReport report;                 ///< Its rcond is the least |yᴴ·x| of the balanced matrix.
};

template <ReadableScalar T>
VERLA_API Eig<std::remove_const_t<T>> eig(const Queue& queue, MatrixView<T> a, const EigOptions& options = {});

template <class R>
struct Eigenvalues {
  Vector<std::complex<R>> values;
  BatchReport report;
};

/// The values that `eig` gives, of a defective matrix too. Of the options it reads `balance`, `check` and `seed`.
template <ReadableScalar T>
VERLA_API Eigenvalues<Real<T>> eigvals(const Queue& queue, MatrixView<T> a, const EigOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes. No
// output may overlap an input.

struct GeesOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the routine's _scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
VERLA_API Event gehrd(const Queue& queue, MatrixInput<T> a, MatrixView<T> h, MatrixView<T> q,
                      const GeesOptions& options = {});

template <Scalar T>
VERLA_API Event gees(const Queue& queue, MatrixInput<T> a, MatrixView<T> t, MatrixView<T> q,
                     VectorView<ComplexOf<T>> values, const GeesOptions& options = {});

/// Reorders a Schur form that `gees` gave: T = Z·S·Zᴴ, where S starts with the eigenvalues whose entry of `selected` is
/// not zero. A conjugate pair moves if either half is selected. Pairs too close to be exchanged are `not_converged`.
template <Scalar T>
VERLA_API Event trsen(const Queue& queue, MatrixInput<T> t, VectorView<const Index> selected, MatrixView<T> s,
                      MatrixView<T> z, VectorView<ComplexOf<T>> values, const GeesOptions& options = {});

template <Scalar T>
struct GeevOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};
  std::span<Report> reports{};
  MatrixView<ComplexOf<T>> left_vectors{};  ///< Outputs that are written if they are given.
  VectorView<Real<T>> conditions{};
  bool balance = true;
  bool allow_defective = false;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `vectors` may be left empty, as {}.
template <ReadableScalar T>
VERLA_API Event geev(const Queue& queue, MatrixView<T> a, VectorView<ComplexOf<T>> values,
                     MatrixView<ComplexOf<T>> vectors, const GeevOptions<std::remove_const_t<T>>& options = {});

// Bytes of scratch that suffice on this queue for `count` matrices.

template <Scalar T>
VERLA_API Index gehrd_scratch_size(const Queue& queue, Index order, Index count = 1);

/// For `trsen` too.
template <Scalar T>
VERLA_API Index gees_scratch_size(const Queue& queue, Index order, Index count = 1);

template <Scalar T>
VERLA_API Index geev_scratch_size(const Queue& queue, Index order, Index count = 1);

}  // namespace verla
