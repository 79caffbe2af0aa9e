// The exchanges of rows, a leaf's worth at a time as one gather.
#include "backends/gpu/team_rows.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns 32 columns, and each of its warps a few of the leaf's rows. Only those rows can end up lower down, so
/// it reads them and what comes to them, and then writes both. The barriers publish the pivots and then what they come
/// to; part all reading from all writing; and hand the rows to the warp that solves, or free the memory for the next.
template <class T>
struct ExchangeColumns {
  static constexpr int width = max_lu_leaf_width<T>;
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_size;
  static constexpr int own_rows = width / warps;
  static constexpr int resident_groups = sizeof(T) == 4 ? 8 : 4;
  struct Shared {
    SharedLine<width, T> lower[width];
    T rows[width][warp_size];
    int pivots[width];
    int sources[width];
    int targets[width];  ///< −1 for a row that stays in the leaf.
  };

  ExchangeRows<T> job;

  [[nodiscard]] VERLA_INLINE Index strips() const { return divide_up(job.a.cols - job.passed, warp_size); }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = static_cast<unsigned>(group.index()) / static_cast<unsigned>(strips());
    const Index number = (group.index() - b * strips()) * warp_size + lane_of(group);
    const Index j = number < job.passed_from ? number : number + job.passed;
    const MatrixView<T> a = job.a.member(b);
    const bool solves = job.solves && j > job.passed_from && j < a.cols;
    const int first_row = warp_of(group) * own_rows;
    for (Index top = 0; top < job.pivots.size; top += width) {
      const auto size = static_cast<int>(lesser<Index>(width, job.pivots.size - top));
      const int own = group.thread();
      if (own < width)
        shared.pivots[own] =
            own < size ? greater(own, static_cast<int>(job.pivots.member(b)[top + own] - job.first - top)) : own;
      if (job.solves) load_lower(group, shared, a.block(0, job.passed_from, size, size));
      group.sync();
      if (warp_of(group) < 2) trace(group, shared, size);
      group.sync();

      const auto at = [column = a.data + top * a.row_stride + j, stride = static_cast<int>(a.row_stride)](int i) -> T& {
        return column[Index{i} * stride];
      };
      const auto for_own_rows = [&](auto visit) {
        for_entries<own_rows>(0, own_rows, [&](int k) {
          if (first_row + k < size && j < a.cols) visit(k, first_row + k, shared.targets[first_row + k]);
        });
      };
      T arriving[own_rows] = {};
      T leaving[own_rows] = {};
      for_own_rows([&](int k, int i, int target) {
        arriving[k] = at(shared.sources[i]);
        if (target >= 0) leaving[k] = at(i);
      });
      group.sync();
      for_own_rows([&](int k, int i, int target) {
        if (target >= 0) at(target) = leaving[k];
        if (solves) shared.rows[i][lane_of(group)] = arriving[k];
        if (!solves) at(i) = arriving[k];
      });
      group.sync();
      if (solves && warp_of(group) == group.index() % warps) solve(shared, lane_of(group), size, at);
    }
  }

 private:
  VERLA_DEVICE static void load_lower(const Group& group, Shared& shared, MatrixView<const T> lower) {
    const int k = group.thread() % width;
    VERLA_UNROLL
    for (int round = 0; round < width * width / threads; ++round) {
      const int i = round * (threads / width) + group.thread() / width;
      shared.lower[k].at[i] = k < i && i < lower.rows ? -lower(i, k) : T{};
    }
  }

  /// One warp follows each row forwards through the exchanges, and the other each place backwards.
  VERLA_DEVICE static void trace(const Group& group, Shared& shared, int size) {
    const bool forwards = warp_of(group) == 0;
    int place = lane_of(group);
    VERLA_UNROLL
    for (int step = 0; step < width; ++step) {
      const int k = forwards ? step : width - 1 - step;
      place = place == k ? shared.pivots[k] : place == shared.pivots[k] ? k : place;
    }
    if (lane_of(group) < width)
      (forwards ? shared.targets : shared.sources)[lane_of(group)] = forwards && place < size ? -1 : place;
  }

  template <class At>
  VERLA_DEVICE static void solve(const Shared& shared, int lane, int size, At at) {
    T x[width];
    for_entries<width>(0, width, [&](int k) { x[k] = k < size ? shared.rows[k][lane] : T{}; });
    for_entries<width>(0, width, [&](int k) {
      if (k < size) at(k) = x[k];
      VERLA_UNROLL
      for (int i = k + 1; i < width; ++i) x[i] = add_product(x[i], shared.lower[k].at[i], x[k]);
    });
  }
};

template <class T>
void exchange_columns(Stream& stream, const ExchangeRows<T>& job) {
  const ExchangeColumns<T> kernel{job};
  launch(stream, kernel.strips() * job.a.count, kernel);
}

}  // namespace

void provide_row_exchanges(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(exchange_columns<T>); });
}

}  // namespace verla::detail::gpu
