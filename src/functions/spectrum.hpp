// What a function makes of each eigenvalue, and which matrices it refuses, by one rule for every route.
#pragma once

#include "hermitian/rows.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// A positive eigenvalue of at most this many times √n·ε·‖A‖₂ may be a zero that was rounded. A negative one is given
/// the check's wider limit, since to take it for zero changes A by no more than that allows.
inline constexpr int noise_factor = 4;

/// What one eigenvalue has become, or all of a matrix together.
template <class R>
struct Image {
  R value;  ///< Of several, the largest magnitude.
  R size;   ///< Of the shifted eigenvalue, or infinity if it was cut off. Of several, the least.
  Status status;

  [[nodiscard]] VERLA_INLINE bool is_kept() const { return size <= largest_finite<R>; }

  /// An eigenvalue outside the domain counts for more than one that is zero.
  VERLA_INLINE static Status worse(Status x, Status y) { return x == Status::ok || y == Status::out_of_range ? y : x; }

  VERLA_INLINE friend Image operator+(const Image& x, const Image& y) {
    return {greater_magnitude(magnitude(x.value), magnitude(y.value)), lesser(x.size, y.size),
            worse(x.status, y.status)};
  }

  VERLA_INLINE static Image of_none() { return {0, INFINITY, Status::ok}; }
};

template <class R>
struct SpectralFunction {
  enum class Kind : std::uint8_t { whole_power, fractional_power, logarithm, exponential };

  Kind kind;
  R exponent;
  R exponent_error;  ///< What rounding took from it, which the logarithm of an eigenvalue would multiply.
  bool odd;
  R shift;
  bool cuts;
  R rtol;
  R atol;

  /// The least and the greatest eigenvalue of a matrix of this order.
  struct Ends {
    R low;
    R high;
    Index order;
    R speck = 0;  ///< A positive eigenvalue up to this counts as zero.
  };

  /// A root would make √ε of a zero that was rounded up, and a tiny shift would drown in it. So a few ε·‖A‖ count as
  /// zero too, but less if a diagonal entry shows that rows are small, and with them an eigenvalue may be.
  template <class Crew, class T>
  [[nodiscard]] VERLA_INLINE Ends ends_of(const Crew& crew, VectorView<const R> values,
                                          const MatrixView<const T>& a) const {
    Ends ends{values[0], values[values.size - 1], values.size};
    if (cuts || !(shift > 0 || (kind == Kind::fractional_power && exponent > 0 && shift == 0))) return ends;
    const R least = -greatest_of_rows(crew, a.rows, -largest_finite<R>, [&](Index i) {
      return real_part(a(i, i)) > 0 ? -real_part(a(i, i)) : -largest_finite<R>;
    });
    const R reach = least * static_cast<R>(a.rows * small_row_ratio * small_row_ratio);
    ends.speck = noise_factor * epsilon<R> * lesser(magnitude(ends.high), reach);
    return ends;
  }

  [[nodiscard]] VERLA_INLINE R largest_size(const Ends& ends) const {
    return greater(magnitude(ends.low + shift), magnitude(ends.high + shift));
  }

  [[nodiscard]] VERLA_INLINE Image<R> operator()(R eigenvalue, const Ends& ends) const {
    const R norm = greater(smallest_normal<R>, greater(magnitude(ends.low), magnitude(ends.high)));
    const R rounding = error_limit<R>(ends.order) * norm;
    const auto as_zero = [&](R x) { return -rounding <= x && x <= ends.speck ? R{0} : x; };
    const bool needs_positive = kind == Kind::fractional_power || kind == Kind::logarithm;
    const bool has_pole = kind == Kind::logarithm || (kind != Kind::exponential && exponent < 0);
    const R counted = shift > 0 && (needs_positive || has_pole) ? as_zero(eigenvalue) : eigenvalue;
    const R moved = counted + shift;
    const R x = needs_positive && (shift == 0 || moved < 0) ? as_zero(moved) : moved;
    const R size = magnitude(x);
    if (!is_finite(largest_size(ends))) return {0, 0, Status::out_of_range};
    if (cuts && size <= greater(atol, rtol * largest_size(ends))) return Image<R>::of_none();
    if (needs_positive && x < 0) return {0, size, Status::out_of_range};
    const bool vouched_for = cuts || (shift > 0 && counted >= 0);
    if (has_pole && !vouched_for && size <= rounding / limit_factor * noise_factor) return {0, size, Status::singular};
    const R value = at(x);
    if (!is_finite(value)) return {0, size, Status::out_of_range};
    return is_too_steep(x, norm, rounding) ? Image<R>{0, size, Status::singular} : Image<R>{value, size, Status::ok};
  }

  /// Adds what is known of all the eigenvalues to the report of their solver.
  [[nodiscard]] VERLA_INLINE Report judge(Report report, const Image<R>& all, const Ends& ends) const {
    if (!succeeded(report.status)) return report;
    if (all.status != Status::ok) report.status = all.status;
    report.rcond = !all.is_kept() ? 1 : all.size == 0 ? 0 : static_cast<float>(all.size / largest_size(ends));
    return report;
  }

 private:
  /// Whether an error of √n·ε·‖A‖₂ in the eigenvalues leaves no digit of f, at an x where f is not surely zero.
  [[nodiscard]] VERLA_INLINE bool is_too_steep(R x, R norm, R rounding) const {
    constexpr R one_digit = 0.1;
    const R noise = rounding / limit_factor;
    if (kind == Kind::exponential) return noise > one_digit && at(x + rounding) != 0;
    return kind != Kind::logarithm && magnitude(exponent) * (noise / norm) > one_digit &&
           at(magnitude(x) + (exponent > 0 ? rounding : -rounding)) != 0;
  }

  [[nodiscard]] VERLA_INLINE R at(R x) const {
    if (kind == Kind::logarithm) return std::log(x);
    if (kind == Kind::exponential) return std::exp(x);
    if (exponent_error == 0 && magnitude(exponent) == R{0.5}) return exponent > 0 ? std::sqrt(x) : 1 / std::sqrt(x);
    if (exponent_error == 0 && exponent == -1) return 1 / x;
    R power = std::pow(magnitude(x), exponent);
    if (exponent_error != 0 && x != 0) power += power * (exponent_error * std::log(magnitude(x)));
    return odd && x < 0 ? -power : power;
  }
};

}  // namespace verla::detail
