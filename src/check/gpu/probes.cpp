// The check's products with its probe vectors.
#include "backends/gpu/tasks.hpp"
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

/// Gives each lane its row of a run of a warp's rows, with zeros outside the band. Neighbouring lanes load neighbours
/// in memory, so a matrix that lies by rows passes through `tile`.
template <class T, int Run>
VERLA_DEVICE void load_run(const Group& group, const MatrixView<const T>& a, const Diagonals& band, Index top,
                           Index start, T* tile, T (&entries)[Run]) {
  const int lane = lane_of(group);
  if (!lies_by_rows(a)) return load_along_row<1>(a, band, top + lane, start, entries);
  load_along_row<warp_size / Run>(a.transposed(), band.transposed(), start + lane % Run, top + lane / Run, entries);
  turn_run(group, tile, entries);
}

/// Replaces the entry of this lane's run that lies on the diagonal, if there is one.
template <class T, int Run, class Rule>
VERLA_DEVICE void change_diagonal(const Group& group, Index top, Index start, T (&entries)[Run], Rule rule) {
  if (start + Run <= top || top + warp_size <= start) return;
  const auto place = static_cast<int>(top - start) + lane_of(group);
  VERLA_UNROLL
  for (int k = 0; k < Run; ++k) entries[k] = k == place ? rule(entries[k]) : entries[k];
}

/// The scaled entries of one member of a job's matrix. Rows from `top` have only zeros outside first(top)..end(top)
/// − 1.
template <class Job>
class Entries;

template <class T>
class Entries<ProbeHermitian<T>> {
 public:
  VERLA_DEVICE Entries(const ProbeHermitian<T>& job, Index b)
      : input_(job.input.member(b)), scaling_(job.surveys[b].largest) {}

  [[nodiscard]] VERLA_DEVICE static Index first(Index /*top*/) { return 0; }
  [[nodiscard]] VERLA_DEVICE Index end(Index /*top*/) const { return input_.view.cols; }

  /// What is stored, and then its mirror image.
  template <int Run>
  VERLA_DEVICE void load(const Group& group, Index top, Index start, T* tile, T (&entries)[Run]) const {
    const bool both = input_.triangle == Triangle::both;
    VERLA_UNROLL
    for (T& entry : entries) entry = T{};
    VERLA_ROLLED
    for (int mirrored = 0; mirrored < 2; ++mirrored) {
      const bool lower = (input_.triangle == Triangle::lower) != (mirrored != 0);
      if (!both && (lower ? start >= top + warp_size : start + Run <= top)) continue;
      T part[Run];
      load_run(group, mirrored != 0 ? input_.view.transposed() : input_.view,
               both    ? Diagonals{}
               : lower ? Diagonals{mirrored}
                       : Diagonals{-Diagonals::far, -mirrored},
               top, start, tile, part);
      VERLA_UNROLL
      for (int k = 0; k < Run; ++k)
        entries[k] = (entries[k] + scaling_.apply(conjugate_if(mirrored != 0, part[k]))) *
                     (both && mirrored != 0 ? Real<T>{0.5} : Real<T>{1});
    }
    if constexpr (is_complex<T>) change_diagonal(group, top, start, entries, [](T x) { return make_scalar<T>(x.re); });
  }

 private:
  HermitianInput<T> input_;
  Scaling<Real<T>> scaling_;
};

template <class T>
class Entries<ProbeMatrix<T>> {
 public:
  VERLA_DEVICE Entries(const ProbeMatrix<T>& job, Index b)
      : job_(job), a_(job.a.view.member(b)), scaling_(job.surveys != nullptr ? job.surveys[b].largest : Real<T>{1}) {}

  [[nodiscard]] VERLA_DEVICE Index first(Index top) const { return job_.upper ? top : 0; }
  [[nodiscard]] VERLA_DEVICE Index end(Index top) const {
    return job_.lower ? lesser(top + warp_size, a_.cols) : a_.cols;
  }

  template <int Run>
  VERLA_DEVICE void load(const Group& group, Index top, Index start, T* tile, T (&entries)[Run]) const {
    load_run(group, a_, {job_.lower ? 0 : -Diagonals::far, job_.upper ? 0 : Diagonals::far}, top, start, tile, entries);
    if (job_.unit_diagonal) change_diagonal(group, top, start, entries, [](T) { return make_scalar<T>(1); });
    VERLA_UNROLL
    for (T& entry : entries) entry = scaling_.apply(conjugate_if(job_.a.conjugated, entry));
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
  static constexpr int resident_groups = sizeof(T) == 4 ? 3 : sizeof(T) == 8 ? 2 : 1;
  static constexpr int staged_entries = greater(probe_count * warp_size, run* probe_count + warp_size * (run + 1));
  struct Shared {
    alignas(
        16) T of_warp[warps][staged_entries];  ///< A run of x and of the matrix, row after row; at the end, the sums.
    R squares[warps][warp_size];
  };

  Job<T> job;
  int turns;

  [[nodiscard]] VERLA_INLINE Index groups_in_member() const { return divide_up(job.y.rows, threads / turns); }

  VERLA_DEVICE void accumulate(const Group& group, Index b, Index top, Shared& shared) const {
    const Entries<Job<T>> a(job, b);
    const MatrixView<const T> x = job.x.member(b);
    T* const staged = shared.of_warp[warp_of(group)];
    WideSum<T> sums[probe_count];
    WideSum<R> squares;
    const Index end = a.end(top);
    for (Index start = a.first(top) + Index{run} * (warp_of(group) % turns); start < end; start += Index{run} * turns) {
      T probes[run * probe_count / warp_size];
      load_along_row<warp_size / probe_count>(x.transposed(), {}, lane_of(group) % probe_count,
                                              start + lane_of(group) / probe_count, probes);
      T entries[run];
      a.load(group, top, start, staged + run * probe_count, entries);
      VERLA_UNROLL
      for (int k = 0; k < run * probe_count / warp_size; ++k) staged[k * warp_size + lane_of(group)] = probes[k];
      group.sync_warp();
      T short_sums[probe_count] = {};
      R short_squares = 0;
      VERLA_UNROLL
      for (int j = 0; j < run; ++j) {
        const T entry = entries[j];
        if (sums_squares) short_squares += squared_modulus(entry);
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
