// Which triangles a GPU solves on its tensor cores.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// Those of float64 up to this order, if there are more than a few right-hand sides.
inline constexpr int max_tiled_substitution_order = 128;
inline constexpr Index few_sides = 8;

/// The lower triangle, in whole squares of eight, and five more numbers for each row.
inline constexpr int tiled_substitution_bytes = max_tiled_substitution_order * (max_tiled_substitution_order + 18) * 4;

template <class T>
bool substitutes_in_tiles(const Tuning& device, Index sides) {
  return std::is_same_v<T, double> && sides > few_sides && device.blocks() == Blocks::fastest && !device.slow_double &&
         device.group_bytes >= tiled_substitution_bytes;
}

}  // namespace verla::detail
