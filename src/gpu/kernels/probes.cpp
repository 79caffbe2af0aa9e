// The check's products with its probe vectors.
#include "backend/check_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/work_group.hpp"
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

/// The entries of one member of a job's matrix.
template <class T>
VERLA_DEVICE auto entries_of(const ProbeHermitian<T>& job, Index b) {
  return [input = job.input.member(b), scaling = Scaling(job.surveys[b].largest)](Index i, Index j) {
    return input.entry(i, j, scaling);
  };
}

template <class T>
VERLA_DEVICE auto entries_of(const ProbeMatrix<T>& job, Index b) {
  return [a = job.a.view.member(b), conjugated = job.a.conjugated](Index i, Index j) {
    return conjugate_if(conjugated, a(i, j));
  };
}

/// A group owns 32 rows of y, one a lane, and its warps take turns along them. The barrier publishes the warps' sums,
/// and then warp k adds up those of probe k.
template <template <class> class Job, class T>
struct ProbeRows {
  using R = Real<T>;
  static constexpr int warps = probe_count;
  static constexpr int threads = warps * warp_size;
  static constexpr int turn = short_sum_length / 2;
  static constexpr bool sums_squares = std::is_same_v<Job<T>, ProbeHermitian<T>>;
  struct Shared {
    T sums[warps][probe_count][warp_size];
    R squares[warps][warp_size];
  };

  Job<T> job;

  VERLA_DEVICE void accumulate(const Group& group, Index b, Index i, Shared& shared) const {
    const auto entry = entries_of(job, b);
    const MatrixView<const T> x = job.x.member(b);
    WideSum<T> sums[probe_count];
    WideSum<R> squares;
    for (Index start = Index{turn} * warp_of(group); start < x.rows; start += Index{turn} * warps) {
      T short_sums[probe_count] = {};
      R short_squares = 0;
      for (Index j = start; j < lesser(x.rows, start + turn); ++j) {
        const T a = entry(i, j);
        short_squares += squared_modulus(a);
        VERLA_UNROLL
        for (int k = 0; k < probe_count; ++k) short_sums[k] = add_product(short_sums[k], a, x.column(k).data[j]);
      }
      squares.add(short_squares);
      VERLA_UNROLL
      for (int k = 0; k < probe_count; ++k) sums[k].add(short_sums[k]);
    }
    VERLA_UNROLL
    for (int k = 0; k < probe_count; ++k) shared.sums[warp_of(group)][k][lane_of(group)] = sums[k].value();
    if constexpr (sums_squares) shared.squares[warp_of(group)][lane_of(group)] = squares.value();
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Tile tile = tile_of<warp_size>(group, job.y);
    const Index i = tile.row + lane_of(group);
    if (i < job.y.rows) accumulate(group, tile.member, i, shared);
    group.sync();
    if (i >= job.y.rows) return;

    T sum{};
    for (const auto& of_warp : shared.sums) sum += of_warp[warp_of(group)][lane_of(group)];
    job.y.member(tile.member)(i, warp_of(group)) = sum;
    if constexpr (sums_squares) {
      if (warp_of(group) != 0) return;
      R squares = 0;
      for (const auto& of_warp : shared.squares) squares += of_warp[lane_of(group)];
      job.row_squares.member(tile.member)[i] = squares;
    }
  }
};

template <class T>
struct ProbeTridiagonalRow {
  ProbeTridiagonal<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index i) const { job.write_row(b, i); }
};

template <class T>
void draw_probes(Stream& stream, const DrawProbes<T>& job) {
  launch_thread_per_item(stream, job.x.rows * probe_count, 1, DrawRow<T>{job});
}

template <template <class> class Job, class T>
void probe_rows(Stream& stream, const Job<T>& job) {
  launch(stream, count_tiles<warp_size>(job.y), ProbeRows<Job, T>{job});
}

template <class T>
void probe_tridiagonal(Stream& stream, const ProbeTridiagonal<T>& job) {
  launch_thread_per_item(stream, job.y.rows, job.y.count, ProbeTridiagonalRow<T>{job});
}

}  // namespace

void provide_probes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(draw_probes<T>);
    stream.provide(probe_rows<ProbeHermitian, T>);
    stream.provide(probe_rows<ProbeMatrix, T>);
    stream.provide(probe_tridiagonal<T>);
  });
}

}  // namespace verla::detail::gpu
