// The stages of the Hermitian eigensolver, unchecked: A = Q·T·Qᴴ with T real and tridiagonal, T = Z·diag(w)·Zᵀ, V =
// Q·Z. See Demmel, Applied Numerical Linear Algebra, section 5.3.
#pragma once

#include "hermitian/survey.hpp"
#include "tridiagonal/divide_and_conquer.hpp"
#include "tridiagonal/grading_tasks.hpp"
#include "tridiagonal/tridiagonalize.hpp"

namespace verla::detail {

/// What decides the scratch.
struct EigenSizes {
  Index n;
  Index count;
  Index vectors;
};

/// What the eigenvectors of the tridiagonal matrix need. They are real, so a complex solve holds them apart.
template <class T>
struct VectorWork {
  DivideAndConquer<Real<T>> divide;
  MatrixView<Real<T>> real_vectors;

  VectorWork(Scratch& scratch, const Tuning& tuning, const EigenSizes& sizes)
      : divide(scratch, tuning, sizes.n, sizes.vectors > 0 ? sizes.count : 0),
        real_vectors(scratch.matrices<Real<T>>(sizes.n, is_complex<T> ? sizes.vectors : 0, sizes.count)) {}
};

/// What arranging a graded matrix needs until it is loaded.
struct ArrangingWork {
  VectorView<int> rows;

  ArrangingWork(Scratch& scratch, const EigenSizes& sizes)
      : rows(scratch.vectors<int>(Placements<int>::per_row * sizes.n, sizes.count)) {}
};

/// They run in the order of their declaration. What is carved after them is free once the values and vectors are found.
template <class T>
class EigenStages {
 public:
  using R = Real<T>;

  /// `other_cols` is the most columns, other than eigenvectors, that `basis` will be given.
  EigenStages(Scratch& scratch, const Tuning& tuning, const EigenSizes& sizes, Index other_cols)
      : found_values(scratch.vectors<R>(sizes.n, sizes.count)),
        scaled_values(scratch.vectors<R>(sizes.n, sizes.count)),
        reduction(scratch, tuning, sizes.n, sizes.count, sizes.vectors),
        arranging_(scratch.transient<ArrangingWork>(sizes)),
        tridiagonalizer_(scratch.transient<Tridiagonalizer<T>>(tuning, reduction)),
        vector_work_(scratch.transient<VectorWork<T>>(tuning, sizes)),
        basis_(scratch, tuning, reduction, greater(sizes.vectors, other_cols)) {}

  [[nodiscard]] Survey<R>* surveys() const { return reduction.arrangement.surveys; }
  [[nodiscard]] const ReductionBasis<T>& basis() const { return basis_; }

  /// Surveys the matrices, scales them, and arranges those that are graded.
  void load(Stream& stream, const HermitianInput<T>& input) const {
    const VectorView<R> row_largest = found_values;
    survey_input(stream, input, surveys(), row_largest);
    stream.run(LoadHermitian<T>{input, surveys(), reduction.matrix});
    stream.run(ArrangeRows<T>{input, row_largest, arranging_.rows, reduction.arrangement});
    stream.run(LoadArranged<T>{input, surveys(), arranging_.rows, reduction.matrix});
  }

  void tridiagonalize(Stream& stream, StageNames stage) const { tridiagonalizer_.run(stream, stage); }

  /// All eigenvalues, if no vectors will be wanted.
  void bisect(Stream& stream, VectorView<R> values) const {
    stream.run(BisectEigenvalues<R>{reduction.tridiagonal, found_values, reduction.arrangement});
    scale_back(stream, values);
  }

  /// All eigenvalues. The vectors of the last merge are still to be formed.
  MergeBlocks<R> divide_and_conquer(Stream& stream, VectorView<R> values) const {
    const MergeBlocks<R> last =
        vector_work_.divide.find_values(stream, reduction.tridiagonal, found_values, reduction.arrangement);
    scale_back(stream, values);
    return last;
  }

  /// The eigenvectors from number `first` on.
  void back_transform(Stream& stream, const MergeBlocks<R>& last, Index first, MatrixView<T> v,
                      StageNames stage) const {
    if (v.cols == 0) return;
    if constexpr (is_complex<T>) {
      const auto z = vector_work_.real_vectors.columns(0, v.cols);
      vector_work_.divide.form_vectors(stream, last, first, z);
      stream.run(CopyReal<T>{z, v});
    } else {
      vector_work_.divide.form_vectors(stream, last, first, v);
    }
    basis_.apply(stream, Apply::q, v, stage);
  }

  VectorView<R> found_values;   ///< Each in the scale of its block.
  VectorView<R> scaled_values;  ///< As the check sees A: with its largest entry near 1.
  Reduction<T> reduction;

 private:
  void scale_back(Stream& stream, VectorView<R> values) const {
    stream.run(ScaleBack<R>{reduction.arrangement, found_values, reduction.tridiagonal, scaled_values, values});
  }

  ArrangingWork arranging_;  // this, each of the next two, and all after those share their memory
  Tridiagonalizer<T> tridiagonalizer_;
  VectorWork<T> vector_work_;
  ReductionBasis<T> basis_;
};

}  // namespace verla::detail
