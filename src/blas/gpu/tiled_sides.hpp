// Forward substitution for many right-hand sides of float64, with the products on tensor cores.
#pragma once

#include "blas/gpu/tiled_triangle.hpp"
#include "blas/jobs.hpp"

namespace verla::detail::gpu {

/// A warp owns 16 right-hand sides. The barrier publishes the triangle.
struct SubstituteTiles {
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_groups = 3;
  using Triangle = TiledTriangle<warps>;
  static_assert(sizeof(Triangle) == tiled_substitution_bytes && threads == max_tiled_substitution_order);

  SubstituteForward<double> job;

  [[nodiscard]] VERLA_INLINE int strips() const {
    return static_cast<int>(divide_up(job.b.cols, Index{warps} * TiledSides::count));
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const int member = static_cast<int>(group.index()) / strips();
    const Index left = (static_cast<int>(group.index()) % strips() * warps + warp_of(group)) * Index{TiledSides::count};
    const TiledSides sides(group, job.b.member(member), left);
    Triangle& triangle = *reinterpret_cast<Triangle*>(shared);
    VERLA_ROLLED
    for (int t = 0; t * TiledSides::edge < job.b.rows; ++t) sides.ask_for(t);
    triangle.load(group, job.a.view.member(member), job.unit_diagonal);
    group.sync();
    if (left < job.b.cols) triangle.solve(group, static_cast<int>(job.b.rows), sides);
  }
};

}  // namespace verla::detail::gpu
