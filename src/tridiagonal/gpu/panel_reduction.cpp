// Reduces a panel, other than the last, to tridiagonal form with two kernels a column.
//
// Within a panel the true matrix is A − V·Wᴴ − W·Vᴴ. For its column x and the reflector (v, τ) of that column,
//   y = A·v, p = Vᴴ·v, q = Wᴴ·v                                        are dot products with columns: the first kernel;
//   w = τ·(y − V·q − W·p) − ½·|τ|²·(vᴴ·y − 2·Re pᴴ·q)·v, and the next x   go row by row: the second.
#include "backends/gpu/work_group.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/gpu/resident_reduction.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// The arrays of one matrix while its column j is reduced. All are indexed by the row of the whole matrix.
template <class T>
struct PanelColumn {
  const ReducePanel<T>& job;
  Index b;
  Index j;

  [[nodiscard]] VERLA_DEVICE Index n() const { return job.matrix.rows; }
  [[nodiscard]] VERLA_DEVICE Index done() const { return j - job.first; }
  [[nodiscard]] VERLA_DEVICE T* a(Index col) const { return job.matrix.member(b).column(col).data; }
  [[nodiscard]] VERLA_DEVICE T* v(Index k) const { return job.panel.member(b).column(k).data; }
  [[nodiscard]] VERLA_DEVICE T* w(Index k) const { return v(job.width + k); }
  [[nodiscard]] VERLA_DEVICE T* v_again(Index k) const { return v(2 * job.width + k); }

  // Two columns take turns as x, because the second kernel reads one while it writes the next.
  [[nodiscard]] VERLA_DEVICE T* x(Index col) const { return job.work.member(b).column(col % 2).data; }
  [[nodiscard]] VERLA_DEVICE T* y() const { return job.work.member(b).column(2).data; }

  // 2·width − 1 ≤ n numbers share the last column.
  [[nodiscard]] VERLA_DEVICE T& tail_factor() const { return job.work.member(b)(0, 3); }
  [[nodiscard]] VERLA_DEVICE T& p(Index k) const { return job.work.member(b)(2 * k + 1, 3); }
  [[nodiscard]] VERLA_DEVICE T& q(Index k) const { return job.work.member(b)(2 * k + 2, 3); }
};

template <class T>
struct FetchFirstColumn {
  ReducePanel<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index item) const {
    const PanelColumn<T> at{job, b, job.first};
    at.x(job.first)[job.first + item] = at.a(job.first)[job.first + item];
  }
};

template <class T>
struct TailSums {
  T dot;
  Real<T> squares;
};

/// This thread's share of uᴴ·x and ‖x‖² over rows first..n − 1, among `Threads` threads. Loads are aligned, and go
/// out in bursts, because their latency is what limits these sums.
template <int Threads, class T>
VERLA_DEVICE TailSums<T> sum_tail(int thread, const T* u, const T* x, int first, int n) {
  constexpr int burst = 64 / sizeof(T);
  TailSums<T> sums{};
  for (int start = first / warp_size * warp_size + thread; start < n; start += burst * Threads) {
    T left[burst];
    T right[burst];
    VERLA_UNROLL
    for (int k = 0; k < burst; ++k) {
      const int r = lesser(start + k * Threads, n - 1);
      left[k] = u[r];
      right[k] = x[r];
    }
    VERLA_UNROLL
    for (int k = 0; k < burst; ++k) {
      const int r = start + k * Threads;
      if (r < first || r >= n) continue;
      sums.dot = add_product(sums.dot, conjugate(left[k]), right[k]);
      sums.squares += squared_modulus(right[k]);
    }
  }
  return sums;
}

/// A warp owns one column of A, V or W. It takes the dot product with x and the norm of x in one pass, and only then
/// scales the first into a product with v. One more warp records the reflector.
template <class T>
struct DotColumns {
  static constexpr int resident_groups = 8;  // which leaves registers for a whole burst

  ReducePanel<T> job;
  Index j;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index item) const {
    const PanelColumn<T> at{job, b, j};
    const T* const x = at.x(j);
    const Index rest = at.n() - j - 1;
    const T* column = x;
    T* result = nullptr;
    if (item < rest) {
      // Sweeps run in alternate directions, so each begins with the columns that the last left in the cache.
      const Index i = j % 2 == 0 ? j + 1 + item : at.n() - 1 - item;
      column = at.a(i);
      result = at.y() + i;
    } else if (const Index k = (item - rest) / 2; k < at.done()) {
      column = (item - rest) % 2 == 0 ? at.v(k) : at.w(k);
      result = (item - rest) % 2 == 0 ? &at.p(k) : &at.q(k);
    }

    const T head = x[j + 1];
    const T first_term = conjugate(column[j + 1]);
    const auto mine = sum_tail<warp_size>(lane_of(group), column, x, static_cast<int>(j + 2), static_cast<int>(at.n()));
    const TailSums<T> sums{warp_sum(group, mine.dot), warp_sum(group, mine.squares)};
    if (lane_of(group) != 0) return;
    const Reflector<T> reflector = make_reflector(head, sums.squares);
    if (result != nullptr) {
      *result = add_product(first_term, reflector.tail_factor, sums.dot);
      return;
    }
    job.tridiagonal.diagonal.member(b)[j] = real_part(x[j]);
    job.tridiagonal.off_diagonal.member(b)[j] = reflector.beta;
    job.tau.member(b)[j] = reflector.tau;
    at.tail_factor() = reflector.tail_factor;
  }
};

/// A group owns 32 rows, one a lane, and its warps share out the panel's finished columns. The barrier publishes
/// their partial sums to the first warp, which writes v, w and the next x.
template <class T>
struct UpdateRows {
  using R = Real<T>;
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_size;

  struct Partial {
    T product;       ///< (V·q + W·p)ᵢ
    T next;          ///< (V·Wᴴ + W·Vᴴ)(i, j + 1)
    T head_product;  ///< (V·q + W·p)ⱼ₊₁
    R form;          ///< vᴴ·y − 2·Re pᴴ·q
  };
  struct Shared {
    Partial partials[warps][warp_size];
  };

  ReducePanel<T> job;
  Index j;

  VERLA_DEVICE Partial partial_sums(const Group& group, const PanelColumn<T>& at, Index i) const {
    Partial sums{};
    const T tail =
        sum_tail<threads>(group.thread(), at.x(j), at.y(), static_cast<int>(j + 2), static_cast<int>(at.n())).dot;
    for (Index k = warp_of(group); k < at.done(); k += warps) {
      const T p = at.p(k);
      const T q = at.q(k);
      const T v_head = at.v(k)[j + 1];
      const T w_head = at.w(k)[j + 1];
      const T v = at.v(k)[i];
      const T w = at.w(k)[i];
      sums.product = add_product(add_product(sums.product, v, q), w, p);
      sums.next = add_product(add_product(sums.next, v, conjugate(w_head)), w, conjugate(v_head));
      sums.head_product = add_product(add_product(sums.head_product, v_head, q), w_head, p);
      sums.form -= 2 * real_part(conjugate(p) * q);
    }
    sums.form += warp_sum(group, real_part(conjugate(at.tail_factor()) * tail));
    return sums;
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index strips = divide_up(job.matrix.rows, warp_size);
    const PanelColumn<T> at{job, group.index() / strips, j};
    const Index top = group.index() % strips * warp_size;
    const Index row = top + lane_of(group);
    if (warp_of(group) == 0 && row <= j) at.a(j)[row] = T{};
    if (lesser(top + warp_size, at.n()) <= j + 1) return;

    const bool owns_row = j < row && row < at.n();
    const Index i = owns_row ? row : j + 1;
    // Read before the barrier, so that their latency overlaps that of the sums.
    const T tau = job.tau.member(at.b)[j];
    const T v = i == j + 1 ? make_scalar<T>(1) : at.tail_factor() * at.x(j)[i];
    const T y = at.y()[i];
    const T y_head = at.y()[j + 1];
    const T a_next = at.a(j + 1)[i];

    shared.partials[warp_of(group)][lane_of(group)] = partial_sums(group, at, i);
    group.sync();
    if (warp_of(group) != 0 || !owns_row) return;

    Partial total{{}, {}, {}, real_part(y_head)};
    for (const auto& of_warp : shared.partials) {
      const Partial& part = of_warp[lane_of(group)];
      total = {total.product + part.product, total.next + part.next, total.head_product + part.head_product,
               total.form + part.form};
    }
    const R correction = squared_modulus(tau) * total.form / 2;
    const T w = tau * (y - total.product) - correction * v;
    const T w_head = tau * (y_head - total.head_product) - make_scalar<T>(correction);
    at.a(j)[i] = at.v(at.done())[i] = at.v_again(at.done())[i] = v;
    at.w(at.done())[i] = w;
    at.x(j + 1)[i] = a_next - total.next - v * conjugate(w_head) - w;
  }
};

template <class T>
void reduce_panel(Stream& stream, const ReducePanel<T>& job) {
  const Index n = job.matrix.rows;
  const Index count = job.matrix.count;
  if (job.first + job.width == n) return reduce_resident(stream, job);
  launch_thread_per_item(stream, n - job.first, count, FetchFirstColumn<T>{job});
  for (Index j = job.first; j < job.first + job.width; ++j) {
    launch_warp_per_item(stream, (n - j - 1) + 2 * (j - job.first) + 1, count, DotColumns<T>{job, j});
    launch(stream, divide_up(n, warp_size) * count, UpdateRows<T>{job, j});
  }
}

}  // namespace

void provide_panel_reduction(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(reduce_panel<T>); });
}

}  // namespace verla::detail::gpu
