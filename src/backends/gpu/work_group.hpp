// The work-group layer that every kernel is written over, and what can be built from it alone.
//
// The build names a runtime's implementation in VERLA_WORK_GROUP_LAYER. It defines, in verla::detail::gpu:
//
//   VERLA_DEVICE, VERLA_UNROLL   mark a device function, and a loop that must be unrolled to keep arrays in registers
//   VERLA_ROLLED                 marks a loop that must not be
//   Group                        index() among the groups and thread() within one; sync() and sync_warp(), which also
//                                order memory; shuffle(value, lane), ballot(flag), reduce<Width>(value, op), and
//                                greatest(value) of a warp's unsigned integers; copy_ahead(to, from) of 16 aligned
//                                bytes from global to shared memory, which have arrived after this thread's
//                                await_copies()
//   max_group_threads            the most that a group may have on any device of the runtime. A Tuning has this one's
//   atomic_max, atomic_add       on unsigned integers in global or shared memory
//   take_ticket(counter)         adds one, atomically, and returns what was there
//   publish(flag, n), await(flag, n)   a count in global memory: what was written before the first is seen after the
//                                second, which returns the count once it is at least n
//   post(word, value), peek(word)   write and read 64 bits of global memory whole, and order nothing else
//   has_tile_product, tile_product     whether the hardware does add_tile_product of tile_product.hpp, and that
//   load_once, prefetch          read what no thread writes, and keep it out of the cache; ask for what is needed soon
//   lowest_bit, highest_bit      the index of such a set bit of a mask; count_bits, their number
//   launch(stream, groups, k)    runs k(group, shared) on `groups` groups of K::threads, each with its own K::Shared
//   launch(stream, groups, size, k)   the same for a GroupSize of at most K::threads; k gets the shared bytes
//   launch_together(stream, groups, size, k)   the same, but all groups run at once, so any may wait for any other
//   try_clusters(stream, groups, cluster_groups, size, k)   the same, but only so many neighbours run at once. It
//                                returns false, and launches nothing, if the device has no such clusters
//   sync_cluster(group)          a barrier of all in a cluster, which is slow
//   post_in_cluster(word, rank, value), peek_in_cluster(word)   as post, to the same place in the shared memory of a
//                                group of the cluster that has started; and as peek, in one's own
//
// K::resident_groups, if there is one, asks for so few registers that this many groups share a multiprocessor.
// K::ignores_warps, if true, says that it uses no collective of a warp, and so runs on a device with other sizes.
//
// A warp is 32 consecutive threads. All of a warp must reach each of its collectives, and all of a group each sync().
// Groups run in any order, perhaps one at a time, so one may await only what a group that has started will publish.
// Shared memory starts as junk.
#pragma once

#include "numerics/scalar.hpp"
#include "runtime/stream.hpp"
#include "verla/view.hpp"

namespace verla::detail::gpu {

/// Every GPU gives a group this much. A launch with a GroupSize may take up to the Tuning's group_bytes.
inline constexpr int max_shared_bytes = 48 << 10;

/// Zero leaves it to the compiler.
template <class Kernel>
constexpr int resident_groups_of() {
  if constexpr (requires { Kernel::resident_groups; }) {
    return Kernel::resident_groups;
  } else {
    return 0;
  }
}

struct GroupSize {
  int threads;
  int shared_bytes;
};

}  // namespace verla::detail::gpu

#include VERLA_WORK_GROUP_LAYER

namespace verla::detail::gpu {

struct NoShared {};

struct Plus {
  template <class T>
  VERLA_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Times {
  template <class T>
  VERLA_DEVICE T operator()(T a, T b) const {
    return a * b;
  }
};

struct GreaterMagnitude {
  template <class R>
  VERLA_DEVICE R operator()(R a, R b) const {
    return greater_magnitude(a, b);
  }
};

VERLA_DEVICE int lane_of(const Group& group) { return group.thread() % warp_size; }
VERLA_DEVICE int warp_of(const Group& group) { return group.thread() / warp_size; }

template <class T>
VERLA_DEVICE T warp_sum(const Group& group, T value) {
  return group.reduce<warp_size>(value, Plus{});
}

/// The warp's sums of eight values, for a third of the shuffles that eight warp_sums take. Lane l gets sum l / 4.
template <class T>
VERLA_DEVICE T warp_sums(const Group& group, const T (&values)[8]) {
  T sums[8];
  VERLA_UNROLL
  for (int k = 0; k < 8; ++k) sums[k] = values[k];
  VERLA_UNROLL
  for (int half = 4; half > 0; half /= 2) {
    const bool upper = (lane_of(group) & 4 * half) != 0;
    VERLA_UNROLL
    for (int k = 0; k < half; ++k) {
      sums[k] = (upper ? sums[k + half] : sums[k]) +
                group.shuffle(upper ? sums[k] : sums[k + half], lane_of(group) ^ 4 * half);
    }
  }
  return group.reduce<4>(sums[0], Plus{});
}

/// `Width` neighbouring lanes that work on one problem, while the rest of their warp works on others.
template <int Width>
class Team {
 public:
  VERLA_DEVICE explicit Team(const Group& group) : group_(group), base_(lane_of(group) / Width * Width) {}

  [[nodiscard]] VERLA_DEVICE int lane() const { return group_.thread() % Width; }
  VERLA_DEVICE void sync() const { group_.sync_warp(); }

  template <class T>
  [[nodiscard]] VERLA_DEVICE T from(int lane, T value) const {
    return group_.shuffle(value, base_ + lane % Width);
  }

  template <class T, class Op = Plus>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op = {}) const {
    return group_.template reduce<Width>(value, op);
  }

  [[nodiscard]] VERLA_DEVICE unsigned greatest(unsigned value) const {
    if constexpr (Width == warp_size)
      return group_.greatest(value);
    else
      return reduce(value, [](unsigned a, unsigned b) { return greater(a, b); });
  }

  /// Bit i is the flag of this team's lane i.
  [[nodiscard]] VERLA_DEVICE unsigned ballot(bool flag) const { return (group_.ballot(flag) >> base_) & all_lanes; }

 private:
  static constexpr unsigned all_lanes = ~0U >> (warp_size - Width);

  Group group_;
  int base_;
};

/// Shared memory for combining one value from every thread of a group, in a fixed order.
template <class T, int Threads>
struct GroupReduction {
  T of_warp[Threads / warp_size];

  /// Every thread gets the result. The first barrier publishes the warps' values; the second frees them for reuse.
  template <class Op = Plus>
  VERLA_DEVICE T operator()(const Group& group, T value, Op op = {}) {
    value = group.reduce<warp_size>(value, op);
    if (lane_of(group) == 0) of_warp[warp_of(group)] = value;
    group.sync();
    T result = of_warp[0];
    for (int warp = 1; warp < Threads / warp_size; ++warp) result = op(result, of_warp[warp]);
    group.sync();
    return result;
  }
};

/// Gives each item of each batch member to `Width` lanes: body(group, member, item).
template <int Width, class Body>
struct ItemKernel {
  static_assert(Width == 1 || Width == warp_size, "only whole warps may leave early from a body with collectives");
  static constexpr int threads = 128;
  static constexpr bool ignores_warps = Width == 1;
  static constexpr int resident_groups = resident_groups_of<Body>();
  using Shared = NoShared;

  Body body;
  Index items;
  Index count;

  VERLA_DEVICE void operator()(const Group& group, Shared& /*shared*/) const {
    const Index task = group.index() * (threads / Width) + group.thread() / Width;
    if (task >= items * count) return;
    const Index member = count == 1 ? 0 : task / items;
    body(group, member, task - member * items);
  }
};

template <int Width, class Body>
void launch_per_item(Stream& stream, Index items, Index count, const Body& body) {
  using Kernel = ItemKernel<Width, Body>;
  launch(stream, divide_up(items * count, Kernel::threads / Width), Kernel{body, items, count});
}

template <class Body>
void launch_thread_per_item(Stream& stream, Index items, Index count, const Body& body) {
  launch_per_item<1>(stream, items, count, body);
}

template <class Body>
void launch_warp_per_item(Stream& stream, Index items, Index count, const Body& body) {
  launch_per_item<warp_size>(stream, items, count, body);
}

/// Copies a matrix of at most 32 rows, a warp to a column.
template <int Threads, class T>
VERLA_DEVICE void copy_square(const Group& group, const MatrixView<T>& from, const MatrixView<T>& to) {
  for (int j = warp_of(group); j < to.cols && lane_of(group) < to.rows; j += Threads / warp_size)
    to(lane_of(group), j) = from(lane_of(group), j);
}

/// A group's place in a batch of matrices that are cut into square tiles.
struct Tile {
  Index member;
  Index row;
  Index col;
};

template <int Edge, class T>
Index count_tiles(const MatrixView<T>& a) {
  return divide_up(a.rows, Edge) * divide_up(a.cols, Edge) * a.count;
}

template <int Edge, class T>
VERLA_DEVICE Tile tile_of(const Group& group, const MatrixView<T>& a) {
  // A launch has fewer than 2³¹ groups, and 64-bit division is slow.
  const auto index = static_cast<unsigned>(group.index());
  const auto down = static_cast<unsigned>(divide_up(a.rows, Edge));
  const auto across = static_cast<unsigned>(divide_up(a.cols, Edge));
  const unsigned strip = index / down;
  return {strip / across, Index{index % down} * Edge, Index{strip % across} * Edge};
}

}  // namespace verla::detail::gpu
