// The check's products with its probe vectors.
#include "backends/gpu/work_group.hpp"
#include "check/jobs.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
struct DrawRow {
  DrawProbes<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index /*member*/, Index item) const {
    job.x(item / probe_count, item % probe_count) = gaussian<T>(job.seed, static_cast<std::uint64_t>(item));
  }
};

struct ColumnRange {
  Index first;
  Index end;
};

/// The entries of one member of a job's matrix. `load` does as little as it can, so that many are in flight at once;
/// `value` does the rest, for an entry so far `below` the diagonal. Rows from `top` have only zeros outside `columns`.
template <class Job>
class Entries;

template <class T>
class Entries<ProbeHermitian<T>> {
 public:
  VERLA_DEVICE Entries(const ProbeHermitian<T>& job, Index b)
      : input_(job.input.member(b)), scaling_(job.surveys[b].largest) {}

  [[nodiscard]] VERLA_DEVICE static bool are_row_major() { return false; }
  [[nodiscard]] VERLA_DEVICE T load(Index i, Index j) const { return input_.entry(i, j, scaling_); }
  [[nodiscard]] VERLA_DEVICE static T value(T loaded, int /*below*/) { return loaded; }
  [[nodiscard]] VERLA_DEVICE ColumnRange columns(Index /*top*/) const { return {0, input_.view.cols}; }

 private:
  HermitianInput<T> input_;
  Scaling<Real<T>> scaling_;
};

template <class T>
class Entries<ProbeMatrix<T>> {
 public:
  VERLA_DEVICE Entries(const ProbeMatrix<T>& job, Index b)
      : job_(job), a_(job.a.view.member(b)), scaling_(job.surveys != nullptr ? job.surveys[b].largest : Real<T>{1}) {}

  [[nodiscard]] VERLA_DEVICE bool are_row_major() const { return a_.col_stride == 1 && a_.row_stride != 1; }
  [[nodiscard]] VERLA_DEVICE T load(Index i, Index j) const { return a_(i, j); }
  [[nodiscard]] VERLA_DEVICE T value(T loaded, int below) const {
    return scaling_.apply(job_.entry(conjugate_if(job_.a.conjugated, loaded), below));
  }
  [[nodiscard]] VERLA_DEVICE ColumnRange columns(Index top) const {
    return {job_.upper ? top : 0, job_.lower ? lesser(top + warp_size, a_.cols) : a_.cols};
  }

 private:
  const ProbeMatrix<T>& job_;
  MatrixView<const T> a_;
  Scaling<Real<T>> scaling_;
};

/// A lane owns a row of y, and `turns` warps take turns along the same 32 rows. A warp passes each run of x, and of a
/// row-major matrix, through shared memory between its own barriers. The group's barrier publishes the warps' sums, for
/// each to add up those of its share of the probes.
template <template <class> class Job, class T>
struct ProbeRows {
  using R = Real<T>;
  static constexpr int warps = probe_count;
  static constexpr int threads = warps * warp_size;
  static constexpr int run = sizeof(T) <= 8 ? 16 : 8;
  static constexpr bool sums_squares = std::is_same_v<Job<T>, ProbeHermitian<T>>;
  static_assert(run <= short_sum_length);
  static constexpr int resident_groups = sizeof(T) <= 8 ? 2 : 1;
  static constexpr int staged_entries =
      greater(probe_count * warp_size, run* probe_count + (sums_squares ? 0 : warp_size * (run + 1)));
  struct Shared {
    alignas(
        16) T of_warp[warps][staged_entries];  ///< A run of x and of the matrix, row after row; at the end, the sums.
    R squares[warps][warp_size];
  };

  Job<T> job;
  int turns;

  [[nodiscard]] VERLA_INLINE Index groups_in_member() const { return divide_up(job.y.rows, threads / turns); }

  /// A run of the warp's rows, in which neighbouring lanes load neighbours in memory. Past the matrix, entries repeat.
  VERLA_DEVICE void load_run(int lane, const Entries<Job<T>>& a, Index top, Index start, T (&entries)[run]) const {
    const auto last_row = static_cast<int>(lesser<Index>(warp_size, job.y.rows - top) - 1);
    const auto last_col = static_cast<int>(lesser<Index>(run, job.x.rows - start) - 1);
    if (a.are_row_major()) {
      const Index j = start + lesser(lane % run, last_col);
      VERLA_UNROLL
      for (int k = 0; k < run; ++k) entries[k] = a.load(top + lesser((k * warp_size + lane) / run, last_row), j);
    } else {
      const Index i = top + lesser(lane, last_row);
      VERLA_UNROLL
      for (int k = 0; k < run; ++k) entries[k] = a.load(i, start + lesser(k, last_col));
    }
  }

  /// Gives each lane its own row.
  VERLA_DEVICE static void transpose_run(const Group& group, T* tile, T (&entries)[run]) {
    const int lane = lane_of(group);
    VERLA_UNROLL
    for (int k = 0; k < run; ++k) tile[(k * (warp_size / run) + lane / run) * (run + 1) + lane % run] = entries[k];
    group.sync_warp();
    VERLA_UNROLL
    for (int k = 0; k < run; ++k) entries[k] = tile[lane * (run + 1) + k];
  }

  VERLA_DEVICE void accumulate(const Group& group, Index b, Index top, Shared& shared) const {
    const Entries<Job<T>> a(job, b);
    const MatrixView<const T> x = job.x.member(b);
    T* const staged = shared.of_warp[warp_of(group)];
    WideSum<T> sums[probe_count];
    WideSum<R> squares;
    const ColumnRange columns = a.columns(top);
    for (Index start = columns.first + Index{run} * (warp_of(group) % turns); start < columns.end;
         start += Index{run} * turns) {
      T probes[run * probe_count / warp_size];
      VERLA_UNROLL
      for (int k = 0; k < run * probe_count / warp_size; ++k) {
        const int at = k * warp_size + lane_of(group);
        const bool inside = start + at / probe_count < x.rows && at % probe_count < x.cols;
        probes[k] = inside ? x(start + at / probe_count, at % probe_count) : T{};
      }
      T entries[run];
      load_run(lane_of(group), a, top, start, entries);
      if (a.are_row_major()) transpose_run(group, staged + run * probe_count, entries);
      VERLA_UNROLL
      for (int k = 0; k < run * probe_count / warp_size; ++k) staged[k * warp_size + lane_of(group)] = probes[k];
      group.sync_warp();
      T short_sums[probe_count] = {};
      R short_squares = 0;
      const auto diagonal = static_cast<int>(greater<Index>(-1, lesser<Index>(run, top + lane_of(group) - start)));
      VERLA_UNROLL
      for (int j = 0; j < run; ++j) {
        const T entry = a.value(entries[j], diagonal - j);
        if (sums_squares && start + j < x.rows) short_squares += squared_modulus(entry);
        VERLA_UNROLL
        for (int k = 0; k < probe_count; ++k)
          short_sums[k] = add_product(short_sums[k], entry, staged[j * probe_count + k]);
      }
      group.sync_warp();
      squares.add(short_squares);
      VERLA_UNROLL
      for (int k = 0; k < probe_count; ++k) sums[k].add(short_sums[k]);
    }
    VERLA_UNROLL
    for (int k = 0; k < probe_count; ++k) staged[k * warp_size + lane_of(group)] = sums[k].value();
    if constexpr (sums_squares) shared.squares[warp_of(group)][lane_of(group)] = squares.value();
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() / groups_in_member();
    const int turn = warp_of(group) % turns;
    const int first_warp = warp_of(group) - turn;
    const Index top = group.index() % groups_in_member() * (threads / turns) + first_warp / turns * warp_size;
    const Index i = top + lane_of(group);
    if (top < job.y.rows) accumulate(group, b, top, shared);
    group.sync();
    if (i >= job.y.rows) return;

    const VectorView<T> y = job.y.member(b).transposed().column(i);
    const auto is_mine = [&](int k) { return k < y.size && (k & (turns - 1)) == turn; };
    bool subtract = false;
    if constexpr (!sums_squares) subtract = job.subtract;
    T before[probe_count];
    VERLA_UNROLL
    for (int k = 0; k < probe_count; ++k) before[k] = subtract && is_mine(k) ? y[k] : T{};
    VERLA_UNROLL
    for (int k = 0; k < probe_count; ++k) {
      if (!is_mine(k)) continue;
      T sum{};
      for (int warp = first_warp; warp < first_warp + turns; ++warp)
        sum += shared.of_warp[warp][k * warp_size + lane_of(group)];
      y[k] = subtract ? before[k] - sum : sum;
    }
    if constexpr (sums_squares) {
      if (turn != 0) return;
      R squares = 0;
      for (int warp = first_warp; warp < first_warp + turns; ++warp) squares += shared.squares[warp][lane_of(group)];
      job.row_squares.member(b)[i] = squares;
    }
  }
};

template <class T>
void draw_probes(Stream& stream, const DrawProbes<T>& job) {
  launch_thread_per_item(stream, job.x.rows * probe_count, 1, DrawRow<T>{job});
}

template <template <class> class Job, class T>
void probe_rows(Stream& stream, const Job<T>& job) {
  // Warps share their rows if those are long, or too few to give each its own.
  constexpr Index short_row = 128;
  ProbeRows<Job, T> kernel{job, 1};
  while (kernel.turns < kernel.warps &&
         (job.x.rows > short_row * kernel.turns || job.y.rows * kernel.turns < kernel.threads))
    kernel.turns *= 2;
  launch(stream, kernel.groups_in_member() * job.y.count, kernel);
}

}  // namespace

void provide_probes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(draw_probes<T>);
    stream.provide(probe_rows<ProbeHermitian, T>);
    stream.provide(probe_rows<ProbeMatrix, T>);
  });
}

}  // namespace verla::detail::gpu
