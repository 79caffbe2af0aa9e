// Passes over a matrix, a run of a column at a time. A run that is not contiguous is gathered first.
#include <array>

#include "backends/cpu/tasks.hpp"
#include "check/column_tasks.hpp"
#include "check/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
using RunBuffer = std::array<T, Run::length>;

template <class T>
const T* contiguous_run(const MatrixView<const T>& a, Index b, const Run& run, RunBuffer<T>& buffer) {
  const VectorView<const T> column = a.member(b).column(run.col).slice(run.begin, run.end - run.begin);
  if (column.stride == 1) return column.data;
  for (Index i = 0; i < column.size; ++i) buffer[i] = column[i];
  return buffer.data();
}

/// Calls visit(member, run) for every run of `a`.
template <class T, class Visit>
void for_each_column_run(const Processor& cpu, const MatrixView<T>& a, Visit visit) {
  if (a.empty()) return;
  const TaskGrid grid = Run::grid(a);
  const Index entries = grid.length + task_overhead;
  cpu.threads.for_each_run(grid.count, grid.items, divide_up(task_entries_per_run, entries), cost(entries),
                           [&](Index b, Index first, Index items) {
                             for (Index item = first; item < first + items; ++item) visit(b, Run(a, item));
                           });
}

template <class T>
void survey_columns(const Processor& cpu, const SurveyColumns<T>& job) {
  for_each_column_run(cpu, job.a, [&](Index b, const Run& whole) {
    const Run run = whole.within(job.part);
    RunBuffer<T> buffer;
    const Real<T> largest =
        cpu.kernels<RunKernels<T>>().largest(contiguous_run(job.a, b, run, buffer), run.end - run.begin);
    ThreadCrew::raise(job.surveys[b].largest, largest);
    if (job.column_largest.data != nullptr) ThreadCrew::raise(job.column_largest.member(b)[run.col], largest);
  });
}

template <class T>
void scale_columns(const Processor& cpu, const ScaleColumns<T>& job) {
  for_each_column_run(cpu, job.to, [&](Index b, const Run& run) {
    const VectorView<T> out = job.to.member(b).column(run.col).slice(run.begin, run.end - run.begin);
    RunBuffer<T> buffer;
    T* const scaled = out.stride == 1 ? out.data : buffer.data();
    if (is_finite(job.surveys[b].largest)) {
      cpu.kernels<RunKernels<T>>().scale(contiguous_run(job.from, b, run, buffer), scaled, out.size,
                                         Scaling<Real<T>>(job.column_largest.member(b)[run.col]), job.conjugated);
    } else {
      std::fill_n(scaled, out.size, T{});
    }
    for (Index i = 0; i < out.size && out.stride != 1; ++i) out[i] = buffer[i];
  });
}

template <class T>
void sum_squares(const Processor& cpu, const SumSquares<T>& job) {
  using R = Real<T>;
  for_each_column_run(cpu, job.x, [&](Index b, const Run& whole) {
    const Run run = whole.within(job.part);
    Run paired = run;
    paired.end = greater(run.begin, lesser(run.end, job.y.rows));
    RunBuffer<T> x;
    RunBuffer<T> y;
    job.sums.member(b)(run.number, run.col) = cpu.kernels<RunKernels<T>>().squares(
        contiguous_run(job.x, b, run, x), run.end - run.begin,
        Scaling<R>(job.surveys != nullptr ? job.surveys[b].largest : R{1}),
        paired.end > run.begin ? contiguous_run(job.y, b, paired, y) : nullptr, paired.end - run.begin);
  });
}

}  // namespace

void provide_column_passes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<SurveyColumns<T>, survey_columns<T>>(stream);
    provide<ScaleColumns<T>, scale_columns<T>>(stream);
    provide<SumSquares<T>, sum_squares<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
