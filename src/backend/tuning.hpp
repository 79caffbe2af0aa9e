// Block sizes and crossovers. Each back end fills one table; tests force it down to reach every path at small sizes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "verla/scalar.hpp"

namespace verla::detail {

/// Upper bounds that kernels may rely on.
inline constexpr int max_fused_order = 32;  ///< Of QR, and of a CPU's eigenproblems.
inline constexpr int max_leaf_order = 36;   ///< With 32, orders just above 64 would take too much scratch.
inline constexpr int max_panel_width = 64;
inline constexpr int max_reflector_block = 256;
inline constexpr int max_unblocked_order = 256;
inline constexpr int max_qr_panel_width = 32;
inline constexpr int max_gpu_qr_column_bytes = 4096;  ///< Of a panel that one group holds in registers.

/// The largest Hermitian matrix whose lower triangle fits in the registers of one GPU group.
template <class T>
inline constexpr int max_resident_order = sizeof(T) == 4   ? 256
                                          : sizeof(T) == 8 ? 192
                                                           : 128;

struct Tuning {
  Index fused_order = 0;      ///< Eigenproblems up to this order may be solved by one primitive.
  Index panel_width = 1;      ///< Columns reduced to tridiagonal form between updates of the trailing matrix.
  Index leaf_order = 1;       ///< Divide and conquer stops dividing at this order.
  Index reflector_block = 1;  ///< Reflectors applied at once.
  Index piece_bytes = 0;      ///< A batch is solved in pieces that need about this much scratch, or one at a time.
  Index workers = 1;          ///< Pieces that can run side by side,
  Index worker_order = 0;     ///< for matrices up to this order. Larger ones share the whole device.
  Index resident_order = 0;   ///< The last panel of a reduction may be this wide, up to max_resident_order.
  Index unblocked_order = 0;  ///< Up to this order, its reflectors are applied one by one.
  Index busy_threads = 0;     ///< So many keep a GPU busy. Work with fewer items gives each a whole warp.
  Index cached_bytes = 0;     ///< Once no more than this is left to reduce, every column updates all of it.

  Index band_order = INT64_MAX;            ///< From this order on, the reduction has two stages,
  Index band_vectors_order = INT64_MAX;    ///< or from this, if more than a quarter of the vectors are wanted.
  Index band_delay = max_reflector_block;  ///< Columns reduced to a band between updates; a multiple of its width.
  Index chase_steps = 0;                   ///< Steps of the chase that one GPU group applies in a row.

  Index few_columns = 0;  ///< So few go through all the reflectors of a reduction in one primitive, at any order.

  Index qr_fused_order = max_fused_order;           ///< QR with no more rows or columns than this is one primitive.
  Index qr_panel_width = max_qr_panel_width;        ///< Columns that one primitive factors,
  Index qr_column_bytes = max_gpu_qr_column_bytes;  ///< if they are at most this long. Longer ones go by TSQR.
  Index qr_block = max_reflector_block;             ///< Panels gather into blocks of at most this many columns,
  Index qr_least_blocks = 32;                       ///< as long as there are still this many blocks.
  Index qr_tall_rows = 65536;  ///< From here on, forming Q is bound by memory, and takes the widest blocks.
  Index long_sum_rows = 1024;  ///< Inner products of very long columns are cut into runs of this.
  Index chain_terms = 0;       ///< If Multiply adds its terms in one chain: ReflectorWork limits it by this.

  /// The least batch of order n that counts as large: it keeps a GPU busy with a thread to each row, or for orders
  /// just above 32, the blocked path would take longer than one chain of rotations.
  [[nodiscard]] constexpr Index busy_batch(Index n) const {
    return std::min(busy_threads / (2 * n), busy_threads * (n - 30) / 1536);
  }

  [[nodiscard]] constexpr bool takes_two_stages(Index n, Index vectors) const {
    return n >= (vectors > n / 4 ? band_vectors_order : band_order);
  }

  /// Beyond 32, QL's chain of n² rotations pays only in a large batch, or where the vectors would otherwise take
  /// more than three times the input in scratch.
  template <class T>
  [[nodiscard]] constexpr bool fuses(Index n, Index count, bool with_vectors) const {
    const Index in_large_batch = sizeof(T) == 4 ? 72 : 50;
    const Index for_scratch = sizeof(T) == 4 ? 45 : 39;
    const Index in_small_batch = with_vectors ? for_scratch : max_fused_order;
    return n <= fused_order && n <= (count >= busy_batch(n) ? in_large_batch : in_small_batch);
  }
};

}  // namespace verla::detail
