// Partial pivoting with a row in each thread's registers. Rows stay where they are, and exchange only their places.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "numerics/lanewise.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {

/// A bid to be the pivot: the larger size wins, and then the smaller tag.
template <class R>
struct PivotBid {
  Bits<R> size;  ///< Zero for a row that may not be, and otherwise one more than the bits of its entry's size.
  unsigned tag;

  template <class T>
  VERLA_DEVICE static PivotBid of(bool eligible, T entry, unsigned tag) {
    return {eligible ? same_bits<Bits<R>>(absolute_value(sum_of_parts(entry))) + 1 : 0, tag};
  }

  /// Without a branch.
  [[nodiscard]] VERLA_DEVICE bool beats(PivotBid other) const {
    return (size > other.size) | ((size == other.size) & (tag < other.tag));
  }

  template <int Width>
  [[nodiscard]] VERLA_DEVICE PivotBid best_of(const Team<Width>& team) const {
    Bits<R> best = 0;
    if constexpr (sizeof(R) == 8) best = static_cast<Bits<R>>(team.greatest(static_cast<unsigned>(size >> 32U))) << 32U;
    best |= team.greatest(size >= best ? static_cast<unsigned>(size) : 0);
    return {best, ~team.greatest(size == best ? ~tag : 0)};
  }
};

/// Quotients by a pivot, of numbers that are not much larger. All come from one reciprocal, and a real one is corrected
/// by its exact remainder, so that equal rows still cancel.
template <class T>
class Divisor {
 public:
  using R = Real<T>;

  VERLA_DEVICE explicit Divisor(T pivot) : unit_(unit_factor(largest_part(pivot))), scaled_(pivot * unit_) {
    if constexpr (is_complex<T>) {
      inverse_ = plain_reciprocal(squared_modulus(scaled_));
    } else {
      inverse_ = plain_reciprocal(scaled_);
    }
  }

  /// Becomes that of this lane of the warp.
  VERLA_DEVICE void take_from(const Group& group, int lane) {
    unit_ = group.shuffle(unit_, lane);
    scaled_ = group.shuffle(scaled_, lane);
    inverse_ = group.shuffle(inverse_, lane);
  }

  [[nodiscard]] VERLA_DEVICE bool is_zero() const { return largest_part(scaled_) == 0; }

  [[nodiscard]] VERLA_DEVICE T divide(T x) const {
    if constexpr (is_complex<T>) {
      const T product = (x * unit_) * conjugate(scaled_);
      return {corrected(product.re, squared_modulus(scaled_)), corrected(product.im, squared_modulus(scaled_))};
    } else {
      return corrected(x * unit_, scaled_);
    }
  }

 private:
  [[nodiscard]] VERLA_DEVICE R corrected(R x, R by) const {
    return std::fma(std::fma(-(x * inverse_), by, x), inverse_, x * inverse_);
  }

  R unit_;
  T scaled_;
  R inverse_;
};

template <class T>
struct ChosenPivot {
  int place;
  const T* row;  ///< In shared memory, turned as the registers are.
};

/// So many steps are unrolled. Then the row is turned by as many entries, so that the same code serves the next.
inline constexpr int unrolled_steps = 8;

/// Writes the first `live` entries, or somewhat more.
template <int Width, class T>
VERLA_DEVICE void publish_row(const T (&row)[Width], int live, SharedLine<Width, T>& to) {
  for_entries<Width, unrolled_steps>(0, greater(live, 1), [&](int j) { to.at[j] = row[j]; });
}

/// Takes a step for each of the row's `steps` entries, after which the row is that of L and U at its `place`. All
/// threads call choose(step, entry, live), which finds the pivot among their entries and publishes its row.
template <int Width, class T, class Choose>
VERLA_DEVICE void eliminate_rows(T (&row)[Width], int steps, int& place, Choose choose) {
  VERLA_ROLLED
  for (int done = 0; done < Width; done += unrolled_steps) {
    VERLA_UNROLL
    for (int k = 0; k < unrolled_steps; ++k) {
      const int step = done + k;
      if (step >= steps) break;
      const ChosenPivot<T> pivot = choose(step, row[k], steps - done);
      place = place == pivot.place ? step : place == step ? pivot.place : place;
      const Divisor<T> divisor(pivot.row[k]);
      const bool updates = place > step && !divisor.is_zero();
      const T multiplier = divisor.divide(row[k]);
      const T factor = updates ? -multiplier : T{};
      row[k] = updates ? multiplier : row[k];
      for_entries<Width, unrolled_steps>(0, greater(steps - done, 1), [&](int j) {
        if (j > k) row[j] = add_product(row[j], factor, pivot.row[j]);
      });
    }
    T turned[Width];
    VERLA_UNROLL
    for (int j = 0; j < Width; ++j) turned[j] = row[(j + unrolled_steps) % Width];
    VERLA_UNROLL
    for (int j = 0; j < Width; ++j) row[j] = turned[j];
  }
}

}  // namespace verla::detail::gpu
