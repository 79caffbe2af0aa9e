// The whole exponential of a small matrix, by one thread or one warp. taylor.hpp and ledger.hpp have the mathematics.
#pragma once

#include "exponential/ledger.hpp"
#include "exponential/tuning.hpp"

namespace verla::detail {

/// It writes every report, and NaN for a failure.
template <class T>
struct ExponentiateSmall {
  MatrixView<const T> a;
  MatrixView<T> x;
  Report* reports;
  bool check;
  std::uint64_t seed;
};

/// Rows are read in runs of this many entries. A matrix of at most this order is worth no more than a thread.
inline constexpr int small_run = 4;

/// A lane owns whole rows of four matrices, which are padded with zeros to a multiple of Span. Each step ends with a
/// barrier if the next reads the rows of others, or overwrites what others have read.
template <class T, class Crew, int Span>
class SmallExponential {
 public:
  using R = Real<T>;
  using Own = TraceLines<T, 1>;
  static constexpr int alignment = 16;

  static constexpr int bytes(Index order) {
    constexpr int for_line = 2 * sizeof(T) + 2 * sizeof(R) + 2 * sizeof(typename Own::Sums);
    const int width = padded(order);
    return width * (matrices * (width + skew) * int{sizeof(T)} + for_line);
  }

  /// `memory` has so many bytes, with that alignment.
  VERLA_INLINE SmallExponential(const ExponentiateSmall<T>& job, const Crew& crew, Index b, std::byte* memory)
      : job_(job),
        crew_(crew),
        b_(b),
        n_(static_cast<int>(job.a.rows)),
        width_(Span == small_run ? Span : padded(n_)),
        stride_(width_ + skew),
        memory_(reinterpret_cast<T*>(memory)),
        lines_(lines_from(matrix(matrices))) {}

  VERLA_INLINE void run() {
    const T* result = matrix(0);
    survey();
    if (ledger_.is_active()) form_powers();
    if (ledger_.is_active()) {
      form_polynomial();
      if (job_.check) sum_series();
      result = square();
    }
    store(result);
  }

 private:
  struct alignas(alignment) Run {
    T at[small_run];
  };

  static constexpr int matrices = TaylorParts<T>::count;
  /// So that the runs of neighbouring lanes lie in different banks.
  static constexpr int skew = Crew::width == 1 ? 0 : alignment / sizeof(T);

  VERLA_INLINE static constexpr int padded(Index order) { return static_cast<int>(divide_up(order, Span)) * Span; }
  VERLA_INLINE static Run& run_at(T* first) { return *reinterpret_cast<Run*>(first); }
  [[nodiscard]] VERLA_INLINE T* matrix(int k) const { return memory_ + k * width_ * stride_; }

  [[nodiscard]] VERLA_INLINE Own lines_from(T* left) const {
    R* const ones = reinterpret_cast<R*>(left + 2 * width_);
    auto* const rows = reinterpret_cast<typename Own::Sums*>(ones + 2 * width_);
    return {n_, 1, rows, rows + width_, left, left + width_, ones, ones + width_};
  }

  [[nodiscard]] VERLA_INLINE auto diagonal_of(T* m) const {
    return [m, step = stride_ + 1](Index i) -> T& { return m[static_cast<int>(i) * step]; };
  }

  template <class Visit>
  VERLA_INLINE void for_own(int end, Visit visit) const {
    for (int i = crew_.lane(); i < end; i += Crew::width) visit(i);
  }

  VERLA_INLINE void survey() {
    for_own(width_, [&](int i) {
      lines_.left[i] = lines_.right[i] = T{};
      lines_.ones[i] = 0;
    });
    load(matrix(0), 0);
    trace<false, true>(matrix(0));
    ledger_.take_input(crew_, lines_, diagonal_of(matrix(0)), job_.seed);
  }

  VERLA_INLINE void form_powers() {
    if (ledger_.plan.prescale > 0) load(matrix(0), ledger_.plan.prescale);
    for (int k = 1; k == 1 || (k == 2 && ledger_.is_active() && ledger_.plan.needs_cube()); ++k) {
      for_own(n_, [&](int i) { lines_.rows[i] = {}; });
      multiply(matrix(k - 1), matrix(0), matrix(k), [&, share = lines_.share()](int i, int /*j*/, const Run& sum) {
        R mean = 0;
        for (const T entry : sum.at) mean += traced_size(entry) * share;
        lines_.rows[i].sizes.mean += mean;
      });
      ledger_.take_power(crew_, lines_);
    }
  }

  /// Into matrix 0.
  VERLA_INLINE void form_polynomial() {
    const TaylorParts<T> parts(ledger_.plan);
    for_own(width_, [&](int i) {
      for (int j = 0; j < width_; j += small_run) {
        Run runs[matrices];
        for (int k = 0; k < matrices; ++k) runs[k] = run_at(matrix(k) + i * stride_ + j);
        for (int e = 0; e < small_run; ++e) {
          T entries[matrices]{runs[0].at[e], runs[1].at[e], runs[2].at[e]};
          parts(entries, i == j + e && i < n_);
          entries[1] += entries[2];
          for (int k = 0; k < matrices; ++k) runs[k].at[e] = entries[k];
        }
        for (int k = 0; k < matrices; ++k) run_at(matrix(k) + i * stride_ + j) = runs[k];
      }
    });
    crew_.sync();
    if (ledger_.plan.needs_inner_square()) {
      multiply(matrix(3), matrix(3), matrix(2), [&](int i, int j, Run& sum) {
        Run& factor = run_at(matrix(1) + i * stride_ + j);
        factor = plus(factor, sum);
        sum = plus(sum, run_at(matrix(2) + i * stride_ + j));
      });
    }
    multiply(matrix(1), matrix(2), matrix(0),
             [&](int i, int j, Run& sum) { sum = plus(sum, run_at(matrix(0) + i * stride_ + j)); });
  }

  /// B is read afresh from the caller's memory.
  VERLA_INLINE void sum_series() {
    load(matrix(1), ledger_.plan.squarings);
    while (ledger_.series_traces_left() > 0) {
      trace<true, false>(matrix(1));
      ledger_.take_series(crew_, lines_, job_.seed);
      crew_.sync();
    }
  }

  VERLA_INLINE T* square() {
    for (T *e = matrix(0), *next = matrix(1);; exchange(e, next)) {
      trace<true, true>(e);
      ledger_.take_step(crew_, lines_, diagonal_of(e), job_.check);
      crew_.sync();
      if (!ledger_.is_active()) return e;
      multiply(e, e, next, [&](int i, int j, Run& sum) {
        const Run own = run_at(e + i * stride_ + j);
        for (int k = 0; k < small_run; ++k) sum.at[k] += own.at[k] * (lines_.ones[i] + lines_.ones[j + k]);
      });
    }
  }

  VERLA_INLINE static Run plus(Run x, const Run& y) {
    for (int e = 0; e < small_run; ++e) x.at[e] += y.at[e];
    return x;
  }

  /// c = a·b, where finish(i, j, run) may first change each run.
  template <class Finish>
  VERLA_INLINE void multiply(T* a, T* b, T* c, Finish finish) const {
    constexpr int runs = Span / small_run;
    for_own(width_, [&](int i) {
      for (int j = 0; j < width_; j += Span) {
        Run sums[runs]{};
        for (int k = 0; k < width_; k += small_run) {
          const Run own = run_at(a + i * stride_ + k);
          for (int term = 0; term < small_run; ++term) {
            for (int r = 0; r < runs; ++r) {
              const Run other = run_at(b + (k + term) * stride_ + j + r * small_run);
              for (int e = 0; e < small_run; ++e) sums[r].at[e] = add_product(sums[r].at[e], own.at[term], other.at[e]);
            }
          }
        }
        for (int r = 0; r < runs; ++r) {
          if (i < n_) finish(i, j + r * small_run, sums[r]);
          run_at(c + i * stride_ + j + r * small_run) = sums[r];
        }
      }
    });
    crew_.sync();
  }

  /// With sizes it leaves out the diagonal, whose entry i no other lane reads.
  template <bool Dots, bool WithSizes>
  VERLA_INLINE void trace(T* m) const {
    const R share = lines_.share();
    for_own(n_, [&](int i) {
      T own{};
      if constexpr (WithSizes) exchange(own, diagonal_of(m)(i));
      typename Own::Sums row{};
      typename Own::Sums col{};
      const auto add = [&](typename Own::Sums& sums, T entry, T probe) {
        if constexpr (Dots) sums.dots[0] = add_product(sums.dots[0], entry, probe);
        if constexpr (WithSizes) sums.sizes.add(traced_size(entry), share);
      };
      for (int k = 0; k < width_; k += small_run) {
        const Run along = run_at(m + i * stride_ + k);
        const Run u = run_at(lines_.left + k);
        const Run v = run_at(lines_.right + k);
        for (int e = 0; e < small_run; ++e) {
          add(row, along.at[e], v.at[e]);
          add(col, m[(k + e) * stride_ + i], u.at[e]);
        }
      }
      lines_.rows[i] = row;
      lines_.cols[i] = col;
      if constexpr (WithSizes) diagonal_of(m)(i) = own;
    });
    crew_.sync();
  }

  /// m = A/2^exponent. Neighbouring lanes read neighbours in memory, and Span loads go out at once.
  VERLA_INLINE void load(T* m, int exponent) const {
    const Shrink<R> shrink(exponent);
    const bool by_rows = lies_by_rows(job_.a);
    const MatrixView<const T> from = (by_rows ? job_.a.transposed() : job_.a).member(b_);
    for_own(width_, [&](int i) {
      for (int j = 0; j < width_; j += Span) {
        T entries[Span];
        for (int k = 0; k < Span; ++k) entries[k] = i < n_ && j + k < n_ ? from(i, j + k) : T{};
        for (int k = 0; k < Span; ++k) m[by_rows ? (j + k) * stride_ + i : i * stride_ + j + k] = shrink(entries[k]);
      }
    });
    crew_.sync();
  }

  VERLA_INLINE void store(const T* e) const {
    const bool by_rows = lies_by_rows(job_.x);
    const MatrixView<T> to = (by_rows ? job_.x.transposed() : job_.x).member(b_);
    const Report report = ledger_.report(job_.check);
    const bool is_right = succeeded(report.status);
    for_own(n_, [&](int i) {
      const T one = make_scalar<T>(lines_.ones[i]);
      for (int j = 0; j < n_; ++j)
        to(i, j) = is_right ? e[by_rows ? j * stride_ + i : i * stride_ + j] + (i == j ? one : T{}) : not_a_number<T>();
    });
    if (crew_.lane() == 0) job_.reports[b_] = report;
  }

  const ExponentiateSmall<T>& job_;
  Crew crew_;
  Index b_;
  int n_;
  int width_;
  int stride_;
  T* memory_;
  Own lines_;
  Ledger<T, 1> ledger_{};
};

/// One thread solves a matrix of at most this order, on its stack.
template <int Capacity, class T>
VERLA_INLINE void exponentiate_alone(const ExponentiateSmall<T>& job, Index b) {
  using Solver = SmallExponential<T, Alone, lesser(Capacity, 2 * small_run)>;
  alignas(Solver::alignment) std::byte memory[Solver::bytes(Capacity)];
  Solver(job, {}, b, memory).run();
}

}  // namespace verla::detail
