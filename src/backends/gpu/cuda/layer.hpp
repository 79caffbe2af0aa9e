// The work-group layer (see backends/gpu/work_group.hpp) over CUDA.
#pragma once

#include <cstdint>
#include <cstring>

#include "backends/gpu/cuda/runtime.hpp"
#include "numerics/scalar.hpp"

#define VERLA_DEVICE __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define VERLA_UNROLL _Pragma("unroll")
#define VERLA_ROLLED _Pragma("unroll 1")
#else
#define VERLA_UNROLL
#define VERLA_ROLLED
#endif

namespace verla::detail::gpu {

inline constexpr int warp_size = 32;
inline constexpr int max_group_threads = 1024;

class Group {
 public:
  [[nodiscard]] VERLA_DEVICE Index index() const { return blockIdx.x; }
  [[nodiscard]] VERLA_DEVICE int thread() const { return static_cast<int>(threadIdx.x); }
  VERLA_DEVICE void sync() const { __syncthreads(); }
  VERLA_DEVICE void sync_warp() const { __syncwarp(); }
  [[nodiscard]] VERLA_DEVICE unsigned ballot(bool flag) const { return __ballot_sync(all_lanes, flag); }

  template <class T>
  [[nodiscard]] VERLA_DEVICE T shuffle(T value, int lane) const {
    return by_words(value, [&](auto word) { return __shfl_sync(all_lanes, word, lane); });
  }

  /// Every lane gets the bits of its team's first. They could differ otherwise, because the compiler may fuse the
  /// product that made a lane's own value into the first addition.
  template <int Width, class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    VERLA_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value = op(value, by_words(value, [&](auto word) { return __shfl_xor_sync(all_lanes, word, distance); }));
    }
    return by_words(value, [](auto word) { return __shfl_sync(all_lanes, word, 0, Width); });
  }

  [[nodiscard]] VERLA_DEVICE unsigned greatest(unsigned value) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(all_lanes, value);
#else
    return reduce<warp_size>(value, [](unsigned a, unsigned b) { return greater(a, b); });
#endif
  }

  VERLA_DEVICE void copy_ahead(void* to, const void* from) const {
#if __CUDA_ARCH__ >= 800
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(place), "l"(from) : "memory");
#else
    *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
#endif
  }

  VERLA_DEVICE void await_copies() const {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
  }

 private:
  static constexpr unsigned all_lanes = ~0U;

  /// Doubles go as integers of their own size: as pairs of words they would pass through local memory.
  template <class T, class Move>
  VERLA_DEVICE static T by_words(T value, Move move) {
    static_assert(sizeof(T) % 4 == 0);
    constexpr bool wide = sizeof(T) % 8 == 0;
    constexpr int count = static_cast<int>(sizeof(T)) / (wide ? 8 : 4);
    struct Words {
      std::conditional_t<wide, unsigned long long, unsigned> at[count];
    };
    auto words = same_bits<Words>(value);
    VERLA_UNROLL
    for (int k = 0; k < count; ++k) words.at[k] = move(words.at[k]);
    return same_bits<T>(words);
  }
};

using AtomicWord64 = unsigned long long;  // CUDA's atomics do not take std::uint64_t

VERLA_DEVICE void atomic_max(std::uint32_t* target, std::uint32_t value) { atomicMax(target, value); }
VERLA_DEVICE void atomic_max(std::uint64_t* target, std::uint64_t value) {
  atomicMax(reinterpret_cast<AtomicWord64*>(target), value);
}
VERLA_DEVICE void atomic_add(std::uint64_t* target, std::uint64_t value) {
  atomicAdd(reinterpret_cast<AtomicWord64*>(target), value);
}

VERLA_DEVICE std::uint32_t take_ticket(std::uint32_t* counter) { return atomicAdd(counter, 1U); }

VERLA_DEVICE void publish(std::uint32_t* flag, std::uint32_t count) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" : : "l"(flag), "r"(count) : "memory");
}

VERLA_DEVICE std::uint32_t await(const std::uint32_t* flag, std::uint32_t count) {
  std::uint32_t seen = 0;
  while (seen < count)  // NOLINT(bugprone-infinite-loop): the instruction writes it
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  return seen;
}

VERLA_DEVICE void post(std::uint64_t* word, std::uint64_t value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
}

VERLA_DEVICE std::uint64_t peek(const std::uint64_t* word) {
  std::uint64_t value = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_tile_product = true;
#else
inline constexpr bool has_tile_product = false;
#endif

template <class R>
VERLA_DEVICE void tile_product(R (&sum)[2][2], const R (&x)[2][2], const R (&m)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(sum[0][0]), "+d"(sum[0][1]), "+d"(sum[1][0]), "+d"(sum[1][1])
      : "d"(x[0][0]), "d"(x[1][0]), "d"(x[0][1]), "d"(x[1][1]), "d"(m[0]), "d"(m[1]));
#else
  VERLA_UNROLL
  for (int k = 0; k < 4; ++k) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(sum[k % 2][0]), "+d"(sum[k % 2][1])
        : "d"(x[k % 2][k / 2]), "d"(m[k / 2]));
  }
#endif
}

VERLA_DEVICE void sync_cluster(const Group& /*group*/) {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
#endif
}

VERLA_DEVICE void post_in_cluster([[maybe_unused]] std::uint64_t* word, [[maybe_unused]] int rank,
                                  [[maybe_unused]] std::uint64_t value) {
#if __CUDA_ARCH__ >= 900
  auto place = static_cast<unsigned>(__cvta_generic_to_shared(word));
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(place) : "r"(rank));
  asm volatile("st.relaxed.cluster.shared::cluster.u64 [%0], %1;" : : "r"(place), "l"(value) : "memory");
#endif
}

VERLA_DEVICE std::uint64_t peek_in_cluster(const std::uint64_t* word) {
  return *static_cast<const volatile std::uint64_t*>(word);
}

template <class T>
VERLA_DEVICE T load_once(const T* address) {
  if constexpr (sizeof(T) == sizeof(unsigned) && alignof(T) == sizeof(T)) {
    unsigned word = 0;
    asm volatile("ld.global.nc.L1::no_allocate.b32 %0, [%1];" : "=r"(word) : "l"(address));
    return same_bits<T>(word);
  } else {
    return *address;
  }
}

VERLA_DEVICE void prefetch(const void* address) { asm volatile("prefetch.global.L1 [%0];" : : "l"(address)); }

VERLA_DEVICE int highest_bit(unsigned mask) { return warp_size - 1 - __clz(static_cast<int>(mask)); }
VERLA_DEVICE int count_bits(unsigned mask) { return __popc(mask); }
VERLA_DEVICE int lowest_bit(unsigned mask) { return __ffs(static_cast<int>(mask)) - 1; }

/// The threads that a multiprocessor holds: on Turing, and at least on all later GPUs.
#if __CUDA_ARCH__ == 750
inline constexpr int resident_threads = 1024;
#else
inline constexpr int resident_threads = 1536;
#endif

template <class Kernel>
constexpr int resident_groups() {
  return lesser(resident_groups_of<Kernel>(), resident_threads / Kernel::threads);
}

/// A kernel may have been started early, so it waits until the one before has ended and its writes are visible. Only
/// then may the next one start, to wait in its turn.
VERLA_DEVICE void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_groups<Kernel>())
    run_kernel(const __grid_constant__ Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  follow_earlier_kernel();
  kernel(Group{}, shared);
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_groups<Kernel>())
    run_sized_kernel(const __grid_constant__ Kernel kernel) {
  extern __shared__ uint4 shared_bytes[];
  follow_earlier_kernel();
  kernel(Group{}, reinterpret_cast<std::byte*>(shared_bytes));
}

template <class Kernel>
void launch(Stream& stream, Index groups, Kernel kernel) {
  static_assert(sizeof(typename Kernel::Shared) <= max_shared_bytes);
  launch_kernel(stream, reinterpret_cast<const void*>(run_kernel<Kernel>), groups, Kernel::threads, 0, &kernel);
}

template <class Kernel>
void launch(Stream& stream, Index groups, GroupSize size, Kernel kernel) {
  launch_kernel(stream, reinterpret_cast<const void*>(run_sized_kernel<Kernel>), groups, size.threads,
                size.shared_bytes, &kernel);
}

template <class Kernel>
void launch_together(Stream& stream, Index groups, GroupSize size, Kernel kernel) {
  launch_kernel(stream, reinterpret_cast<const void*>(run_sized_kernel<Kernel>), groups, size.threads,
                size.shared_bytes, &kernel, true);
}

template <class Kernel>
bool try_clusters(Stream& stream, Index groups, int cluster_groups, GroupSize size, Kernel kernel) {
  return launch_in_clusters(stream, reinterpret_cast<const void*>(run_sized_kernel<Kernel>), groups, cluster_groups,
                            size.threads, size.shared_bytes, &kernel);
}

}  // namespace verla::detail::gpu
