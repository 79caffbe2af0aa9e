// Reduces a panel of a Hermitian matrix to tridiagonal form, reading only the lower triangle.
//
// With the panel's reflectors so far in V, the matrix is B = A − V·Wᴴ − W·Vᴴ, where A is as it was when the panel
// began. A new reflector (v, τ) adds the column w = τ·B·v − ½·|τ|²·(vᴴ·B·v)·v to W.
//
// Nearly all the time goes to A·v, which is bound by the caches. The triangle is cut into strips of columns of equal
// area, by its order alone, and each adds into a vector of its own. Threads meet twice for a column: after they have
// multiplied, and after they have finished their rows of w and of the next column. Each works out the reflector for
// itself, and no other sum crosses from one thread to another.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/team.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Holds whole groups of columns for every kernel.
constexpr Index cut_unit = 8;

constexpr Index most_panel_strips = 64;

/// A thread's share of the product shrinks with more strips, and the sum of their vectors grows.
Index strip_count(Index rows) {
  constexpr Index least_shared_rows = 256;
  constexpr double strips_per_root = 0.6;
  if (rows < least_shared_rows) return 1;
  const auto best = static_cast<std::uint64_t>(strips_per_root * std::sqrt(rows));
  return lesser(most_panel_strips, static_cast<Index>(std::bit_floor(best)));
}

enum class Intent : std::uint8_t { read, write };

/// Asks at once for lines that other threads have had. Stores would wait for them one after another.
template <Intent What, class T>
void fetch(const T* x, Index size) {
  for (Index i = 0; i < size; i += line_entries<T>) {
#ifdef __x86_64__
    // The built-in would only read, since the baseline lacks this instruction. Old processors pass over it.
    if constexpr (What == Intent::write) {
      asm volatile("prefetchw %0" : : "m"(x[i]));
      continue;
    }
#endif
    __builtin_prefetch(x + i, What == Intent::write ? 1 : 0);
  }
}

template <class T>
class PanelReduction {
 public:
  PanelReduction(const Processor& cpu, const ReducePanel<T>& job, Index b, int threads)
      : kernels_(cpu.kernels<BlasKernels<T>>()),
        a_(job.matrix.member(b)),
        v_(job.panel.member(b).columns(0, job.width)),
        w_(job.panel.member(b).columns(job.width, job.width)),
        v_again_(job.panel.member(b).columns(2 * job.width, job.width)),
        tridiagonal_(job.tridiagonal.member(b)),
        tau_(job.tau.member(b)),
        n_(a_.rows),
        first_(job.first),
        threads_(threads),
        strips_(strip_count(n_ - first_)),
        stride_(spread_stride<T>(n_)),
        vectors_(static_cast<T*>(thread_buffer<Use::pass>((strips_ + threads) * stride_ * Index{sizeof(T)}))),
        findings_(aligned_array<Findings>(threads)) {
    for (Index k = 0; k < strips_; ++k) starts_[k] = cut(1 - std::sqrt(cost(strips_ - k) / cost(strips_)), cut_unit);
    starts_[strips_] = n_;
    ones_.fill(make_scalar<T>(1));
  }

  void run() const {
    for (Index done = 0; done < v_.cols; ++done) {
      const Index j = first_ + done;
      tridiagonal_.diagonal[j] = real_part(a_(j, j));
      if (j + 1 == n_) {
        tridiagonal_.off_diagonal[j] = 0;
        tau_[j] = T{};
        break;
      }
      checkpoint();
      run_in_parallel(threads_, [this, done](int share, int shares) { multiply(done, share, shares); });
      run_in_parallel(threads_, [this, done](int share, int shares) { finish_rows(done, share, shares); });
    }
    deal_pieces(v_.cols, threads_, [this](Index k, Index /*thread*/) { store_reflector(k); });
  }

 private:
  using R = Real<T>;
  using PanelRow = std::array<T, max_panel_width>;

  /// Of one share, which has neighbouring strips, and every so many columns of V and W.
  struct alignas(cache_line_bytes) Findings {
    Reflector<T> reflector;
    std::array<R, most_panel_strips> forms;  ///< The parts of vᴴ·A·v.
    PanelRow on_v;                           ///< Vᴴ·v
    PanelRow on_w;
  };

  /// The row or column that is about this fraction of the way through.
  [[nodiscard]] Index cut(double fraction, Index unit) const {
    if (fraction == 0 || fraction == 1) return fraction == 0 ? first_ : n_;
    return std::clamp((first_ + static_cast<Index>(cost(n_ - first_, fraction)) + unit / 2) / unit * unit, first_, n_);
  }

  [[nodiscard]] Index first_strip(int share, int shares) const { return strips_ * share / shares; }
  [[nodiscard]] T* strip_sums(Index k) const { return vectors_ + k * stride_; }
  [[nodiscard]] T* own_v(int share) const { return strip_sums(strips_ + share); }

  [[nodiscard]] T inner_product(const T* x, const T* y, Index top) const {
    T sum{};
    kernels_.inner_products({x + top, n_ - top, 1, 0}, {y + top, n_ - top, 1, 0}, {&sum, 1, 1, 1});
    return sum;
  }

  /// y = factor·x
  void scale(const T* x, T factor, T* y, Index rows) const {
    kernels_.combine_columns({x, rows, 1, 0}, {&factor, 1, 1, 1}, {y, rows, 1, 0}, Update::assign);
  }

  void multiply(Index done, int share, int shares) const {
    const Index top = first_ + done + 1;
    const T* const x = &a_(0, top - 1);
    const Index begin = first_strip(share, shares);
    const Index count = first_strip(share + 1, shares) - begin;
    if (shares > 1) {
      const Index left = greater(starts_[begin], top);
      fetch<Intent::read>(x + top, n_ - top);
      fetch<Intent::write>(strip_sums(begin) + left, n_ - left);
    }
    T* const v = own_v(share);
    Findings& found = findings_.get()[share];
    found.reflector = make_reflector(x[top], real_part(inner_product(x, x, top + 1)));
    scale(x + top, found.reflector.tail_factor, v + top, n_ - top);
    v[top] = make_scalar<T>(1);

    // Every other column goes backwards, so that it starts with what is still in the cache.
    for (Index turn = 0; turn < count; ++turn) {
      const Index k = done % 2 == 0 ? turn : count - 1 - turn;
      found.forms[k] = multiply_strip(done, begin + k, v);
    }
    if (share >= done) return;
    const auto dealt = [&](MatrixView<T> panel) -> Columns<const T> {
      return {&panel(top, share), n_ - top, divide_up(done - share, shares), panel.col_stride * shares};
    };
    kernels_.adjoint_product(dealt(v_), v + top, found.on_v.data());
    kernels_.adjoint_product(dealt(w_), v + top, found.on_w.data());
  }

  /// Leaves the strip's part of A·v, with zeros above it, and returns that of vᴴ·A·v.
  R multiply_strip(Index done, Index k, const T* v) const {
    constexpr Index run = 2 * cut_unit;
    const Index left = greater(starts_[k], first_ + done + 1);
    const Index end = starts_[k + 1];
    T* const sums = strip_sums(k);
    std::fill(sums + (done == 0 ? first_ : left), sums + n_, T{});
    for (Index turn = 0, runs = divide_up(greater(end - left, Index{0}), run); turn < runs; ++turn) {
      const Index last = end - run * (done % 2 == 0 ? runs - 1 - turn : turn);
      kernels_.add_hermitian_product({a_.data, n_, n_, a_.col_stride}, greater(left, last - run), last, v, sums);
    }
    return real_part(inner_product(sums, v, left));
  }

  /// B·v = A·v + V·of_v + W·of_w
  struct Corrections {
    PanelRow of_v;
    PanelRow of_w;
    R form = 0;  ///< vᴴ·B·v
  };

  [[nodiscard]] Corrections gather_findings(Index done, int shares) const {
    Corrections all;
    for (int share = 0; share < shares; ++share) {
      const Findings& found = findings_.get()[share];
      for (Index k = 0, count = first_strip(share + 1, shares) - first_strip(share, shares); k < count; ++k)
        all.form += found.forms[k];
      for (Index k = share, i = 0; k < done; k += shares, ++i) {
        all.of_v[k] = -found.on_w[i];
        all.of_w[k] = -found.on_v[i];
      }
    }
    for (Index k = 0; k < done; ++k) all.form -= 2 * real_part(conjugate(all.of_v[k]) * all.of_w[k]);
    return all;
  }

  /// y += V·of_v + W·of_w, for `rows` rows from `top` and `cols` columns.
  void add_panel_product(Index top, Index rows, Index cols, const PanelRow& of_v, const PanelRow& of_w, T* y) const {
    kernels_.add_product({&v_(top, 0), rows, cols, v_.col_stride}, of_v.data(), y);
    kernels_.add_product({&w_(top, 0), rows, cols, w_.col_stride}, of_w.data(), y);
  }

  /// Writes `rows` entries of w from `top` on.
  void form_w(Index done, const Corrections& all, T tau, const T* v, Index top, Index rows, T* w) const {
    const Index strips = std::lower_bound(&starts_[0], &starts_[strips_], top + rows) - &starts_[0];
    const T along = make_scalar<T>(-squared_modulus(tau) * all.form / 2);
    std::fill_n(w, rows, T{});
    kernels_.add_product({strip_sums(0) + top, rows, strips, stride_}, ones_.data(), w);
    add_panel_product(top, rows, done, all.of_v, all.of_w, w);
    scale(w, tau, w, rows);
    kernels_.add_product({v + top, rows, 1, 0}, &along, w);
  }

  void finish_rows(Index done, int share, int shares) const {
    const Index j = first_ + done;
    const Reflector<T> reflector = findings_.get()[share].reflector;
    if (share == 0) {
      tridiagonal_.off_diagonal[j] = reflector.beta;
      tau_[j] = reflector.tau;
    }
    const Index top = greater(j + 1, cut(cost(share) / shares, line_entries<T>));
    const Index rows = cut(cost(share + 1) / shares, line_entries<T>) - top;
    if (rows <= 0) return;

    if (shares > 1) {
      for (Index k = 0; k < strips_ && starts_[k] < top + rows; ++k) fetch<Intent::read>(strip_sums(k) + top, rows);
      for (const T* const column : {&w_(top, done), &v_(top, done), &a_(top, j + 1)})
        fetch<Intent::write>(column, rows);
    }
    const T* const v = own_v(share);
    const Corrections all = gather_findings(done, shares);
    form_w(done, all, reflector.tau, v, top, rows, &w_(top, done));
    std::copy_n(v + top, rows, &v_(top, done));
    if (done + 1 == v_.cols) return;

    // The next column needs row j + 1 of W, whose last entry another share may still be writing.
    PanelRow of_v;
    PanelRow of_w;
    for (Index k = 0; k < done; ++k) {
      of_v[k] = -conjugate(w_(j + 1, k));
      of_w[k] = -conjugate(v_(j + 1, k));
    }
    T last = w_(top, done);
    if (top > j + 1) form_w(done, all, reflector.tau, v, j + 1, 1, &last);
    of_v[done] = -conjugate(last);
    of_w[done] = make_scalar<T>(-1);
    add_panel_product(top, rows, done + 1, of_v, of_w, &a_(top, j + 1));
  }

  void store_reflector(Index k) const {
    const Index top = first_ + k + 1;
    T* const column = &a_(0, top - 1);
    std::fill_n(column, top, T{});
    for (T* const to : {column, &v_again_(0, k)}) std::copy_n(&v_(0, k) + top, n_ - top, to + top);
  }

  const BlasKernels<T>& kernels_;
  MatrixView<T> a_;
  MatrixView<T> v_;
  MatrixView<T> w_;
  MatrixView<T> v_again_;
  Tridiagonal<R> tridiagonal_;
  VectorView<T> tau_;
  Index n_;
  Index first_;
  int threads_;
  Index strips_;
  Index stride_;
  T* vectors_;  // the sums of each strip, and then each share's copy of v
  AlignedArray<Findings> findings_;
  std::array<Index, most_panel_strips + 1> starts_;  // of the strips, and then their end
  std::array<T, most_panel_strips> ones_;
};

template <class T>
void reduce_panel(const Processor& cpu, const ReducePanel<T>& job) {
  const Index rows = job.matrix.rows - job.first;
  const double cycles = cost(rows, rows, job.width, sizeof(T)) / 32;
  cpu.threads.for_each_problem(job.matrix.count, cycles, [&](Index b) {
    const auto threads = static_cast<int>(lesser<Index>(cpu.threads.worthwhile(cycles), strip_count(rows)));
    Team::assemble(threads, [&] { PanelReduction<T>(cpu, job, b, threads).run(); });
  });
}

}  // namespace

void provide_reduce_panel(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ReducePanel<T>, reduce_panel<T>>(stream); });
}

}  // namespace verla::detail::cpu
