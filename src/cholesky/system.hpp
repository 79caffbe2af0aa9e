// The system L·Lᴴ·x = b in a scale where substitution is safe, and the check of its solution. Both routes of potrs
// use these, for the first member of their views.
//
// Row i of L is divided by the power of two 2^eᵢ of its largest entry, which gives L̃. Then L̃·L̃ᴴ·y = b̃, with
// b̃ᵢ = bᵢ / 2^(eᵢ + t) and xᵢ = yᵢ·2^(t − eᵢ), for a shift t of each column's own.
//
// The backward error of a column is ‖b̃ − L̃·z‖ / (‖L̃‖·(c·‖y‖ + ‖z‖)), where z = L̃ᴴ·y and c is the largest norm of a
// column of L̃. The two terms bound the partial sums of the two substitutions, and so their rounding errors. See Higham,
// Accuracy and Stability of Numerical Algorithms, chapter 8.
#pragma once

#include "cholesky/scales.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class R>
struct FactorProfile {
  R norm;              ///< ‖L̃‖
  R widest_column;     ///< c
  Index breakdown;     ///< Zero, or one more than the first pivot that is zero.
  int highest_row;     ///< The largest eᵢ.
  int pivot_shortage;  ///< The most powers of two by which a pivot is less than its row.
};

/// L̃
template <class T>
struct EquilibratedFactor {
  using R = Real<T>;

  StoredFactor<T> stored;
  VectorView<const R> row_largest;

  [[nodiscard]] VERLA_INLINE EquilibratedFactor member(Index b) const {
    return {stored.member(b), row_largest.member(b)};
  }
  [[nodiscard]] VERLA_INLINE Index order() const { return row_largest.size; }
  [[nodiscard]] VERLA_INLINE int exponent(Index i) const { return scale_exponent(row_largest[i]); }
  [[nodiscard]] VERLA_INLINE T entry(Index i, Index j) const { return times_power_of_two(stored(i, j), -exponent(i)); }

  VERLA_INLINE T operator()(Index b, Index i, Index j) const { return i < j ? T{} : member(b).entry(i, j); }

  /// |entry(i, j)|², or NaN if the solver's copy of that entry is wrong.
  [[nodiscard]] VERLA_INLINE R checked_square(Index i, Index j, T copy) const {
    const T fresh = (*this)(0, i, j);
    return magnitude(fresh - copy) == 0 ? squared_modulus(fresh) : not_a_number<R>();
  }

  /// `column_squares` is null if there is no check.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE FactorProfile<R> profile(const Crew& crew, const R* column_squares) const {
    const Index measured = column_squares != nullptr ? order() : 0;
    const auto squares = [&](Index j) { return column_squares[j]; };
    const auto pivot = [&](Index i) { return magnitude(stored(i, i)); };
    return {std::sqrt(sum_of_rows(crew, measured, squares)), std::sqrt(largest_of_rows(crew, measured, squares)),
            (first_row_where(crew, order(), [&](Index i) { return pivot(i) == 0; }) + 1) % (order() + 1),
            greatest_of_rows(crew, order(), -2 * exponent_bias<R>, [&](Index i) { return exponent(i); }),
            greatest_of_rows(crew, order(), 0, [&](Index i) { return exponent(i) - scale_exponent(pivot(i)); })};
  }
};

/// A column's verdict is its backward error, or 0 unchecked; this if x overflows; and NaN if it cannot be trusted.
template <class R>
inline constexpr R column_overflow = INFINITY;

/// One column of B.
template <class T>
class RightSide {
 public:
  using R = Real<T>;

  template <class Crew>
  VERLA_INLINE RightSide(const Crew& crew, const EquilibratedFactor<T>& factor, const FactorProfile<R>& profile,
                         VectorView<const T> b)
      : factor_(factor), profile_(profile), b_(b) {
    size_ = greatest_of_rows(crew, b.size, no_size, [&](Index i) {
      return magnitude(b[i]) > 0 ? scale_exponent(magnitude(b[i])) - factor.exponent(i) : no_size;
    });
    // With the first shift, y and every partial sum are smaller than x, so they overflow only if it does. If that would
    // leave b̃ small, the second takes it to 1, less the growth that the pivots foretell.
    const int headroom = 2 * exponent_of(static_cast<R>(b.size)) + 6;
    const int growth = lesser(2 * profile.pivot_shortage, exponent_bias<R> - 2 * fraction_bits<R>);
    shift_ = lesser(profile.highest_row + headroom, size_ + growth);
  }

  template <class Crew>
  VERLA_INLINE void load(const Crew& crew, T* y) const {
    for_own_rows(crew, 0, b_.size, [&](Index i) { y[i] = scaled(i, 0); });
  }

  /// Writes x, which may be b, and returns the verdict. Unless they are null, z = L̃ᴴ·ŷ and rebuilt = L̃·z, where ŷ is
  /// what normalize_column makes of y.
  template <class Crew>
  VERLA_INLINE R deliver(const Crew& crew, const T* y, const T* z, const T* rebuilt, VectorView<T> x) const {
    const R largest = largest_of_rows(crew, x.size, [&](Index i) { return y[i]; });
    const R error = z != nullptr ? backward_error(crew, y, largest, z, rebuilt) : R{0};
    const R written = largest_of_rows(crew, x.size, [&](Index i) {  // each lane has read the same rows of b
      return x[i] = times_power_of_two(y[i], shift_ - factor_.exponent(i));
    });
    const bool fits = is_finite(written) || (is_finite(largest) && !(error <= error_limit<R>(x.size)));
    return fits ? error : column_overflow<R>;
  }

 private:
  static constexpr int no_size = -4 * exponent_bias<R>;

  [[nodiscard]] VERLA_INLINE T scaled(Index i, int further) const {
    return times_power_of_two(b_[i], -factor_.exponent(i) - shift_ - further);
  }

  template <class Crew>
  VERLA_INLINE R backward_error(const Crew& crew, const T* y, R largest, const T* z, const T* rebuilt) const {
    if (largest == 0) return size_ == no_size ? R{0} : not_a_number<R>();
    const int exponent = scale_exponent(largest);
    const auto norm = [&](auto entry) {
      return std::sqrt(sum_of_rows(crew, b_.size, [&](Index i) { return squared_modulus(entry(i)); }));
    };
    const R residual = norm([&](Index i) { return scaled(i, exponent) - rebuilt[i]; });
    const R solution = norm([&](Index i) { return times_power_of_two(y[i], -exponent); });
    const R bound = profile_.norm * (profile_.widest_column * solution + norm([&](Index i) { return z[i]; }));
    return is_finite(bound) && is_finite(residual / bound) ? residual / bound : not_a_number<R>();
  }

  EquilibratedFactor<T> factor_;
  FactorProfile<R> profile_;
  VectorView<const T> b_;
  int size_;  // the exponent of the largest bᵢ / 2^eᵢ
  int shift_;
};

/// Takes the largest entry into [1, 2), so that the check's products and squares stay in range.
template <class Crew, class T>
VERLA_INLINE void normalize_column(const Crew& crew, Index n, const T* y, T* normalized) {
  const int exponent = scale_exponent(largest_of_rows(crew, n, [&](Index i) { return y[i]; }));
  for_own_rows(crew, 0, n, [&](Index i) { normalized[i] = times_power_of_two(y[i], -exponent); });
}

/// From the largest entry of the input, and the largest verdict of a column.
template <class R>
VERLA_INLINE Report judge_system(R largest, Index breakdown, Index n, R verdict, bool check) {
  if (!is_finite(largest)) return {Status::non_finite_input, NAN, NAN};
  if (breakdown != 0) return {Status::not_positive_definite, NAN, NAN, static_cast<std::int32_t>(breakdown - 1)};
  if (verdict == column_overflow<R>) return {Status::out_of_range, NAN, NAN};
  if (!(verdict <= error_limit<R>(n))) return {Status::check_failed, static_cast<float>(verdict), NAN};
  return check ? Report{Status::ok, static_cast<float>(verdict), NAN} : Report{Status::unchecked, NAN, NAN};
}

}  // namespace verla::detail
