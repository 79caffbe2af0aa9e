// Eigenvalues of tridiagonal matrices from Sturm counts, and their verification.
#include "backends/gpu/work_group.hpp"
#include "numerics/sturm.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// As count_eigenvalues, by a factorization from both ends to the middle. Each pivot waits for the one before, so two
/// such chains take no longer than one. `n` is at least 1.
template <class R>
VERLA_DEVICE int count_from_both_ends(const R* d, const R* e, int n, R x) {
  int count = 0;
  const auto counted = [&](R pivot) {
    if (std::abs(pivot) < smallest_pivot<R>) pivot = -smallest_pivot<R>;
    count += pivot < 0 ? 1 : 0;
    return pivot;
  };
  R above = 0;  // what the rows beyond take from the next pivot
  R below = 0;
  const int middle = n / 2;
  if (n % 2 == 0) above = over_pivot(e[0] * e[0], counted(d[0] - x));
  for (int up = n - 1, down = 1 - n % 2; down < middle; ++down, --up) {
    above = over_pivot(e[down] * e[down], counted((d[down] - x) - above));
    below = over_pivot(e[up - 1] * e[up - 1], counted((d[up] - x) - below));
  }
  counted(((d[middle] - x) - above) - below);
  return count;
}

/// A team owns an eigenvalue. Its lanes cut the interval into equal parts, which is several halvings at once.
template <int Halvings, class R>
struct BisectTeams {
  static constexpr int width = 1 << Halvings;
  static constexpr int per_warp = warp_size / width;

  BisectEigenvalues<R> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index item) const {
    const Team<width> team(group);
    const Index n = job.values.size;
    const R* const d = job.tridiagonal.diagonal.member(b).data;
    const R* const e = job.tridiagonal.off_diagonal.member(b).data;
    const Index wanted = item * per_warp + lane_of(group) / width;

    R row_sum = 0;
    for (Index i = lane_of(group); i < n; i += warp_size) {
      row_sum =
          greater_magnitude(row_sum, magnitude(std::abs(d[i]) + std::abs(e[i]) + (i > 0 ? std::abs(e[i - 1]) : R{0})));
    }
    R high = bisection_radius(group.reduce<warp_size>(row_sum, GreaterMagnitude{}));
    R low = -high;

    const auto [first, t] = job.part_of(b, lesser(wanted, n - 1));
    const auto count_to = [&, &own = t](R x) {
      return count_from_both_ends(own.diagonal.data, own.off_diagonal.data, static_cast<int>(own.diagonal.size), x);
    };
    const bool graded = job.arrangement.of(b) != nullptr;
    const R finest = graded ? finest_interval(t.diagonal.data, t.off_diagonal.data, t.diagonal.size) : R{0};
    for (int halvings = 0;; halvings += Halvings) {
      bool open = halvings < bisection_steps<R>;
      if (!open) {  // a graded matrix goes on, until the interval is the finest or holds one number
        const R middle = low + (high - low) / 2;
        open = graded && high - low > finest && low < middle && middle < high;
        if (group.ballot(open) == 0) break;
      }
      const bool is_top = team.lane() == width - 1;
      const R point = is_top ? high : low + (high - low) * (static_cast<R>(team.lane() + 1) / width);
      const int part = lowest_bit(team.ballot(is_top || first + count_to(point) > wanted));
      const R below = team.from(greater(part - 1, 0), point);
      const R above = team.from(part, point);
      if (open) high = above;
      if (open && part > 0) low = below;
    }
    if (wanted < n && team.lane() == 0) job.values.member(b)[wanted] = high;
  }
};

template <int Halvings, class R>
void bisect_in_teams(Stream& stream, const BisectEigenvalues<R>& job) {
  using Body = BisectTeams<Halvings, R>;
  launch_warp_per_item(stream, divide_up(job.values.size, Body::per_warp), job.values.count, Body{job});
}

/// A wider team takes fewer rounds but does more work, so it is for a GPU that would be idle.
template <class R>
void bisect_eigenvalues(Stream& stream, const BisectEigenvalues<R>& job) {
  const Index lanes = 2 * stream.tuning.busy_threads / (job.values.size * job.values.count);
  (lanes >= 32   ? bisect_in_teams<5, R>
   : lanes >= 16 ? bisect_in_teams<4, R>
   : lanes >= 8  ? bisect_in_teams<3, R>
                 : bisect_in_teams<2, R>)(stream, job);
}

/// A thread owns one side of an eigenvalue.
template <class R>
struct VerifySide {
  VerifyEigenvalues<R> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index item) const {
    const Tridiagonal<R> t = job.tridiagonal.member(b);
    const Index i = item / 2;
    const bool above = item % 2 == 1;
    const R point = job.values.member(b)[i] + (above ? job.placement_margin(b) : -job.placement_margin(b));
    const Index count = count_eigenvalues(t.diagonal.data, t.off_diagonal.data, job.values.size, point);
    if ((count > i) != above) atomic_max(reinterpret_cast<std::uint32_t*>(&job.surveys[b].misplaced), std::uint32_t{1});
  }
};

template <class R>
void verify_eigenvalues(Stream& stream, const VerifyEigenvalues<R>& job) {
  launch_thread_per_item(stream, 2 * job.values.size, job.values.count, VerifySide<R>{job});
}

}  // namespace

void provide_bisection(Stream& stream) {
  for_each_real([&]<class R>() {
    stream.provide(bisect_eigenvalues<R>);
    stream.provide(verify_eigenvalues<R>);
  });
}

}  // namespace verla::detail::gpu
