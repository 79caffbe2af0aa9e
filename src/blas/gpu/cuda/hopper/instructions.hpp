// Hopper's own instructions, which need the target sm_90a. A squad is what PTX calls a warpgroup: four aligned warps.
#pragma once

#include <cstdint>

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu::hopper {

inline constexpr int squad_warps = 4;
inline constexpr int squad_threads = squad_warps * warp_size;

/// An address in shared memory.
using Place = std::uint32_t;

/// Two bfloat16, the first in the low half.
using Pair = std::uint32_t;

template <int Registers>
VERLA_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(Registers));
}

template <int Registers>
VERLA_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(Registers));
}

/// A barrier in shared memory, at which some warps arrive and others wait, round after round.
struct Gate {
  static constexpr int bytes = 8;
  Place place;

  VERLA_DEVICE void expect(int warps) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(place), "r"(warps) : "memory");
  }

  VERLA_DEVICE void arrive() const {
    __syncwarp();
    if (threadIdx.x % warp_size == 0)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(place) : "memory");
  }

  /// Waits for the end of the latest round of that parity. A new gate counts as having ended an odd one.
  VERLA_DEVICE void await(unsigned parity) const {
    unsigned ended = 0;
    while (ended == 0) {  // NOLINT(bugprone-infinite-loop): the instruction writes it
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                   : "=r"(ended)
                   : "r"(place), "r"(parity)
                   : "memory");
    }
  }
};

VERLA_DEVICE Pair round_to_pair(float first, float second) {
  Pair pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

/// x·y, here and now. Left to itself the compiler multiplies later, and so copies x just after asking memory for it.
VERLA_DEVICE float multiply_now(float x, float y) {
  float product = 0;
  asm volatile("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(x), "f"(y));
  return product;
}

/// Loads from an address that is a multiple of their joint size.
VERLA_DEVICE void load_floats(const float* from, float& w, float& x, float& y, float& z) {
  asm volatile("ld.global.nc.v4.f32 {%0,%1,%2,%3}, [%4];" : "=f"(w), "=f"(x), "=f"(y), "=f"(z) : "l"(from));
}

VERLA_DEVICE void load_floats(const float* from, float& x, float& y) {
  asm volatile("ld.global.nc.v2.f32 {%0,%1}, [%2];" : "=f"(x), "=f"(y) : "l"(from));
}

VERLA_DEVICE void prefetch_to_l2(const float* address) { asm volatile("prefetch.global.L2 [%0];" : : "l"(address)); }

VERLA_DEVICE void store_chunk(Place place, const Pair (&pairs)[4]) {
  asm volatile("st.shared.v4.b32 [%0], {%1,%2,%3,%4};"
               :
               : "r"(place), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

/// A warp stores four blocks of 8×8. Lane 4g + t has pair t of row g of each, and lane 8b + g says where row g of
/// block b goes.
VERLA_DEVICE void store_blocks(Place row, const Pair (&pairs)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};"
               :
               : "r"(row), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

/// The tensor cores read shared memory by another way than a thread's stores take.
VERLA_DEVICE void show_stores_to_tensor_cores() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

/// A right factor in shared memory. Each column has 32 bfloat16, in four chunks whose order is swizzled against
/// conflicts of banks. It starts on a multiple of `period`.
struct Swizzled {
  static constexpr int chunk_bytes = 16;
  static constexpr int column_bytes = 4 * chunk_bytes;
  static constexpr int period = 8 * column_bytes;

  VERLA_DEVICE static Place offset(int column, int chunk) {
    return column * column_bytes + (chunk ^ (column / 2 % 4)) * chunk_bytes;
  }

  /// PTX's matrix descriptor of chunks 2·half and 2·half + 1: the start, both strides and the mode of 64 bytes.
  VERLA_DEVICE static std::uint64_t descriptor(Place start, int offset, int half) {
    constexpr std::uint64_t upper = (2ULL << 62U) | (std::uint64_t{period / chunk_bytes} << 32U);
    return upper | (start / chunk_bytes + (offset / chunk_bytes + 2 * half + (1U << 16U)));
  }
};

/// A squad's 64×128 sums. Lane 4g + t of warp w has at [j][h][e] row 16w + 8h + g of column 8j + 2t + e.
using Sums = float[16][2][2];

/// Comes between a thread's own use of registers and that by products.
VERLA_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

/// Starts d = a·b, or d += a·b, for 16 terms. Lane 4g + t of warp w gives as a[2c + h] pair t of chunk c of row
/// 16w + 8h + g. The products are exact, and their sum is cut towards zero.
template <bool Adds>
VERLA_DEVICE void start_product(Sums& d, const Pair (&a)[4], std::uint64_t b) {
#define VERLA_SUMS(j) "+f"(d[j][0][0]), "+f"(d[j][0][1]), "+f"(d[j][1][0]), "+f"(d[j][1][1])
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %69, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,"
      "%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,"
      "%57,%58,%59,%60,%61,%62,%63}, {%64,%65,%66,%67}, %68, p, 1, 1, 0;}"
      : VERLA_SUMS(0), VERLA_SUMS(1), VERLA_SUMS(2), VERLA_SUMS(3), VERLA_SUMS(4), VERLA_SUMS(5), VERLA_SUMS(6),
        VERLA_SUMS(7), VERLA_SUMS(8), VERLA_SUMS(9), VERLA_SUMS(10), VERLA_SUMS(11), VERLA_SUMS(12), VERLA_SUMS(13),
        VERLA_SUMS(14), VERLA_SUMS(15)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(Adds ? 1 : 0));
#undef VERLA_SUMS
}

/// Waits for the products that were started. The empty statements keep the compiler from reading d any earlier.
VERLA_DEVICE void finish_products(Sums& d) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : : : "memory");
  VERLA_UNROLL
  for (auto& x : d) asm volatile("" : "+f"(x[0][0]), "+f"(x[0][1]), "+f"(x[1][0]), "+f"(x[1][1]) : : "memory");
}

}  // namespace verla::detail::gpu::hopper
