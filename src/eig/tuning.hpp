// The crossovers and window sizes of the general eigensolver.
#pragma once

#include "numerics/scalar.hpp"
#include "runtime/tuning.hpp"

namespace verla::detail {

/// The shared memory through which a GPU's group combines its warps' values.
inline constexpr int group_crew_bytes = 512;

/// The sizes of the multishift QR algorithm.
struct QrWindows {
  int deflation;  ///< The order of the window at the bottom.
  int enough;     ///< So many deflations in it skip the sweep.
  int bulges;     ///< In a sweep, of two shifts each.
  int chase;      ///< The order of the window that they cross at a time: more than three for each, and one.

  [[nodiscard]] constexpr int edge() const { return greater(deflation + 1, chase); }
};

struct EigTuning {
  Index fused_order;   ///< No larger matrix is solved by one job, nor on a GPU one that overflows shared memory.
  Index thread_order;  ///< Up to this a GPU gives a thread to each matrix.
  Index panel_width;   ///< Of the reduction to Hessenberg form.
  Index solve_rows;    ///< Back substitution finds so many rows between two products.

  explicit EigTuning(const Tuning& device)
      : fused_order(device.blocks() != Blocks::fastest ? 0
                    : device.gpu                       ? 160
                                                       : 90),
        thread_order(8),
        panel_width(device.size(32, 3)),
        solve_rows(device.size(32, 4)) {}

  /// On a GPU a step takes as long in a window of any size, and a window of order w takes w² of them. So windows stay
  /// small there, and two of them must fit in shared memory.
  static QrWindows windows(const Tuning& device, Index order, Index entry_bytes) {
    if (device.blocks() == Blocks::tiny) return {6, 2, 2, 10};
    const Index room = device.gpu ? (device.group_bytes - 2048) / (2 * entry_bytes) : Index{1} << 20;
    const int most = (static_cast<int>(std::sqrt(static_cast<double>(room))) - 1) / 8 * 8;
    const auto bulges = static_cast<int>(device.size(device.gpu || order >= 600 ? 16 : 8, 0));
    const int deflation = lesser((device.gpu ? 3 : 4) * bulges, most - 1);
    return {deflation, deflation / 5, lesser(bulges, most / 5), lesser(6 * bulges, most)};
  }
};

}  // namespace verla::detail
