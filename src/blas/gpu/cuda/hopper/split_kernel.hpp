// The float32 product on Hopper's tensor cores.
//
// An entry is exactly x₀ + x₁ + x₂, three bfloat16 that are each the nearest to what remains. Of the nine products
// of pieces, the six with i + j ≤ 2 are formed. The rest come to at most 2⁻²⁴ of the term, and are zero if the term
// is a float. The tensor cores cut their sums towards zero, so they add only one step's terms, small pieces first,
// and ordinary additions gather the steps.
#pragma once

#include "blas/gpu/cuda/hopper/split_results.hpp"

namespace verla::detail::gpu::hopper {

inline constexpr int pieces = 3;

/// Both factors are multiplied by this, which takes the least float to the least bfloat16. So no bit is lost to
/// underflow, and whatever goes wrong at the other end leaves a sum that is not finite.
inline constexpr float lift = 0x1p16F;

inline constexpr int multiplying_squads = 2;
inline constexpr int split_threads = (1 + multiplying_squads) * squad_threads;

/// A thread starts with 168 registers, and the squads then trade.
inline constexpr int supplier_registers = 88;
inline constexpr int multiplier_registers = 208;

/// The slots in shared memory through which the pieces of b pass, a step in each, and one thread's place among them.
class Ring {
 public:
  static constexpr int slots = 4;
  static constexpr int piece_bytes = tile_order * Swizzled::column_bytes;
  static constexpr int slot_bytes = pieces * piece_bytes;
  static constexpr int bytes = slots * (slot_bytes + 2 * Gate::bytes);

  VERLA_DEVICE explicit Ring(Place start) : start_(start) {}

  VERLA_DEVICE void set_up() const {
    for (Ring ring = *this; ring.lap_ == 0; ring.advance()) {
      ring.filled().expect(squad_warps);
      ring.emptied().expect(multiplying_squads * squad_warps);
    }
  }

  [[nodiscard]] VERLA_DEVICE Place slot() const { return start_ + slot_ * slot_bytes; }
  [[nodiscard]] VERLA_DEVICE Gate filled() const { return {start_ + slots * slot_bytes + 2 * slot_ * Gate::bytes}; }
  [[nodiscard]] VERLA_DEVICE Gate emptied() const { return {filled().place + Gate::bytes}; }
  VERLA_DEVICE void await_filled() const { filled().await(lap_); }
  VERLA_DEVICE void await_emptied() const { emptied().await(lap_ ^ 1U); }

  VERLA_DEVICE void advance() {
    if (++slot_ < slots) return;
    slot_ = 0;
    lap_ ^= 1U;
  }

 private:
  Place start_;
  unsigned slot_ = 0;
  unsigned lap_ = 0;
};

/// The staging of each multiplying warp follows the ring.
inline constexpr int split_shared_bytes = Ring::bytes + multiplying_squads * squad_warps * sizeof(Staging);

/// Rounds two entries to their next piece, and leaves what remains of them.
VERLA_DEVICE Pair take_piece(float& first, float& second) {
  const Pair piece = round_to_pair(first, second);
  first -= __uint_as_float(piece << 16U);
  second -= __uint_as_float(piece & 0xffff0000U);
  return piece;
}

template <int Lines>
VERLA_DEVICE void lift_share(const Share<Lines>& share, Share<Lines>& lifted) {
  VERLA_UNROLL
  for (int n = 0; n < Lines * 8; ++n) lifted[n / 8][n % 8] = multiply_now(share[n / 8][n % 8], lift);
}

/// Column 32w + 16e + 4t + i of the tile becomes column 32w + 8i + 2t + e of each piece. Stores then meet in no bank,
/// and a thread gets the sums of four adjacent entries.
template <bool ByChunks>
VERLA_DEVICE void store_pieces(Share<4>& b, const Ring& ring, int thread) {
  const int warp = thread / warp_size;
  const int octet = thread % warp_size / 8;
  const int column = (ByChunks ? octet : warp) * 32 + thread % 4 * 2 + thread / 4 % 2;
  const Place first = Swizzled::offset(column, ByChunks ? warp : octet);
  VERLA_UNROLL
  for (int i = 0; i < 4; ++i) {
    VERLA_UNROLL
    for (int piece = 0; piece < pieces; ++piece) {
      Pair pairs[4];
      VERLA_UNROLL
      for (int n = 0; n < 4; ++n) pairs[n] = take_piece(b[i][2 * n], b[i][2 * n + 1]);
      const Place place = ring.slot() + first + piece * Ring::piece_bytes + i * Swizzled::period;
      if constexpr (ByChunks) {
        store_chunk(place, pairs);
      } else {
        store_blocks(place, pairs);
      }
    }
  }
}

template <bool BAlongLines>
VERLA_DEVICE void supply_pieces(const SplitProduct& product, Ring ring, int thread) {
  ShareReader<false, BAlongLines> reader(product, thread);
  Share<4> ahead;
  reader.read_next(ahead);
  for (unsigned tile = blockIdx.x; tile < static_cast<unsigned>(product.tiles); tile += gridDim.x) {
    VERLA_ROLLED
    for (int terms = product.depth; terms > 0; terms -= step_depth) {
      Share<4> b;
      lift_share(ahead, b);
      reader.read_next(ahead);
      ring.await_emptied();
      store_pieces<decltype(reader)::by_chunks>(b, ring, thread);
      show_stores_to_tensor_cores();
      ring.filled().arrive();
      ring.advance();
    }
  }
}

/// By piece, by half of the step, and then as start_product takes them.
using LeftPieces = Pair[pieces][2][4];

VERLA_DEVICE void split_share(const Share<2>& share, LeftPieces& a) {
  Share<2> rest;
  lift_share(share, rest);
  VERLA_UNROLL
  for (int n = 0; n < pieces * 8; ++n) {
    Pair& pair = a[n / 8][n / 4 % 2][n % 4];
    pair = take_piece(rest[n % 2][n % 8 / 2 * 2], rest[n % 2][n % 8 / 2 * 2 + 1]);
    asm volatile("" : "+r"(pair));  // or the compiler would make pieces between the products, and wait for each
  }
}

template <int I, int J, bool Adds = true>
VERLA_DEVICE void start_piece_product(Sums& step, const LeftPieces& a, const Ring& ring) {
  start_product<Adds>(step, a[I][0], Swizzled::descriptor(ring.slot(), J * Ring::piece_bytes, 0));
  start_product<true>(step, a[I][1], Swizzled::descriptor(ring.slot(), J * Ring::piece_bytes, 1));
}

VERLA_DEVICE void add_step(Sums& sums, const LeftPieces& a, Ring& ring) {
  Sums step;
  ring.await_filled();
  begin_products();
  start_piece_product<2, 0, false>(step, a, ring);
  start_piece_product<0, 2>(step, a, ring);
  start_piece_product<1, 1>(step, a, ring);
  start_piece_product<1, 0>(step, a, ring);
  start_piece_product<0, 1>(step, a, ring);
  start_piece_product<0, 0>(step, a, ring);
  finish_products(step);
  ring.emptied().arrive();
  ring.advance();
  VERLA_UNROLL
  for (int n = 0; n < 64; ++n) sums[n / 4][n / 2 % 2][n % 2] += step[n / 4][n / 2 % 2][n % 2];
}

VERLA_DEVICE bool is_finite_in_warp(const Sums& sums) {
  float zeros[4]{};
  VERLA_UNROLL
  for (int n = 0; n < 64; ++n) zeros[n % 4] = fmaf(0, sums[n / 4][n / 2 % 2][n % 2], zeros[n % 4]);
  return __all_sync(~0U, zeros[0] + zeros[1] + zeros[2] + zeros[3] == 0) != 0;
}

template <bool AAlongLines, bool BAlongLines>
VERLA_DEVICE void multiply_pieces(const SplitProduct& product, Ring ring, Staging* stagings, int thread) {
  ShareReader<true, AAlongLines> reader(product, thread);
  Share<2> ahead;
  reader.read_next(ahead);
  for (unsigned tile = blockIdx.x; tile < static_cast<unsigned>(product.tiles); tile += gridDim.x) {
    const Strip strip(product, reader.corner(), thread);
    strip.prefetch();
    Sums sums{};
    VERLA_ROLLED
    for (int terms = product.depth; terms > 0; terms -= step_depth) {
      LeftPieces a;
      split_share(ahead, a);
      reader.read_next(ahead);
      add_step(sums, a, ring);
    }
    if (is_finite_in_warp(sums)) {
      strip.write(sums, 1 / (lift * lift), stagings[thread / warp_size]);
    } else {
      strip.write_plain_product<AAlongLines, BAlongLines>();
    }
  }
}

/// The first squad reads b, splits it and fills the ring. Each warp of the other two owns a strip of the tile: it
/// reads and splits its own rows of a, and holds their sums. A slot's gate `filled` keeps the products from starting
/// before its pieces are stored, and `emptied` keeps the next pieces out until both squads' products have ended. One
/// squad's products run while the other splits and gathers. Every thread loads a step ahead, across tiles too.
template <bool AAlongLines, bool BAlongLines>
__global__ void __launch_bounds__(split_threads, 1) split_product_kernel(const __grid_constant__ SplitProduct product) {
  extern __shared__ __align__(Swizzled::period) std::byte split_memory[];
  follow_earlier_kernel();
  if (product.wanted != nullptr && *product.wanted == 0) return;
  const Ring ring(static_cast<Place>(__cvta_generic_to_shared(split_memory)));
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) ring.set_up();
  __syncthreads();
  if (__shfl_sync(~0U, thread / squad_threads, 0) == 0) {
    shrink_registers<supplier_registers>();
    supply_pieces<BAlongLines>(product, ring, thread);
  } else {
    grow_registers<multiplier_registers>();
    auto* const stagings = reinterpret_cast<Staging*>(split_memory + Ring::bytes);
    multiply_pieces<AAlongLines, BAlongLines>(product, ring, stagings, thread - squad_threads);
  }
}

}  // namespace verla::detail::gpu::hopper
