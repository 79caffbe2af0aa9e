// Gives an ordinary small matrix to a thread, or to a team of lanes.
#include "backends/gpu/small_jobs.hpp"
#include "lu/gpu/team.hpp"
#include "lu/jobs.hpp"
#include "lu/lanes.hpp"

namespace verla::detail::gpu {
namespace {

/// A thread solves into shared memory, from which its warp writes. By then it has read all its input.
template <int N, class T>
struct TinyLu {
  static constexpr int threads = 64;
  struct Shared {
    T x[threads][N * N | 1];
    Index pivots[threads][N | 1];
    StagedReports<threads> reports;
  };

  LuCall<T> call;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() * threads + group.thread();
    Report report;
    if (b < call.a.view.count) {
      LuCall<T> own = call.members(b, 1);
      own.x = {shared.x[group.thread()], call.x.rows, call.x.cols, 1, N};
      own.pivots = {shared.pivots[group.thread()], N};
      own.reports = &report;
      LaneLu<T, N> solver(own, 0, 1);
      solver.factor();
      solver.finish();
    }
    const int lane = lane_of(group);
    const int base = group.thread() - lane;
    const unsigned lanes = shared.reports.write(group, report, call.reports + b - lane);
    const MatrixView<T> x = call.x.member(b - lane);
    if (call.goal == Goal::factors)
      write_staged<N, 1>(lane, lanes, shared.pivots + base, as_columns(call.pivots.member(b - lane)));
    if (x.rows == 1) return write_staged<1, 1>(lane, lanes, shared.x + base, x);
    if (x.cols == N) return write_staged<N, N>(lane, lanes, shared.x + base, x);
    for (int j = 0; j < x.cols; ++j) write_staged<N, 1>(lane, lanes, shared.x + base, x.columns(j, 1), j * N);
  }
};

template <class T, int N = 2>
void solve_ordinary_lu(Stream& stream, const SolveOrdinaryLu<T>& job) {
  const MatrixView<const T>& a = job.call.a.view;
  if constexpr (N > max_unrolled_order) {
    launch_teams<TeamLu, T, unrolled_steps>(stream, greater(a.rows, job.call.x.cols), a.count, job.call);
  } else {
    if (a.rows != N || job.call.x.cols > N) return solve_ordinary_lu<T, N + 1>(stream, job);
    launch(stream, divide_up(a.count, TinyLu<N, T>::threads), TinyLu<N, T>{job.call});
  }
}

}  // namespace

void provide_ordinary_lu(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_ordinary_lu<T>); });
}

}  // namespace verla::detail::gpu
