// The work-group layer (see gpu/kernels/work_group.hpp) over CUDA.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

#include "gpu/cuda/runtime.hpp"

#define VERLA_DEVICE __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define VERLA_UNROLL _Pragma("unroll")
#else
#define VERLA_UNROLL
#endif

namespace verla::detail::gpu {

inline constexpr int warp_size = 32;

class Group {
 public:
  [[nodiscard]] VERLA_DEVICE Index index() const { return blockIdx.x; }
  [[nodiscard]] VERLA_DEVICE int thread() const { return static_cast<int>(threadIdx.x); }
  VERLA_DEVICE void sync() const { __syncthreads(); }
  VERLA_DEVICE void sync_warp() const { __syncwarp(); }
  [[nodiscard]] VERLA_DEVICE unsigned ballot(bool flag) const { return __ballot_sync(all_lanes, flag); }

  template <class T>
  [[nodiscard]] VERLA_DEVICE T shuffle(T value, int lane) const {
    return by_words(value, [&](unsigned word) { return __shfl_sync(all_lanes, word, lane); });
  }

  /// Every lane gets the bits of its team's first. They could differ otherwise, because the compiler may fuse the
  /// product that made a lane's own value into the first addition.
  template <int Width, class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    VERLA_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value = op(value, by_words(value, [&](unsigned word) { return __shfl_xor_sync(all_lanes, word, distance); }));
    }
    return by_words(value, [](unsigned word) { return __shfl_sync(all_lanes, word, 0, Width); });
  }

 private:
  static constexpr unsigned all_lanes = ~0U;

  template <class T, class Move>
  VERLA_DEVICE static T by_words(T value, Move move) {
    static_assert(sizeof(T) % sizeof(unsigned) == 0);
    unsigned words[sizeof(T) / sizeof(unsigned)];
    memcpy(words, &value, sizeof(T));
    VERLA_UNROLL
    for (unsigned& word : words) word = move(word);
    memcpy(&value, words, sizeof(T));
    return value;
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

VERLA_DEVICE int highest_bit(unsigned mask) { return warp_size - 1 - __clz(static_cast<int>(mask)); }
VERLA_DEVICE int lowest_bit(unsigned mask) { return __ffs(static_cast<int>(mask)) - 1; }

template <class Kernel>
constexpr int resident_groups() {
  if constexpr (requires { Kernel::resident_groups; }) {
    return Kernel::resident_groups;
  } else {
    return 0;  // the compiler's choice
  }
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_groups<Kernel>())
    run_kernel(const __grid_constant__ Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  kernel(Group{}, shared);
}

template <class Kernel>
void launch(Stream& stream, Index groups, const Kernel& kernel) {
  if (groups > std::numeric_limits<int>::max()) throw DeviceError("a kernel needs more than 2^31 groups");
  run_kernel<<<static_cast<unsigned>(groups), Kernel::threads, 0, native_stream(stream)>>>(kernel);
  demand(cudaGetLastError(), "launching a kernel");
}

}  // namespace verla::detail::gpu
