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

/// For matrices of up to `Order` rows. A lane adds up a slice in `Chains` independent sums.
template <class T, int Order, int Lanes, int Teams, int Chains>
struct JacobiLayout {
  using Scalar = T;
  static constexpr int order = Order;
  static constexpr int lanes = Lanes;
  static constexpr int teams = Teams;
  static constexpr int slice = Order / Lanes;
  static constexpr int chains = lesser(Chains, slice);

  /// The lanes of a team take turns along a column, 16 bytes each. The padding puts the next column in other banks.
  static constexpr int chunk = 16 / sizeof(T);
  static constexpr int stride = Order + (Teams > 1 && Order > chunk * Lanes ? chunk * Lanes : 0);

  VERLA_INLINE static int row(int lane, int k) {
    return Lanes == 1 ? k : (k / chunk * Lanes + lane) * chunk + k % chunk;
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
    for (int k = 0; k < Layout::slice; ++k) x.at[k] = column.at[Layout::row(lane, k)];
    return x;
  }

  VERLA_INLINE void store(Column& column, int lane) const {
    for (int k = 0; k < Layout::slice; ++k) column.at[Layout::row(lane, k)] = at[k];
  }

  /// This lane's share of thisᴴ·y.
  [[nodiscard]] VERLA_INLINE T dot(const JacobiSlice& y) const {
    return sum<T>([&](T partial, int k) { return add_product(partial, conjugate(at[k]), y.at[k]); });
  }

  [[nodiscard]] VERLA_INLINE Real<T> squares() const {
    return sum<Real<T>>([&](Real<T> partial, int k) { return partial + squared_modulus(at[k]); });
  }

  /// this += factor·x
  VERLA_INLINE void add(T factor, const JacobiSlice& x) {
    for (int k = 0; k < Layout::slice; ++k) at[k] = add_product(at[k], factor, x.at[k]);
  }

  /// c·this + factor·x
  [[nodiscard]] VERLA_INLINE JacobiSlice mixed(Real<T> c, T factor, const JacobiSlice& x) const {
    JacobiSlice y;
    for (int k = 0; k < Layout::slice; ++k) y.at[k] = add_product(c * at[k], factor, x.at[k]);
    return y;
  }

 private:
  template <class Sum, class Add>
  VERLA_INLINE static Sum sum(Add add) {
    Sum sums[Layout::chains] = {};
    for (int first = 0; first < Layout::slice; first += Layout::chains) {
      for (int k = 0; k < Layout::chains; ++k) sums[k] = add(sums[k], first + k);
    }
    for (int half = Layout::chains / 2; half > 0; half /= 2) {
      for (int k = 0; k < half; ++k) sums[k] += sums[k + half];
    }
    return sums[0];
  }
};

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

  template <class Number>
  [[nodiscard]] VERLA_INLINE Number total(Number share) const {
    return crew.over_team(share, [](Number x, Number y) { return x + y; });
  }

  [[nodiscard]] VERLA_INLINE R largest(const Slice& x) const {
    R found = 0;
    for (int k = 0; k < Layout::slice; ++k) found = greater_magnitude(found, magnitude(x.at[k]));
    return crew.over_team(found, [](R a, R b) { return greater_magnitude(a, b); });
  }
};

/// Entry (i, j) of member b. A view's own functions may not be called where code is built for each instruction set.
template <class T>
VERLA_INLINE T& entry_of(const MatrixView<T>& a, Index b, int i, int j) {
  return a.data[b * a.batch_stride + i * a.row_stride + j * a.col_stride];
}

}  // namespace verla::detail
