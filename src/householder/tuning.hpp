// The block sizes of reflectors and of blocked QR.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

// Upper bounds that kernels may rely on.
inline constexpr int max_reflector_block = 256;
inline constexpr int max_qr_panel_width = 32;
inline constexpr int max_gpu_qr_column_bytes = 4096;  ///< Of a panel that one group holds in registers.

struct HouseholderTuning {
  Index reflector_block;  ///< Reflectors applied at once.
  Index panel_width;      ///< Columns that one job factors,
  Index column_bytes;     ///< if they are at most this long. Longer ones go by TSQR.
  Index block;            ///< Panels gather into blocks of at most this many columns,
  Index least_blocks;     ///< as long as there are still this many blocks.
  Index tall_rows;        ///< From here on, forming Q is bound by memory, and takes the widest blocks.

  explicit HouseholderTuning(const Tuning& device)
      : reflector_block(device.size(device.gpu ? 128 : 96, 5)),
        panel_width(device.size(max_qr_panel_width, 3)),
        column_bytes(device.gpu ? max_gpu_qr_column_bytes : 16384),  // a CPU's panel takes half of an L2 cache of 1 MiB
        block(device.gpu ? max_reflector_block : 128),
        least_blocks(device.gpu ? 32 : 8),
        tall_rows(device.gpu ? 65536 : INT64_MAX) {
    if (device.blocks() != Blocks::tiny) return;
    // The least that lets each level of TSQR shorten a panel of the widest type.
    column_bytes = 3 * panel_width * Index{sizeof(std::complex<double>)};
    block = 3 * panel_width;
    least_blocks = 1;
  }
};

}  // namespace verla::detail
