// Gives an ordinary small problem to a thread, or to a team of lanes, which holds it in shared memory.
#include "lstsq/ordinary.hpp"

#include "backends/gpu/work_group.hpp"
#include "lstsq/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// Neighbouring lanes, of a number that is a power of two. All teams of a warp take the same steps.
struct FitTeam {
  Group group;
  int lanes;

  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread() & (lanes - 1); }
  [[nodiscard]] VERLA_DEVICE int width() const { return lanes; }

  VERLA_DEVICE void sync() const {
    if (lanes > 1) group.sync_warp();
  }

  template <class N, class Op>
  [[nodiscard]] VERLA_DEVICE N reduce(N value, Op op) const {
    if (lanes == warp_size) return group.reduce<warp_size>(value, op);
    return lanes > 1 ? group.reduce<part_of_warp>(value, op) : value;
  }

  static constexpr int part_of_warp = 8;
};

/// A warp asks for every sector of a matrix at once. Its loads would otherwise wait for a few at a time.
template <class T>
VERLA_DEVICE void ask_for(const Group& group, const MatrixView<const T>& a) {
  constexpr int in_sector = 32 / sizeof(T);
  const int down = a.row_stride == 1 ? in_sector : 1;
  const int across = a.row_stride == 1 ? 1 : in_sector;
  VERLA_ROLLED
  for (int i = lane_of(group) * down; i < a.rows; i += warp_size * down) {
    VERLA_ROLLED
    for (int j = 0; j < a.cols; j += across) prefetch(&a(i, j));
  }
}

template <class T>
struct OrdinaryFitsKernel {
  static constexpr int threads = 128;

  FitCall<T> call;
  int lanes;
  int teams;    // in a group
  int entries;  // between their matrices

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const int team = group.thread() / lanes;
    const Index b = group.index() * teams + team;
    if (lanes == warp_size && b < call.a.count) {
      ask_for(group, call.a.member(b));
      ask_for(group, call.b.member(b));
    }
    LaneMembers<T> member(lesser(b, call.a.count - 1), 1);
    member.keep_if(b < call.a.count);
    OrdinaryFit<T, FitTeam> fit(call, {group, lanes}, member, reinterpret_cast<T*>(shared) + team * entries);
    fit.factor();
    fit.finish();
  }
};

template <class T>
void solve_ordinary_fits(Stream& stream, const SolveOrdinaryFits<T>& job) {
  // Narrow teams waste the fewest instructions, but enough warps must fit in a multiprocessor, and have work.
  constexpr Index warp_bytes = 12 << 10;
  const FitCall<T>& call = job.call;
  const Index needed = ordinary_fit_entries(call.a.rows, call.a.cols, call.b.cols);
  const auto suits = [&](Index lanes) {
    const bool busy = call.a.count * lanes >= stream.tuning.busy_threads || call.a.rows <= lanes;
    return busy && needed * Index{sizeof(T)} * warp_size <= warp_bytes * lanes;
  };
  const int lanes = suits(1) ? 1 : suits(FitTeam::part_of_warp) ? FitTeam::part_of_warp : warp_size;
  // An odd number of times their width keeps the teams in different banks.
  const auto entries = static_cast<int>(lanes == warp_size ? needed : (divide_up(needed, lanes) | 1) * lanes);
  const int bytes = entries * int{sizeof(T)} * (warp_size / lanes);
  const int warps = lesser(OrdinaryFitsKernel<T>::threads / warp_size, greater(1, max_shared_bytes / bytes));
  const int teams = warps * warp_size / lanes;
  launch(stream, divide_up(call.a.count, teams), {warps * warp_size, warps * bytes},
         OrdinaryFitsKernel<T>{call, lanes, teams, entries});
}

}  // namespace

void provide_ordinary_fits(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_ordinary_fits<T>); });
}

}  // namespace verla::detail::gpu
