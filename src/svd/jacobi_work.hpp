// How a small matrix lies in fast memory while Jacobi's method works on it, and who holds which entries.
//
// A crew solves one matrix. It is `teams` teams of `lanes` lanes. A team takes a column or two at a time, and each of
// its lanes holds a slice of them. A crew offers:
//
//   Layout, team(), lane()
//   sync(), sync_team()            let all, or a team's lanes, see what each has written
//   over_team(value, op)           combines a value from each lane of a team, for those lanes
//   over_crew(value, op)           the same for all
//   any_neighbour(flag)            whether it is set for any crew that must reach the same collectives as this one
#pragma once

#include <cstdint>

#include "numerics/exponent.hpp"
#include "numerics/reflector.hpp"
#include "svd/factors.hpp"
#include "verla/report.hpp"

namespace verla::detail {

/// The SVD of matrices with at least as many rows as columns, with no scratch. With `reports` it checks them exactly
/// if asked to, and fills a failure with NaN. Without, it is a stage: a value that overflows is infinite, all are NaN
/// if the method fails, and all are the largest magnitude if that is not finite.
///
/// Zero rows at the end of a square matrix get the last columns of the identity as their left vectors, and zero columns
/// as their right ones. Either side may have no columns.
template <class T>
struct SolveSmallSvd {
  MatrixView<const T> a;
  SingularFactors<T> factors;
  Report* reports = nullptr;
  bool check = false;
};

/// The loops over a slice, an entry at a time. A CPU has its own, over vectors.
template <class T, int Length>
struct SliceLoops {
  VERLA_INLINE static void copy(T* to, const T* from) {
    for (int k = 0; k < Length; ++k) to[k] = from[k];
  }

  VERLA_INLINE static T dot(const T* x, const T* y) {
    T sum{};
    for (int k = 0; k < Length; ++k) sum = add_product(sum, conjugate(x[k]), y[k]);
    return sum;
  }

  /// The bits of the largest magnitude.
  VERLA_INLINE static Bits<Real<T>> largest(const T* x) {
    Bits<Real<T>> found = 0;
    for (int k = 0; k < Length; ++k) found = greater(found, same_bits<Bits<Real<T>>>(magnitude(x[k])));
    return found;
  }

  /// x[place] = value, if there is such a place. A GPU's registers have no index that is known only at run time.
  VERLA_INLINE static void put(T* x, int place, T value) {
    for (int k = 0; k < Length; ++k) x[k] = k == place ? value : x[k];
  }

  VERLA_INLINE static void scale(T* x, Real<T> factor) {
    for (int k = 0; k < Length; ++k) x[k] = x[k] * factor;
  }

  VERLA_INLINE static void divide(T* x, const SquareRoot<Real<T>>& root) {
    for (int k = 0; k < Length; ++k)
      x[k] = make_scalar<T>(root.divide(real_part(x[k])), root.divide(imaginary_part(x[k])));
  }

  /// to = c·x + factor·y
  VERLA_INLINE static void mix(T* to, Real<T> c, const T* x, T factor, const T* y) {
    for (int k = 0; k < Length; ++k) to[k] = add_product(c * x[k], factor, y[k]);
  }
};

/// For matrices of up to `Order` rows.
template <class T, int Order, int Lanes, int Teams, template <class, int> class LoopsOver = SliceLoops>
struct JacobiLayout {
  using Scalar = T;
  static constexpr int order = Order;
  static constexpr int lanes = Lanes;
  static constexpr int teams = Teams;
  static constexpr int slice = Order / Lanes;
  using Loops = LoopsOver<T, slice>;

  /// The lanes of a team take turns along a column, 16 bytes each. The padding puts the next column in other banks.
  static constexpr int chunk = 16 / sizeof(T);
  static constexpr int stride = Order + (Teams > 1 && Order > chunk * Lanes ? chunk * Lanes : 0);

  /// So many entries of a slice are neighbours.
  static constexpr int run = Lanes == 1 ? slice : chunk;
  using RunLoops = LoopsOver<T, run>;

  VERLA_INLINE static int row(int lane, int k) { return Lanes == 1 ? k : (k / run * Lanes + lane) * run + k % run; }

  /// The reverse; −1 if another lane holds the row.
  VERLA_INLINE static int place(int lane, int row) {
    return Lanes == 1 ? row : row / run % Lanes == lane ? row / (run * Lanes) * run + row % run : -1;
  }
};

/// Each column stands for itself times 2^exponent, so that columns may differ by any factor.
template <class Layout>
struct alignas(16) JacobiWork {
  using T = typename Layout::Scalar;
  struct alignas(16) Column {
    T at[Layout::stride];
  };

  Column basis[Layout::order];   ///< A, then the reflectors, then Q, and at last U.
  Column turned[Layout::order];  ///< Rᴴ, and at last V.
  T factors[Layout::order];      ///< Each reflector's τ, and at last the fractions of the singular values.
  int exponents[Layout::order];
  int keys[Layout::order];              ///< For choosing the pivots, and at last the places in descending order.
  std::uint8_t origins[Layout::order];  ///< The column of A that is held here,
  std::uint8_t rows[Layout::order];     ///< and its pivot's row.
};

/// A lane's part of a column.
template <class Layout>
struct JacobiSlice {
  using T = typename Layout::Scalar;
  using Column = typename JacobiWork<Layout>::Column;

  T at[Layout::slice];

  VERLA_INLINE static JacobiSlice of(const Column& column, int lane) {
    JacobiSlice x;
    for (int k = 0; k < Layout::slice; k += Layout::run)
      Layout::RunLoops::copy(x.at + k, column.at + Layout::row(lane, k));
    return x;
  }

  VERLA_INLINE void store(Column& column, int lane) const {
    for (int k = 0; k < Layout::slice; k += Layout::run)
      Layout::RunLoops::copy(column.at + Layout::row(lane, k), at + k);
  }

  /// This lane's share of thisᴴ·y.
  [[nodiscard]] VERLA_INLINE T dot(const JacobiSlice& y) const { return Layout::Loops::dot(at, y.at); }
  [[nodiscard]] VERLA_INLINE Real<T> squares() const { return real_part(dot(*this)); }

  VERLA_INLINE void put(int place, T value) { Layout::Loops::put(at, place, value); }

  /// Multiplies by 2^exponent, in two steps, since that may not be a normal number.
  VERLA_INLINE void scale(int exponent) {
    Layout::Loops::scale(at, power_of_two<Real<T>>(exponent / 2));
    Layout::Loops::scale(at, power_of_two<Real<T>>(exponent - exponent / 2));
  }

  /// this += factor·x
  VERLA_INLINE void add(T factor, const JacobiSlice& x) { Layout::Loops::mix(at, 1, at, factor, x.at); }

  /// c·this + factor·x
  [[nodiscard]] VERLA_INLINE JacobiSlice mixed(Real<T> c, T factor, const JacobiSlice& x) const {
    JacobiSlice y;
    Layout::Loops::mix(y.at, c, at, factor, x.at);
    return y;
  }
};

/// Entry (i, j) of member b. A view's own functions may not be called where code is built for each instruction set.
template <class T>
VERLA_INLINE T& entry_of(const MatrixView<T>& a, Index b, int i, int j) {
  return a.data[b * a.batch_stride + i * a.row_stride + j * a.col_stride];
}

/// What the phases of the method share.
template <class Crew>
struct JacobiState {
  using Layout = typename Crew::Layout;
  using T = typename Layout::Scalar;
  using R = Real<T>;
  using Slice = JacobiSlice<Layout>;

  const Crew& crew;
  JacobiWork<Layout>& work;
  int columns;  ///< Those of A, and then zeros if a square U is wanted.

  /// Calls visit(j) for this team's columns from `first` on. So that all reach its collectives, j may be a column
  /// before `first`, or one of padding.
  template <class Visit>
  VERLA_INLINE void for_columns(int first, Visit visit) const {
    for (int j = first / Layout::teams * Layout::teams; j < columns; j += Layout::teams) visit(j + crew.team());
  }

  [[nodiscard]] VERLA_INLINE Slice basis(int j) const { return Slice::of(work.basis[j], crew.lane()); }
  [[nodiscard]] VERLA_INLINE Slice turned(int j) const { return Slice::of(work.turned[j], crew.lane()); }
  [[nodiscard]] VERLA_INLINE int row(int k) const { return Layout::row(crew.lane(), k); }

  /// Of member b, padded with zeros. A CPU is slow to read as a vector what it has just stored entry by entry.
  template <class Scale>
  [[nodiscard]] VERLA_INLINE Slice column_of(const MatrixView<const T>& a, Index b, int j, Scale scale) const {
    Slice x{};
    for (int k = 0; k < Layout::slice; ++k) {
      const T entry = j < a.cols && row(k) < a.rows ? scale(entry_of(a, b, row(k), j)) : T{};
      if constexpr (Layout::order <= 4) {
        x.put(k, entry);
      } else {
        x.at[k] = entry;
      }
    }
    return x;
  }

  template <class Number>
  [[nodiscard]] VERLA_INLINE Number total(Number share) const {
    return crew.over_team(share, [](Number x, Number y) { return x + y; });
  }

  [[nodiscard]] VERLA_INLINE R largest(const Slice& x) const {
    return same_bits<R>(
        crew.over_team(Layout::Loops::largest(x.at), [](Bits<R> a, Bits<R> b) { return greater(a, b); }));
  }
};

}  // namespace verla::detail
