// Vector routines, plane rotations, the matrix product and the triangular solve, each on every member of a batch.
//
// All but the host's rotg are of the queue level: they never wait, and their memory is on the queue's device and must
// live until the event completes. Strides are free, and may be negative; an input's may be zero. They carry no check.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "verla/eigen.hpp"
#include "verla/half.hpp"
#include "verla/operand.hpp"
#include "verla/queue.hpp"

namespace verla {

/// A stored scalar, const or not: what an input view may hold.
template <class T>
concept ReadableStoredScalar = StoredScalar<std::remove_const_t<T>>;

// Updates. The 16-bit types are computed in float32 and rounded once. A coefficient of zero multiplies like any
// other, so NaN always propagates.

/// x' = c·x + s·y and y' = c·y − conj(s)·x. c and s need not satisfy c² + |s|² = 1.
template <StoredScalar T>
VERLA_API Event rot(const Queue& queue, VectorView<T> x, VectorView<T> y, Real<Computed<T>> c, Computed<T> s,
                    const Ordering& ordering = {});

/// x' = c·x + s·y and y' = conj(s)·x − c·y.
template <StoredScalar T>
VERLA_API Event reflect(const Queue& queue, VectorView<T> x, VectorView<T> y, Real<Computed<T>> c, Computed<T> s,
                        const Ordering& ordering = {});

/// y' = y + alpha·x. y may be x itself.
template <StoredScalar T>
VERLA_API Event axpy(const Queue& queue, Computed<T> alpha, VectorInput<T> x, VectorView<T> y,
                     const Ordering& ordering = {});

/// x' = alpha·x.
template <StoredScalar T>
VERLA_API Event scal(const Queue& queue, Computed<T> alpha, VectorView<T> x, const Ordering& ordering = {});

/// y' = x, bit for bit. Queue::copy reaches host memory too.
template <StoredScalar T>
VERLA_API Event copy(const Queue& queue, VectorInput<T> x, VectorView<T> y, const Ordering& ordering = {});

/// x' = y and y' = x, bit for bit.
template <StoredScalar T>
VERLA_API Event swap(const Queue& queue, VectorView<T> x, VectorView<T> y, const Ordering& ordering = {});

// Reductions. `result` is one vector, with an entry for each member of x. Results for the 16-bit types are float32.

/// Σ x·y
template <ReadableStoredScalar T>
VERLA_API Event dot(const Queue& queue, VectorView<T> x, VectorInput<T> y, VectorView<Computed<T>> result,
                    const Ordering& ordering = {});

/// Σ conj(x)·y
template <ReadableStoredScalar T>
VERLA_API Event dotc(const Queue& queue, VectorView<T> x, VectorInput<T> y, VectorView<Computed<T>> result,
                     const Ordering& ordering = {});

/// √Σ |x|², which overflows or underflows only if the result does.
template <ReadableStoredScalar T>
VERLA_API Event nrm2(const Queue& queue, VectorView<T> x, VectorView<Real<Computed<T>>> result,
                     const Ordering& ordering = {});

/// Σ |re x| + |im x|
template <ReadableStoredScalar T>
VERLA_API Event asum(const Queue& queue, VectorView<T> x, VectorView<Real<Computed<T>>> result,
                     const Ordering& ordering = {});

/// The index, from 0, of the first NaN, or else of the first entry with the largest |re x| + |im x|; −1 if x is empty.
template <ReadableStoredScalar T>
VERLA_API Event iamax(const Queue& queue, VectorView<T> x, VectorView<Index> result, const Ordering& ordering = {});

// Making rotations.

/// rot with this c and s takes (a, b) to (r, 0).
template <StoredScalar T>
struct Rotation {
  Real<Computed<T>> c;
  Computed<T> s;
  T r;
};

/// On the host. c ≥ 0, and r has the phase of a, or is |b| if a is zero, as in LAPACK's lartg. Nothing overflows or
/// underflows unless its true value does. An Inf or NaN in a or b makes all three NaN.
template <StoredScalar T>
VERLA_API Rotation<T> rotg(T a, T b);

/// The same for each pair of entries. r may be a itself.
template <StoredScalar T>
VERLA_API Event rotg(const Queue& queue, VectorInput<T> a, VectorInput<T> b, VectorView<Real<Computed<T>>> c,
                     VectorView<Computed<T>> s, VectorView<T> r, const Ordering& ordering = {});

// Matrices.

struct GemmOptions {
  std::vector<Event> after{};
  Form a = Form::plain;
  Form b = Form::plain;
};

/// c' = alpha·a·b + beta·c, with a and b in the forms that the options name. c is not read if beta is zero, nor are a
/// and b if alpha is.
template <Scalar T>
VERLA_API Event gemm(const Queue& queue, std::type_identity_t<T> alpha, MatrixInput<T> a, MatrixInput<T> b,
                     std::type_identity_t<T> beta, MatrixView<T> c, const GemmOptions& options = {});

struct TrsmOptions {
  std::vector<Event> after{};
  Side side = Side::left;
  Form form = Form::plain;
  bool unit_diagonal = false;  ///< Takes the diagonal as ones, and never reads it.
};

/// Replaces b with the x of a·x = alpha·b, or of x·a = alpha·b, with a in the form that the options name. `triangle`
/// is the part of the stored a that is read. A zero on its diagonal gives Inf or NaN. If alpha is zero, so is x.
template <Scalar T>
VERLA_API Event trsm(const Queue& queue, Triangle triangle, std::type_identity_t<T> alpha, MatrixInput<T> a,
                     MatrixView<T> b, const TrsmOptions& options = {});

}  // namespace verla
