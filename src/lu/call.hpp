// One call of any routine of the LU family, as all its routes take it.
#pragma once

#include "hermitian/input.hpp"
#include "numerics/exponent.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

enum class Goal : std::uint8_t { factors, solution, inverse, determinant, log_determinant };

/// The public Assume, and then a matrix that is given as its packed L and U.
enum class Structure : std::uint8_t { general, positive_definite, lower, upper, factored };

/// A matrix of which a triangle may be taken as zero, and is then never read.
template <class T>
struct MaskedMatrix {
  MatrixView<const T> view;
  bool below = true;
  bool above = true;
  bool unit_diagonal = false;

  [[nodiscard]] VERLA_INLINE MaskedMatrix member(Index b) const {
    return {view.member(b), below, above, unit_diagonal};
  }
  [[nodiscard]] VERLA_INLINE MaskedMatrix transposed() const {
    return {view.transposed(), above, below, unit_diagonal};
  }

  VERLA_INLINE T operator()(Index i, Index j) const {
    const bool is_read = i == j ? !unit_diagonal : i > j ? below : above;
    return is_read ? view(i, j) : make_scalar<T>(i == j ? Real<T>{1} : Real<T>{0});
  }
};

template <class T>
struct LuInput {
  MatrixView<const T> view;
  Structure structure = Structure::general;
  Triangle triangle = Triangle::both;  ///< Of a positive definite matrix.

  [[nodiscard]] VERLA_INLINE LuInput member(Index b) const { return {view.member(b), structure, triangle}; }
  [[nodiscard]] VERLA_INLINE HermitianInput<T> hermitian() const { return {view, triangle}; }
  [[nodiscard]] VERLA_INLINE MaskedMatrix<T> unit_lower() const { return {view, true, false, true}; }

  /// A general or triangular matrix; or of a factored one, U.
  [[nodiscard]] VERLA_INLINE MaskedMatrix<T> masked() const {
    return {view, structure == Structure::general || structure == Structure::lower, structure != Structure::lower};
  }
};

/// Ã, whose entry (i, j) is that of A over 2^(rows[i] + cols[j]). Of a factored A it gives packed factors of Ã.
template <class T>
struct ScaledMatrix {
  LuInput<T> input;
  VectorView<int> rows;
  VectorView<int> cols;

  struct Power {
    int exponent;

    template <class Number>
    [[nodiscard]] VERLA_INLINE Number apply(Number x) const {
      using R = Real<Number>;
      return -exponent_bias<R> < exponent && exponent <= exponent_bias<R> ? x * power_of_two<R>(exponent)
                                                                          : times_power_of_two(x, exponent);
    }
  };

  [[nodiscard]] VERLA_INLINE ScaledMatrix member(Index b) const {
    return {input.member(b), rows.member(b), cols.member(b)};
  }

  struct Line {
    int exponent;
    int exponent_in_l;
    int index;
  };

  /// A Hermitian matrix is read by the rule itself.
  [[nodiscard]] VERLA_INLINE Transcribe<T, ScaledMatrix> into(MatrixView<T> to) const {
    const Structure kind = input.structure;
    const Diagonals read =
        kind == Structure::positive_definite
            ? Diagonals{1, 0}
            : Diagonals{kind == Structure::lower ? 0 : -Diagonals::far, kind == Structure::upper ? 0 : Diagonals::far};
    return {input.view, read, to, *this};
  }

  [[nodiscard]] VERLA_INLINE Line row(Index i) const { return {rows[i], 0, static_cast<int>(i)}; }
  [[nodiscard]] VERLA_INLINE Line col(Index j) const {
    return {cols[j], input.structure == Structure::factored ? -rows[j] : cols[j], static_cast<int>(j)};
  }

  VERLA_INLINE T operator()(T entry, Line i, Line j) const {
    const Power power{-i.exponent - (i.index > j.index ? j.exponent_in_l : j.exponent)};
    return input.structure == Structure::positive_definite ? input.hermitian().entry(i.index, j.index, power)
                                                           : power.apply(entry);
  }
};

template <class T>
struct LuCall {
  using R = Real<T>;

  Goal goal;
  LuInput<T> a;
  MatrixView<const T> b;     ///< Only for a solution.
  MatrixView<T> x;           ///< The packed factors, the solution, the inverse, or as 1×1 the determinant or its sign.
  VectorView<Index> pivots;  ///< Written with the factors, and read with a factored input.
  VectorView<R> logarithms;
  Form form;
  R least_rcond;
  bool check;
  Report* reports;

  [[nodiscard]] VERLA_INLINE LuCall members(Index first, Index count) const {
    const auto own = [&](auto view) { return view.data == nullptr ? view : view.members(first, count); };
    return {goal,        {a.view.members(first, count), a.structure, a.triangle},
            own(b),      own(x),
            own(pivots), own(logarithms),
            form,        least_rcond,
            check,       reports + first};
  }
  [[nodiscard]] VERLA_INLINE bool solves() const { return goal == Goal::solution || goal == Goal::inverse; }
};

}  // namespace verla::detail
