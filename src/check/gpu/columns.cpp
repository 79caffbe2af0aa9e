// The passes over a matrix for which a CPU has kernels of its own.
#include "backends/gpu/tasks.hpp"
#include "check/column_tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void SurveyColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(a, item).within(part);
  const VectorView<const T> column = a.member(b).column(run.col);
  const R largest = crew_largest(crew, run.begin, run.end, [&](Index i) { return column[i]; });
  if (crew.lane() != 0) return;
  crew.raise(surveys[b].largest, largest);
  if (column_largest.data != nullptr) crew.raise(column_largest.member(b)[run.col], largest);
}

template <class T>
template <class Crew>
VERLA_INLINE void ScaleColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run(to, item);
  const bool accepted = is_finite(surveys[b].largest);
  const Scaling<R> scaling(column_largest.member(b)[run.col]);
  const VectorView<const T> in = from.member(b).column(run.col);
  const VectorView<T> out = to.member(b).column(run.col);
  share_out(
      crew, run.begin, run.end, [&](Index i) { return in[i]; },
      [&](Index i, T x) { out[i] = accepted ? conjugate_if(conjugated, scaling.apply(x)) : T{}; });
}

template <class T>
template <class Crew>
VERLA_INLINE void SumSquares<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(x, item).within(part);
  const Scaling<R> scaling(surveys != nullptr ? surveys[b].largest : R{1});
  const VectorView<const T> column = x.member(b).column(run.col);
  const R sum = crew_sum(crew, run.begin, run.end, [&](Index i) {
    return squared_modulus(scaling.apply(column[i]) - (i < y.rows ? y.member(b)(i, run.col) : T{}));
  });
  if (crew.lane() == 0) sums.member(b)(run.number, run.col) = sum;
}

namespace gpu {
namespace {

/// Part of a warp. One that has no task keeps the others company in their collectives, from beyond the last row.
struct ColumnCrew {
  static constexpr int width = 8;

  Group group;
  bool idle;

  [[nodiscard]] VERLA_DEVICE int lane() const { return idle ? static_cast<int>(Run::length) : group.thread() % width; }

  template <class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    return group.reduce<width>(value, op);
  }

  template <class R>
  VERLA_DEVICE static void raise(R& target, R value) {
    WarpCrew::raise(target, value);
  }
};

template <class Job>
struct TeamTasks {
  static constexpr int in_warp = warp_size / ColumnCrew::width;

  Job job;
  Index items;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index warp) const {
    const Index item = warp * in_warp + lane_of(group) / ColumnCrew::width;
    job.run(ColumnCrew{group, item >= items}, b, lesser(item, items - 1));
  }
};

/// With a whole warp to a short column, finding it and summing over the lanes would take most of the instructions.
template <class Job>
void pass_over_columns(Stream& stream, const Job& job) {
  constexpr Index short_column = 128;
  const TaskGrid grid = job.grid();
  if (grid.length > short_column || grid.items * grid.count * ColumnCrew::width < stream.tuning.busy_threads)
    return run_tasks(stream, job);
  launch_warp_per_item(stream, divide_up(grid.items, TeamTasks<Job>::in_warp), grid.count,
                       TeamTasks<Job>{job, grid.items});
}

}  // namespace

void provide_column_passes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(pass_over_columns<SurveyColumns<T>>);
    stream.provide(pass_over_columns<ScaleColumns<T>>);
    stream.provide(pass_over_columns<SumSquares<T>>);
  });
}

}  // namespace gpu
}  // namespace verla::detail
