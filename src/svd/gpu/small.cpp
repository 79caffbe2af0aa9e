// Jacobi's method in shared memory. A thread solves a matrix of up to 4 rows. For a larger one there is a team for each
// pair of columns, of as many lanes as give each at most 64 bytes of a column.
#include "backends/gpu/work_group.hpp"
#include "svd/jacobi.hpp"
#include "svd/tuning.hpp"

namespace verla::detail::gpu {
namespace {

/// Crews of up to a warp share their warp's collectives. A larger one is the whole group.
template <class T, int Order>
struct JacobiCrew {
  using Layout = JacobiLayout<T, Order, greater<int>(1, Order * sizeof(T) / 64), Order <= 4 ? 1 : Order / 2>;
  static constexpr int size = Layout::lanes * Layout::teams;
  static constexpr int threads = greater(size, 2 * warp_size);
  using Room = GroupReduction<double, threads>;

  Group group;
  Room& room;

  [[nodiscard]] VERLA_DEVICE int team() const { return group.thread() % size / Layout::lanes; }
  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread() % Layout::lanes; }

  VERLA_DEVICE void sync() const {
    if constexpr (size > warp_size) {
      group.sync();
    } else if constexpr (size > 1) {
      group.sync_warp();
    }
  }

  VERLA_DEVICE void sync_team() const {
    if constexpr (Layout::lanes > 1) group.sync_warp();
  }

  template <class Number, class Op>
  [[nodiscard]] VERLA_DEVICE Number over_team(Number value, Op op) const {
    if constexpr (Layout::lanes > 1) value = group.template reduce<Layout::lanes>(value, op);
    return value;
  }

  template <class Number, class Op>
  [[nodiscard]] VERLA_DEVICE Number over_crew(Number value, Op op) const {
    if constexpr (size > warp_size) {
      value = reinterpret_cast<GroupReduction<Number, threads>&>(room)(group, value, op);
    } else if constexpr (size > 1) {
      value = group.template reduce<size>(value, op);
    }
    return value;
  }

  [[nodiscard]] VERLA_DEVICE bool any_neighbour(bool flag) const {
    if constexpr (size > 1 && size < warp_size) flag = group.ballot(flag) != 0;
    return flag;
  }
};

template <class T, int Order>
struct JacobiKernel {
  using Crew = JacobiCrew<T, Order>;
  using Work = JacobiWork<typename Crew::Layout>;
  static constexpr int threads = Crew::threads;
  static constexpr int crews = threads / Crew::size;

  /// An odd multiple of 16 bytes, so that neighbouring crews start in different banks.
  union Padded {
    Work work;
    std::byte bytes[sizeof(Work) | 16U];
  };
  struct Shared {
    Padded of_crew[crews];
    typename Crew::Room room;
  };
  static_assert(sizeof(Shared) <= max_shared_bytes);

  SolveSmallSvd<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int own = group.thread() / Crew::size;
    solve_by_jacobi<1>(Crew{group, shared.room}, &shared.of_crew[own].work, job, group.index() * crews + own,
                       job.a.count);
  }
};

template <class T, int Order = 4>
void solve_small_svd(Stream& stream, const SolveSmallSvd<T>& job) {
  if constexpr (Order < max_gpu_jacobi_order<T>) {
    if (job.a.rows > Order) return solve_small_svd<T, 2 * Order>(stream, job);
  }
  launch(stream, divide_up(job.a.count, JacobiKernel<T, Order>::crews), JacobiKernel<T, Order>{job});
}

}  // namespace

void provide_small_svd(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_small_svd<T>); });
}

}  // namespace verla::detail::gpu
