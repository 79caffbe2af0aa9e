// The steps of a large generalized eigenproblem that are no products.
#pragma once

#include "generalized/scales.hpp"
#include "generalized/verdict.hpp"
#include "hermitian/tile.hpp"

namespace verla::detail {

/// A caller's matrix, as 2⁻ˢ·D·M·D or 2⁻ˢ·D⁻¹·M·D⁻¹.
template <class T>
struct ScaledInput {
  using R = Real<T>;

  HermitianInput<T> input;
  VectorView<const R> scales;  ///< D
  bool inverted = false;
  R* marks = nullptr;  ///< They give s. Without them it is zero.

  [[nodiscard]] VERLA_INLINE int exponent_of_row(Index b, Index i) const {
    const int exponent = scale_exponent(scales.member(b)[i]);
    return inverted ? -exponent : exponent;
  }
};

/// Raises the marks, which start as zero.
template <class T>
struct MarkLargest {
  ScaledInput<T> from;

  [[nodiscard]] TaskGrid grid() const { return MirroredTile::grid(from.input.view); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Writes both triangles, and the sum of the squares of each tile.
template <class T>
struct LoadScaled {
  ScaledInput<T> from;
  MatrixView<T> to;
  MatrixView<Real<T>> squares;

  [[nodiscard]] TaskGrid grid() const { return MirroredTile::grid(to); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// D·L, with a real diagonal and zeros above it. L may be where this goes, and without scales D is I.
template <class T>
struct ScaledFactor {
  MatrixView<const T> factor;
  VectorView<const Real<T>> scales = {};

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (i < j) return {};
    const T entry = factor.member(b)(i, j) * (scales.data != nullptr ? scales.member(b)[i] : Real<T>{1});
    return i == j ? make_scalar<T>(real_part(entry)) : entry;
  }
};

/// Replaces M with (M + Mᴴ)/2; or if it lies `below` the diagonal of a Hermitian matrix, writes its mirror image.
template <class T>
struct Symmetrize {
  MatrixView<T> m;
  MatrixView<T> mirror;
  bool below = false;

  [[nodiscard]] TaskGrid grid() const { return MirroredTile::grid(m); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Judges each B, by one of three things. A task owns a matrix.
template <class T>
struct AdmitMetric {
  using R = Real<T>;

  const Survey<R>* surveys;
  VectorView<Admission> admissions;
  Index n;
  const Index* breakdowns = nullptr;          ///< Of its factorization;
  HermitianInput<T> factor = {};              ///< or the caller's factor,
  const Survey<R>* factor_surveys = nullptr;  ///< with its surveys;
  VectorView<const R> values = {};            ///< or its eigenvalues,
  const Report* reports = nullptr;            ///< with their reports,
  R rtol = 0;                                 ///< of which those up to this share of the largest are dropped,
  bool may_drop = false;                      ///< if any may be.

  [[nodiscard]] TaskGrid grid() const { return {1, admissions.count, n}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// B's eigenvectors over the roots of their eigenvalues, and zeros for the leading ones that are dropped.
template <class T>
struct WhiteningBasis {
  MatrixView<const T> vectors;
  VectorView<const Real<T>> values;
  VectorView<const Admission> admissions;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (j < values.size - admissions.member(b)[0].rank) return {};
    return vectors.member(b)(i, j) / std::sqrt(values.member(b)[j]);
  }
};

/// The diagonal of the standard problem. A dropped direction has a row of zeros, and gets an eigenvalue above all
/// others.
template <class T>
struct PaddedDiagonal {
  MatrixView<const T> standard;
  VectorView<const Real<T>> values;
  VectorView<const Admission> admissions;

  VERLA_INLINE T operator()(Index b, Index i, Index /*j*/) const {
    const Index dropped = values.size - admissions.member(b)[0].rank_within(values.size);
    if (i >= dropped) return standard.member(b)(i, i);
    return make_scalar<T>(dropped == values.size ? 1
                                                 : 4 * static_cast<Real<T>>(values.size) / values.member(b)[dropped]);
  }
};

/// Writes the squared length of each scaled vector, and the caller's vectors from number `first` on. A task owns a
/// column.
template <class T>
struct DeliverVectors {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  MatrixView<const T> scaled;
  VectorView<const R> scales;
  bool inverted;
  Index first;
  MatrixView<T> to;
  VectorView<R> lengths;

  [[nodiscard]] TaskGrid grid() const { return {scaled.cols, scaled.count, scaled.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index column) const;
};

/// The probes, with each row over the length of its vector, and zeros for those that are dropped.
template <class T>
struct ProbesOverLengths {
  MatrixView<const T> probes;
  VectorView<const Real<T>> lengths;

  VERLA_INLINE T operator()(Index b, Index i, Index k) const {
    const Real<T> squares = lengths.member(b)[i];
    return squares == 0 ? T{} : probes(i, k) / std::sqrt(squares);
  }
};

/// With Z for the probes X over the lengths, or for X itself if the pencil is B·A.
template <class T>
struct PencilEvidence {
  MatrixView<const T> probes;
  MatrixView<const T> of_a;  ///< It should be Λ·Z.
  MatrixView<const T> of_b;  ///< It should be Z, or for B·A zero.
  MatrixView<const Real<T>> a_squares;
  MatrixView<const Real<T>> b_squares;
  VectorView<const Real<T>> b_values = {};  ///< If they decided the rank. They must have the norm of B.
};

/// Writes the report, the eigenvalues and the rank. A task owns a pair.
template <class T>
struct ConcludePencil {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  PencilKind kind;
  const Survey<R>* surveys;  ///< Of A.
  VectorView<const Admission> admissions;
  const R* marks;
  const Report* standard_reports;
  VectorView<const R> scaled_values;
  VectorView<const R> lengths;
  bool check;
  PencilEvidence<T> seen;
  Index first;
  VectorView<R> values;
  VectorView<Index> ranks;  ///< It may be null.
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {1, lengths.count, 2 * lengths.size * seen.probes.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
