// Passes over a matrix, a run of a column at a time. A run that is not contiguous is gathered first.
#include <array>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/tasks.hpp"
#include "check/column_tasks.hpp"
#include "check/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
using RunBuffer = std::array<T, Run::length>;

/// The entries of a run of the first member, where they lie or in the buffer.
template <class T>
const T* contiguous_run(const MatrixView<const T>& a, const Run& run, RunBuffer<T>& buffer) {
  const VectorView<const T> column = a.column(run.col).slice(run.begin, run.end - run.begin);
  if (column.stride == 1) return column.data;
  for (Index i = 0; i < column.size; ++i) buffer[i] = column[i];
  return buffer.data();
}

/// Calls visit(member, first, width) for groups of runs that lie side by side, and together cover `a`.
template <class T, class Visit>
void for_each_run_group(const Processor& cpu, const MatrixView<T>& a, Visit visit) {
  if (a.empty()) return;
  constexpr Index width = line_entries<T>;
  const Index across = divide_up(a.cols, width);
  const Index entries = lesser(a.cols, width) * (lesser(a.rows, Run::length) + task_overhead);
  cpu.threads.for_each_run(a.count, Run::in_column(a.rows) * across, divide_up(task_entries_per_run / 4, entries),
                           cost(entries, 2), [&](Index b, Index first, Index groups) {
                             for (Index group = first; group < first + groups; ++group) {
                               const Index left = group % across * width;
                               visit(b, Run(a, group / across * a.cols + left), lesser(width, a.cols - left));
                             }
                           });
}

/// Calls visit(member, run, entries) for the `part` of every run of `a`.
template <class T, class Visit>
void read_runs(const Processor& cpu, const MatrixView<const T>& a, Part part, Visit visit) {
  for_each_run_group(cpu, a, [&](Index b, Run whole, Index width) {
    constexpr Index stride = Run::length + line_entries<T>;
    const MatrixView<const T> member = a.member(b);
    const Index rows = whole.end - whole.begin;
    T* gathered = nullptr;
    if (a.row_stride != 1 && a.col_stride == 1 && part == Part::all) {
      gathered = static_cast<T*>(thread_buffer<Use::result>(stride * cache_line_bytes));
      cpu.kernels<RunKernels<T>>().transpose({&member(whole.begin, whole.col), width, rows, a.row_stride},
                                             {gathered, rows, width, stride});
    }
    for (Index k = 0; k < width; ++k, ++whole.col) {
      RunBuffer<T> buffer;
      const Run run = whole.within(part);
      visit(b, run, gathered != nullptr ? gathered + k * stride : contiguous_run(member, run, buffer));
    }
  });
}

/// Calls make(entries) to get those of a run of the first member.
template <class T, class Make>
void write_run(const MatrixView<T>& a, const Run& run, Make make) {
  const VectorView<T> out = a.column(run.col).slice(run.begin, run.end - run.begin);
  RunBuffer<T> buffer;
  make(out.stride == 1 ? out.data : buffer.data());
  for (Index i = 0; i < out.size && out.stride != 1; ++i) out[i] = buffer[i];
}

template <class T>
void survey_columns(const Processor& cpu, const SurveyColumns<T>& job) {
  read_runs(cpu, job.a, job.part, [&](Index b, const Run& run, const T* entries) {
    const Real<T> largest = cpu.kernels<RunKernels<T>>().largest(entries, run.end - run.begin);
    ThreadCrew::raise(job.surveys[b].largest, largest);
    if (job.column_largest.data != nullptr) ThreadCrew::raise(job.column_largest.member(b)[run.col], largest);
  });
}

/// The entries of `from` that go to `to`.
template <class T>
MatrixView<const T> source_of(MatrixView<const T> from, const MatrixView<T>& to) {
  from.count = to.count;
  return from.block(0, 0, to.rows, to.cols);
}

template <class T>
void scale_columns(const Processor& cpu, const ScaleColumns<T>& job) {
  read_runs(cpu, source_of(job.from, job.to), Part::all, [&](Index b, const Run& run, const T* entries) {
    write_run(job.to.member(b), run, [&](T* scaled) {
      if (is_finite(job.surveys[b].largest)) {
        cpu.kernels<RunKernels<T>>().scale(entries, scaled, run.end - run.begin,
                                           Scaling<Real<T>>(job.column_largest.member(b)[run.col]), job.conjugated);
      } else {
        std::fill_n(scaled, run.end - run.begin, T{});
      }
    });
  });
}

template <class T>
void unscale_columns(const Processor& cpu, const UnscaleColumns<T>& job) {
  using R = Real<T>;
  read_runs(cpu, source_of(job.from, job.to), job.part, [&](Index b, const Run& run, const T* entries) {
    write_run(job.to.member(b), run, [&, size = run.end - run.begin](T* result) {
      const R unit = Scaling<R>(job.column_largest.member(b)[run.col]).unit();
      for (Index i = 0; i < size; ++i) result[i] = conjugate_if(job.conjugated, entries[i] * unit);
      if (const R largest = cpu.kernels<RunKernels<T>>().largest(result, size); !is_finite(largest))
        ThreadCrew::raise(job.outputs[b].largest, largest);
    });
  });
}

template <class T>
void fill_diagonal(const Processor& cpu, const FillDiagonal<T>& job) {
  for_each_run_group(cpu, job.to, [&](Index b, const Run& first, Index width) {
    const MatrixView<T> to = job.to.member(b);
    fill(to.block(first.begin, first.col, first.end - first.begin, width), T{});
    for (Index j = first.col; j < first.col + width; ++j) {
      if (const Index i = j + job.rule.shift; first.begin <= i && i < first.end) to(i, j) = job.rule(b, i, j);
    }
  });
}

template <class T>
void sum_squares(const Processor& cpu, const SumSquares<T>& job) {
  using R = Real<T>;
  read_runs(cpu, job.x, job.part, [&](Index b, const Run& run, const T* entries) {
    Run paired = run;
    paired.end = greater(run.begin, lesser(run.end, job.y.rows));
    RunBuffer<T> y;
    job.sums.member(b)(run.number, run.col) = cpu.kernels<RunKernels<T>>().squares(
        entries, run.end - run.begin, Scaling<R>(job.surveys != nullptr ? job.surveys[b].largest : R{1}),
        paired.end > run.begin ? contiguous_run(job.y.member(b), paired, y) : nullptr, paired.end - run.begin);
  });
}

}  // namespace

void provide_column_passes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<SurveyColumns<T>, survey_columns<T>>(stream);
    provide<ScaleColumns<T>, scale_columns<T>>(stream);
    provide<UnscaleColumns<T>, unscale_columns<T>>(stream);
    provide<FillDiagonal<T>, fill_diagonal<T>>(stream);
    provide<SumSquares<T>, sum_squares<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
