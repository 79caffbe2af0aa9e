// The kernel of VectorPass.
#pragma once

#include "qr/cpu/simd/gram.hpp"

namespace verla::detail::cpu {
namespace {

/// The sums of two groups fit the registers.
template <class T>
inline constexpr int group_cols = has_32_registers && !is_complex<T> ? most_group_cols : 2;

/// Where a pass has each of its sums: the products by columns, of which the last is with x, and then the way back.
template <int Taken, int Next>
struct PassSums {
  static constexpr int back = (Next + 1) * (Next + 2) / 2 - 1;
  static constexpr int count = back + Taken;

  VERLA_INLINE static constexpr int product(int i, int j) { return i + j * (j + 1) / 2; }
};

/// Adds to the totals, and returns the squares.
template <class T, int Taken, int Next>
__attribute__((noinline)) Lanes<T> pass_rows(const VectorPass<T> pass, Index first, Index end,
                                             InnerProduct<T>* totals) {
  using V = Lanes<T>;
  using Sums = PassSums<Taken, Next>;
  T steps[Taken + 1];
  VERLA_UNROLL for (int k = 0; k < Taken; ++k) steps[k] = pass.steps[k];
  InnerProduct<T> sums[Sums::count] = {};
  V squares{};
  const auto take = [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    const auto read = [&](const Columns<const T>& group, int k)
                          VERLA_INLINE_LAMBDA { return in_register(access.read(group.data + k * group.stride + row)); };
    V x = access.read(pass.x + row);
    V entries[most_group_cols + 1];
    VERLA_UNROLL for (int k = 0; k < Taken; ++k) entries[k] = read(pass.taken, k);
    Combination<T> missed{x, V{}};
    if constexpr (Taken > 0) {
      Combination<T> sum{x, V{}};
      VERLA_UNROLL for (int k = 0; k < Taken; ++k) sum.add(entries[k], steps[k]);
      x = sum.value();
      access.write(pass.x + row, x);
      missed.by_real -= x;  // a sum of its own, so that it is no copy of what is written
      VERLA_UNROLL for (int k = 0; k < Taken; ++k) {
        missed.add(entries[k], steps[k]);
        sums[Sums::back + k].add(entries[k], x);
      }
    }
    squares += missed.value() * missed.value();
    VERLA_UNROLL for (int j = 0; j <= Next; ++j) {
      entries[j] = j < Next ? read(pass.next, j) : x;
      VERLA_UNROLL for (int i = 0; i < Next; ++i) {
        if (i <= j) sums[Sums::product(i, j)].add(entries[i], entries[j]);
      }
    }
  };
  const auto fetch = [&](Index row) VERLA_INLINE_LAMBDA {
    row += slice_rows<T>;
    VERLA_UNROLL for (int k = 0; k < Taken; ++k) __builtin_prefetch(pass.taken.data + k * pass.taken.stride + row);
    VERLA_UNROLL for (int k = 0; k < Next; ++k) __builtin_prefetch(pass.next.data + k * pass.next.stride + row);
  };
  for_each_line<T>(first, end, fetch, take);
  VERLA_UNROLL for (int at = 0; at < Sums::count; ++at) totals[at] = totals[at] + sums[at];
  return squares;
}

template <class T, int Taken, int Next>
void pass_vector(const VectorPass<T>& pass) {
  using Sums = PassSums<Taken, Next>;
  constexpr Index run = 8 * slice_rows<T>;  // longer sums would lose digits
  InnerProduct<T> totals[Sums::count] = {};
  Lanes<T> squares{};
  for (Index first = 0; first < pass.next.rows; first += run)
    squares += pass_rows<T, Taken, Next>(pass, first, lesser(pass.next.rows, first + run), totals);
  for (int j = 0; j <= Next; ++j) {
    for (int i = 0; i <= j && i < Next; ++i) pass.products[i + j * Next] = totals[Sums::product(i, j)].value();
  }
  for (int k = 0; k < Taken; ++k) pass.back[k] = totals[Sums::back + k].value();
  *pass.squares = make_scalar<T>(sum_lanes(squares));
}

template <class T, int Width = group_cols<T>>
void take_vector_pass(const VectorPass<T>& pass) {
  if constexpr (Width > 1) {
    if ((pass.taken.cols > 0 ? pass.taken.cols : pass.next.cols) < Width) return take_vector_pass<T, Width - 1>(pass);
  }
  if (pass.taken.cols == 0) return pass_vector<T, 0, Width>(pass);
  pass.next.cols == 0 ? pass_vector<T, Width, 0>(pass) : pass_vector<T, Width, group_cols<T>>(pass);
}

}  // namespace
}  // namespace verla::detail::cpu
