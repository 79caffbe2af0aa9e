// The crossovers of the generalized eigenproblem.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// A warp has a lane for each column of such a pair.
inline constexpr int max_small_pencil_order = 32;

struct GeneralizedTuning {
  Index fused_order;  ///< Up to here, one job comes before the eigensolver and one after it.
  Index leaf_order;   ///< A larger reduction is halved, which saves arithmetic but takes more and smaller products.

  explicit GeneralizedTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_small_pencil_order : 0),
        leaf_order(device.size(device.gpu ? 4096 : 256, 7)) {}
};

}  // namespace verla::detail
