// For code that solves a small matrix in each lane of its numbers: a GPU's thread has one lane, and a CPU's a vector.
#pragma once

#include <utility>

#include "numerics/lanewise.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// Up to this order such code is unrolled, and keeps its matrices in registers.
inline constexpr int max_unrolled_order = 4;

/// The loops over a matrix of order n, from 2 to Capacity. If they are unrolled, n is Capacity.
template <int Capacity>
class LaneLoops {
 public:
  static constexpr bool unrolled = Capacity <= max_unrolled_order;
  /// So that the entries of a row do not crowd into a few sets of the cache.
  static constexpr int stride = unrolled ? Capacity : Capacity + 1;

  VERLA_INLINE explicit LaneLoops(Index order) : order_(static_cast<int>(order)) {}

  [[nodiscard]] VERLA_INLINE int n() const {
    if (order_ < 2) __builtin_unreachable();
    return unrolled ? Capacity : order_;
  }

  /// Calls visit(i) for first..end − 1.
  template <class Visit>
  VERLA_INLINE static void each(int first, int end, Visit visit) {
    if constexpr (unrolled) {
      each_of(first, end, visit, std::make_integer_sequence<int, Capacity>{});
    } else {
      for (int i = first; i < end; ++i) visit(i);
    }
  }

  template <class Visit>
  VERLA_INLINE void each(Visit visit) const {
    each(0, n(), visit);
  }

  template <class Visit>
  VERLA_INLINE void each_backwards(Visit visit) const {
    each(0, n(), [&](int i) { visit(n() - 1 - i); });
  }

 private:
  template <class Visit, int... I>
  VERLA_INLINE static void each_of(int first, int end, Visit visit, std::integer_sequence<int, I...> /*all*/) {
    ((first <= I && I < end ? visit(I) : void()), ...);
  }

  int order_;
};

/// The members of a batch that the lanes of T hold. Spare lanes repeat the last, and write nothing.
template <class T>
class LaneMembers {
 public:
  using V = Real<T>;
  using Entry = LaneScalar<T>;

  VERLA_INLINE LaneMembers(Index first, Index count) : first_(first), count_(static_cast<int>(count)) {}

  template <class E>
  VERLA_INLINE static E& at(const MatrixView<E>& a, Index b, int i, int j) {
    return a.data[b * a.batch_stride + i * a.row_stride + j * a.col_stride];
  }

  [[nodiscard]] VERLA_INLINE T load(const MatrixView<const Entry>& a, int i, int j) const {
    return from_lanes<T>([&](int lane) { return at(a, first_ + lesser(lane, count_ - 1), i, j); });
  }

  /// The others are left to a route that takes more care.
  template <class Mask>
  VERLA_INLINE void keep_if(Mask wanted) {
    kept_ = choose(wanted, kept_, V{});
  }

  /// Calls visit(lane, member).
  template <class Visit>
  VERLA_INLINE void for_each_kept(Visit visit) const {
    for (int lane = 0; lane < lesser(count_, lane_count<T>); ++lane) {
      if (in_lane(kept_, lane) != 0) visit(lane, first_ + lane);
    }
  }

 private:
  Index first_;
  int count_;
  V kept_ = in_all_lanes<V>(1);
};

}  // namespace verla::detail
