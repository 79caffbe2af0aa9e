// The last step of an eigensolve: its report.
#include "backends/gpu/work_group.hpp"
#include "eigh/jobs.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns a matrix, and a thread every 128th row of it.
template <class T>
struct Conclusion {
  using R = Real<T>;
  static constexpr int threads = 128;
  using Shared = GroupReduction<R, threads>;

  ConcludeEigen<T> job;

  /// Σ term(i) over the rows, for every thread.
  template <class Term>
  VERLA_DEVICE R sum_rows(const Group& group, Shared& combine, Term term) const {
    WideSum<R> sum;
    for (Index i = group.thread(); i < job.order; i += threads) sum.add(term(i));
    return combine(group, sum.value());
  }

  /// ‖x − y‖², where a null y is zero.
  VERLA_DEVICE R distance(const Group& group, Shared& combine, MatrixView<const T> x, MatrixView<const T> y) const {
    const Index b = group.index();
    return sum_rows(group, combine, [&](Index i) {
      R squares = 0;
      if (i >= x.rows) return squares;
      for (int k = 0; k < probe_count; ++k)
        squares += squared_modulus(x.member(b)(i, k) - (y.data != nullptr ? y.member(b)(i, k) : T{}));
      return squares;
    });
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& combine) const {
    const Index b = group.index();
    Survey<R> survey = job.surveys[b];
    const Scaling<R> scaling(survey.largest);
    bool in_range = true;
    if (job.values.data != nullptr) {
      const VectorView<const R> scaled = job.scaled_values.member(b);
      const R overflows =
          sum_rows(group, combine, [&](Index i) { return is_finite(job.values.member(b)[i]) ? R{0} : R{1}; });
      const R descents = sum_rows(group, combine,
                                  [&](Index i) { return scaled[greater(i - 1, Index{0})] <= scaled[i] ? R{0} : R{1}; });
      in_range = overflows == 0;
      if (descents != 0) survey.misplaced = 1;
    }

    Report report = judge_unmeasured(survey, in_range);
    if (job.check) {
      const Evidence<T>& seen = job.evidence;
      Measurement<R> measured{sum_rows(group, combine, [&](Index i) { return seen.row_squares.member(b)[i]; }),
                              distance(group, combine, seen.expected, seen.rebuilt),
                              distance(group, combine, seen.returned, seen.probes),
                              distance(group, combine, seen.probes, {}),
                              probe_count,
                              job.allowance(scaling)};
      if (job.subset.probes.rows > 0) {
        measured.residual += distance(group, combine, job.subset.expected, job.subset.rebuilt);
        measured.orthogonality += distance(group, combine, job.subset.returned, job.subset.probes);
      }
      report = judge(survey, measured, job.order, job.order, in_range);
    }
    if (group.thread() == 0) job.reports[b] = report;
  }
};

template <class T>
struct ProbeTridiagonalRow {
  ProbeTridiagonal<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index i) const { job.write_row(b, i); }
};

template <class T>
void probe_tridiagonal(Stream& stream, const ProbeTridiagonal<T>& job) {
  launch_thread_per_item(stream, job.y.rows, job.y.count, ProbeTridiagonalRow<T>{job});
}

template <class T>
void conclude_eigen(Stream& stream, const ConcludeEigen<T>& job) {
  launch(stream, job.count, Conclusion<T>{job});
}

}  // namespace

void provide_eigen_conclusion(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(probe_tridiagonal<T>);
    stream.provide(conclude_eigen<T>);
  });
}

}  // namespace verla::detail::gpu
