// Fills the table of qr/cpu/simd.hpp, once for each instruction set.
#include "qr/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "qr/cpu/simd/gram.hpp"
#include "qr/cpu/simd/rows.hpp"
#include "qr/cpu/simd/vector.hpp"

namespace verla::detail::cpu {
namespace {

/// Room for the rows that are in the L1 cache.
template <class T>
struct alignas(cache_line_bytes) SliceRoom {
  static constexpr Index stride = slice_rows<T> + line_entries<T>;

  T entries[stride * most_chunk_cols];
};

template <class T>
Columns<T> slice_of(const Columns<T>& x, Index first) {
  return {x.data + first, lesser(slice_rows<T>, x.rows - first), x.cols, x.stride};
}

template <class T>
ChunkColumns<T> listed(const T* data, Index cols, Index stride) {
  ChunkColumns<T> all{{}, 0, cols};
  for (Index j = 0; j < cols; ++j) all.data[j] = data + j * stride;
  return all;
}

template <class T>
void make_slice(BaseRows<T> base, Index first, const Multiples<T>& losses, const Multiples<T>* mixing,
                const Columns<T>& copy, const Columns<T>& to) {
  base.a = slice_of(base.a, first);
  with_width(base.a.cols, [&]<int Width>() { make_rows<T, Width>(base, losses, mixing, copy, to); });
}

template <class T>
void gram_of_base(const BaseRows<T>& base, const Columns<T>& products) {
  const Columns<const T>& a = base.a;
  if (base.scalings == nullptr && base.lost == 0) {
    ChunkColumns<T> given = listed(a.data + (a.cols - products.cols) * a.stride, products.cols, a.stride);
    given.rows = a.rows;
    return gram_of_chunk(given, products);
  }
  const Multiples<T> losses(base.losses, a.cols);
  SliceRoom<T> made;
  GramTiles<T> tiles(listed(made.entries + (a.cols - products.cols) * made.stride, products.cols, made.stride),
                     listed(a.data, a.cols, a.stride), products);
  for (Index first = 0; first < a.rows; first += slice_rows<T>) {
    make_slice<T>(base, first, losses, nullptr, {}, {made.entries, slice_rows<T>, a.cols, made.stride});
    tiles.add(0, slice_of(a, first).rows, first + slice_rows<T>);
  }
  tiles.finish();
}

template <class T>
void take_tails(const TailRows<T>& tails) {
  const Columns<T>& v = tails.v;
  const Multiples<T> losses(tails.base.losses, v.cols);
  const Multiples<T> mixing(tails.mixing, v.cols);
  const auto written = [&](Index first) { return tails.mixing != nullptr ? slice_of(v, first) : Columns<T>{}; };
  if (tails.steps == nullptr) {
    for (Index first = 0; first < v.rows; first += slice_rows<T>)
      make_slice<T>(tails.base, first, losses, &mixing, {}, written(first));
    return;
  }
  const Multiples<T> steps(tails.steps, v.cols);
  SliceRoom<T> room;
  const Columns<T> before{room.entries, slice_rows<T>, v.cols, room.stride};
  const ChunkColumns<T> columns = listed(v.data, v.cols, v.stride);
  GramTiles<T> tiles(columns, columns, {tails.gram, v.cols, v.cols, v.cols});
  StepSquares<Real<T>> squares{};
  for (Index first = 0; first < v.rows; first += slice_rows<T>) {
    make_slice(tails.base, first, losses, &mixing, before, written(first));
    const auto stored = slice_of<const T>({v.data, v.rows, v.cols, v.stride}, first);
    with_width(v.cols, [&]<int Width>() { measure_rows<T, Width>(before, stored, steps, squares); });
    tiles.add(first, first + stored.rows, slice_rows<T>);
  }
  tiles.finish();
  tails.squares[0] = make_scalar<T>(squares.before);
  tails.squares[1] = make_scalar<T>(squares.missed);
}

template <class T>
StepSquares<Real<T>> step_column(const ColumnStep<T>& step) {
  return with_width(step.v.cols, [&]<int Width>() { return take_step<T, Width>(step); });
}

template <class T>
constexpr ThinKernels<T> table_of<ThinKernels<T>>{gram_of_chunk<T>, gram_of_base<T>,     take_tails<T>,
                                                  step_column<T>,   take_vector_pass<T>, group_cols<T>};

}  // namespace

VERLA_EXPORT_TABLES(ThinKernels)

}  // namespace verla::detail::cpu
