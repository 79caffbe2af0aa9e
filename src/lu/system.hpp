// A linear system in the scale and the order in which it is solved.
//
// With Ã = R·A·C for powers of two in R and C, and P·Ã·Q = L·U, a column b becomes b̃ = R·b / 2ᵗ for a shift t of its
// own. Then L·U·y = P·b̃, and x = 2ᵗ·C·Q·y. Norms are ∞-norms. ‖Ã⁻¹‖ is estimated by one step of Hager's method: it is
// at least ‖Ã⁻¹·sign(Ã⁻ᴴ·g)‖ for any g, and about that if Ã is nearly singular. See Higham, Accuracy and Stability of
// Numerical Algorithms, chapters 7 and 15.
#pragma once

#include "lu/matching.hpp"
#include "lu/verdicts.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail {

enum class FactorKind : std::uint8_t { absent, unit_diagonal, stored };

/// A matrix as the product of a lower and an upper triangle.
template <class T>
struct TriangularPair {
  Operand<T> lower;
  Operand<T> upper;
  FactorKind lower_kind;
  FactorKind upper_kind;

  /// Of packed L and U, or of one triangle.
  VERLA_INLINE static TriangularPair of(MatrixView<const T> packed, Structure structure) {
    return {{packed},
            {packed},
            structure == Structure::lower   ? FactorKind::stored
            : structure == Structure::upper ? FactorKind::absent
                                            : FactorKind::unit_diagonal,
            structure == Structure::lower ? FactorKind::absent : FactorKind::stored};
  }

  [[nodiscard]] VERLA_INLINE TriangularPair adjoint_if(bool wanted) const {
    if (!wanted) return *this;
    return {{upper.view.transposed(), is_complex<T> && !upper.conjugated},
            {lower.view.transposed(), is_complex<T> && !lower.conjugated},
            upper_kind,
            lower_kind};
  }
};

/// The equations or the unknowns. A null order is the natural one.
struct SystemAxis {
  VectorView<const int> exponents;
  VectorView<const Index> pivoted = {};  ///< For each place in the factors, that in Ã.
  VectorView<const Index> given = {};    ///< For each place in Ã, the caller's.

  [[nodiscard]] VERLA_INLINE SystemAxis member(Index b) const {
    return {exponents.member(b), pivoted.member(b), given.member(b)};
  }
  [[nodiscard]] VERLA_INLINE Index in_matrix(Index place) const { return pivoted.size > 0 ? pivoted[place] : place; }
  [[nodiscard]] VERLA_INLINE Index for_caller(Index k) const { return given.size > 0 ? given[k] : k; }
};

template <class T>
struct SystemSides {
  MatrixView<const T> b;  ///< Null for the identity.
  MatrixView<T> x;
  SystemAxis equations;
  SystemAxis unknowns;
  bool conjugated;

  /// The orders are those of the exchanges, for the same members as the call.
  VERLA_INLINE static SystemSides of(const LuCall<T>& call, const ScaledMatrix<T>& a, VectorView<const Index> row_order,
                                     VectorView<const Index> column_order) {
    SystemAxis rows{a.rows};
    SystemAxis cols{a.cols};
    if (call.a.structure == Structure::factored) rows.given = row_order;
    if (call.a.structure == Structure::general) {
      rows.pivoted = row_order;
      cols.pivoted = column_order;
    }
    if (transposes(call.form)) exchange(rows, cols);
    return {call.b, call.x, rows, cols, transposes(call.form) != conjugates(call.form)};
  }

  [[nodiscard]] VERLA_INLINE SystemSides member(Index m) const {
    return {b.member(m), x.member(m), equations.member(m), unknowns.member(m), conjugated};
  }
};

/// From best to worst, after one that a job which never ran leaves.
enum class SideOutcome : std::uint8_t { unknown, fits, out_of_range, non_finite };

/// One column of the first member. Those of the identity go in the order of the pivots, so that P·b̃ is diagonal.
template <class T>
class SystemColumn {
 public:
  using R = Real<T>;

  template <class Crew>
  VERLA_INLINE SystemColumn(const Crew& crew, const SystemSides<T>& sides, Index j)
      : sides_(sides), n_(sides.x.rows), j_(sides.b.data == nullptr ? sides.equations.in_matrix(j) : j) {
    constexpr int not_finite = -no_exponent;
    const int size =
        sides.b.data == nullptr
            ? -sides.equations.exponents[j_]
            : greatest_of_rows(crew, n_, no_exponent, [&](Index k) {
                return is_finite(given(k)) ? entry_exponent(given(k)) - sides.equations.exponents[k] : not_finite;
              });
    finite_ = size != not_finite;
    shift_ = finite_ && size > no_exponent / 2 ? size - lesser(greater(size, 0), highest_side_exponent<R>) : 0;
  }

  template <class Crew>
  VERLA_INLINE void load(const Crew& crew, T* y) const {
    share_out(
        crew, 0, n_, [&](Index place) { return equation(sides_.equations.in_matrix(place)); },
        [&](Index place, Entry b) { y[place] = scaled(b); });
  }

  /// Writes x, which may be b. For the check it leaves Q·y in `y` and b̃ in `side`, times the weight of their error.
  template <class Crew>
  VERLA_INLINE SideOutcome deliver(const Crew& crew, R norm, T* y, T* side) const {
    R solution = 0;
    R of_side = 0;
    R written = 0;
    const auto raise = [](R& largest, T x) { largest = greater_magnitude(largest, magnitude(x)); };
    const auto of_crew = [&](R x) { return crew.reduce(x, [](R p, R q) { return greater_magnitude(p, q); }); };
    share_out(
        crew, 0, n_, [&](Index place) { return Entry{y[place], static_cast<int>(sides_.unknowns.in_matrix(place))}; },
        [&](Index /*place*/, Entry entry) { raise(solution, side[entry.number] = entry.value); });
    crew.sync();
    share_out(
        crew, 0, n_, [&](Index k) { return Pair{equation(k), side[k]}; },
        [&](Index k, Pair pair) {
          y[k] = pair.other;
          raise(of_side, side[k] = scaled(pair.entry));
        });
    solution = of_crew(solution);
    const ErrorWeight<R> weight(norm, solution, of_crew(of_side));
    crew.sync();  // all have read b
    share_out(
        crew, 0, n_, [&](Index k) { return Pair{{y[k], sides_.unknowns.exponents[k]}, side[k]}; },
        [&](Index k, Pair pair) {
          const T entry = times_power_of_two(pair.entry.value, shift_ - pair.entry.number);
          y[k] = weight.apply(pair.entry.value);
          side[k] = weight.apply(pair.other);
          raise(written, sides_.x(sides_.unknowns.for_caller(k), j_) = conjugate_if(sides_.conjugated, entry));
        });
    written = of_crew(written);
    if (!finite_) return SideOutcome::non_finite;
    return is_finite(written) && (written > 0 || solution == 0) ? SideOutcome::fits : SideOutcome::out_of_range;
  }

 private:
  // What a pass loads for a row, ahead of its stores.
  struct Entry {
    T value;
    int number;  // its exponent, or its place
  };
  struct Pair {
    Entry entry;
    T other;
  };

  [[nodiscard]] VERLA_INLINE T given(Index k) const {
    if (sides_.b.data == nullptr) return make_scalar<T>(k == j_ ? R{1} : R{0});
    return conjugate_if(sides_.conjugated, sides_.b(sides_.equations.for_caller(k), j_));
  }
  [[nodiscard]] VERLA_INLINE Entry equation(Index k) const { return {given(k), sides_.equations.exponents[k]}; }
  [[nodiscard]] VERLA_INLINE T scaled(Entry b) const { return times_power_of_two(b.value, -b.number - shift_); }

  SystemSides<T> sides_;
  Index n_;
  Index j_;
  int shift_;
  bool finite_;
};

/// An entry's share of ‖Ã‖. Only a scaled L can exceed the bound, and then the U that it meets is as much smaller.
template <class T>
VERLA_INLINE Real<T> share_of_norm(T entry) {
  return lesser(plain_modulus(entry), Real<T>{6});
}

/// The report of a system that has no solution to judge, or else `not_run`. The pivots are −1 for none.
template <class R>
VERLA_INLINE Report refuse_system(const Survey<R>& survey, SideOutcome worst, Index stray_pivot, Index breakdown) {
  if (worst == SideOutcome::non_finite) return {Status::non_finite_input, NAN, NAN};
  if (survey.input_status() != Status::ok) return {survey.input_status(), NAN, NAN};
  if (stray_pivot >= 0) return {Status::out_of_range, NAN, NAN, static_cast<std::int32_t>(stray_pivot)};
  if (breakdown >= 0) return {Status::not_positive_definite, NAN, NAN, static_cast<std::int32_t>(breakdown)};
  return {};
}

}  // namespace verla::detail
