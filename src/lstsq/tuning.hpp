// The crossovers of least squares.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// The bytes of shared memory in which a warp of a GPU solves a matrix.
inline constexpr Index max_fused_fit_bytes = 48 << 10;

/// Of A, and of B.
inline constexpr Index max_fused_fit_cols = 32;

struct LstsqTuning {
  /// One job solves problems whose [A B] has no more entries. A CPU holds a vector of them in its L2 cache. None
  /// on SYCL, whose driver would keep the caller waiting for most of a minute while it compiles the finishing kernel.
  Index fused_entries;

  /// A smaller batch goes by stages: on a GPU, which can then give a hard matrix more than one warp, and on a CPU if
  /// it has more than `lone_entries`, which would leave most lanes idle for long.
  Index least_batch;
  Index lone_entries;

  /// A GPU takes more steps of pivoting than this in one launch, where most matrices need none.
  Index launched_steps;

  Index inverted_cols;  ///< Of R, at once.

  explicit LstsqTuning(const Tuning& device)
      : fused_entries(device.blocks() != Blocks::fastest || !device.groups_wait ? 0
                      : device.gpu                                              ? 8192
                                                                                : 4096),
        least_batch(device.gpu ? 2 : 4),
        lone_entries(device.gpu ? 0 : fused_entries / 4),
        launched_steps(device.blocks() == Blocks::fastest ? 2 : INT64_MAX),
        inverted_cols(device.gpu ? INT64_MAX : device.size(48, 5)) {}
};

}  // namespace verla::detail
