// The jobs of the LU family that each back end has kernels of its own for.
#pragma once

#include "lu/call.hpp"
#include "lu/tuning.hpp"

namespace verla::detail {

/// The whole call, for the members that are ordinary: all routes agree on what that means for the answer, and each
/// draws its own line. The others keep their outputs and their report, `not_run`. A is general, square and small.
/// Factors up to order_without_growth are never left.
template <class T>
struct SolveOrdinaryLu {
  LuCall<T> call;
};

/// On a GPU, factors matrices of at most max_resident_lu_order rows and columns by partial pivoting. They lie by rows.
template <class T>
struct FactorResidentLu {
  MatrixView<T> a;
  VectorView<Index> pivots;
};

/// The words through which a group of a GPU offers a row, for each of two steps.
inline constexpr Index lu_mail_words = Index{2} * (2 * max_small_lu_order + 8);

/// Factors at most max_lu_leaf_width columns, with all the rows from their diagonal down, by partial pivoting.
template <class T>
struct FactorLuLeaf {
  MatrixView<T> a;
  Index first;  ///< The place of its corner in the whole matrix, by which the pivots are counted.
  VectorView<Index> pivots;
  VectorView<std::uint64_t> mail;  ///< lu_mail_words for each group. Zero before a matrix's first leaf.
  Index group_rows;
};

/// Exchanges rows as these pivots say, in all columns but a run that is passed over. With `solves`, the pivots are
/// those of a leaf which is that run, and the rows of its L are then divided out of the later columns.
template <class T>
struct ExchangeRows {
  MatrixView<T> a;  ///< From row `first` down. It lies by rows, which are less than 2³¹ apart.
  Index first;
  VectorView<const Index> pivots;
  Index passed_from = 0;
  Index passed = 0;
  bool solves = false;
};

}  // namespace verla::detail
