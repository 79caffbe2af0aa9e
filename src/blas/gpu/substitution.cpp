// Forward substitution with a small triangle.
#include "backends/gpu/tasks.hpp"
#include "blas/gpu/many_sides.hpp"
#include "blas/gpu/tiled_sides.hpp"
#include "blas/jobs.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {
namespace {

/// A warp owns one right-hand side, and lane i its row i. Each finished unknown is shuffled to the rows below it.
template <class T>
struct SubstituteColumn {
  static_assert(max_substitution_order <= warp_size);

  SubstituteForward<T> job;

  VERLA_DEVICE void operator()(const Group& group, Index member, Index j) const {
    const MatrixView<const T> a = job.a.view.member(member);
    const auto order = static_cast<int>(a.rows);
    const int i = lane_of(group);
    T x = i < order ? job.b.member(member)(i, j) : T{};
    for (int k = 0; k < order; ++k) {
      const bool below = k < i && i < order;
      const bool divides = k == i && !job.unit_diagonal;
      const T entry = below || divides ? conjugate_if(job.a.conjugated, a(i, k)) : T{};
      if (divides) x = quotient(x, entry);
      const T solved = group.shuffle(x, k);
      if (below) x = add_product(x, -entry, solved);
    }
    if (i < order) job.b.member(member)(i, j) = x;
  }
};

/// A group owns a triangle, and a thread one of its rows, of which it holds 32 entries at a time. The warp on the
/// diagonal solves for its unknowns, and the barrier hands them to the warps below.
template <class T>
struct SubstituteRows {
  static constexpr int threads = max_gpu_substitution_order;
  static constexpr int run = sizeof(T) <= 8 ? 8 : 2;
  static constexpr int room = warp_size * (run + 1);  ///< For each warp.

  SubstituteForward<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const MatrixView<const T> a = job.a.view.member(group.index());
    const MatrixView<T> b = job.b.member(group.index());
    const auto order = static_cast<int>(a.rows);
    const int i = group.thread();
    const MatrixView<T> x = column_major(reinterpret_cast<T*>(shared), divide_up(order, warp_size) * warp_size, b.cols);
    for (Index j = 0; j < b.cols; ++j) x(i, j) = i < order ? b(i, j) : T{};
    const T pivot = i < order && !job.unit_diagonal ? conjugate_if(job.a.conjugated, a(i, i)) : make_scalar<T>(1);
    VERLA_ROLLED
    for (int first = 0; first < order; first += warp_size) {
      T row[warp_size];
      const int place = i - first;
      if (place >= 0) load_block(group, a, first, x.data + x.rows * x.cols + warp_of(group) * room, row);
      for (Index j = 0; j < b.cols && 0 <= place && place < warp_size; ++j) {
        x(i, j) = solve_diagonal(group, row, pivot, x(i, j));
        if (i < order) b(i, j) = x(i, j);
      }
      group.sync();
      for (Index j = 0; j < b.cols && place >= warp_size; ++j) {
        T sum{};
        VERLA_UNROLL
        for (int k = 0; k < warp_size; ++k) sum = add_product(sum, row[k], x(first + k, j));
        x(i, j) += sum;
      }
    }
  }

  /// Minus this thread's entries below the diagonal. If the matrix lies by rows, neighbours load neighbours, and the
  /// warp turns them a run at a time.
  VERLA_DEVICE void load_block(const Group& group, const MatrixView<const T>& a, int first, T* tile,
                               T (&row)[warp_size]) const {
    const int lane = lane_of(group);
    if (lies_by_rows(a)) {
      T runs[warp_size / run][run];
      VERLA_UNROLL
      for (int r = 0; r < warp_size / run; ++r)
        load_along_row<warp_size / run>(a.transposed(), Diagonals{1}.transposed(), first + r * run + lane % run,
                                        group.thread() - lane + lane / run, runs[r]);
      VERLA_UNROLL
      for (int r = 0; r < warp_size / run; ++r) {
        turn_run(group, tile, runs[r]);
        VERLA_UNROLL
        for (int k = 0; k < run; ++k) row[r * run + k] = runs[r][k];
      }
    } else {
      load_along_row<1>(a, {1}, group.thread(), first, row);
    }
    VERLA_UNROLL
    for (T& entry : row) entry = -conjugate_if(job.a.conjugated, entry);
  }

  VERLA_DEVICE T solve_diagonal(const Group& group, const T (&row)[warp_size], T pivot, T x) const {
    VERLA_UNROLL
    for (int k = 0; k < warp_size; ++k) {
      if (k == lane_of(group) && !job.unit_diagonal) x = quotient(x, pivot);
      const T solved = group.shuffle(x, k);
      if (k < lane_of(group)) x = add_product(x, row[k], solved);
    }
    return x;
  }
};

template <class T>
void substitute_forward(Stream& stream, const SubstituteForward<T>& job) {
  const auto warps = static_cast<int>(divide_up(job.b.rows, warp_size));
  const int threads = warps * warp_size;
  if (warps > 1 && job.b.cols <= few_sides) {
    return launch(stream, job.b.count,
                  {threads, static_cast<int>(threads * (job.b.cols + SubstituteRows<T>::run + 1) * sizeof(T))},
                  SubstituteRows<T>{job});
  }
  if constexpr (std::is_same_v<T, double>) {
    const SubstituteTiles kernel{job};
    if (warps > 1 && job.b.rows <= max_tiled_substitution_order && substitutes_in_tiles<T>(stream.tuning, job.b.cols))
      return launch(stream, kernel.strips() * job.b.count, {SubstituteTiles::threads, tiled_substitution_bytes},
                    kernel);
  }
  if (warps > 1 || job.b.cols >= warp_size) {
    return launch(stream, divide_up(job.b.cols, warp_size) * job.b.count,
                  {threads, SubstituteColumns<T>::shared_bytes(warps)}, SubstituteColumns<T>{job});
  }
  launch_warp_per_item(stream, job.b.cols, job.b.count, SubstituteColumn<T>{job});
}

}  // namespace

void provide_substitution(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(substitute_forward<T>); });
}

}  // namespace verla::detail::gpu
