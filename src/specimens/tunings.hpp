// Changes to a tuning table that send small matrices down the paths of large ones.
#pragma once

#include <algorithm>

#include "backend/tuning.hpp"
#include "specimens/dtype.hpp"

namespace verla::specimens {

/// The blocked and recursive paths, with ragged last blocks, a few matrices at a time.
inline void force_tuning_down(detail::Tuning& tuning) {
  tuning.fused_order = 0;
  tuning.panel_width = 3;
  tuning.leaf_order = 3;
  tuning.reflector_block = 5;
  tuning.piece_bytes = 100'000;
  tuning.worker_order = std::min<Index>(tuning.worker_order, 32);
  tuning.resident_order = std::min<Index>(tuning.resident_order, 2);
  tuning.unblocked_order = 0;
  tuning.few_columns = std::min<Index>(tuning.few_columns, 8);
  tuning.busy_threads = 40;
  tuning.cached_bytes = std::min<Index>(tuning.cached_bytes, 1000);
  tuning.qr_fused_order = 0;
  tuning.qr_panel_width = 3;
  // The least that lets each level of TSQR shorten a panel of the widest type.
  tuning.qr_column_bytes = 3 * tuning.qr_panel_width * traits(Dtype::complex128).bytes;
  tuning.qr_block = 3 * tuning.qr_panel_width;
  tuning.qr_least_blocks = 1;
  tuning.long_sum_rows = 4;
  tuning.chain_terms = 2;
}

/// Band form at any order, with the shortest blocks that still follow one another.
inline void force_two_stages(detail::Tuning& tuning) {
  tuning.fused_order = tuning.band_order = tuning.band_vectors_order = 0;
  tuning.band_delay = 64;
  tuning.chase_steps = std::min<Index>(tuning.chase_steps, 2);
}

/// The kernels that a GPU chooses when a batch fills it.
inline void force_full_device(detail::Tuning& tuning) {
  tuning.busy_threads = 1;
  tuning.cached_bytes = 1000;
}

}  // namespace verla::specimens
