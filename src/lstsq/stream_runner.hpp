// The runner of lstsq/careful.hpp that queues each step for a whole batch.
#pragma once

#include "blas/triangular_solve.hpp"
#include "check/probes.hpp"
#include "householder/few_columns.hpp"
#include "householder/packed_reflectors.hpp"
#include "householder/pivoted_qr.hpp"
#include "lstsq/evidence_tasks.hpp"

namespace verla::detail {

template <class T>
struct StreamRunner {
  Stream& stream;
  Index count;
  const PackedReflectors<T>& reflectors;
  const InnerProducts<T>& inner;
  VectorView<std::uint64_t> mail;  ///< Not null if a GPU is to take all steps of pivoting in one launch.

  template <class Job>
  void run(const Job& job) {
    stream.run(job);
  }

  void run(const MeasureRuns<T>& job) {
    mark_unwritten(stream, job.norms);
    stream.run(job);
  }

  template <class Start, class Steps>
  void take(const Start& start, Steps steps) {
    steps.mail = mail;
    take_steps(stream, start, steps);
  }

  /// A CPU's jobs have ended when they return, so there it can look.
  template <class Test>
  [[nodiscard]] bool may_have(Test test) const {
    bool found = stream.tuning.gpu;
    for (Index b = 0; b < count && !found; ++b) found = test(b);
    return found;
  }

  [[nodiscard]] bool knows_rank() const { return !stream.tuning.gpu && count == 1; }

  void substitute(Triangle triangle, Operand<T> a, MatrixView<T> b) { solve_triangular(stream, triangle, a, false, b); }

  void apply_q(MatrixView<const T> packed, VectorView<const T> tau, MatrixView<T> c) {
    if (const ReflectFew<T> job{packed, tau, c}; job.suits(stream.tuning)) return stream.run(job);
    reflectors.apply(stream, Apply::q, packed, tau, c);
  }

  void multiply(MatrixView<const T> a, MatrixView<const T> x, MatrixView<T> y, bool subtract) {
    for_each_block(Apply::q_adjoint, y.cols, probe_count, [&](Index first, Index width) {
      probe<T>(stream,
               {.a = plain(a), .x = x.columns(first, width), .y = y.columns(first, width), .subtract = subtract});
    });
  }

  void multiply_adjoint(MatrixView<const T> a, MatrixView<const T> x, MatrixView<T> y) {
    mark_unwritten(stream, y);
    for_each_block(Apply::q_adjoint, y.cols, probe_count, [&](Index first, Index width) {
      inner.template run<ProbeMatrix>(stream, a, x.columns(first, width), y.columns(first, width));
    });
  }

  void scale_and_measure(const Fit<T>& fit, const Survey<Real<T>>* surveys, MatrixView<T> to,
                         MatrixView<Real<T>> squares) {
    stream.run(ScaleColumns<T>{fit.given_a, to, fit.column_largest, surveys});
    mark_unwritten(stream, squares);
    stream.run(SumSquares<T>{to, squares});
  }
};

}  // namespace verla::detail
