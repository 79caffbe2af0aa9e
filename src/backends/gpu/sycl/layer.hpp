// The work-group layer (see backends/gpu/work_group.hpp) over SYCL 2020. A warp is a sub-group of 32.
#pragma once

#include <cstdint>
#include <cstring>

#include "backends/gpu/sycl/runtime.hpp"
#include "numerics/scalar.hpp"

#define VERLA_DEVICE inline __attribute__((always_inline))
// Left to the driver, which compiles while the user waits and takes long over unrolled code.
#define VERLA_UNROLL
#define VERLA_ROLLED _Pragma("nounroll")

namespace verla::detail::gpu {

inline constexpr int warp_size = sub_group_size;
inline constexpr int max_group_threads = most_work_items;

class Group {
 public:
  VERLA_DEVICE explicit Group(const sycl::nd_item<1>& item) : item_(item) {}

  [[nodiscard]] VERLA_DEVICE Index index() const { return static_cast<Index>(item_.get_group(0)); }
  [[nodiscard]] VERLA_DEVICE int thread() const { return static_cast<int>(item_.get_local_id(0)); }
  VERLA_DEVICE void sync() const { sycl::group_barrier(item_.get_group()); }
  VERLA_DEVICE void sync_warp() const { sycl::group_barrier(item_.get_sub_group()); }

  [[nodiscard]] VERLA_DEVICE unsigned ballot(bool flag) const {
    return sycl::reduce_over_group(item_.get_sub_group(), static_cast<unsigned>(flag) << lane(), sycl::plus<>());
  }

  template <class T>
  [[nodiscard]] VERLA_DEVICE T shuffle(T value, int from) const {
    struct Words {
      unsigned at[sizeof(T) / 4];
    };
    auto words = same_bits<Words>(value);
    VERLA_UNROLL
    for (unsigned& word : words.at) word = sycl::select_from_group(item_.get_sub_group(), word, from % warp_size);
    return same_bits<T>(words);
  }

  /// Every lane gets the bits of its team's first.
  template <int Width, class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    VERLA_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) value = op(value, shuffle(value, lane() ^ distance));
    return shuffle(value, lane() / Width * Width);
  }

  [[nodiscard]] VERLA_DEVICE unsigned greatest(unsigned value) const {
    return reduce<warp_size>(value, [](unsigned a, unsigned b) { return greater(a, b); });
  }

  VERLA_DEVICE void copy_ahead(void* to, const void* from) const { std::memcpy(to, from, 16); }
  VERLA_DEVICE void await_copies() const {}

 private:
  [[nodiscard]] VERLA_DEVICE int lane() const { return thread() % warp_size; }

  sycl::nd_item<1> item_;
};

template <class Word>
using Atomic = sycl::atomic_ref<Word, sycl::memory_order::relaxed, sycl::memory_scope::device>;

template <class Word>
VERLA_DEVICE void atomic_max(Word* target, Word value) {
  Atomic<Word>(*target).fetch_max(value);
}

template <class Word>
VERLA_DEVICE void atomic_add(Word* target, Word value) {
  Atomic<Word>(*target).fetch_add(value);
}

VERLA_DEVICE std::uint32_t take_ticket(std::uint32_t* counter) { return Atomic<std::uint32_t>(*counter)++; }

VERLA_DEVICE void publish(std::uint32_t* flag, std::uint32_t count) {
  Atomic<std::uint32_t>(*flag).store(count, sycl::memory_order::release);
}

VERLA_DEVICE std::uint32_t await(const std::uint32_t* flag, std::uint32_t count) {
  std::uint32_t seen = 0;
  while (seen < count)
    seen = Atomic<std::uint32_t>(*const_cast<std::uint32_t*>(flag)).load(sycl::memory_order::acquire);
  return seen;
}

VERLA_DEVICE void post(std::uint64_t* word, std::uint64_t value) { Atomic<std::uint64_t>(*word).store(value); }
VERLA_DEVICE std::uint64_t peek(const std::uint64_t* word) {
  return Atomic<std::uint64_t>(*const_cast<std::uint64_t*>(word)).load();
}

inline constexpr bool has_tile_product = false;

template <class R>
void tile_product(R (&sum)[2][2], const R (&x)[2][2], const R (&m)[2]) = delete;

template <class T>
VERLA_DEVICE T load_once(const T* address) {
  return *address;
}

VERLA_DEVICE void prefetch(const void* /*address*/) {}

VERLA_DEVICE int highest_bit(unsigned mask) { return warp_size - 1 - static_cast<int>(sycl::clz(mask)); }
VERLA_DEVICE int count_bits(unsigned mask) { return static_cast<int>(sycl::popcount(mask)); }
VERLA_DEVICE int lowest_bit(unsigned mask) { return static_cast<int>(sycl::ctz(mask)); }

/// Shared memory, in units that align it for any kernel.
using LocalMemory = sycl::local_accessor<sycl::uint4>;

template <class Kernel>
struct OnItems {
  Kernel kernel;
  LocalMemory local;

  VERLA_DEVICE void run(const sycl::nd_item<1>& item) const {
    void* const shared = local.get_multi_ptr<sycl::access::decorated::no>().get();
    if constexpr (requires { typename Kernel::Shared; }) {
      kernel(Group(item), *static_cast<typename Kernel::Shared*>(shared));
    } else {
      kernel(Group(item), static_cast<std::byte*>(shared));
    }
  }
};

template <class Kernel>
void launch(Stream& stream, Index groups, GroupSize size, const Kernel& kernel) {
  static_assert(Kernel::threads <= most_work_items && sizeof(Kernel) < most_argument_bytes);
  constexpr bool needs_warps = !requires { requires Kernel::ignores_warps; };
  const sycl::nd_range<1> range(groups * size.threads, size.threads);
  submit_kernel(stream, {size.threads, size.shared_bytes, needs_warps}, [&](sycl::handler& handler) {
    const OnItems<Kernel> work{kernel, LocalMemory(divide_up(size.shared_bytes, sizeof(sycl::uint4)), handler)};
    if constexpr (needs_warps) {
      handler.parallel_for(range,
                           [work](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(warp_size)]] { work.run(item); });
    } else {
      handler.parallel_for(range, [work](sycl::nd_item<1> item) { work.run(item); });
    }
  });
}

template <class Kernel>
void launch(Stream& stream, Index groups, const Kernel& kernel) {
  static_assert(sizeof(typename Kernel::Shared) <= max_shared_bytes);
  launch(stream, groups, {Kernel::threads, sizeof(typename Kernel::Shared)}, kernel);
}

/// SYCL 2020 cannot promise it, so its tuning has no together_groups.
template <class Kernel>
void launch_together(Stream& /*stream*/, Index /*groups*/, GroupSize /*size*/, const Kernel& /*kernel*/) {
  throw Unsupported("SYCL cannot run all the groups of a kernel at once");
}

/// Nor has it clusters.
template <class Kernel>
bool try_clusters(Stream& /*stream*/, Index /*groups*/, int /*cluster_groups*/, GroupSize /*size*/,
                  const Kernel& /*kernel*/) {
  return false;
}

VERLA_DEVICE void sync_cluster(const Group& /*group*/) {}

VERLA_DEVICE void post_in_cluster(std::uint64_t* /*word*/, int /*rank*/, std::uint64_t /*value*/) {}
VERLA_DEVICE std::uint64_t peek_in_cluster(const std::uint64_t* word) { return *word; }

}  // namespace verla::detail::gpu
