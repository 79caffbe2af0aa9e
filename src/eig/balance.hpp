// The exact similarity B = 2⁻ˢ·D⁻¹·Pᵀ·A·P·D that the solver works on.
//
// P isolates the eigenvalues that the zeros of A show. D is diagonal, of powers of two, and makes the largest entry of
// each row about as large as that of its column (Parlett and Reinsch, 1969). The diagonal counts, so that a nearly
// triangular matrix is left alone (James, Langou and Lowery, 2014). All is decided on exponents, so nothing overflows.
#pragma once

#include "eig/crews.hpp"
#include "numerics/exponent.hpp"

namespace verla::detail {

enum class Balancing : std::uint8_t { none, permute, permute_and_scale };

/// Short, so that sums of them cannot overflow even if they are junk.
using Exponent = std::int16_t;

/// It has no bool, which junk would make undefined.
struct Scales {
  Exponent original;  ///< That of A's largest entry,
  Exponent balanced;  ///< and s.
  std::uint8_t is_finite;
  std::uint8_t is_uneven;  ///< D is not the identity.
};

/// Row i of B is row order[i] of A. D is kept by the rows of A.
struct Frame {
  int* order;
  Exponent* exponents;
  int size;

  /// Bounded, since a faulty device may have left junk.
  [[nodiscard]] VERLA_INLINE int row(int i) const {
    return static_cast<int>(lesser(static_cast<unsigned>(order[i]), static_cast<unsigned>(size - 1)));
  }

  template <class T>
  [[nodiscard]] VERLA_INLINE T balanced(const MatrixView<const T>& a, const Scales& scales, int i, int j) const {
    const int shift = scales.is_uneven ? exponents[row(j)] - exponents[row(i)] : 0;
    return times_power_of_two(a(row(i), row(j)), shift - scales.balanced);
  }

  /// Without D.
  template <class T>
  [[nodiscard]] VERLA_INLINE T permuted(const MatrixView<const T>& a, const Scales& scales, int i, int j) const {
    return times_power_of_two(a(row(i), row(j)), -scales.original);
  }
};

template <class T>
class Balancer {
 public:
  /// `counts` has room for two to each row.
  VERLA_INLINE Balancer(const MatrixView<const T>& a, const Frame& frame, int* counts)
      : a_(a), frame_(frame), n_(frame.size), in_row_(counts), in_column_(counts + n_) {}

  /// Writes the frame. It ends with a barrier.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Scales run(const Crew& crew, Balancing kind) const {
    const Sight seen = look(crew);
    const auto original = static_cast<Exponent>(scale_exponent(seen.largest));
    Scales scales{original, original, is_finite(seen.largest), false};
    if (!scales.is_finite || kind == Balancing::none) return scales;
    if (seen.has_isolated) isolate(crew);
    if (kind == Balancing::permute_and_scale && seen.has_uneven && even_out(crew)) {
      scales.is_uneven = true;
      scales.balanced = static_cast<Exponent>(largest_exponent(crew));
    }
    return scales;
  }

 private:
  using R = Real<T>;

  static constexpr int placed = -1;
  static constexpr int no_exponent = -(1 << 20);
  static constexpr int most_exponent = 8000;
  static constexpr int most_sweeps = 100;

  /// Less than this between a row and its column costs no digit worth a second pass.
  static constexpr int uneven_ratio = 16;

  struct Sight {
    R largest;
    bool has_isolated;
    bool has_uneven;
  };

  /// A lane owns a row and its column, and counts their nonzero entries off the diagonal.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Sight look(const Crew& crew) const {
    R largest = 0;
    int marks = 0;
    each(crew, 0, n_, [&](int i) {
      R row = 0;
      R column = 0;
      int in_row = is_zero(a_(i, i)) ? 0 : -1;
      int in_column = in_row;
      for (int j = 0; j < n_; ++j) {
        const R across = magnitude(a_(i, j));
        const R down = magnitude(a_(j, i));
        row = greater_magnitude(row, across);
        column = greater_magnitude(column, down);
        in_row += across != 0 ? 1 : 0;
        in_column += down != 0 ? 1 : 0;
      }
      largest = greater_magnitude(largest, row);
      marks |= in_row == 0 || in_column == 0 ? 1 : greater(row, column) >= uneven_ratio * lesser(row, column) ? 2 : 0;
      in_row_[i] = in_row;
      in_column_[i] = in_column;
      frame_.order[i] = i;
      frame_.exponents[i] = 0;
    });
    marks = crew.reduce(marks, [](int x, int y) { return x | y; });
    largest = crew.reduce(largest, [](R x, R y) { return greater_magnitude(x, y); });
    crew.sync();
    return {largest, (marks & 1) != 0, (marks & 2) != 0};
  }

  /// An empty row goes to the bottom and an empty column to the top, until none is left. The last such row or else the
  /// first such column goes first, so that an upper triangular matrix stays as it is.
  template <class Crew>
  VERLA_INLINE void isolate(const Crew& crew) const {
    int top = 0;
    for (int bottom = n_; top < bottom;) {
      int key = 0;
      each(crew, 0, n_, [&](int i) {
        if (in_row_[i] != placed) key = greater(key, in_row_[i] == 0 ? n_ + 1 + i : in_column_[i] == 0 ? n_ - i : 0);
      });
      key = crew_greatest(crew, key);
      if (key == 0) break;
      const int i = key > n_ ? key - n_ - 1 : n_ - key;
      const int place = key > n_ ? --bottom : top++;
      if (crew.lane() == 0) frame_.order[place] = i;
      each(crew, 0, n_, [&](int j) {
        if (j == i) in_row_[j] = placed;
        if (in_row_[j] == placed) return;
        in_row_[j] -= is_zero(a_(j, i)) ? 0 : 1;
        in_column_[j] -= is_zero(a_(i, j)) ? 0 : 1;
      });
    }
    crew.sync();
    for (int i = 0; crew.lane() == 0 && i < n_; ++i) {
      if (in_row_[i] != placed) frame_.order[top++] = i;
    }
    crew.sync();
  }

  [[nodiscard]] VERLA_INLINE int exponent_at(int i, int j) const {
    const R size = magnitude(a_(i, j));
    return size == 0 ? no_exponent : exponent_of(size) + frame_.exponents[j] - frame_.exponents[i];
  }

  /// Sweeps over the rows that are not placed. A row rests, with a count of zero, until a neighbour has moved.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool even_out(const Crew& crew) const {
    int sweeps = 0;
    for (bool moved = true; moved && sweeps < most_sweeps; sweeps += moved ? 1 : 0) {
      moved = false;
      for (int i = 0; i < n_; ++i) {
        if (in_row_[i] > 0 && even_out_row(crew, i)) moved = true;
      }
    }
    crew.sync();  // all have read the counts, whose memory the caller reuses
    return sweeps > 0;
  }

  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool even_out_row(const Crew& crew, int i) const {
    int row = no_exponent;
    int column = no_exponent;
    each(crew, 0, n_, [&](int j) {
      row = greater(row, exponent_at(i, j));
      column = greater(column, exponent_at(j, i));
    });
    const int old = frame_.exponents[i];
    const int wanted = old + (crew_greatest(crew, row) - crew_greatest(crew, column)) / 2;
    const int exponent = greater(-most_exponent, lesser(+most_exponent, wanted));
    crew.sync();
    each(crew, 0, n_, [&](int j) {
      if (j == i) {
        in_row_[i] = 0;
        frame_.exponents[i] = static_cast<Exponent>(exponent);
      } else if (exponent != old && in_row_[j] == 0 && !(is_zero(a_(i, j)) && is_zero(a_(j, i)))) {
        in_row_[j] = 1;
      }
    });
    crew.sync();
    return exponent != old;
  }

  template <class Crew>
  [[nodiscard]] VERLA_INLINE int largest_exponent(const Crew& crew) const {
    int largest = no_exponent;
    each_entry(crew, n_, n_, [&](int i, int j) { largest = greater(largest, exponent_at(i, j)); });
    return crew_greatest(crew, largest);
  }

  MatrixView<const T> a_;
  Frame frame_;
  int n_;
  int* in_row_;
  int* in_column_;
};

}  // namespace verla::detail
