// Fills the table of qr/cpu/simd.hpp, once for each instruction set.
#include "qr/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"

namespace verla::detail::cpu {
namespace {

/// Fetches `Count` columns, of which those that are lacking repeat the last.
template <class T, int Count>
struct Fetcher {
  const T* columns[Count];

  VERLA_INLINE Fetcher(const ChunkColumns<T>& ahead, Index first) {
    VERLA_UNROLL for (int k = 0; k < Count; ++k) columns[k] = ahead.data[lesser(first + k, ahead.count - 1)];
  }

  VERLA_INLINE void fetch(Index row) const {
    VERLA_UNROLL for (int k = 0; k < Count; ++k)
        __builtin_prefetch(columns[k] + row + thin_chunk_bytes / sizeof(T), 0, 2);
  }
};

template <class T>
inline constexpr int gram_tile_order = has_32_registers && !is_complex<T> ? 4 : 2;

/// Columns that x lacks repeat its last one, and are never written.
template <bool OnDiagonal, class T>
VERLA_INLINE void gram_tile(const ChunkColumns<T> x, Index top, Index left, const Fetcher<T, 2> ahead,
                            const Columns<T> to) {
  constexpr int order = gram_tile_order<T>;
  const T* above[order];
  const T* beside[order];
  VERLA_UNROLL for (int k = 0; k < order; ++k) {
    above[k] = x.data[lesser(top + k, x.count - 1)];
    beside[k] = x.data[lesser(left + k, x.count - 1)];
  }
  InnerProduct<T> sums[order * order] = {};
  for_each_vector<T>(0, x.rows, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    ahead.fetch(row);
    Lanes<T> entries[order];
    VERLA_UNROLL for (int i = 0; i < order; ++i) entries[i] = in_register(access.read(above[i] + row));
    VERLA_UNROLL for (int j = 0; j < order; ++j) {
      const Lanes<T> other = OnDiagonal ? entries[j] : in_register(access.read(beside[j] + row));
      VERLA_UNROLL for (int i = 0; i < (OnDiagonal ? j + 1 : order); ++i) sums[i + j * order].add(entries[i], other);
    }
  });
  T totals[greater<Index>(order * order, lanes<T>)];
  VERLA_UNROLL for (int at = 0; at < order * order; at += lanes<T>)
      store(totals + at, values_of<lesser<Index>(order * order, lanes<T>)>(sums + at));
  VERLA_UNROLL for (int at = 0; at < order * order; ++at) {
    const Index i = top + at % order;
    const Index j = left + at / order;
    if (i < to.rows && j < x.count) to.data[i + j * to.stride] = totals[at];
  }
}

template <class T>
void gram_of_chunk(const ChunkColumns<T>& x, const ChunkColumns<T>& ahead, const Columns<T>& products) {
  Index fetched = 0;
  for (Index left = 0; left < x.count; left += gram_tile_order<T>) {
    for (Index top = 0; top < left; top += gram_tile_order<T>, fetched += 2)
      gram_tile<false>(x, top, left, {ahead, fetched}, products);
    gram_tile<true>(x, left, left, {ahead, fetched}, products);
    fetched += 2;
  }
}

template <int Width, bool Projects, class T>
VERLA_INLINE void step_by_group(const Columns<const T> v, const T* steps, const T* from, T* y, const T* x, T* dots,
                                const Fetcher<T, (Width + 1) / 2> ahead) {
  T factors[Width];
  InnerProduct<T> sums[Width] = {};
  VERLA_UNROLL for (int k = 0; k < Width; ++k) factors[k] = steps[k];
  for_each_vector<T>(0, v.rows, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    ahead.fetch(row);
    Combination<T> sum{access.read(from + row), Lanes<T>{}};
    const Lanes<T> other = Projects ? access.read(x + row) : Lanes<T>{};
    VERLA_UNROLL for (int k = 0; k < Width; ++k) {
      const Lanes<T> entries = in_register(access.read(v.data + k * v.stride + row));
      sum.add(entries, factors[k]);
      if constexpr (Projects) sums[k].add(entries, other);
    }
    access.write(y + row, sum.value());
  });
  VERLA_UNROLL for (int k = 0; k < (Projects ? Width : 0); ++k) dots[k] = sums[k].value();
}

template <class T, int Width = (has_32_registers ? 8 : 4) / parts<T>>
void step_columns(const Columns<const T>& v, Index first, const T* steps, const T* from, T* y, const T* x, T* dots,
                  const ChunkColumns<T>& ahead) {
  for (; first + Width <= v.cols; first += Width, from = y) {
    const Columns<const T> group{v.data + first * v.stride, v.rows, Width, v.stride};
    if (x != nullptr) {
      step_by_group<Width, true>(group, steps + first, from, y, x, dots + first, {ahead, first / 2});
    } else {
      step_by_group<Width, false>(group, steps + first, from, y, x, dots, {ahead, first / 2});
    }
  }
  if constexpr (Width > 1) step_columns<T, Width / 2>(v, first, steps, from, y, x, dots, ahead);
}

template <class T>
void step_chunk(const Columns<const T>& v, const T* steps, const T* from, T* y, const T* x, T* dots,
                const ChunkColumns<T>& ahead) {
  step_columns(v, 0, steps, from, y, x, dots, ahead);
}

template <class T>
constexpr ThinKernels<T> table_of<ThinKernels<T>>{gram_of_chunk<T>, step_chunk<T>};

}  // namespace

VERLA_EXPORT_TABLES(ThinKernels)

}  // namespace verla::detail::cpu
