// The block sizes of the distributed stages. They shape the messages, so all ranks have the same.
#pragma once

#include "distributed/team.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::distributed {

struct Sizes {
  Index band_delay;           ///< Columns reduced to a band between updates.
  Index strip;                ///< A rank has so many columns of each square on the diagonal.
  Index tile_rows;            ///< It updates and multiplies
  Index tile_cols;            ///< a tile of this size at once.
  Index reflectors;           ///< Of the first stage, applied at once.
  Index gathered_reflectors;  ///< A multiple of those.
  Index sweeps;               ///< In a part of the chase.
  Index mixing_cols;          ///< Eigenvectors of a merge that are made at once.
  Index cholesky_block;       ///< Columns of a factor that one rank has together.

  Sizes(const Team& team, Index n) {
    const auto choose = [&](Index cpu, Index gpu, Index tiny) {
      return team.any_tiny ? tiny : team.any_gpu ? gpu : cpu;
    };
    const Index share = n / team.size();
    const auto part_of_share = [&](Index parts, Index unit, Index most) {
      return lesser(most, unit * greater(Index{1}, share / parts / unit));
    };
    band_delay = choose(band_width, 4 * Index{band_width}, 2 * Index{band_width});
    strip = choose(band_width * divide_up(6, team.size()), part_of_share(2, 64, 4096), band_width);
    tile_rows = choose(192, n, 40);
    tile_cols = choose(256, n, 50);
    reflectors = choose(part_of_share(2, 96, 192), 128, 64);
    // At each gather all ranks wait for the slowest, and the longer they work in between, the more their paces even
    // out.
    const auto two_shares = [&](Index unit, Index most) {
      return unit * greater(Index{1}, lesser(most, lesser(2 * share, n / 4)) / unit);
    };
    gathered_reflectors = team.any_tiny ? 2 * reflectors : two_shares(reflectors, 1024);
    // The kernels go in passes of 128 sweeps or 64, and the first of those starts with an empty one.
    sweeps = choose(two_shares(128, 1024) - 1, part_of_share(1, 128, 4096) - 1, 21);
    mixing_cols = choose(part_of_share(1, 192, 384), part_of_share(4, 128, 4096), 7);
    cholesky_block = choose(part_of_share(8, 96, 192), part_of_share(8, 128, 512), 5);
  }
};

}  // namespace verla::detail::distributed
