// Applies a reflector to small matrices, one in each lane.
#include "householder/cpu/simd.hpp"
#include "backends/cpu/simd/slices.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "householder/cpu/simd/columns.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void reflect_bundles(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& columns) {
  using S = Slice<T>;
  const Columns<Bundle<T>> c = columns;
  for_each_slice_group<T>(c.cols, [&]<int Width>(Index first, Index lane) {
    Bundle<T>* group = c.data + first * c.stride;
    S heads[Width];
    S steps[Width];
    VERLA_UNROLL for (int j = 0; j < Width; ++j) steps[j] = heads[j] = S::read(group[j * c.stride], lane);
    for (Index i = 1; i < c.rows; ++i) {
      const S entry = S::read(v[i], lane).conjugated();
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        steps[j] = steps[j].plus(entry, S::read(group[i + j * c.stride], lane));
      }
    }
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      steps[j] = S{}.plus(-S::read(tau, lane), steps[j]);
      S{heads[j].re + steps[j].re, heads[j].im + steps[j].im}.write(group[j * c.stride], lane);
    }
    for (Index i = 1; i < c.rows; ++i) {
      const S entry = S::read(v[i], lane);
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        S::read(group[i + j * c.stride], lane).plus(entry, steps[j]).write(group[i + j * c.stride], lane);
      }
    }
  });
}

template <class T>
constexpr ReflectorKernels<T> table_of<ReflectorKernels<T>>{reflect_bundles<T>};

template <class T>
constexpr PivotKernels<T> table_of<PivotKernels<T>>{project_columns<T>, reflect_some_columns<T>};

}  // namespace

VERLA_EXPORT_TABLES(ReflectorKernels)
VERLA_EXPORT_TABLES(PivotKernels)

}  // namespace verla::detail::cpu
