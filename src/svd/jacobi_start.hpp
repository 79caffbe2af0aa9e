// Prepares a small matrix for Jacobi's method: A = Q·R by reflectors, with pivoting on both columns and rows.
//
// The columns of Rᴴ, each in its own scale, are then far from dependent, however A is graded and whatever its rank. So
// the sweeps are few, and small singular values keep their digits. See Drmač and Veselić, New fast and accurate Jacobi
// SVD algorithm I (2008). Rows are not exchanged: a reflector has its 1 in its pivot's row, which it then clears.
#pragma once

#include "numerics/reflector.hpp"

#include "svd/jacobi_work.hpp"

namespace verla::detail {

/// A column with a lesser exponent is far below any number, and counts as zero.
inline constexpr int least_column_exponent = -2200;

/// A zero row of R becomes a row of the identity, infinitely smaller than the row before. The sweeps then make its
/// vector orthogonal to the others, and leave its column of Q alone.
VERLA_INLINE int null_exponent(int step) { return 4 * least_column_exponent * (step + 1); }

/// 2^exponent, or 0 if that is not normal. It stops at 2¹⁶.
template <class R>
VERLA_INLINE R column_factor(int exponent) {
  return exponent <= -exponent_bias<R> ? R{0} : power_of_two<R>(lesser(exponent, 16));
}

template <class Crew>
class JacobiStart : JacobiState<Crew> {
 public:
  using State = JacobiState<Crew>;
  using typename State::Layout, typename State::T, typename State::R, typename State::Slice;

  VERLA_INLINE explicit JacobiStart(const State& state) : State(state) {}

  /// Returns the largest magnitude of an entry. A column that is not finite is taken as zero.
  VERLA_INLINE R load(const MatrixView<const T>& a, Index b) const {
    R largest_of_all = 0;
    this->for_columns(0, [&](int j) {
      Slice x = this->column_of(a, b, j, [](T entry) { return entry; });
      int exponent = 0;
      largest_of_all = greater_magnitude(largest_of_all, rescale(x, exponent));
      hold(x, this->total(x.squares()), j, exponent, j, true);
      Slice{}.store(work.turned[j], crew.lane());
    });
    crew.sync();
    return crew.over_crew(largest_of_all, [](R x, R y) { return greater_magnitude(x, y); });
  }

  /// Writes a column of Rᴴ to `turned`, with its rows in the order of A's columns. Every team makes the reflector for
  /// itself. Returns the pivot's row.
  [[nodiscard]] VERLA_INLINE int eliminate(int step, std::uint64_t used_rows) const {
    const int pivot = longest_column(step);
    const bool is_null = work.keys[pivot] == null_key;
    const int exponent = is_null ? null_exponent(step) : work.exponents[pivot];
    const int pivot_origin = work.origins[pivot];
    Slice v = this->basis(pivot);
    int top = largest_row(work.basis[pivot]);
    while (is_null && (used_rows >> top & 1U) != 0) ++top;
    const T head = is_null ? make_scalar<T>(1) : work.basis[pivot].at[top];
    const int place = Layout::place(crew.lane(), top);
    v.put(place, {});
    // The head is near 1, so no tail is too small to remove. It may be all that a light row has.
    const Reflector<T> reflector =
        make_reflector(head, this->total(v.squares()) + (is_null ? 0 : smallest_safe_square<R>));
    v = v.mixed(0, reflector.tail_factor, v);
    v.put(place, make_scalar<T>(1));
    crew.sync();

    this->for_columns(step + 1, [&](int j) {
      const bool wanted = j > step && j < columns;
      const int from = !wanted || j == pivot ? step : j;
      const int origin = work.origins[from];
      int own_exponent = work.exponents[from];
      Slice y = this->basis(from);
      const T change = -(conjugate(reflector.tau) * this->total(v.dot(y)));
      if (wanted && crew.lane() == 0) {
        work.turned[step].at[origin] =
            conjugate(work.basis[from].at[top] + change) * column_factor<R>(own_exponent - exponent);
      }
      y.add(change, v);
      y.put(place, {});
      // Lanes that share a column cannot branch by themselves. Any other keeps its scale while that is near enough.
      R squares = Layout::lanes == 1 ? y.squares() : 0;
      if (!(squares > R{0x1p-8})) {
        rescale(y, own_exponent);
        squares = this->total(y.squares());
      }
      hold(y, squares, j, own_exponent, origin, wanted);
    });
    crew.sync();

    if (crew.team() == 0) v.store(work.basis[step], crew.lane());
    if (crew.team() == 0 && crew.lane() == 0) {
      work.turned[step].at[pivot_origin] = make_scalar<T>(reflector.beta);
      work.factors[step] = reflector.tau;
      work.exponents[step] = exponent;
      work.rows[step] = static_cast<std::uint8_t>(top);
    }
    return top;
  }

  /// Applies a reflector to the later columns of Q, and replaces it by its own.
  VERLA_INLINE void form_column(int step) const {
    crew.sync();
    const Slice v = this->basis(step);
    const T tau = work.factors[step];
    const int place = Layout::place(crew.lane(), work.rows[step]);
    crew.sync();
    this->for_columns(step, [&](int j) {
      Slice y = this->basis(j);
      if (j == step) {
        y = {};
        y.put(place, make_scalar<T>(1));
      }
      y.add(-(tau * this->total(v.dot(y))), v);
      if (j >= step && j < columns) y.store(work.basis[j], crew.lane());
    });
  }

 private:
  using State::crew, State::work, State::columns;

  static constexpr int places = 64;  // the low bits of a key hold an index, so that ties go to the first
  static constexpr int null_key = -(1 << 24);

  /// Scales x to a largest entry near 1, and returns what that was. A column that counts as zero is cleared.
  VERLA_INLINE R rescale(Slice& x, int& exponent) const {
    const R largest = this->largest(x);
    exponent += scale_exponent(largest);
    x.scale(-scale_exponent(largest));
    if (!is_finite(largest) || exponent < least_column_exponent) x = {};
    return largest;
  }

  /// If it is `wanted`, stores x as column j, with a key that orders as its norm.
  VERLA_INLINE void hold(const Slice& x, R squares, int j, int exponent, int origin, bool wanted) const {
    constexpr int key_bits = 10;
    crew.sync_team();  // all have read what this replaces
    if (wanted) x.store(work.basis[j], crew.lane());
    if (!wanted || crew.lane() != 0) return;
    const auto size =
        static_cast<int>(same_bits<std::uint32_t>(static_cast<float>(squares)) >> (fraction_bits<float> - key_bits));
    work.exponents[j] = exponent;
    work.origins[j] = static_cast<std::uint8_t>(origin);
    work.keys[j] = squares == 0 ? null_key : 2 * exponent * (1 << key_bits) + size;
  }

  /// Among equals, the one that came first in A.
  [[nodiscard]] VERLA_INLINE int longest_column(int first) const {
    int best = first;
    int best_key = null_key * places - places;
    for (int j = first; j < columns; ++j) {
      const int key = work.keys[j] * places - work.origins[j];
      if (key > best_key) best = j;
      best_key = greater(best_key, key);
    }
    return best;
  }

  [[nodiscard]] VERLA_INLINE int largest_row(const typename Slice::Column& x) const {
    Bits<R> best = 0;
    for (int k = 0; k < Layout::slice; ++k)
      best = greater(best,
                     same_bits<Bits<R>>(magnitude(x.at[this->row(k)])) / places * places + (places - 1 - this->row(k)));
    return places - 1 - static_cast<int>(crew.over_team(best, [](auto a, auto b) { return greater(a, b); }) % places);
  }
};

}  // namespace verla::detail
