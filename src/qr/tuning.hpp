// The crossover of QR. Its blocks are those of householder/tuning.hpp.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

inline constexpr int max_fused_qr_order = 32;

struct QrTuning {
  Index fused_order;  ///< QR with no more rows or columns than this is one job.

  explicit QrTuning(const Tuning& device) : fused_order(device.blocks() == Blocks::fastest ? max_fused_qr_order : 0) {}
};

}  // namespace verla::detail
