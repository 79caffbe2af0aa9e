// The block sizes and crossovers of the reduction, and of divide and conquer.
#pragma once

#include "householder/tuning.hpp"

namespace verla::detail {

// Upper bounds that kernels may rely on.
inline constexpr int max_leaf_order = 36;  ///< With 32, orders just above 64 would take too much scratch.
inline constexpr int max_panel_width = 64;
inline constexpr int max_unblocked_order = 256;

/// The largest Hermitian matrix whose lower triangle fits in the registers of one GPU group.
template <class T>
inline constexpr int max_resident_order = sizeof(T) == 4   ? 256
                                          : sizeof(T) == 8 ? 192
                                                           : 128;

struct TridiagonalTuning {
  Index panel_width;                     ///< Columns reduced between updates of the trailing matrix.
  Index leaf_order;                      ///< Divide and conquer stops dividing at this order.
  Index resident_order = 0;              ///< The last panel of a reduction may be this wide, up to max_resident_order.
  Index spread_columns = 0;              ///< A group has at least so many of a matrix in shared memory; zero for never.
  Index unblocked_order = 0;             ///< Up to this order, its reflectors are applied one by one.
  Index few_columns = 0;                 ///< So few go through all the reflectors in one job, at any order.
  Index band_order = INT64_MAX;          ///< From this order on, the reduction has two stages,
  Index band_vectors_order = INT64_MAX;  ///< or from this, if more than a quarter of the vectors are wanted.
  Index band_delay;                      ///< Columns reduced to a band between updates; a multiple of its width.
  Index chase_steps = 0;                 ///< The most steps of the chase that a GPU's group applies in a row.

  explicit TridiagonalTuning(const Tuning& device)
      : panel_width(device.size(32, 3)),
        leaf_order(device.size(device.gpu ? max_leaf_order : 32, 3)),
        band_delay(device.gpu ? max_reflector_block : 32) {
    const bool tiny = device.blocks() == Blocks::tiny;
    if (device.gpu) {
      resident_order = tiny ? 2 : max_resident_order<float>;
      unblocked_order = tiny ? 0 : max_unblocked_order;
      spread_columns = device.blocks() == Blocks::fastest && device.together_groups > 0 ? 8 : 0;
      chase_steps = 32;
    } else {
      few_columns = tiny ? 8 : 64;
    }
    // In a GPU's chase groups wait for one another, and it is undone in double precision.
    if (device.blocks() == Blocks::other || device.slow_double || !device.groups_wait) return;
    band_order = device.gpu ? 3000 : 1000;
    // With narrower vectors, undoing the chase takes longer than two stages save.
    if (device.gpu || device.wide_vectors) band_vectors_order = 3000;
  }

  [[nodiscard]] bool takes_two_stages(Index n, Index vectors) const {
    return n >= (vectors > n / 4 ? band_vectors_order : band_order);
  }
};

}  // namespace verla::detail
