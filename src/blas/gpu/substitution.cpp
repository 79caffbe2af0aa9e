// Forward substitution with a small triangle.
#include "backends/gpu/work_group.hpp"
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

/// A thread owns one right-hand side, in its registers. The barrier publishes the group's copy of the triangle.
template <class T>
struct SubstituteColumns {
  static constexpr int threads = 64;
  struct Shared {
    alignas(16) T columns[max_substitution_order][max_substitution_order];
  };

  SubstituteForward<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index strips = divide_up(job.b.cols, threads);
    const MatrixView<const T> a = job.a.view.member(group.index() / strips);
    const Index j = group.index() % strips * threads + group.thread();
    const VectorView<T> b = job.b.member(group.index() / strips).column(lesser(j, job.b.cols - 1));
    const auto order = static_cast<int>(a.rows);
    T x[max_substitution_order];
    VERLA_UNROLL
    for (int i = 0; i < max_substitution_order; ++i) x[i] = i < order && j < job.b.cols ? b[i] : T{};
    VERLA_UNROLL
    for (int turn = 0; turn < max_substitution_order * warp_size / threads; ++turn) {
      const int i = lane_of(group);
      const int k = turn * (threads / warp_size) + warp_of(group);
      const bool is_read = i < order && (k < i || (k == i && !job.unit_diagonal));
      shared.columns[k][i] = is_read ? conjugate_if(job.a.conjugated, a(i, k)) : T{};
    }
    group.sync();
    if (j >= job.b.cols) return;
    VERLA_UNROLL
    for (int k = 0; k < max_substitution_order; ++k) {
      if (k >= order) break;
      if (!job.unit_diagonal) x[k] = quotient(x[k], shared.columns[k][k]);
      b[k] = x[k];
      VERLA_UNROLL
      for (int i = k + 1; i < max_substitution_order; ++i) x[i] = add_product(x[i], -shared.columns[k][i], x[k]);
    }
  }
};

/// A group owns a triangle, and a thread one of its rows, of which it holds 32 entries at a time. The warp on the
/// diagonal solves for its unknowns, and the barrier hands them to the warps below.
template <class T>
struct SubstituteRows {
  static constexpr int threads = max_thin_substitution_order;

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
      VERLA_UNROLL
      for (int k = 0; k < warp_size; ++k)
        row[k] = first + k < i && i < order ? -conjugate_if(job.a.conjugated, a(i, first + k)) : T{};
      const int place = i - first;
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
  if (job.b.rows > max_substitution_order) {
    const auto threads = static_cast<int>(divide_up(job.b.rows, warp_size) * warp_size);
    return launch(stream, job.b.count, {threads, static_cast<int>(threads * job.b.cols * sizeof(T))},
                  SubstituteRows<T>{job});
  }
  if (job.b.cols >= warp_size)
    return launch(stream, divide_up(job.b.cols, SubstituteColumns<T>::threads) * job.b.count,
                  SubstituteColumns<T>{job});
  launch_warp_per_item(stream, job.b.cols, job.b.count, SubstituteColumn<T>{job});
}

}  // namespace

void provide_substitution(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(substitute_forward<T>); });
}

}  // namespace verla::detail::gpu
