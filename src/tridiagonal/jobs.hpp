// The jobs of the reduction to tridiagonal form, and of its eigenproblem.
// Views of scratch have a row stride of 1; the caller's have any strides.
//
// Given NaN or junk in place of numbers, as after a fault in an earlier job, a job still ends and stays in bounds.
#pragma once

#include "numerics/deflation.hpp"
#include "numerics/secular.hpp"
#include "tridiagonal/arrangement.hpp"
#include "tridiagonal/tuning.hpp"

namespace verla::detail {

/// Both vectors have n contiguous entries. off_diagonal[i] joins i and i + 1, and its last entry is zero.
template <class R>
struct Tridiagonal {
  VectorView<R> diagonal;
  VectorView<R> off_diagonal;

  [[nodiscard]] VERLA_INLINE Tridiagonal member(Index b) const { return {diagonal.member(b), off_diagonal.member(b)}; }
};

/// Reduces columns first..first + width − 1 of the n×n `matrix`, whose rows and columns from `first` on are up to
/// date. Column j gives diagonal[j], off_diagonal[j] and tau[j], and is overwritten, whole, by its reflector: zeros
/// in rows ≤ j, then 1, then the tail. Column n − 1 has τ = 0 and no reflector, and becomes zero.
///
/// The rest of the matrix is left for the caller to update, by A −= V·Wᴴ + W·Vᴴ. For that, `panel` (n × 3·width)
/// receives [V W V] in its rows from first + width on; the rows above are workspace. A last panel of at most
/// the resident order needs neither that nor `work`.
template <class T>
struct ReducePanel {
  MatrixView<T> matrix;
  Index first;
  Index width;  ///< At most max_panel_width and ⌈n / 2⌉; or all that is left, up to the resident order.
  MatrixView<T> panel;
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<T> tau;
  MatrixView<T> work;  ///< n × panel_work_columns.
};

inline constexpr Index panel_work_columns = 4;

/// As ReducePanel for any width that leaves a column over, but it also updates the rest of the matrix. Only a back end
/// with `cached_bytes` needs it.
template <class T>
struct ReduceColumns {
  MatrixView<T> matrix;
  Index first;
  Index width;
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<T> tau;
  MatrixView<T> work;
};

/// c = Q·c, or c = Qᴴ·c, for reflectors that lie as ReducePanel leaves them, where the tuning table calls the order
/// unblocked or the columns few.
template <class T>
struct ReflectColumns {
  MatrixView<const T> reflectors;
  VectorView<const T> tau;
  MatrixView<T> c;
  bool adjoint;
};

/// The ascending eigenvalues of each tridiagonal matrix, by bisection; of an arranged one, those of each part.
template <class R>
struct BisectEigenvalues {
  Tridiagonal<R> tridiagonal;
  VectorView<R> values;
  Arrangement<R> arrangement;

  /// Rows that share their scale.
  struct Part {
    Index first;
    Tridiagonal<R> t;
  };

  [[nodiscard]] VERLA_INLINE Part part_of(Index b, Index row) const {
    const Tridiagonal<R> t = tridiagonal.member(b);
    const Place* const places = arrangement.of(b);
    if (places == nullptr) return {0, t};
    Index first = row;
    Index end = row + 1;
    while (first > 0 && places[first - 1].exponent == places[row].exponent) --first;
    while (end < values.size && places[end].exponent == places[row].exponent) ++end;
    return {first, {t.diagonal.slice(first, end - first), t.off_diagonal.slice(first, end - first)}};
  }
};

/// Marks a survey `misplaced` unless, for each i, eigenvalue i of the tridiagonal matrix is within
/// placement_margin of values[i]: count(values[i] − margin) ≤ i < count(values[i] + margin).
template <class R>
struct VerifyEigenvalues {
  Tridiagonal<R> tridiagonal;
  VectorView<const R> values;
  Survey<R>* surveys;
  /// Bisection and a Sturm count are each exact for a matrix within a few ε of T, whatever its order.
  R tolerance = limit_factor * epsilon<R>;

  [[nodiscard]] VERLA_INLINE R placement_margin(Index b) const {
    const VectorView<const R> w = values.member(b);
    return tolerance * greater(R{1}, greater(std::abs(w[0]), std::abs(w[w.size - 1])));
  }
};

/// One level of divide and conquer. Each tridiagonal matrix is cut into `blocks` blocks of `order` rows; the last
/// ones may be shorter or empty. A block is torn from its neighbours by taking |off-diagonal| from both sides' ends.
template <class R>
struct Level {
  Index order;
  Index blocks;
  VectorView<R> values;  ///< n for each matrix: every block's eigenvalues, in its own rows.

  /// The rows that a block really has, of a matrix of order n = values.size.
  [[nodiscard]] VERLA_INLINE int rows_of(Index block) const {
    return static_cast<int>(greater(Index{0}, lesser(order, values.size - block * order)));
  }
};

/// Diagonal entry `row` of the first matrix after tearing it into blocks of `order` rows.
template <class R>
VERLA_INLINE R torn_diagonal(const Tridiagonal<R>& t, Index order, Index row) {
  const R above = row > 0 && row % order == 0 ? std::abs(t.off_diagonal[row - 1]) : R{0};
  const R below = (row + 1) % order == 0 ? std::abs(t.off_diagonal[row]) : R{0};
  return t.diagonal[row] - above - below;
}

/// Solves each block, of order ≤ max_leaf_order, by QL. The eigenvalues come in any order. Member
/// b·blocks + k of `vectors` (order × order) gets the eigenvectors of block k of matrix b, padded with zeros.
template <class R>
struct SolveLeaves {
  Tridiagonal<R> tridiagonal;
  Level<R> level;
  MatrixView<R> vectors;
  Arrangement<R> arrangement;

  /// One block as QL is given it: that of an arranged matrix upside down, and with QL's headroom. Zeros pad it.
  struct Leaf {
    Tridiagonal<R> t;
    Index order;
    Index first;
    int rows;
    bool arranged;

    /// The row of the block that QL has as row i.
    [[nodiscard]] VERLA_INLINE int row(int i) const { return arranged && i < rows ? rows - 1 - i : i; }
    [[nodiscard]] VERLA_INLINE R lift() const {
      return arranged ? power_of_two<R>(headroom_of_ql<R> - headroom_of_counts<R>) : R{1};
    }
    [[nodiscard]] VERLA_INLINE R diagonal(int i) const {
      return i < rows ? lift() * torn_diagonal(t, order, first + row(i)) : R{0};
    }
    [[nodiscard]] VERLA_INLINE R off_diagonal(int i) const {
      return i + 1 < rows ? lift() * t.off_diagonal[first + lesser(row(i), row(i + 1))] : R{0};
    }
  };

  [[nodiscard]] VERLA_INLINE Leaf leaf(Index member) const {
    const Index b = member / level.blocks;
    const Index block = member % level.blocks;
    return {tridiagonal.member(b), level.order, block * level.order, level.rows_of(block),
            arrangement.of(b) != nullptr};
  }
};

/// Workspace of MergeBlocks. Every array has n entries for each matrix, and a block uses those of its own rows.
/// Writing vectors needs neither `sorted` nor the values, weights and couplings of `deflated`.
template <class R>
struct MergeWork {
  Pole<R>* sorted;
  DeflatedProblem<R> deflated;
  SecularRoot<R>* roots;
  R* row_poles;              ///< By row: its pole, if it is active,
  R* row_couplings;          ///< and the z for which the roots are exact; zero for a deflated row.
  int* positions;            ///< Of the eigenvalues in `deflated`, in ascending order.
  Deflation<R>* deflations;  ///< Only one for each block.

  [[nodiscard]] VERLA_INLINE MergeWork from(Index at, Index block) const {
    return {sorted + at,
            {deflated.values + at, deflated.rows + at, deflated.weights + at, deflated.couplings + at,
             deflated.rotations + at},
            roots + at,
            row_poles + at,
            row_couplings + at,
            positions + at,
            deflations + block};
  }

  /// Of the middle factor, in the order of `deflated`.
  [[nodiscard]] VERLA_INLINE R eigenvalue(int position, const Deflation<R>& deflation) const {
    return position < deflation.active ? roots[position].value(deflation.unit) : deflated.values[position];
  }
};

/// Merges pairs of solved blocks. With Z the two halves' eigenvectors side by side on a diagonal, a merged block is
/// Z·(diag(d) + ρ·z·zᵀ)·Zᵀ. This writes the ascending eigenvalues of the middle factor to `level.values`, and its
/// eigenvectors from `first_vector` on, padded with zeros, to member b·blocks + k of `mixing`. The caller multiplies Z
/// by them. The eigenvalues of an arranged matrix ascend within each run of places that share their scale.
template <class R>
struct MergeBlocks {
  Tridiagonal<R> tridiagonal;
  Level<R> halves;
  MatrixView<const R> half_vectors;
  Level<R> level;
  MatrixView<R> mixing;  ///< At least as high as the largest block really is. It may have no columns.
  MergeWork<R> work;
  Arrangement<R> arrangement;
  Index first_vector = 0;
  bool solved = false;  ///< Whether the same merge has just been run, so that only more vectors are wanted.

  [[nodiscard]] VERLA_INLINE MergeWork<R> work_of(Index b, Index block) const {
    return work.from(level.rows_of(block) == 0 ? 0 : b * level.values.size + block * level.order,
                     b * level.blocks + block);
  }

  /// The places of a block's rows, or null.
  [[nodiscard]] VERLA_INLINE const Place* places_of(Index b, Index block) const {
    const Place* const places = arrangement.of(b);
    return places != nullptr ? places + block * level.order : nullptr;
  }

  /// Which of a block's eigenvalues has its vector in a column of `mixing`. Those of the last merge have been scaled
  /// back.
  [[nodiscard]] VERLA_INLINE Index eigenvalue_of(Index b, Index column) const {
    const Place* const places = solved ? arrangement.of(b) : nullptr;
    return places != nullptr ? places[first_vector + column].ascending : first_vector + column;
  }

  /// The off-diagonal entry that joins the halves of a block; zero if the second is empty.
  [[nodiscard]] VERLA_INLINE R joint(Index b, Index block) const {
    const bool joined = level.rows_of(block) > halves.order;
    return joined ? tridiagonal.off_diagonal.member(b)[block * level.order + halves.order - 1] : R{0};
  }

  [[nodiscard]] VERLA_INLINE R rho(Index b, Index block) const { return 2 * std::abs(joint(b, block)); }

  /// d and z of a row: z is the last row of the first half's vectors and the first row of the second's, over √2.
  [[nodiscard]] VERLA_INLINE Pole<R> pole(Index b, Index block, int row) const {
    constexpr R root_half = 0.70710678118654752440;
    const Index upper = b * halves.blocks + 2 * block;
    const R z = row < halves.order
                    ? root_half * half_vectors.member(upper)(halves.order - 1, row)
                    : std::copysign(root_half, joint(b, block)) * half_vectors.member(upper + 1)(0, row - halves.order);
    return {halves.values.member(b)[block * level.order + row], z, row};
  }
};

}  // namespace verla::detail
