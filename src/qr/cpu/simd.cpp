// Fills the table of qr/cpu/simd.hpp, once for each instruction set.
#include "qr/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"

namespace verla::detail::cpu {
namespace {

/// A few columns times a few others, which are the same ones if the tile is on the diagonal.
template <class T>
struct GramTile {
  static constexpr int order = has_32_registers && !is_complex<T> ? 4 : 2;
  static constexpr int size = order * order;

  /// Rows that all tiles take before any goes on.
  static constexpr Index height = 1024 / sizeof(T);

  InnerProduct<T> totals[size];
  const T* above[order];
  const T* beside[order];
  const T* fetched[2];
  Index top;
  Index left;
  void (*add)(GramTile& tile, Index first, Index end);
};

template <class T, bool OnDiagonal, int Width>
void add_to_tile(GramTile<T>& tile, Index first, Index end) {
  constexpr int order = GramTile<T>::order;
  InnerProduct<T> sums[Width * order] = {};
  const auto add = [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    VERLA_UNROLL for (const T* column : tile.fetched) __builtin_prefetch(column + row + tile.height);
    Lanes<T> entries[order];
    VERLA_UNROLL for (int i = 0; i < (OnDiagonal ? Width : order); ++i) entries[i] =
        in_register(access.read(tile.above[i] + row));
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const Lanes<T> other = OnDiagonal ? entries[j] : in_register(access.read(tile.beside[j] + row));
      VERLA_UNROLL for (int i = 0; i < (OnDiagonal ? j + 1 : order); ++i) sums[i + j * order].add(entries[i], other);
    }
  };
  for (; first + lanes<T> <= end; first += lanes<T>) add(first, Whole{});
  if (first < end) add(first, Partial<T>(end - first));
  VERLA_UNROLL for (int at = 0; at < Width * order; ++at) {
    if (OnDiagonal && at % order > at / order) continue;
    tile.totals[at].real += sums[at].real;
    if constexpr (is_complex<T>) tile.totals[at].minus_imaginary += sums[at].minus_imaginary;
  }
}

template <class T, int Width = GramTile<T>::order>
auto adder_for(bool on_diagonal, Index width) -> decltype(GramTile<T>::add) {
  if constexpr (Width > 1) {
    if (width < Width) return adder_for<T, Width - 1>(on_diagonal, width);
  }
  return on_diagonal ? add_to_tile<T, true, Width> : add_to_tile<T, false, Width>;
}

template <class T>
void gram_of_chunk(const ChunkColumns<T>& x, const Columns<T>& products) {
  using Tile = GramTile<T>;
  constexpr Index side = divide_up(most_chunk_cols, Tile::order);
  const auto column = [&](Index j) { return x.data[lesser(j, x.count - 1)]; };
  Tile tiles[side * (side + 1) / 2];
  Index count = 0;
  for (Index left = 0; left < x.count; left += Tile::order) {
    for (Index top = 0; top <= left && top < products.rows; top += Tile::order, ++count) {
      Tile& tile = tiles[count];
      VERLA_UNROLL for (InnerProduct<T>& total : tile.totals) {
        total.real = Lanes<T>{};
        if constexpr (is_complex<T>) total.minus_imaginary = Lanes<T>{};
      }
      tile.fetched[0] = column(2 * count);
      tile.fetched[1] = column(2 * count + 1);
      tile.top = top;
      tile.left = left;
      tile.add = adder_for<T>(top == left, x.count - left);
      for (int k = 0; k < Tile::order; ++k) {
        tile.above[k] = column(top + k);
        tile.beside[k] = column(left + k);
      }
    }
  }
  for (Index first = 0; first < x.rows; first += Tile::height) {
    for (Tile* tile = tiles; tile < tiles + count; ++tile)
      tile->add(*tile, first, lesser(x.rows, first + Tile::height));
  }
  for (const Tile* tile = tiles; tile < tiles + count; ++tile) {
    T values[greater<Index>(Tile::size, lanes<T>)];
    VERLA_UNROLL for (int at = 0; at < Tile::size; at += lanes<T>)
        store(values + at, values_of<lesser<Index>(Tile::size, lanes<T>)>(tile->totals + at));
    for (Index j = tile->left; j < lesser(tile->left + Tile::order, x.count); ++j) {
      for (Index i = tile->top; i < lesser(tile->top + Tile::order, products.rows); ++i)
        products.data[i + j * products.stride] = values[i - tile->top + (j - tile->left) * Tile::order];
    }
  }
}

/// A row of v stays in registers from the step to its measurement. If v lacks a column, its last takes no step there.
template <class T, int Width>
__attribute__((noinline)) StepSquares<Real<T>> take_step(const ColumnStep<T> step) {
  using V = Lanes<T>;
  const V ones = broadcast(Real<T>{1});
  const V signs = is_complex<T> && step.conjugated ? conjugate_pairs(ones) : ones;
  const V units = signs * step.scaling.unit();
  const auto scaled = [&](V x) VERLA_INLINE_LAMBDA { return step.scaling.apply(is_complex<T> ? x * signs : x); };
  const Index last = (step.v.cols - 1) * step.v.stride;
  T factors[Width];
  VERLA_UNROLL for (int k = 0; k < Width; ++k) factors[k] = k < step.v.cols ? step.steps[k] : T{};
  V before_squares{};
  V missed_squares{};
  InnerProduct<T> back[Width] = {};
  const auto take = [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    const V before = scaled(access.read(step.before + row));
    V entries[Width];
    VERLA_UNROLL for (int k = 0; k < Width; ++k) entries[k] =
        in_register(access.read(step.v.data + (k + 1 < Width ? k * step.v.stride : last) + row));
    Combination<T> change{};  // a sum of its own, so that it is no copy of what is written
    V stored{};
    if (step.writes) {
      Combination<T> sum{before, V{}};
      VERLA_UNROLL for (int k = 0; k < Width; ++k) {
        sum.add(entries[k], factors[k]);
        change.add(entries[k], factors[k]);
      }
      stored = sum.value() * units;
      access.write(step.after + row, stored);
    } else {
      if (step.after != nullptr) stored = access.read(step.after + row);
      VERLA_UNROLL for (int k = 0; k < Width; ++k) change.add(entries[k], factors[k]);
    }
    V missed = before + change.value();
    if (step.after != nullptr) {
      const V after = scaled(stored);
      missed -= after;
      VERLA_UNROLL for (int k = 0; k < Width; ++k) back[k].add(entries[k], after);
    }
    before_squares += before * before;
    missed_squares += missed * missed;
  };
  Index row = 0;
  for (; row + lanes<T> <= step.v.rows; row += lanes<T>) take(row, Whole{});
  if (row < step.v.rows) take(row, Partial<T>(step.v.rows - row));
  VERLA_UNROLL for (int k = 0; k < Width; ++k) {
    if (step.after != nullptr && k < step.v.cols) step.back[k] = back[k].value();
  }
  return {sum_lanes(before_squares), sum_lanes(missed_squares)};
}

template <class T, int Width>
__attribute__((noinline)) void take_sweep(const ColumnSweep<T> sweep) {
  const Index last = sweep.from.cols - 1;
  const auto take = [&]<int Vectors>(Index row, auto access) VERLA_INLINE_LAMBDA {
    Lanes<T> x[Width][Vectors];
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const Index col = j + 1 < Width ? j : last;
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v) {
        const T* const from = sweep.from.data + col * sweep.from.stride + row + v * lanes<T>;
        x[j][v] = sweep.scalings[col].apply(access.read(from));
      }
    }
    VERLA_UNROLL for (int i = 0; i + 1 < Width; ++i) {
      if (i >= sweep.count) break;
      VERLA_UNROLL for (int j = i + 1; j < Width; ++j) {
        const T multiple = sweep.multiples[i * most_chunk_cols + j];
        VERLA_UNROLL for (int v = 0; v < Vectors; ++v) {
          x[j][v] += x[i][v] * real_part(multiple);
          if constexpr (is_complex<T>) x[j][v] += times_i(x[i][v]) * imaginary_part(multiple);
        }
      }
    }
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      if (j + 1 == Width && j != last) break;
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v)
          access.write(sweep.to.data + j * sweep.to.stride + row + v * lanes<T>, x[j][v]);
    }
  };
  constexpr int vectors = (Width + parts<T>)*2 < (has_32_registers ? 32 : 16) ? 2 : 1;  // which share each multiple
  Index row = 0;
  for (; row + vectors * lanes<T> <= sweep.from.rows; row += vectors * lanes<T>)
    take.template operator()<vectors>(row, Whole{});
  for (; row < sweep.from.rows; row += lanes<T>)
    take.template operator()<1>(row, Partial<T>(lesser(lanes<T>, sweep.from.rows - row)));
}

/// Returns visit<Width>() for the least even width that holds the columns.
template <int Width = most_chunk_cols - 2, class Visit>
auto with_width(Index cols, Visit visit) {
  if constexpr (Width > 2) {
    if (cols <= Width - 2) return with_width<Width - 2>(cols, visit);
  }
  return visit.template operator()<Width>();
}

template <class T>
void sweep_columns(const ColumnSweep<T>& sweep) {
  with_width(sweep.from.cols, [&]<int Width>() { take_sweep<T, Width>(sweep); });
}

template <class T>
StepSquares<Real<T>> step_column(const ColumnStep<T>& step) {
  return with_width(step.v.cols, [&]<int Width>() { return take_step<T, Width>(step); });
}

template <class T>
constexpr ThinKernels<T> table_of<ThinKernels<T>>{gram_of_chunk<T>, sweep_columns<T>, step_column<T>};

}  // namespace

VERLA_EXPORT_TABLES(ThinKernels)

}  // namespace verla::detail::cpu
