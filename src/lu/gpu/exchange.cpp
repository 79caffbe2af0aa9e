// The exchanges of rows, a leaf's worth at a time as one gather.
#include "backends/gpu/team_rows.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A thread owns a column. Only the leaf's own rows can end up lower down, so it gathers what comes to those, moves
/// them down, and writes what it gathered. The barriers publish the pivots, what they come to, and free both for the
/// next.
template <class T>
struct ExchangeColumns {
  static constexpr int width = max_lu_leaf_width<T>;
  static constexpr int threads = 64;
  struct Shared {
    SharedLine<width, T> lower[width];
    int pivots[width];
    int sources[width];
    int targets[width];
  };

  ExchangeRows<T> job;

  [[nodiscard]] VERLA_INLINE Index strips() const { return divide_up(job.a.cols - job.passed, threads); }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = static_cast<unsigned>(group.index()) / static_cast<unsigned>(strips());
    const Index number = (group.index() - b * strips()) * threads + group.thread();
    const Index j = number < job.passed_from ? number : number + job.passed;
    const MatrixView<T> a = job.a.member(b);
    for (Index top = 0; top < job.pivots.size; top += width) {
      const auto size = static_cast<int>(lesser<Index>(width, job.pivots.size - top));
      const int own = group.thread() % width;
      if (group.thread() < width)
        shared.pivots[own] =
            own < size ? greater(own, static_cast<int>(job.pivots.member(b)[top + own] - job.first - top)) : own;
      if (job.solves) load_lower(group, shared, a.block(0, job.passed_from, size, size));
      group.sync();
      trace(group, shared);
      group.sync();
      if (j < a.cols) move(shared, a.column(j).slice(top, a.rows - top), size, job.solves && j > job.passed_from);
      group.sync();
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
  VERLA_DEVICE static void trace(const Group& group, Shared& shared) {
    const bool forwards = warp_of(group) == 0;
    int place = lane_of(group);
    VERLA_UNROLL
    for (int step = 0; step < width; ++step) {
      const int k = forwards ? step : width - 1 - step;
      place = place == k ? shared.pivots[k] : place == shared.pivots[k] ? k : place;
    }
    if (lane_of(group) < width) (forwards ? shared.targets : shared.sources)[lane_of(group)] = place;
  }

  VERLA_DEVICE static void move(const Shared& shared, VectorView<T> column, int size, bool solves) {
    T x[width];
    T displaced[width];
    VERLA_UNROLL
    for (int k = 0; k < width; ++k) {
      x[k] = k < size ? column[shared.sources[k]] : T{};
      displaced[k] = k < size && shared.targets[k] >= size ? column[k] : T{};
    }
    VERLA_UNROLL
    for (int k = 0; k < width; ++k) {
      if (k < size && shared.targets[k] >= size) column[shared.targets[k]] = displaced[k];
    }
    VERLA_UNROLL
    for (int k = 0; k < width; ++k) {
      if (k < size) column[k] = x[k];
      if (!solves) continue;
      VERLA_UNROLL
      for (int i = k + 1; i < width; ++i) x[i] = add_product(x[i], shared.lower[k].at[i], x[k]);
    }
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
