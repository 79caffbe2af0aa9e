// Runs the jobs for small matrices, a warp or a thread to a matrix.
#include "backends/gpu/tasks.hpp"
#include "cholesky/small_solve.hpp"

namespace verla::detail::gpu {
namespace {

/// The warps of a group share nothing, and never wait for each other.
template <class Job>
struct WarpPerSquare {
  static constexpr int warps = lesser<int>(4, max_shared_bytes / sizeof(typename Job::Work));
  static constexpr int threads = warps * warp_size;
  struct Shared {
    typename Job::Work of_warp[warps];
  };

  Job job;
  Index count;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() * warps + warp_of(group);
    if (b < count) job.run(WarpCrew{group}, b, shared.of_warp[warp_of(group)]);
  }
};

template <class Job>
void run_in_shared_memory(Stream& stream, const Job& job) {
  const Index count = job.grid().count;
  launch(stream, divide_up(count, WarpPerSquare<Job>::warps), WarpPerSquare<Job>{job, count});
}

/// A thread holds its matrix in shared memory, an odd number of words from the next.
template <class T, int Order>
struct ThreadPerSquare {
  using Work = typename FactorSmallCholesky<T>::template WorkFor<Order>;
  union Padded {
    Work work;
    T entries[divide_up(sizeof(Work), sizeof(T)) | 1];
  };
  static constexpr int threads = lesser<int>(128, max_shared_bytes / sizeof(Padded) / warp_size * warp_size);
  struct Shared {
    Padded of_thread[threads];
  };

  FactorSmallCholesky<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() * threads + group.thread();
    if (b < job.factor.count) job.run(Alone{}, b, shared.of_thread[group.thread()].work);
  }
};

template <class T, int Order = 4>
void factor_small_cholesky(Stream& stream, const FactorSmallCholesky<T>& job) {
  using Kernel = ThreadPerSquare<T, Order>;
  if (job.factor.rows <= Order) return launch(stream, divide_up(job.factor.count, Kernel::threads), Kernel{job});
  if constexpr (Order == 4) return factor_small_cholesky<T, 8>(stream, job);
  run_in_shared_memory(stream, job);
}

/// A lane holds a row in its registers, and each finished column is shuffled to the later ones.
template <class T>
struct FactorLeafRows {
  FactorLeaf<T> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index /*item*/) const {
    const MatrixView<T> a = job.a.member(b);
    const int i = lane_of(group);
    const auto n = static_cast<int>(a.rows);
    T row[warp_size];
    VERLA_UNROLL
    for (int j = 0; j < warp_size; ++j) row[j] = j <= i && i < n ? a(i, j) : T{};
    VERLA_UNROLL
    for (int j = 0; j < warp_size; ++j) {
      if (j >= n) break;
      const Real<T> pivot = group.shuffle(real_part(row[j]), j);
      if (!(pivot > 0)) {
        if (i == 0 && job.breakdowns[b] == 0) job.breakdowns[b] = job.first + j + 1;
        break;
      }
      const Real<T> root = std::sqrt(pivot);
      const T entry = i == j ? make_scalar<T>(root) : row[j] / root;
      if (j <= i && i < n) a(i, j) = entry;
      VERLA_UNROLL
      for (int k = j + 1; k < warp_size; ++k) row[k] = add_product(row[k], -entry, conjugate(group.shuffle(entry, k)));
    }
  }
};

template <class T>
void factor_cholesky_leaf(Stream& stream, const FactorLeaf<T>& job) {
  launch_warp_per_item(stream, 1, job.a.count, FactorLeafRows<T>{job});
}

}  // namespace

void provide_small_cholesky(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(factor_cholesky_leaf<T>);
    stream.provide(factor_small_cholesky<T>);
    stream.provide(run_in_shared_memory<SolveSmallCholesky<T>>);
  });
}

}  // namespace verla::detail::gpu
