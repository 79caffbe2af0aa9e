// The check's product of a matrix and a block of probes. The lanes run across the probes, and the matrix is read one
// entry at a time, so it may have any strides.
#include "check/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "backends/cpu/simd/transpose.hpp"
#include "check/cpu/simd/runs.hpp"
#include "numerics/verdict.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::cpu {
namespace {

/// A row of probes as vectors.
template <class T>
struct ProbeRow {
  static constexpr int bytes = lesser<int>(vector_bytes, probe_count * sizeof(T));
  static constexpr Index step = bytes / sizeof(T);
  static constexpr int vectors = probe_count / step;
  using V = Lanes<T, bytes>;
};

/// Eight independent sums hide the latency of a multiply-add.
template <class T>
inline constexpr int probe_rows_at_once = greater(1, 8 / (ProbeRow<T>::vectors * parts<T>));

template <int Rows, class T>
void add_probe_rows(const Operand<T>& a, Index first, const T* x, ProbeSums<T> y) {
  using Row = ProbeRow<T>;
  using V = typename Row::V;
  Combination<T, V> sums[Rows][Row::vectors] = {};
  for (Index k = 0; k < a.view.cols; ++k) {
    const T* column = a.view.data + first * a.view.row_stride + k * a.view.col_stride;
    // The same rows of the next tile: a line of each column, or the lines of each row in turn.
    const Index along = a.view.row_stride == 1 ? 0 : k % Rows * (a.view.row_stride - a.view.col_stride);
    __builtin_prefetch(column + short_sum_length * a.view.col_stride + along, 0, 2);
    VERLA_UNROLL for (int i = 0; i < Rows; ++i) {
      VERLA_UNROLL for (int v = 0; v < Row::vectors; ++v) {
        sums[i][v].add(load_as<V>(x + k * probe_count + v * Row::step), column[i * a.view.row_stride]);
      }
    }
  }
  VERLA_UNROLL for (int i = 0; i < Rows; ++i) {
    VERLA_UNROLL for (int v = 0; v < Row::vectors; ++v) {
      const Index at = (first + i) * probe_count + v * Row::step;
      WideSum<V> total{load_as<V>(y.sums + at), load_as<V>(y.errors + at)};
      total.add(sums[i][v].value(a.conjugated));
      store(y.sums + at, total.sum);
      store(y.errors + at, total.error);
    }
  }
}

template <class T>
void add_probe_product(const Operand<T>& a, const T* x, ProbeSums<T> y) {
  constexpr int rows = probe_rows_at_once<T>;
  Index i = 0;
  for (; i + rows <= a.view.rows; i += rows) add_probe_rows<rows>(a, i, x, y);
  for (; i < a.view.rows; ++i) add_probe_rows<1>(a, i, x, y);
}

template <class T>
constexpr ProbeKernels<T> table_of<ProbeKernels<T>>{add_probe_product<T>};

template <class T>
constexpr RunKernels<T> table_of<RunKernels<T>>{largest_in_run<T>, scale_run<T>, squares_of_run<T>, transpose<T>};

}  // namespace

VERLA_EXPORT_TABLES(ProbeKernels)
VERLA_EXPORT_TABLES(RunKernels)

}  // namespace verla::detail::cpu
