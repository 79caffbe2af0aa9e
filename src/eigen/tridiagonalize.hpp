// Blocked Householder reduction of Hermitian matrices to real tridiagonal form: A = Q·T·Qᴴ.
#pragma once

#include "backend/eigen_jobs.hpp"
#include "qr/apply_reflectors.hpp"

namespace verla::detail {

template <class T>
struct Reduction {
  MatrixView<T> matrix;  ///< A going in; the reflectors of Q coming out.
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<T> tau;
  bool unblocked;  ///< Whether `apply` does without its workspace.

  Reduction(Scratch& scratch, const Tuning& tuning, Index n, Index count)
      : matrix(scratch.matrices<T>(n, n, count)),
        tridiagonal{scratch.vectors<Real<T>>(n, count), scratch.vectors<Real<T>>(n, count)},
        tau(scratch.vectors<T>(n, count)),
        unblocked(n <= tuning.unblocked_order) {}

  /// c = Q·c or c = Qᴴ·c. Q leaves the first row alone.
  void apply(Stream& stream, Apply which, MatrixView<T> c, const ReflectorWork<T>& work) const {
    if (unblocked) return stream.run(ReflectColumns<T>{matrix, tau, c, which != Apply::q});
    const Index rest = matrix.rows - 1;
    work.apply_all(stream, which, {matrix.block(1, 0, rest, rest), tau.slice(0, rest)}, c.block(1, 0, rest, c.cols));
  }
};

template <class T>
struct ReductionWork {
  Index resident;  ///< The columns of the last panel, if it needs no workspace.
  MatrixView<T> panel;
  MatrixView<T> columns;

  ReductionWork(Scratch& scratch, const Tuning& tuning, Index n, Index count)
      : resident(lesser<Index>(tuning.resident_order, max_resident_order<T>)),
        panel(scratch.matrices<T>(n, 3 * lesser(tuning.panel_width, divide_up(n, 2)), n > resident ? count : 0)),
        columns(scratch.matrices<T>(n, panel_work_columns, n > resident ? count : 0)) {}
};

template <class T>
void tridiagonalize(Stream& stream, const Reduction<T>& reduction, const ReductionWork<T>& work);

}  // namespace verla::detail
