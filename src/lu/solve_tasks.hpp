// The steps of lu/system.hpp as jobs, for systems of any size. Column 0 of y is the estimate's, and the rest follow.
#pragma once

#include "lu/factor_tasks.hpp"
#include "lu/system.hpp"

namespace verla::detail {

/// g
template <class T>
struct EstimateStart {
  VERLA_INLINE T operator()(Index /*member*/, Index i, Index /*j*/) const {
    return make_scalar<T>(irregular_number<Real<T>>(i));
  }
};

/// A task owns a column of y. The estimate's becomes its signs, and the others P·b̃.
template <class T>
struct LoadSides {
  SystemSides<T> sides;
  MatrixView<T> y;
  Index first;  ///< Earlier columns are left alone.

  [[nodiscard]] TaskGrid grid() const { return {y.cols - first, y.count, 2 * y.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a column of x.
template <class T>
struct DeliverSides {
  SystemSides<T> sides;
  const FactorSummary<Real<T>>* summaries;
  MatrixView<T> solutions;
  MatrixView<T> weighted_sides;
  VectorView<SideOutcome> outcomes;

  [[nodiscard]] TaskGrid grid() const { return {solutions.cols, solutions.count, 4 * solutions.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a matrix, and writes its report.
template <class T>
struct ConcludeSolution {
  static constexpr bool long_tasks = true;

  LuCall<T> call;
  LuState<T> state;
  VectorView<const SideOutcome> outcomes;
  VectorView<const T> estimate;
  MatrixView<const T> residuals;  ///< Weighted: of each column, or if there are more, of probe_count combinations.

  [[nodiscard]] TaskGrid grid() const {
    return {1, estimate.count, estimate.size * (residuals.cols + 1) + outcomes.size};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
