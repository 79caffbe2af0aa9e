// SolveOrdinaryLu with a matrix in each lane, so that nothing depends on a branch. lu/system.hpp has the mathematics.
#pragma once

#include "lu/ordinary.hpp"
#include "runtime/lane_members.hpp"

namespace verla::detail {

template <class T, int Capacity>
class LaneLu : LaneLoops<Capacity> {
  using Loops = LaneLoops<Capacity>;
  using Loops::each, Loops::each_backwards, Loops::n;
  using V = Real<T>;
  using R = LaneReal<T>;
  using Entry = LaneScalar<T>;
  using Column = T[Loops::stride];

 public:
  VERLA_INLINE LaneLu(const LuCall<Entry>& call, Index first, Index count)
      : Loops(call.a.view.rows),
        call_(call),
        members_(first, count),
        limit_(lane_root(static_cast<R>(n())) * (limit_factor * epsilon<R>)) {}

  VERLA_INLINE void factor() {
    load();
    each([&](int k) {
      choose_pivot(k);
      eliminate(k);
    });
  }

  VERLA_INLINE void finish() {
    const V squares = sum_squares(a_, false);
    if (n() > order_without_growth)
      members_.keep_if(sum_squares(factors, true) <= squares * static_cast<R>(most_squared_growth * n()));
    if (call_.solves()) return solve();
    const V error = call_.check ? factor_error(squares) : V{};
    call_.goal == Goal::factors ? deliver_factors(error) : deliver_determinant(error);
  }

  Column factors[Capacity];

 private:
  VERLA_INLINE void load() {
    each([&](int i) { rows_[i] = V{}; });
    each([&](int j) {
      each([&](int i) { rows_[i] = larger(rows_[i], largest_part(a_[j][i] = members_.load(call_.a.view, i, j))); });
    });
    range_ = {V{}, rows_[0], in_all_lanes<V>(1)};
    each([&](int i) {
      range_.highest_row = larger(range_.highest_row, rows_[i]);
      range_.lowest_row = lesser(range_.lowest_row, rows_[i]);
    });
    const bool whole = call_.goal == Goal::factors;
    const V common = whole_factor(range_.highest_row);
    unit_ = whole ? unit_factor(range_.highest_row * common) : in_all_lanes<V>(1);
    each([&](int i) { rows_[i] = whole ? common : unit_factor(rows_[i]); });
    each([&](int j) {
      V largest{};
      each([&](int i) { largest = larger(largest, largest_part(a_[j][i] = a_[j][i] * rows_[i])); });
      range_.lowest_column = lesser(range_.lowest_column, largest);
      cols_[j] = whole ? in_all_lanes<V>(1) : unit_factor(largest);
      each([&](int i) { factors[j][i] = a_[j][i] = a_[j][i] * cols_[j]; });
    });
    if (!whole) members_.keep_if(range_.is_safe());
  }

  VERLA_INLINE void choose_pivot(int k) {
    V best = sum_of_parts(factors[k][k]);
    V place = in_all_lanes<V>(static_cast<R>(k));
    each(k + 1, n(), [&](int i) {
      const V size = sum_of_parts(factors[k][i]);
      place = choose(size > best, in_all_lanes<V>(static_cast<R>(i)), place);
      best = choose(size > best, size, best);
    });
    swaps_[k] = place;
    if constexpr (!Loops::unrolled) {
      picked_[k] = 0;
      for (int lane = 0; lane < lane_count<T>; ++lane) picked_[k] |= 1U << static_cast<int>(in_lane(swaps_[k], lane));
      picked_[k] &= ~(1U << k);
    }
    for_each_exchange(
        k, [&](int i, auto wanted) { each([&](int j) { exchange_if(wanted, factors[j][k], factors[j][i]); }); });
  }

  /// Calls visit(i, lanes) for at least the rows that some lane exchanges with row k.
  template <class Visit>
  VERLA_INLINE void for_each_exchange(int k, Visit visit) const {
    const auto offer = [&](int i) { visit(i, swaps_[k] == static_cast<R>(i)); };
    if constexpr (Loops::unrolled) {
      each(k + 1, n(), offer);
    } else {
      for (unsigned left = picked_[k]; left != 0; left &= left - 1) offer(__builtin_ctz(left));
    }
  }

  template <class Mask>
  VERLA_INLINE static void exchange_if(Mask wanted, T& x, T& y) {
    const T first = x;
    const T second = y;
    x = choose(wanted, second, first);
    y = choose(wanted, first, second);
  }

  VERLA_INLINE void permute(Column& x) const {
    each([&](int k) { for_each_exchange(k, [&](int i, auto wanted) { exchange_if(wanted, x[k], x[i]); }); });
  }

  /// Rows first..end − 1 of y lose those of x times the factor.
  VERLA_INLINE static void subtract(Column& y, int first, int end, const Column& x, T factor) {
    each(first, end, [&](int i) { y[i] = add_product(y[i], x[i], -factor); });
  }

  VERLA_INLINE void eliminate(int k) {
    const T pivot = choose(largest_part(factors[k][k]) == 0, make_scalar<T>(in_all_lanes<V>(1)), factors[k][k]);
    each(k + 1, n(), [&](int i) { factors[k][i] = bounded_quotient(factors[k][i], pivot); });
    each(k + 1, n(), [&](int j) { subtract(factors[j], k + 1, n(), factors[k], factors[j][k]); });
  }

  [[nodiscard]] VERLA_INLINE V sum_squares(const Column (&a)[Capacity], bool upper) const {
    V total{};
    each([&](int j) {
      V sum{};
      each(0, upper ? j + 1 : n(), [&](int i) { sum += squared_modulus(a[j][i] * unit_); });
      total += sum;
    });
    return total;
  }

  /// The exact ‖P·Ã − L·U‖ / ‖Ã‖, with the sums in the opposite order.
  [[nodiscard]] VERLA_INLINE V factor_error(V squares) {
    V residual{};
    each([&](int j) {
      Column product;
      each([&](int i) { product[i] = i <= j ? factors[j][i] : T{}; });
      each_backwards([&](int k) {
        if (k <= j) subtract(product, k + 1, n(), factors[k], -factors[j][k]);
      });
      permute(a_[j]);
      each([&](int i) { residual += squared_modulus((a_[j][i] - product[i]) * unit_); });
    });
    return lane_root(residual / choose(squares == 0, in_all_lanes<V>(1), squares));
  }

  [[nodiscard]] VERLA_INLINE V zero_pivot() const {
    V first = in_all_lanes<V>(-1);
    each_backwards(
        [&](int k) { first = choose(largest_part(factors[k][k]) == 0, in_all_lanes<V>(static_cast<R>(k)), first); });
    return first;
  }

  VERLA_INLINE void store(int j, const Column& x) const {
    members_.for_each_kept(
        [&](int lane, Index b) { each([&](int i) { members_.at(call_.x, b, i, j) = in_lane(x[i], lane); }); });
  }

  VERLA_INLINE void conclude(Index b, const Report& report) const {
    call_.reports[b] = report;
    for (int j = 0; !succeeded(report.status) && j < call_.x.cols; ++j) {
      for (int i = 0; i < call_.x.rows; ++i) members_.at(call_.x, b, i, j) = not_a_number<Entry>();
    }
  }

  VERLA_INLINE void deliver_factors(V error) {
    const V undo = unit_factor(rows_[0]);
    V largest{};
    each([&](int j) {
      each(0, j + 1, [&](int i) { largest = larger(largest, largest_part(factors[j][i] = factors[j][i] * undo)); });
      store(j, factors[j]);
    });
    const V zero = zero_pivot();
    members_.for_each_kept([&](int lane, Index b) {
      each([&](int k) {
        call_.pivots.data[b * call_.pivots.batch_stride + k * call_.pivots.stride] =
            static_cast<int>(in_lane(swaps_[k], lane));
      });
      conclude(b, is_finite(in_lane(range_.highest_row, lane))
                      ? judge_factors(in_lane(error, lane), limit_, static_cast<int>(in_lane(zero, lane)),
                                      is_finite(in_lane(largest, lane)), call_.check)
                      : Report{Status::non_finite_input, NAN, NAN});
    });
  }

  VERLA_INLINE void deliver_determinant(V error) {
    V least = largest_part(factors[0][0]);
    each([&](int k) { least = lesser(least, largest_part(factors[k][k])); });
    members_.keep_if(range_.is_even() || least * harmless_condition<R>(n()) >= 1);
    members_.for_each_kept([&](int lane, Index b) {
      Ranged<Entry> product = ranged(make_scalar<Entry>(1));
      each([&](int k) {
        const Entry pivot = in_lane(factors[k][k], lane);
        product = product * ranged(in_lane(swaps_[k], lane) == static_cast<R>(k) ? pivot : -pivot,
                                   -exponent_of(in_lane(rows_[k], lane)) - exponent_of(in_lane(cols_[k], lane)));
      });
      R* const logarithm =
          call_.goal == Goal::log_determinant ? call_.logarithms.data + b * call_.logarithms.batch_stride : nullptr;
      const bool fits = write_determinant(product, members_.at(call_.x, b, 0, 0), logarithm);
      const Report report = judge_factors(in_lane(error, lane), limit_, -1, fits, call_.check);
      if (logarithm != nullptr && !succeeded(report.status)) *logarithm = NAN;
      conclude(b, report);
    });
  }

  template <int Count, class Visit>
  VERLA_INLINE static void each_side(Visit visit) {
    LaneLoops<Count>::each(0, Count, visit);
  }

  /// Rows first..end − 1 of each y lose those of x, times row k of its `by`.
  template <int Count>
  VERLA_INLINE static void subtract_each(Column (&y)[Count], int first, int end, const Column& x,
                                         const Column (&by)[Count], int k) {
    T negated[Count];
    each_side<Count>([&](int c) { negated[c] = -by[c][k]; });
    each(first, end, [&](int i) {
      const T entry = x[i];
      each_side<Count>([&](int c) { y[c][i] = add_product(y[c][i], entry, negated[c]); });
    });
  }

  template <int Count>
  VERLA_INLINE void substitute(Column (&y)[Count]) const {
    each([&](int k) { subtract_each(y, k + 1, n(), factors[k], y, k); });
    each_backwards([&](int k) {
      each_side<Count>([&](int c) { y[c][k] = bounded_quotient(y[c][k], factors[k][k]); });
      subtract_each(y, 0, k, factors[k], y, k);
    });
  }

  [[nodiscard]] VERLA_INLINE V largest_of(const Column& x) const {
    V largest{};
    each([&](int i) { largest = larger(largest, largest_part(x[i])); });
    return largest;
  }

  [[nodiscard]] VERLA_INLINE V matrix_norm() const {
    V sums[Capacity];
    V norm{};
    each([&](int i) { sums[i] = V{}; });
    each([&](int j) { each([&](int i) { sums[i] += plain_modulus(a_[j][i]); }); });
    each([&](int i) { norm = larger(norm, sums[i]); });
    return norm;
  }

  [[nodiscard]] VERLA_INLINE V inverse_norm() const {
    Column ys[1];
    Column& y = ys[0];
    const auto less_dot = [&](T sum, const Column& x, int k, int first, int end) {
      each(first, end, [&](int i) { sum = add_product(sum, -conjugate(factors[k][i]), x[i]); });
      return sum;
    };
    each([&](int k) {
      y[k] = bounded_quotient(less_dot(make_scalar<T>(in_all_lanes<V>(irregular_number<R>(k))), y, k, 0, k),
                              conjugate(factors[k][k]));
    });
    each_backwards([&](int k) { y[k] = less_dot(y[k], y, k, k + 1, n()); });
    each([&](int i) { y[i] = phase_of(y[i]); });
    substitute(ys);
    V norm{};
    each([&](int i) { norm = larger(norm, plain_modulus(y[i])); });
    return norm;
  }

  /// Sets b̃, and returns the largest entry of b. The identity is left as it is, and its row's scale goes to x.
  VERLA_INLINE V load_side(int j, Column& side) const {
    V largest{};
    each([&](int i) {
      if (call_.goal == Goal::inverse) {
        side[i] = make_scalar<T>(in_all_lanes<V>(i == j ? 1 : 0));
      } else {
        const T entry = members_.load(call_.b, i, j);
        largest = larger(largest, largest_part(entry));
        side[i] = entry * rows_[i];
      }
    });
    return largest;
  }

  template <int Count>
  VERLA_INLINE void solve_sides(int first, V norm, V& error, V& fits) {
    Column sides[Count];
    Column y[Count];
    V sizes[Count];
    each_side<Count>([&](int c) {
      const V given = load_side(first + c, sides[c]);
      sizes[c] = largest_of(sides[c]);
      members_.keep_if(is_ordinary_side(given, sizes[c]));
      each([&](int i) { y[c][i] = sides[c][i]; });
    });
    each([&](int k) {
      for_each_exchange(
          k, [&](int i, auto wanted) { each_side<Count>([&](int c) { exchange_if(wanted, y[c][k], y[c][i]); }); });
    });
    substitute(y);
    each(0, call_.check ? n() : 0, [&](int k) { subtract_each(sides, 0, n(), a_[k], y, k); });
    for (int c = 0; c < Count; ++c) {
      const V solution = largest_of(y[c]);
      error = larger(error, ErrorWeight<V>(norm, solution, sizes[c]).apply(largest_of(sides[c])));
      V of_row = in_all_lanes<V>(1);
      each(0, call_.goal == Goal::inverse ? n() : 0, [&](int i) { of_row = i == first + c ? rows_[i] : of_row; });
      each([&](int i) { y[c][i] = (y[c][i] * cols_[i]) * of_row; });
      fits = choose(column_fits(largest_of(y[c]), solution), fits, V{});
      store(first + c, y[c]);
    }
  }

  /// Nothing is written until all right sides are known to be ordinary, since x may be b.
  VERLA_INLINE void solve() {
    const V norm = matrix_norm();
    const V condition = norm * inverse_norm();
    members_.keep_if(range_.is_even() || condition <= harmless_condition<R>(n()));
    const auto sides = static_cast<int>(call_.x.cols);
    for (int j = 1; j < sides && call_.goal == Goal::solution; ++j) {
      Column side;
      const V given = load_side(j, side);
      members_.keep_if(is_ordinary_side(given, largest_of(side)));
    }
    V error{};
    V fits = in_all_lanes<V>(1);
    int j = 0;
    if constexpr (!Loops::unrolled) {  // several at once share the branches of these short loops
      for (; j + 4 <= sides; j += 4) solve_sides<4>(j, norm, error, fits);
    }
    for (; j < sides; ++j) solve_sides<1>(j, norm, error, fits);
    const V zero = zero_pivot();
    members_.for_each_kept([&](int lane, Index b) {
      const SolveFindings<R> found{static_cast<int>(in_lane(zero, lane)), in_lane(condition, lane),
                                   in_lane(error, lane), in_lane(fits, lane) != 0};
      conclude(b, judge_solution(found, limit_, call_.least_rcond, call_.check));
    });
  }

  const LuCall<Entry>& call_;
  LaneMembers<T> members_;
  R limit_;
  Column a_[Capacity];  // Ã
  V rows_[Capacity];    // R
  V cols_[Capacity];    // C
  V swaps_[Capacity];
  unsigned picked_[Capacity];  // a bit for each row that some lane exchanges with this one
  ScaleRange<V> range_;
  V unit_;  // takes the entries of Ã to where their squares are in range
};

}  // namespace verla::detail
