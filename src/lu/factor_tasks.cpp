#include "lu/factor_tasks.hpp"

#include "backends/tasks.hpp"
#include "check/conclusion_tasks.hpp"
#include "lu/elimination.hpp"
#include "lu/scales.hpp"
#include "lu/system.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void RaiseRowMaxima<T>::run(const Crew& crew, Index b, Index item) const {
  const MaskedMatrix<T> own = a.member(b);
  const auto down = static_cast<unsigned>(own.view.rows + height() - 1) / static_cast<unsigned>(height());
  const Index top = static_cast<unsigned>(item) % down * height();
  const Index left = static_cast<unsigned>(item) / down * width();
  const Index bottom = lesser(own.view.rows, top + height());
  const Index right = lesser(own.view.cols, left + width());
  const VectorView<const R> given = weights.member(b);
  const auto weight = [&](Index j) { return inverted ? unit_factor(given[j]) : given[j]; };
  const auto of_row = [&](const auto& among, Index i) {
    const VectorView<const T> row = own.view.transposed().column(i);
    const Index first = own.below ? left : greater(left, own.unit_diagonal ? i + 1 : i);
    const Index end = own.above ? right : lesser(right, own.unit_diagonal ? i : i + 1);
    if (given.size == 0) return crew_largest(among, first, end, [&](Index j) { return row[j]; });
    const R found = crew_largest(among, first, end, [&](Index j) { return magnitude(row[j]) * weight(j); });
    return own.unit_diagonal ? greater_magnitude(found, weight(i)) : found;
  };
  if (!lies_by_rows(own.view))
    return for_own_rows(crew, top, bottom, [&](Index i) { crew.raise(largest.member(b)[i], of_row(Alone{}, i)); });
  for (Index i = top; i < bottom; ++i) {
    const R found = of_row(crew, i);
    if (crew.lane() == 0) crew.raise(largest.member(b)[i], found);
  }
}

template <class T>
template <class Crew>
VERLA_INLINE void SettleScales<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  using R = Real<T>;
  const ScaledMatrix<T> a = state.a.member(b);
  const Index n = a.rows.size;
  const R unit = goal == Goal::factors ? scale_as_a_whole(crew, a, state.surveys[b].largest) : R{1};
  if (crew.lane() == 0) state.summaries[b].unit = unit;
  if (goal == Goal::factors) return;
  if (a.input.structure == Structure::positive_definite) return equilibrate_definite(crew, a);

  const MatrixView<const R> maxima = state.maxima.member(b);
  const Index of_rows = a.input.structure == Structure::factored ? 2 : 0;
  R largest = largest_of_rows(crew, n, [&](Index i) { return maxima(i, of_rows); });
  const R least_share = power_of_two<R>(-most_ordinary_spread);
  const bool ordinary = largest <= largest_finite<R> / 2 &&
                        first_row_where(crew, n, [&](Index i) {
                          a.rows[i] = scale_exponent(maxima(i, of_rows));
                          a.cols[i] = scale_exponent(maxima(i, 1));
                          return !(maxima(i, of_rows) >= greater(largest * least_share, smallest_normal<R>) &&
                                   maxima(i, 1) >= least_share);
                        }) == n;
  if (!ordinary) largest = largest_entry(crew, a.input);
  if (!ordinary && is_finite(largest)) equilibrate(crew, a, state.room.member(b).data);
  if (crew.lane() == 0) state.surveys[b].largest = largest;
}

template <class T>
template <class Crew>
VERLA_INLINE void SizeRows<T>::run(const Crew& crew, Index b, Index item) const {
  using R = Real<T>;
  const R unit = summaries[b].unit;
  const auto plus = [](R x, R y) { return x + y; };
  const Index top = item * lines();
  const MatrixView<const T> own = a.member(b);
  RowSize<R> all{};
  const auto add = [&](R& sum, T x) {
    sum += share_of_norm(x);
    all.squares += squared_modulus(x * unit);
    all.largest = greater_magnitude(all.largest, magnitude(x));
  };
  R sums[most_lines] = {};
  if (lines() == 1) {
    share_out(
        crew, upper ? top : 0, a.cols, [&](Index j) { return own(top, j); },
        [&](Index /*j*/, T x) { add(sums[0], x); });
  } else {
    for_own_rows(crew, upper ? top : 0, a.cols, [&](Index j) {
      const auto height = static_cast<int>(lesser<Index>(most_lines, (upper ? lesser(j + 1, a.rows) : a.rows) - top));
      const VectorView<const T> column = own.column(j).slice(top, height);
      T entries[most_lines];
      for (int k = 0; k < most_lines; ++k) entries[k] = k < height ? column[k] : T{};
      for (int k = 0; k < most_lines; ++k) add(sums[k], entries[k]);
    });
  }
  for (int k = 0; k < most_lines; ++k) {
    if (!upper && k < lines()) all.sum = greater_magnitude(all.sum, magnitude(crew.reduce(sums[k], plus)));
  }
  all.squares = crew.reduce(all.squares, plus);
  all.largest = crew.reduce(all.largest, [](R x, R y) { return greater_magnitude(x, y); });
  if (crew.lane() == 0) sizes.member(b)[top] = all;
}

template <class T>
template <class Crew>
VERLA_INLINE void SettleFactors<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  using R = Real<T>;
  const ScaledMatrix<T> a = state.a.member(b);
  const MatrixView<T> factors = state.factors.member(b);
  const MatrixView<const RowSize<R>> sizes = state.sizes.member(b);
  const MatrixView<Index> swaps = state.swaps.member(b);
  const auto squares = [&](Index of) {
    return sum_of_rows(crew, factors.rows, [&](Index i) { return sizes(i, of).squares; });
  };
  FactorSummary<R> summary{1,
                           largest_of_rows(crew, factors.rows, [&](Index i) { return sizes(i, 0).sum; }),
                           largest_of_rows(crew, factors.rows, [&](Index i) { return sizes(i, 1).largest; }),
                           -1,
                           1,
                           0};
  if (!(squares(1) <= static_cast<R>(most_squared_growth * factors.rows) * squares(0)) &&
      a.input.structure == Structure::general && is_finite(state.surveys[b].largest)) {
    summary.rook = goal != Goal::factors;
    for (Index i = 0; i < factors.rows; ++i)
      for_own_rows(crew, 0, factors.cols, [&](Index j) { factors(i, j) = a.into(factors).entry(i, j); });
    eliminate(crew, factors, summary.rook != 0 ? PivotRule::rook : PivotRule::weighted, &swaps(0, 0), &swaps(0, 1));
    summary.largest = largest_entry(crew, LuInput<T>{factors, Structure::upper});
  }
  summary.zero_pivot = first_zero_pivot(crew, factors);
  if (summary.rook != 0) {
    const VectorView<Index> order = state.orders.member(b).column(1);
    for_own_rows(crew, 0, order.size, [&](Index j) { order[j] = row_in_place(swaps.column(1), order.size, j); });
  } else if (goal != Goal::factors) {
    for_own_rows(crew, 0, factors.cols, [&](Index j) { state.orders.member(b)(j, 1) = j; });
  }
  if (crew.lane() != 0) return;
  state.summaries[b] = summary;
  if (goal == Goal::determinant || goal == Goal::log_determinant)
    state.determinants[b] = determinant_from<T>(a, factors, &swaps(0, 0), summary.rook != 0 ? &swaps(0, 1) : nullptr);
}

template <class Crew>
VERLA_INLINE void TraceOrder::run(const Crew& crew, Index b, Index item) const {
  const Index end = lesser(order.size, (item + 1) * lines);
  for_own_rows(crew, item * lines, end, [&](Index i) {
    order.member(b)[i] = downwards ? row_after_downward_swaps(swaps.member(b).data, swaps.size, order.size, i)
                                   : row_in_place(swaps.member(b), order.size, i);
  });
}

template <class T>
template <class Crew>
VERLA_INLINE void UnpackLu<T>::run(const Crew& crew, Index b, Index j) const {
  using R = Real<T>;
  const MatrixView<const T> packed = (l.rows >= u.cols ? l : u).member(b);
  for_own_rows(crew, 0, j < u.cols ? l.rows : 0, [&](Index i) {
    const T entry = packed(i, j);
    if (i < u.rows) u.member(b)(i, j) = i <= j ? entry : T{};
    if (j < l.cols) l.member(b)(i, j) = i > j ? entry : make_scalar<T>(i == j ? R{1} : R{0});
  });
  const Index share = greater<Index>(Crew::width, divide_up(order.size, greater<Index>(u.cols, 1)));
  for_own_rows(crew, j * share, lesser(order.size, (j + 1) * share),
               [&](Index i) { order.member(b)[i] = row_in_place(swaps.member(b), order.size, i); });
  if (j == 0 && crew.lane() == 0) reports[b] = found[b];
}

template <class T>
template <class Crew>
VERLA_INLINE Real<T> ConcludeLu<T>::measure(const Crew& crew, Index b) const {
  using R = Real<T>;
  const auto squares = [&](const MatrixView<const T>& shape, auto entry) {
    return sum_of_rows(crew, shape.rows,
                       [&](Index i) {
                         R sum = 0;
                         for (int k = 0; k < probe_count; ++k)  // of a fixed length, so that its loads go out at once
                           sum +=
                               squared_modulus(entry(i, lesser<Index>(k, shape.cols - 1))) * (k < shape.cols ? 1 : 0);
                         return sum;
                       }) /
           static_cast<R>(shape.cols);
  };
  const MatrixView<const T> product = expected.member(b);
  const VectorView<const Index> order = state.orders.member(b).column(0);
  const R norm = std::sqrt(squares(product, product));
  const R error =
      std::sqrt(squares(product, [&](Index i, Index k) { return product(order[i], k) - rebuilt.member(b)(i, k); }));
  const R largest = state.surveys[b].largest;
  if (!(squares(probes, probes) > 0) || !is_finite(norm) || !agrees_with_survey(norm, largest))
    return not_a_number<R>();
  const R spacing = call.goal == Goal::factors ? Scaling<R>(largest).apply(smallest_normal<R>) * epsilon<R> : R{0};
  const R explained = spacing * std::sqrt(static_cast<R>(product.rows * probes.rows * state.swaps.rows));
  return error <= explained ? R{0} : (error - explained) / norm;
}

template <class T>
template <class Crew>
VERLA_INLINE void ConcludeLu<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  using R = Real<T>;
  const LuCall<T> own = call.members(b, 1);
  const FactorSummary<R> summary = state.summaries[b];
  const bool factors = call.goal == Goal::factors;
  bool fits = !factors || is_finite(times_power_of_two(summary.largest, state.a.rows.member(b)[0]));
  const R error = summary.settled == 0 ? not_a_number<R>() : call.check && fits ? measure(crew, b) : R{0};
  const Index zero_pivot = factors ? first_zero_pivot(crew, own.x) : -1;
  for_own_rows(crew, 0, own.pivots.size, [&](Index k) { own.pivots[k] = state.swaps.member(b)(k, 0); });
  if (crew.lane() != 0) return;
  if (!factors) fits = write_determinant(state.determinants[b], own.x(0, 0), own.logarithms.data);
  *own.reports = is_finite(state.surveys[b].largest)
                     ? judge_factors(error, error_limit<R>(rebuilt.rows), zero_pivot, fits, call.check)
                     : Report{Status::non_finite_input, NAN, NAN};
}

void provide_lu_factor_tasks(TaskRunner runner) {
  runner.provide<TraceOrder>();
  for_each_scalar([&]<class T>() {
    runner.provide<RaiseRowMaxima<T>, SettleScales<T>, SizeRows<T>, SettleFactors<T>, ConcludeLu<T>,
                   Transcribe<T, ScaledMatrix<T>>, Transcribe<T, UnscaledLu<T>>, UnpackLu<T>>();
  });
}

}  // namespace verla::detail
