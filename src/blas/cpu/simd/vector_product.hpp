// Matrix-vector products. All three walk down a group of columns at once, so that x and y are loaded once a group.
#pragma once

#include "backends/cpu/simd/lanes.hpp"

namespace verla::detail::cpu {
namespace {

/// Each real part of a column takes one register for its factor and one for its sum.
template <class T>
inline constexpr int group_width = (has_32_registers ? 8 : 4) / parts<T>;

/// The operands of y += G·factors and dots += Gᴴ·x, for a group G of columns.
template <class T>
struct GroupProducts {
  const T* factors;
  T* y;
  const T* x;
  T* dots;
};

enum class Wanted : std::uint8_t { product, adjoint, both };

/// Reads columns column..column + Width − 1 once, from row `first` down.
template <int Width, Wanted What, class T>
VERLA_INLINE void sweep(const Columns<const T> a, Index first, Index column, const GroupProducts<T> operands) {
  const T* group = a.data + column * a.stride;
  T factors[Width] = {};
  InnerProduct<T> dots[Width] = {};
  if constexpr (What != Wanted::adjoint) {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) factors[j] = operands.factors[j];
  }
  for_each_vector<T>(first, a.rows, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    Combination<T> y{};
    Lanes<T> x{};
    if constexpr (What != Wanted::adjoint) y.by_real = access.read(operands.y + i);
    if constexpr (What != Wanted::product) x = access.read(operands.x + i);
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const Lanes<T> entries = access.read(group + j * a.stride + i);
      if constexpr (What != Wanted::adjoint) y.add(entries, factors[j]);
      if constexpr (What != Wanted::product) dots[j].add(entries, x);
    }
    if constexpr (What != Wanted::adjoint) access.write(operands.y + i, y.value());
  });
  if constexpr (What != Wanted::product) {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) operands.dots[j] += dots[j].value();
  }
}

/// Calls visit<Width>(j) for groups that cover columns first..end − 1.
template <class T, class Visit>
VERLA_INLINE void for_each_group(Index first, Index end, Visit visit) {
  Index j = first;
  for (; j + group_width<T> <= end; j += group_width<T>) visit.template operator()<group_width<T>>(j);
  for (; j < end; ++j) visit.template operator()<1>(j);
}

template <class T>
void add_matrix_vector_product(const Columns<const T>& a, const T* x, T* y) {
  for_each_group<T>(0, a.cols, [&]<int Width>(Index j) {
    sweep<Width, Wanted::product>(a, 0, j, GroupProducts<T>{x + j, y, nullptr, nullptr});
  });
}

template <class T>
void adjoint_product(const Columns<const T>& a, const T* x, T* y) {
  for (Index j = 0; j < a.cols; ++j) y[j] = T{};
  for_each_group<T>(0, a.cols, [&]<int Width>(Index j) {
    sweep<Width, Wanted::adjoint>(a, 0, j, GroupProducts<T>{nullptr, nullptr, x, y + j});
  });
}

/// y += H·x for the small Hermitian block whose lower triangle starts at `corner`.
template <int Width, class T>
VERLA_INLINE void add_diagonal_block(const T* corner, Index stride, const T* x, T* y) {
  T sums[Width];
  VERLA_UNROLL for (int j = 0; j < Width; ++j) sums[j] = y[j] + real_part(corner[j + j * stride]) * x[j];
  VERLA_UNROLL for (int j = 0; j < Width; ++j) {
    VERLA_UNROLL for (int i = j + 1; i < Width; ++i) {
      sums[i] = add_product(sums[i], corner[i + j * stride], x[j]);
      sums[j] = add_product(sums[j], conjugate(corner[i + j * stride]), x[i]);
    }
  }
  VERLA_UNROLL for (int j = 0; j < Width; ++j) y[j] = sums[j];
}

template <class T>
void add_hermitian_product(const Columns<const T>& a, Index first, Index end, const T* x, T* y) {
  const auto add_group = [&]<int Width>(Index j) {
    add_diagonal_block<Width>(a.data + j + j * a.stride, a.stride, x + j, y + j);
    sweep<Width, Wanted::both>(a, j + Width, j, GroupProducts<T>{x + j, y, x, y + j});
  };
  for_each_group<T>(first, end, add_group);
}

}  // namespace
}  // namespace verla::detail::cpu
