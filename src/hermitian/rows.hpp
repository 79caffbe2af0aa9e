// Judges a Hermitian matrix row by row, where its largest entry says too little about the rest.
//
// With rᵢ the largest entry of row and column i, rounding errors in a product such as X·W·Xᴴ are in proportion to
// √(rᵢ·rⱼ), and so may the triangles' disagreement be. All functions are for the first member of their input.
#pragma once

#include "hermitian/input.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// A row is small if its entries are this many times less than the matrix's largest, and its diagonal entry the square
/// of that, as in D·A·D. A matrix with such a row is graded. One Gaussian 3×3 in ten thousand is, by chance.
inline constexpr int small_row_ratio = 16;

template <class R>
VERLA_INLINE bool is_small_entry(R size, bool diagonal, R largest) {
  return size < largest * (R{1} / (diagonal ? small_row_ratio * small_row_ratio : small_row_ratio));
}

template <class T>
VERLA_INLINE bool is_small_row(const HermitianInput<T>& input, Index i, Real<T> largest) {
  const Index n = input.view.rows;
  for (Index j = i; j < i + n; ++j) {
    if (!is_small_entry(input.size(i, j < n ? j : j - n), j == i, largest)) return false;
  }
  return true;
}

/// Whether only its rows can tell if an accepted matrix is Hermitian.
template <class R>
VERLA_INLINE bool is_in_doubt(const Survey<R>& survey, Index n) {
  if (survey.asymmetry == 0) return false;
  const R in_a_row = survey.asymmetry / survey.largest * (small_row_ratio * small_row_ratio / tolerated_asymmetry<R>);
  return survey.grading != Grading::even || in_a_row * in_a_row * static_cast<R>(n) > 1;
}

template <class Crew, class T>
VERLA_INLINE Real<T> largest_in_row(const Crew& crew, const HermitianInput<T>& input, Index i) {
  return crew_largest(crew, 0, input.view.rows, [&](Index j) { return input.size(i, j); });
}

/// Whether row i agrees with column i, entry by entry and in norm, once each entry is divided by √(rᵢ·rⱼ).
///
/// A row may be nothing but rounding errors of larger rows, as in Vᴴ·A·V for a singular A. Such an error in the entry
/// that joins the two shows it, and then the whole row is allowed errors of that size. A decoupled block shows none.
template <class Crew, class T>
VERLA_INLINE bool is_hermitian_row(const Crew& crew, const HermitianInput<T>& input, const Real<T>* largest, Index i) {
  using R = Real<T>;
  constexpr R tolerance = tolerated_asymmetry<R>;
  const Index n = input.view.rows;
  const R root_of_order = std::sqrt(static_cast<R>(n));
  const R rounding = 8 * root_of_order * epsilon<R>;
  const R source_of_noise = crew_largest(crew, 0, n, [&](Index j) {
    const R size = input.size(i, j);
    return 0 < size && size <= rounding * largest[j] ? greater(largest[i], largest[j]) : largest[i];
  });
  const auto relative = [&](R x, Index j) { return x > 0 ? x / std::sqrt(largest[i]) / std::sqrt(largest[j]) : R{0}; };
  const auto error = [&](Index j) {
    return relative(input.asymmetry(i, j) - rounding * greater(source_of_noise, largest[j]), j);
  };

  const R worst = crew_largest(crew, 0, n, error);
  if (!(worst <= tolerance)) return false;
  if (worst * root_of_order <= tolerance) return true;
  const R errors = crew_sum(crew, 0, n, [&](Index j) { return squared_modulus(error(j)); });
  const R entries = crew_sum(crew, 0, n, [&](Index j) { return squared_modulus(relative(input.size(i, j), j)); });
  return errors <= tolerance * tolerance * greater(R{1}, entries);
}

}  // namespace verla::detail
