// All steps of the pivoted route's QR, in blocks, for a batch of one. lstsq/elimination_tasks.hpp has the rules.
#include <atomic>
#include <cmath>
#include <vector>

#include "householder/cpu/lazy_columns.hpp"
#include "householder/pivoted_qr.hpp"
#include "lstsq/careful.hpp"
#include "numerics/lanewise.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
struct EliminationRules {
  using R = Real<T>;
  static constexpr bool swaps_rows = true;
  static constexpr bool keeps_reflectors = false;

  const Elimination<T>& state;
  std::atomic<Index>& allowance;  ///< Of multiply-adds for combinations. Once it is negative, the attempt is void.
  MatrixView<T> a = state.fit.ab;
  Index candidates = state.fit.cols();
  R unit = power_of_two<R>(state.fit.lift(0));
  VectorView<R> priorities = state.priorities;
  VectorView<R> weights = state.fit.weights;

  [[nodiscard]] R score(Index l) const { return priorities[l]; }
  [[nodiscard]] bool is_settled(Index l) const { return l < candidates && priorities[l] == Elimination<T>::dropped; }

  void start(Index l, R norm) const {
    state.fit.columns[l] = l;
    weights[l] = norm > 0 ? 1 / norm : 0;
    state.appraise(Alone{}, 0, l, 0, norm, weights[l], 1);
  }

  [[nodiscard]] bool accept(Index j, Index l) const {
    if (priorities[l] <= Elimination<T>::barred || allowance < 0) return false;
    swap_entries(priorities, j, l);
    swap_entries(state.fit.columns, j, l);
    swap_entries(weights, j, l);
    state.fit.ranks[0] = j + 1;
    return true;
  }

  static void record(Index /*j*/, Index /*row*/, T /*tau*/, const T* /*v*/) {}

  /// A column is dropped from the first of these steps that left only rounding errors of it.
  void measured(Index l, Index from, Index to, R norm) const {
    constexpr R longest = RankRule<R>::longest_combination;
    const R rounding = state.fit.rule.rounding;
    const auto is_doubtful = [&](R remainder) { return remainder * weights[l] <= longest * rounding; };
    for (Index step = is_doubtful(norm) ? from + 1 : to; step <= to && !is_settled(l); ++step) {
      R remainder = norm;
      for (Index i = step; i < to && is_doubtful(remainder); ++i)
        remainder = std::hypot(remainder, real_part(a(i, l)), imaginary_part(a(i, l)));
      if (step < to && !is_doubtful(remainder)) continue;
      const bool needs_length = is_doubtful(remainder) && !state.fit.rule.given;
      state.appraise(Alone{}, 0, l, step, remainder, weights[l],
                     needs_length ? combination_length(l, step, remainder * weights[l] / rounding) : longest);
    }
  }

  /// Of the combination of columns of norm 1 that leaves the remainder of column l; or a part of it that is `enough`.
  [[nodiscard]] R combination_length(Index l, Index kept, R enough) const {
    if (enough < 1 || allowance < 0) return 1;
    std::vector<T> rest(kept);
    for (Index i = 0; i < kept; ++i) rest[i] = a(i, l) * weights[l];
    R squares = 1;
    for (Index j = kept - 1; j >= 0 && !(std::sqrt(squares) > 2 * enough); --j) {
      const T share = rest[j] / (real_part(a(j, j)) * weights[j]);
      squares += squared_modulus(share);
      allowance -= j;
      for (Index i = 0; i < j; ++i) rest[i] = add_product(rest[i], -share, a(i, j) * weights[j]);
    }
    return std::sqrt(squares);
  }
};

/// Scales and lifts A, and says whether that went well. A reflector that is stored would lose the entries that are all
/// but the range below their column's largest.
template <class T>
bool load_plain_columns(const Processor& cpu, const Fit<T>& fit) {
  using R = Real<T>;
  const R lift = power_of_two<R>(fit.lift(0));
  std::atomic<bool> plain = true;
  cpu.threads.for_each_run(1, fit.cols(), tile_order, cost(fit.ab.rows),
                           [&](Index /*member*/, Index first, Index cols) {
                             const MatrixView<const T> given = fit.given_a.columns(first, cols);
                             if (given.col_stride == 1) {
                               cpu.kernels<RunKernels<T>>().transpose(columns_of(given.transposed()),
                                                                      columns_of(fit.ab.columns(first, cols)));
                             } else {
                               copy_matrix(given, fit.ab.columns(first, cols));
                             }
                             for (Index l = first; l < first + cols; ++l) {
                               const Scaling<R> scaling(fit.column_largest[l]);
                               T* const x = &fit.ab(0, l);
                               R faint = is_finite(fit.column_largest[l]) ? 0 : 1;
#pragma omp simd reduction(+ : faint)
                               for (Index i = 0; i < fit.ab.rows; ++i) {
                                 const T scaled = scaling.apply(x[i]);
                                 faint += (sum_of_parts(scaled) < smallest_safe_square<R> ? sum_of_parts(x[i]) : R{0});
                                 x[i] = scaled * lift;
                               }
                               if (faint != 0) plain = false;
                             }
                           });
  return plain;
}

/// Few columns come near their rounding errors and stay there, so combinations are solved for when they are needed.
/// If many do, that costs more than the unblocked steps, which keep them all up to date.
template <class T>
bool try_blocks(const Processor& cpu, const Elimination<T>& state) {
  const Fit<T>& fit = state.fit;
  if (state.route != Route::pivoted || !load_plain_columns(cpu, fit)) return false;
  for (Index l = fit.cols(); l < fit.ab.cols; ++l) StartElimination<T>{state}.run(Alone{}, 0, l);
  const Index steps = state.combinations.rows;
  std::atomic<Index> allowance = fit.ab.rows * fit.cols() * steps / 2;
  const EliminationRules<T> rules{state, allowance};
  LazyColumns<T, EliminationRules<T>>(cpu, rules, steps).factor();
  if (allowance < 0) fit.ranks[0] = 0;
  return allowance >= 0;
}

template <class T>
void eliminate_in_blocks(Stream& stream, const InBlocks<Elimination<T>>& job) {
  if (try_blocks(processor_of(stream), job.state)) return;
  stream.run(StartElimination<T>{job.state});
  EliminateAll<T>{job.state, job.state.combinations.rows}.one_by_one(stream);
}

}  // namespace

void provide_blocked_elimination(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(eliminate_in_blocks<T>); });
}

}  // namespace verla::detail::cpu
