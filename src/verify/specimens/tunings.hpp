// Changes to a tuning table that send small matrices down the paths of large ones.
#pragma once

#include <algorithm>

#include "eigh/tuning.hpp"
#include "tridiagonal/tuning.hpp"

namespace verla::specimens {

/// The blocked and recursive paths, with ragged last blocks, a few matrices at a time.
inline void force_tuning_down(detail::Tuning& tuning) {
  tuning.choose(detail::Blocks::tiny);
  tuning.piece_bytes = 100'000;
  tuning.worker_order = std::min<Index>(tuning.worker_order, 32);
  tuning.busy_threads = 40;
  tuning.cached_bytes = std::min<Index>(tuning.cached_bytes, 1000);
  tuning.long_sum_rows = 4;
  tuning.chain_terms = 2;
}

/// Band form at any order, with the shortest blocks that still follow one another.
inline void force_two_stages(detail::Tuning& tuning) {
  auto& table = tuning.change<detail::TridiagonalTuning>();
  tuning.change<detail::EighTuning>().fused_order = table.band_order = table.band_vectors_order = 0;
  table.band_delay = 64;
  table.chase_steps = std::min<Index>(table.chase_steps, 2);
}

/// The kernels that a GPU chooses when a batch fills it.
inline void force_full_device(detail::Tuning& tuning) {
  tuning.busy_threads = 1;
  tuning.cached_bytes = 1000;
}

}  // namespace verla::specimens
