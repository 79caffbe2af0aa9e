// The eigenvectors of a Schur form T by back substitution.
//
// X is upper triangular. A conjugate pair keeps the real part of its first vector in one column and the imaginary part
// in the next. The left vectors are the right ones of Tᴴ with its rows and columns reversed.
//
// No pivot is below 2^(−bias/2), and a vector is scaled down when an entry passes 2^(bias/4), so nothing overflows.
// See Kjelgaard Mikkelsen, Schwarz and Karlsson, Parallel robust solution of triangular linear systems (2019).
#pragma once

#include "eig/blocks.hpp"

namespace verla::detail {

template <class T>
VERLA_INLINE MatrixView<T> reversed(const MatrixView<T>& a) {
  return {a.data + (a.rows - 1) * a.row_stride + (a.cols - 1) * a.col_stride, a.rows, a.cols, -a.row_stride,
          -a.col_stride};
}

/// Half the squares of row i and column i of the balanced matrix.
template <class Crew, class M>
VERLA_INLINE auto weight_of_row(const Crew& crew, const M& b, int order, int i) {
  return long_sum(crew, 0, order, [&](int j) { return squared_modulus(b(i, j)) + squared_modulus(b(j, i)); }) / 2;
}

/// A rounding error of the entries that Schur vector j has mixed. Rows that it has not touched do not count.
template <class Crew, class M, class R>
VERLA_INLINE R noise_of_column(const Crew& crew, const M& q, const R* weights, int order, int j) {
  return epsilon<R> * std::sqrt(long_sum(crew, 0, order, [&](int i) { return squared_modulus(q(i, j)) * weights[i]; }));
}

/// One side's problem, for one matrix.
template <class T>
struct TriangularProblem {
  using R = Real<T>;

  MatrixView<const T> t;
  MatrixView<T> x;
  VectorView<const R> noise;
  bool conjugated;

  /// `vectors` gets an upper triangle, or for the left side a lower one.
  VERLA_INLINE static TriangularProblem of(const MatrixView<const T>& t, const MatrixView<T>& vectors, const R* noise,
                                           bool left) {
    if (!left) return {t, vectors, {noise, t.rows}, false};
    return {reversed(t.transposed()), reversed(vectors), {noise + t.rows - 1, t.rows, -1}, true};
  }

  VERLA_INLINE T operator()(int i, int j) const { return conjugate_if(conjugated, t(i, j)); }
};

/// The vector of the eigenvalue at row k, which is not the second of a pair, by one lane.
template <class T>
class Substitution {
 public:
  using R = Real<T>;
  using C = ComplexFor<T>;

  VERLA_INLINE Substitution(const TriangularProblem<T>& problem, int k)
      : t_(problem),
        order_(static_cast<int>(problem.t.rows)),
        k_(k),
        last_(starts_pair(problem, order_, k) ? k + 1 : k),
        value_(eigenvalue_at(problem, order_, k)),
        least_pivot_(greater(epsilon<R> * taxicab(value_), power_of_two<R>(-exponent_bias<R> / 2))),
        spread_(4 * std::sqrt(static_cast<R>(order_))) {}

  [[nodiscard]] VERLA_INLINE int last() const { return last_; }

  /// Finds the rows from `begin` to `end`, and one more above if a pair lies across. beyond(j, column) is what the rows
  /// from `end` on add to equation j. `largest` is the largest entry so far, kept from one call to the next.
  template <class Beyond>
  VERLA_INLINE void solve(int begin, int end, R& largest, Beyond beyond) {
    int j = starts_pair(t_, order_, end - 1) ? end - 2 : end - 1;
    if (last_ < end) {
      start();
      largest = 1;
      j = k_ - 1;
    }
    R shrunk = 1;
    const auto right_side = [&](int row, int from) {
      return -(inner_product(row, from, end) + shrunk * packed(beyond, row));
    };
    while (j >= begin) {
      const Pivots pivots{least_pivot_, spread_ * greater(t_.noise[j], t_.noise[k_]), largest};
      const int from = j + 1;
      C lower = right_side(j, from);
      if (starts_pair(t_, order_, j - 1)) {
        C upper = right_side(j - 1, from);
        solve_pair(pivots, j - 1, upper, lower);
        set(j--, lower);
        largest = greater(largest, magnitude(lower));
        lower = upper;
      } else {
        lower = pivots.divide(lower, to_complex(t_(j, j)) - value_);
      }
      set(j, lower);
      largest = greater(largest, magnitude(lower));
      if (largest > power_of_two<R>(exponent_bias<R> / 4)) shrunk *= shrink(j, largest);
      --j;
    }
  }

 private:
  struct Pivots {
    R least;
    R noise;
    R largest;

    [[nodiscard]] VERLA_INLINE C inverse(C pivot) const {
      return reciprocal(magnitude(pivot) < least ? C{least, 0} : pivot);
    }

    /// An equation that is all rounding error belongs to a repeated eigenvalue. Zero keeps its vectors independent.
    [[nodiscard]] VERLA_INLINE C divide(C x, C pivot) const {
      return magnitude(pivot) <= noise && magnitude(x) <= noise * largest ? C{} : x * inverse(pivot);
    }
  };

  /// The block [a b; c a] has the vector (√|b|, ±i·√|c|). If b and c are rounding errors, any vector will do.
  VERLA_INLINE void start() const {
    t_.x(k_, k_) = make_scalar<T>(1);
    if constexpr (!is_complex<T>) {
      if (last_ == k_) return;
      const R b = std::abs(t_(k_, last_));
      const R c = std::abs(t_(last_, k_));
      const R ratio = greater(b, c) <= spread_ * t_.noise[k_] ? 1 : std::sqrt(lesser(b, c) / greater(b, c));
      t_.x(k_, k_) = b < c ? ratio : 1;
      t_.x(k_, last_) = 0;
      t_.x(last_, last_) = std::copysign(b < c ? 1 : ratio, t_(k_, last_));
    }
  }

  template <class Entry>
  [[nodiscard]] VERLA_INLINE C packed(const Entry& entry, int row) const {
    C value = to_complex(entry(row, k_));
    if (last_ > k_) value.im = real_part(entry(row, last_));
    return value;
  }

  [[nodiscard]] VERLA_INLINE C inner_product(int row, int from, int end) const {
    const auto with_column = [&](int column) {
      T sum{};
      for (int l = from; l < lesser(end, column + 1); ++l) sum = add_product(sum, t_(row, l), t_.x(l, column));
      return sum;
    };
    return packed([&](int /*row*/, int column) { return with_column(column); }, row);
  }

  VERLA_INLINE void set(int row, C value) const {
    t_.x(row, k_) = make_scalar<T>(value.re, value.im);
    if (last_ > k_) t_.x(row, last_) = make_scalar<T>(value.im);
  }

  /// Elimination with complete pivoting. The diagonal entries are equal, so the largest entry can be taken to the
  /// corner.
  VERLA_INLINE void solve_pair(const Pivots& pivots, int top, C& upper, C& lower) const {
    C corner = to_complex(t_(top, top)) - value_;
    C right = to_complex(t_(top, top + 1));
    C below = to_complex(t_(top + 1, top));
    C last = corner;
    const bool swaps_rows = magnitude(below) > greater(magnitude(corner), magnitude(right));
    const bool swaps_columns = !swaps_rows && magnitude(right) > magnitude(corner);
    if (swaps_rows) {
      exchange(upper, lower);
      exchange(corner, below);
      exchange(last, right);
    }
    if (swaps_columns) {
      exchange(corner, right);
      exchange(last, below);
    }
    const C multiplier = below * pivots.inverse(corner);
    lower = pivots.divide(lower - multiplier * upper, last - multiplier * right);
    upper = pivots.divide(upper, corner) - right * pivots.inverse(corner) * lower;
    if (swaps_columns) exchange(upper, lower);
  }

  /// Entries that have underflowed are left out from then on, so a Jordan block takes no more than its share of time.
  VERLA_INLINE R shrink(int first, R& largest) {
    const R factor = power_of_two<R>(-lesser(exponent_of(largest), exponent_bias<R> - 1));
    int top = first;
    for (int column = k_; column <= last_; ++column) {
      for (int i = first; i <= lesser(column, live_); ++i) {
        t_.x(i, column) = t_.x(i, column) * factor;
        if (!is_zero(t_.x(i, column))) top = greater(top, i);
      }
    }
    live_ = top;
    largest *= factor;
    return factor;
  }

  TriangularProblem<T> t_;
  int order_;
  int k_;
  int last_;
  C value_;
  R least_pivot_;
  R spread_;  // of the noise in an entry of T
  int live_ = last_;
};

}  // namespace verla::detail
