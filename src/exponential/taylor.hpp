// exp(A) = exp(B)^(2^s) for B = A/2^s, and exp(B) − I by Taylor's polynomial of order 4, 8 or 12.
//
// The polynomial takes 2, 3 or 4 products, in the form of Sastre (2018) and of Bader, Blanes and Casas (2019):
//
//   Y = P₃ + P₄²,   exp(B) − I ≈ P₁ + (c·I + P₂ + Y)·Y,   where each P combines B, B² and B³.
//
// Order and scale go by the norms of powers, which for a matrix that is far from normal are much smaller than the
// powers of its norm (Al-Mohy and Higham, 2009).
#pragma once

#include "numerics/exponent.hpp"

namespace verla::detail {

/// At least log₂ x, and by less than 0.09 more, for a finite x. Whatever is not a normal number counts as the least.
template <class R>
VERLA_INLINE float log2_above(R x) {
  constexpr float gap_to_chord = 0.0861F;
  const R normal = greater(x, smallest_normal<R>);
  const int exponent = exponent_of(normal);
  return static_cast<float>(exponent) + static_cast<float>(times_power_of_two(normal, -exponent) - 1) + gap_to_chord;
}

/// Divides by 2^exponent, in two steps since that number may be out of range.
template <class R>
class Shrink {
 public:
  VERLA_INLINE explicit Shrink(int exponent)
      : first_(power_of_two<R>(-exponent / 2)), second_(power_of_two<R>(exponent / 2 - exponent)) {}

  template <class T>
  VERLA_INLINE T operator()(T x) const {
    return (x * first_) * second_;
  }

 private:
  R first_;
  R second_;
};

/// What is chosen for one matrix. Norms are given as their binary logarithms.
template <class R>
struct TaylorPlan {
  static constexpr int top_order = 12;

  int prescale;  ///< The powers are those of A/2^prescale, so that they cannot overflow.
  int order;
  int squarings;
  float norm;
  float square_norm;

  /// log₂ of the largest size of B at which the terms left out change B by less than a rounding error.
  VERLA_INLINE static float reach(int terms) {
    if constexpr (sizeof(R) == 4) return terms == 4 ? -4.289F : terms == 8 ? -0.786F : 0.547F;
    return terms == 4 ? -11.524F : terms == 8 ? -4.325F : -1.739F;
  }

  /// `cube_bound` holds for all terms of the cube, whatever cancels.
  VERLA_INLINE void take_input(float of_input, float cube_bound) {
    norm = of_input;
    prescale = rounded_up((cube_bound - exponent_bias<R>) / 3);
  }

  /// With β = ‖A²‖^½, every ‖Aᵏ‖ is at most ‖A‖·βᵏ⁻¹.
  VERLA_INLINE void take_square(float of_prescaled) {
    square_norm = of_prescaled + static_cast<float>(2 * prescale);
    order = square_norm / 2 <= reach(4) ? 4 : square_norm / 2 <= reach(8) ? 8 : top_order;
  }

  /// With β = ‖A³‖^⅓ that holds up to a factor ‖A²‖/(‖A‖·β), which the order's root makes small.
  VERLA_INLINE void take_cube(float of_prescaled) {
    const float root = of_prescaled / 3 + static_cast<float>(prescale);
    const float by_cube = root + greater(0.0F, square_norm - norm - root) / top_order;
    squarings = rounded_up(lesser(square_norm / 2, by_cube) - reach(top_order));
  }

  [[nodiscard]] VERLA_INLINE bool needs_cube() const { return order == top_order; }
  [[nodiscard]] VERLA_INLINE bool needs_inner_square() const { return order > 4; }

  [[nodiscard]] VERLA_INLINE bool may_overflow() const {
    return (norm - static_cast<float>(squarings)) * top_order > exponent_bias<R>;
  }

 private:
  /// And never negative.
  VERLA_INLINE static int rounded_up(float x) {
    const auto whole = static_cast<int>(greater(x, 0.0F));
    return whole + (static_cast<float>(whole) < x ? 1 : 0);
  }
};

/// Turns an entry of the three prescaled powers into that of P₁, c·I + P₂, P₃ and P₄.
template <class T>
class TaylorParts {
 public:
  using R = Real<T>;
  static constexpr int count = 4;

  VERLA_INLINE explicit TaylorParts(const TaylorPlan<R>& plan)
      : scheme_(scheme_of(plan.order)),
        factor_(power_of_two<R>(plan.prescale - plan.squarings)),
        has_cube_(plan.needs_cube()) {}

  /// In place. A cube that the plan does not need may be anything.
  VERLA_INLINE void operator()(T (&entries)[count], bool on_diagonal) const {
    const T first = entries[0] * factor_;
    const T second = entries[1] * factor_ * factor_;
    const T third = has_cube_ ? entries[2] * factor_ * factor_ * factor_ : T{};
    for (int k = 0; k < count; ++k)
      entries[k] = third * scheme_.of[k][2] + second * scheme_.of[k][1] + first * scheme_.of[k][0];
    if (on_diagonal) entries[1] += make_scalar<T>(scheme_.constant);
  }

 private:
  struct Scheme {
    R constant;
    R of[count][3];
  };

  /// Matching the series leaves c free. It is the sixteenth at which the terms cancel least: their sizes add up to 1.03
  /// and 1.3 times those of the series.
  VERLA_INLINE static Scheme scheme_of(int order) {
    if (order == 4) return {0, {{1, 0.5}, {0.816496580927726}, {0, 0.2041241452319315}}};
    if (order == 8) {
      return {3,
              {{0.8345284018558455, 0.07913182880100414},
               {0.7661865814157857, -0.051171997458205},
               {0.05515719938138481, 0.10526790601806207},
               {0.14113991930789777, 0.07056995965394888}}};
    }
    return {5.5625,
            {{0.9003184754993602, -0.15441773574023293, -0.04856648844322467},
             {1.2734833248348787, 0.006597416450994418, 0.010075878909022453},
             {0.017920274067530762, 0.09611368068483038, 0.0066132884770680155},
             {0.13181061013830184, 0.02027855540589259, 0.006759518468630863}}};
  }

  Scheme scheme_;
  R factor_;
  bool has_cube_;
};

}  // namespace verla::detail
