// Kernels that hold whole rows in registers.
#pragma once

#include <type_traits>

#include "backends/cpu/simd/lanes.hpp"
#include "qr/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// Returns visit<Width>() for the least even width that holds the columns.
template <int Width = most_chunk_cols - 2, class Visit>
auto with_width(Index cols, Visit visit) {
  if constexpr (Width > 2) {
    if (cols <= Width - 2) return with_width<Width - 2>(cols, visit);
  }
  return visit.template operator()<Width>();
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
      stored = access.read(step.after + row);
      VERLA_UNROLL for (int k = 0; k < Width; ++k) change.add(entries[k], factors[k]);
    }
    const V after = scaled(stored);
    const V missed = before + change.value() - after;
    VERLA_UNROLL for (int k = 0; k < Width; ++k) back[k].add(entries[k], after);
    before_squares += before * before;
    missed_squares += missed * missed;
  };
  Index row = 0;
  for (; row + lanes<T> <= step.v.rows; row += lanes<T>) take(row, Whole{});
  if (row < step.v.rows) take(row, Partial<T>(step.v.rows - row));
  VERLA_UNROLL for (int k = 0; k < Width; ++k) {
    if (k < step.v.cols) step.back[k] = back[k].value();
  }
  return {sum_lanes(before_squares), sum_lanes(missed_squares)};
}

/// A triangle, column after column. With few registers a multiple serves one vector alone, so it is stored as a vector:
/// an instruction can then take it from memory.
template <class T>
struct Multiples {
  using Part = std::conditional_t<has_32_registers, Real<T>, Lanes<T>>;

  Part entries[most_chunk_cols * (most_chunk_cols + 1) / 2][parts<T>];

  Multiples(const SmallTriangle<T>* given, Index cols) {
    for (Index j = 0, at = 0; given != nullptr && j < cols + cols % 2; ++j) {
      for (Index i = 0; i <= j; ++i, ++at) {
        entries[at][0] = real_part(given->entries[i][j]) - Part{};
        if constexpr (is_complex<T>) entries[at][1] = imaginary_part(given->entries[i][j]) - Part{};
      }
    }
  }

  VERLA_INLINE const Part* operator()(int i, int j) const { return entries[i + j * (j + 1) / 2]; }
};

/// A few vectors of each column. If there is one column too few, the last stands in for it.
template <class T, int Width, int Vectors>
struct HeldRows {
  Lanes<T> x[Width][Vectors];

  template <class Access>
  VERLA_INLINE void read(const Columns<const T>& from, Index row, Access access) {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const T* const column = from.data + (j + 1 < Width ? j : from.cols - 1) * from.stride + row;
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v) x[j][v] = in_register(access.read(column + v * lanes<T>));
    }
  }

  VERLA_INLINE void write(const Columns<T>& to, Index row, auto access, auto change) const {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      if (j + 1 == Width && j == to.cols) break;
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v)
          access.write(to.data + j * to.stride + row + v * lanes<T>, change(x[j][v]));
    }
  }
  VERLA_INLINE void write(const Columns<T>& to, Index row, auto access) const {
    write(to, row, access, [](Lanes<T> same) VERLA_INLINE_LAMBDA { return same; });
  }

  VERLA_INLINE void add_column(int i, const auto* multiple, Lanes<T> (&sum)[Vectors]) const {
    VERLA_UNROLL for (int v = 0; v < Vectors; ++v) {
      sum[v] += x[i][v] * multiple[0];
      if constexpr (is_complex<T>) sum[v] += times_i(x[i][v]) * multiple[1];
    }
  }

  /// Adds the rows times column j of the triangle.
  VERLA_INLINE void add_product(const Multiples<T>& triangle, int j, Lanes<T> (&sum)[Vectors]) const {
    VERLA_UNROLL for (int i = 0; i <= j; ++i) add_column(i, triangle(i, j), sum);
  }
};

/// Calls take(rows, first, access) to cover so many rows.
template <class T, int Width, class Take>
VERLA_INLINE void for_each_held(Index rows, Take take) {
  constexpr int vectors = (Width + 1 + parts<T>)*2 < (has_32_registers ? 32 : 16) ? 2 : 1;  // which share each multiple
  Index row = 0;
  for (; row + vectors * lanes<T> <= rows; row += vectors * lanes<T>) take(HeldRows<T, Width, vectors>{}, row, Whole{});
  for (; row < rows; row += lanes<T>) take(HeldRows<T, Width, 1>{}, row, Partial<T>(lesser(lanes<T>, rows - row)));
}

/// Writes the input, scaled as a whole, to `copy`, and the base times `mixing` to `to`. Each of the three may be null.
template <class T, int Width>
__attribute__((noinline)) void make_rows(const BaseRows<T> base, const Multiples<T>& losses, const Multiples<T>* mixing,
                                         const Columns<T> copy, const Columns<T> to) {
  const auto take = [&]<int Vectors>(HeldRows<T, Width, Vectors> held, Index row, auto access) VERLA_INLINE_LAMBDA {
    held.read(base.a, row, access);
    if (base.scalings != nullptr) {
      if (copy.data != nullptr)
        held.write(copy, row, access,
                   [&](Lanes<T> x) VERLA_INLINE_LAMBDA { return base.scalings[base.a.cols].apply(x); });
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        for (Lanes<T>& x : held.x[j]) x = base.scalings[j].apply(x);
      }
    } else if (copy.data != nullptr) {
      held.write(copy, row, access);
    }
    if (to.data == nullptr) return;
    VERLA_UNROLL for (int i = 0; i + 1 < Width; ++i) {
      if (i >= base.lost) break;
      VERLA_UNROLL for (int j = i + 1; j < Width; ++j) held.add_column(i, losses(i, j), held.x[j]);
    }
    if (mixing != nullptr) {
      VERLA_UNROLL for (int j = Width - 1; j >= 0; --j) {
        Lanes<T> sum[Vectors] = {};
        held.add_product(*mixing, j, sum);
        VERLA_UNROLL for (int v = 0; v < Vectors; ++v) held.x[j][v] = sum[v];
      }
    }
    held.write(to, row, access);
  };
  for_each_held<T, Width>(base.a.rows, take);
}

/// Adds the squares of `before`, and those of before + v·steps.
template <class T, int Width>
__attribute__((noinline)) void measure_rows(const Columns<T> before, const Columns<const T> v,
                                            const Multiples<T>& steps, StepSquares<Real<T>>& total) {
  StepSquares<Lanes<T>> squares{};
  const auto take = [&]<int Vectors>(HeldRows<T, Width, Vectors> held, Index row, auto access) VERLA_INLINE_LAMBDA {
    held.read(v, row, access);
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      if (j + 1 == Width && j == v.cols) break;
      Lanes<T> missed[Vectors];
      VERLA_UNROLL for (int k = 0; k < Vectors; ++k) missed[k] =
          access.read(before.data + j * before.stride + row + k * lanes<T>);
      for (const Lanes<T>& x : missed) squares.before += x * x;
      held.add_product(steps, j, missed);
      for (const Lanes<T>& x : missed) squares.missed += x * x;
    }
  };
  for_each_held<T, Width>(v.rows, take);
  total.before += sum_lanes(squares.before);
  total.missed += sum_lanes(squares.missed);
}

}  // namespace
}  // namespace verla::detail::cpu
