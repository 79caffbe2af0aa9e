// All steps of QR with column pivoting, in blocks, for a batch of one.
#include "householder/pivoted_qr.hpp"

#include "householder/cpu/lazy_columns.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
struct PivotingRules {
  using R = Real<T>;
  static constexpr bool keeps_reflectors = true;

  const Pivoting<T>& state;
  MatrixView<T> a = state.a;
  Index candidates = a.cols;
  R unit = 1;
  bool swaps_rows = state.rows.data != nullptr;

  [[nodiscard]] R score(Index l) const { return state.norms[l] * state.weights[l]; }
  [[nodiscard]] static bool is_settled(Index /*l*/) { return false; }

  void start(Index l, R norm) const {
    state.columns[l] = l;
    state.norms[l] = norm;
    state.weights[l] = Scaling<R>(state.column_largest[l]).unit();
  }

  [[nodiscard]] bool accept(Index j, Index l) const {
    if (!state.steps.covers(0, j)) return false;
    state.norms[l] = state.norms[j];
    swap_entries(state.columns, j, l);
    swap_entries(state.weights, j, l);
    swap_entries(state.column_largest, j, l);
    return true;
  }

  void record(Index j, Index row, T tau, const T* v) const {
    if (swaps_rows) swap_entries(state.rows, j, row);
    std::copy_n(v + j + 1, a.rows - j - 1, &a(j, j) + 1);
    state.tau[j] = tau;
  }

  /// As ApplyPivot, it drops a subnormal remainder of a column that a reflector has changed.
  void measured(Index l, Index /*from*/, Index to, R norm) const {
    if (norm < smallest_normal<R> && norm != state.norms[l] && !swaps_rows) {
      std::fill_n(&a(0, l) + to, a.rows - to, T{});
      norm = 0;
    }
    state.norms[l] = norm;
  }
};

template <class T>
void pivot_in_blocks(const Processor& cpu, const InBlocks<Pivoting<T>>& job) {
  Pivoting<T> state = job.state;
  AlignedArray<T> copy;
  if (state.a.row_stride != 1) {
    copy = aligned_array<T>(state.a.rows * state.a.cols);
    state.a = column_major(copy.get(), state.a.rows, state.a.cols);
    copy_matrix(job.state.a, state.a);
  }
  for (Index i = 0; i < state.rows.size; ++i) state.rows[i] = i;
  for (Index j = 0; j < state.tau.size; ++j) state.tau[j] = T{};
  const PivotingRules<T> rules{state};
  LazyColumns<T, PivotingRules<T>>(cpu, rules, state.tau.size).factor();
  if (copy) copy_matrix(state.a, job.state.a);
}

}  // namespace

void provide_blocked_pivoting(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<InBlocks<Pivoting<T>>, pivot_in_blocks<T>>(stream); });
}

}  // namespace verla::detail::cpu
