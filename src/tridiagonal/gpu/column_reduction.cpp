// Reduces a matrix that fits in the L2 cache with one kernel a column, because there a launch costs more than a pass.
//
// The kernel of column j finds the matrix without the update A −= v·wᴴ + w·vᴴ of column j − 1, and y = A·v. Every group
// works out w, column j and its reflector for itself. In one pass it updates its own columns and takes their products
// with column j, which give the next y.
#include "backends/gpu/work_group.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int owned_columns = 8;

/// A thread owns rows, `Depth` at a time. A last kernel, for the column after the job's, only updates.
template <int Depth, class T>
struct ColumnStep {
  using R = Real<T>;
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_size;

  struct Shared {
    R forms[warps];
    R squares[warps];
    T dots[warps][owned_columns];
    T heads[owned_columns + 1];  ///< Row j + 1 of the owned columns, and of column j.
  };

  struct Row {
    T v;
    T y;
    T x;
    T a[owned_columns];
  };

  ReduceColumns<T> job;
  int j;
  int strips;

  /// One group's view of its matrix. Two pairs of columns take turns as v and y.
  struct Place {
    MatrixView<T> a;
    const T* v;
    const T* y;
    T* next_v;
    T* next_y;
    int n;
    int left;
    bool updates;
    bool reflects;

    [[nodiscard]] VERLA_DEVICE int column(int k) const { return lesser(left + k, n - 1); }
  };

  VERLA_DEVICE void load(const Place& at, int top, Row (&rows)[Depth]) const {
    VERLA_UNROLL
    for (int depth = 0; depth < Depth; ++depth) {
      const int i = top + depth * threads;
      Row& row = rows[depth] = {};
      if (i < j || i >= at.n) continue;
      if (at.updates) row.v = at.v[i];
      if (at.updates) row.y = at.y[i];
      if (at.reflects) row.x = at.a(i, j);
      VERLA_UNROLL
      for (int k = 0; k < owned_columns; ++k) {
        if (at.left + k < at.n) row.a[k] = at.a(i, at.left + k);
      }
    }
  }

  /// vᴴ·y, for every thread.
  VERLA_DEVICE R form_of(const Group& group, Shared& shared, const Place& at, int top, const Row (&rows)[Depth]) const {
    R form = 0;
    VERLA_UNROLL
    for (const Row& row : rows) form += real_part(conjugate(row.v) * row.y);
    for (int i = top + Depth * threads; at.updates && i < at.n; i += threads)
      form += real_part(conjugate(at.v[i]) * at.y[i]);
    form = warp_sum(group, form);
    if (lane_of(group) == 0) shared.forms[warp_of(group)] = form;
    group.sync();
    form = 0;
    VERLA_UNROLL
    for (const R part : shared.forms) form += part;
    return form;
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int b = static_cast<int>(group.index()) / strips;
    const int strip = static_cast<int>(group.index()) % strips;
    const auto work = [&](int k) { return job.work.member(b).column(k).data; };
    const bool reflects = j < job.first + job.width;
    const Place at{job.matrix.member(b),
                   work(j % 2),
                   work(2 + j % 2),
                   work(1 - j % 2),
                   work(3 - j % 2),
                   static_cast<int>(job.matrix.rows),
                   (reflects ? j + 1 : j) + strip * owned_columns,
                   j > job.first,
                   reflects};
    const int first_top = j / 4 * 4 + group.thread();
    Row rows[Depth];
    load(at, first_top, rows);
    const T tau = at.updates ? job.tau.member(b)[j - 1] : T{};
    const T y_head = at.updates ? at.y[j] : T{};
    T vs[owned_columns] = {};
    T ws[owned_columns] = {};
    VERLA_UNROLL
    for (int k = 0; k < owned_columns; ++k) {
      if (at.updates) vs[k] = at.v[at.column(k)];
      if (at.updates) ws[k] = at.y[at.column(k)];
    }
    const R correction = squared_modulus(tau) * form_of(group, shared, at, first_top, rows) / 2;
    const T w_head = tau * y_head - make_scalar<T>(correction);
    VERLA_UNROLL
    for (int k = 0; k < owned_columns; ++k) ws[k] = tau * ws[k] - correction * vs[k];

    T dots[owned_columns] = {};
    R squares = 0;
    for (int top = first_top; top < at.n; top += Depth * threads) {
      if (top > first_top) load(at, top, rows);
      VERLA_UNROLL
      for (int depth = 0; depth < Depth; ++depth) {
        const int i = top + depth * threads;
        if (i < j || i >= at.n) continue;
        const Row& row = rows[depth];
        const T w = tau * row.y - correction * row.v;
        const T x = add_product(row.x - w, -row.v, conjugate(w_head));
        const T tail = i > j + 1 ? x : T{};
        squares += squared_modulus(tail);
        VERLA_UNROLL
        for (int k = 0; k < owned_columns; ++k) {
          const T entry = add_product(add_product(row.a[k], -row.v, conjugate(ws[k])), -w, conjugate(vs[k]));
          if (at.left + k < at.n) at.a(i, at.left + k) = entry;
          if (i == j + 1) shared.heads[k] = entry;
          dots[k] = add_product(dots[k], conjugate(entry), tail);
        }
        if (i == j + 1) shared.heads[owned_columns] = x;
        if (i == j && strip == 0 && reflects) job.tridiagonal.diagonal.member(b)[j] = real_part(x);
        if (i >= at.left && i < at.left + owned_columns) at.next_v[i] = x;
      }
    }
    // No group reads column j − 1 any more.
    for (int i = strip * threads + group.thread(); at.updates && i < at.n; i += strips * threads)
      at.a(i, j - 1) = i < j ? T{} : at.v[i];
    if (reflects) reflect(group, shared, at, b, warp_sums(group, dots), warp_sum(group, squares));
  }

  /// The barrier publishes the warps' sums, and the group's own rows of column j.
  VERLA_DEVICE void reflect(const Group& group, Shared& shared, const Place& at, int b, T dot, R squares) const {
    if (lane_of(group) % 4 == 0) shared.dots[warp_of(group)][lane_of(group) / 4] = dot;
    if (lane_of(group) == 0) shared.squares[warp_of(group)] = squares;
    group.sync();
    const int k = group.thread();
    const int i = at.left + k;
    if (k >= owned_columns || i >= at.n) return;
    const T x = at.next_v[i];
    dot = T{};
    squares = 0;
    VERLA_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      dot += shared.dots[warp][k];
      squares += shared.squares[warp];
    }
    const Reflector<T> reflector = make_reflector(shared.heads[owned_columns], squares);
    at.next_y[i] = add_product(conjugate(shared.heads[k]), reflector.tail_factor, dot);
    at.next_v[i] = i == j + 1 ? make_scalar<T>(1) : reflector.tail_factor * x;
    if (i != j + 1) return;
    job.tridiagonal.off_diagonal.member(b)[j] = reflector.beta;
    job.tau.member(b)[j] = reflector.tau;
  }
};

template <class T>
void reduce_columns(Stream& stream, const ReduceColumns<T>& job) {
  constexpr int depth = sizeof(T) <= 8 ? 4 : 2;
  const auto end = static_cast<int>(job.first + job.width);
  for (auto j = static_cast<int>(job.first); j <= end; ++j) {
    const auto strips = static_cast<int>(divide_up(job.matrix.rows - lesser(j + 1, end), owned_columns));
    launch(stream, strips * job.matrix.count, ColumnStep<depth, T>{job, j, strips});
  }
}

}  // namespace

void provide_column_reduction(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(reduce_columns<T>); });
}

}  // namespace verla::detail::gpu
