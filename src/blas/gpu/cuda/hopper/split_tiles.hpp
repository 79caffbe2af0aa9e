// How the split product is cut into tiles and steps, and how a thread reads its share of a factor.
#pragma once

#include "blas/gpu/cuda/hopper/instructions.hpp"

namespace verla::detail::gpu::hopper {

inline constexpr int tile_order = 128;
inline constexpr int step_depth = 32;

/// Lines of terms: the rows of a, or the columns of b. Entries are adjacent either along a line or across the lines.
struct SplitFactor {
  const float* data;
  Index leading;
  Index batch_stride;
  int lines;
  bool aligned;  ///< Whether every run of adjacent entries starts on a multiple of 16 bytes.
};

struct TileCorner {
  int member;
  int row;
  int col;
};

/// c = alpha·a·b + beta·c, where c lies by rows. Group g takes the tiles g, g + groups, and so on.
struct SplitProduct {
  SplitFactor a;
  SplitFactor b;
  float* c;
  Index c_leading;
  Index c_batch_stride;
  bool c_aligned;
  float alpha;
  float beta;
  int depth;
  int tiles_down;
  int tiles_across;
  int tiles;
  const float* wanted;  ///< Null, or as in MultiplyIfWanted.

  /// Tiles are numbered across bands, so that those in progress at one time share their factors in the L2 cache.
  [[nodiscard]] VERLA_DEVICE TileCorner corner(unsigned tile) const {
    constexpr unsigned band = 12;
    const unsigned in_member = tile % (tiles_down * tiles_across);
    const unsigned top = in_member / (band * tiles_across) * band;
    const unsigned in_band = in_member - top * tiles_across;
    const unsigned height = min(band, tiles_down - top);
    return {static_cast<int>(tile / (tiles_down * tiles_across)), static_cast<int>(top + in_band % height) * tile_order,
            static_cast<int>(in_band / height) * tile_order};
  }
};

/// The tensor cores take a step as four chunks of four pairs. Any order of the terms will do that both factors share,
/// and in this one the same pair of two chunks makes one load.
VERLA_DEVICE int term_of_pair(int chunk, int pair) { return chunk / 2 * 16 + pair * 4 + chunk % 2 * 2; }

/// A thread's entries of one step: four pairs from each of some neighbouring lines.
template <int Lines>
using Share = float[Lines][8];

/// Goes through the steps of all its group's tiles. Terms past the end read as zero. Lines past the edge, whose sums
/// nobody wants, read as zero or as the first lines, which keeps a warp at the edge on its wide loads.
template <bool Left, bool AlongLines>
class ShareReader {
 public:
  static constexpr int lines = Left ? 2 : 4;

  /// Lane l of warp c then has all of chunk c, of lines 4l to 4l + 3, so that a warp's loads are adjacent. Otherwise
  /// lane 4g + t has pair t of each chunk.
  static constexpr bool by_chunks = !Left && !AlongLines;

  /// `thread` counts those that read this factor.
  VERLA_DEVICE ShareReader(const SplitProduct& product, int thread)
      : product_(product),
        line_in_tile_((by_chunks ? thread % warp_size : thread / 4) * lines),
        first_term_(by_chunks ? term_of_pair(thread / warp_size, 0) : term_of_pair(0, thread % 4)) {
    enter_tile();
  }

  /// Of the tile from which it last read.
  [[nodiscard]] VERLA_DEVICE TileCorner corner() const { return corner_; }

  VERLA_DEVICE void read_next(Share<lines>& share) {
    if (terms_left_ <= 0) {
      tile_ += gridDim.x;
      enter_tile();
    }
    if (whole_ && terms_left_ >= step_depth) {
      read_whole(share);
    } else {
      read_ragged(share);
    }
    at_ += offset(0, step_depth);
    terms_left_ -= step_depth;
  }

 private:
  [[nodiscard]] VERLA_DEVICE const SplitFactor& factor() const { return Left ? product_.a : product_.b; }

  [[nodiscard]] VERLA_DEVICE Index offset(int line, int term) const {
    return AlongLines ? line * factor().leading + term : line + term * factor().leading;
  }

  /// Counted from the thread's first.
  VERLA_DEVICE static int term_of(int entry) {
    return (by_chunks ? term_of_pair(0, entry / 2) : term_of_pair(entry / 2, 0)) + entry % 2;
  }

  VERLA_DEVICE void enter_tile() {
    corner_ = product_.corner(tile_);
    const int wanted = (Left ? corner_.row : corner_.col) + line_in_tile_;
    const int line = wanted < factor().lines ? wanted : 0;
    at_ = factor().data + corner_.member * factor().batch_stride + offset(line, first_term_);
    lines_left_ = tile_ < static_cast<unsigned>(product_.tiles) ? factor().lines - line : 0;
    terms_left_ = product_.depth;
    whole_ = __all_sync(~0U, factor().aligned && lines_left_ >= lines) != 0;
  }

  VERLA_DEVICE void read_whole(Share<lines>& x) const {
    VERLA_UNROLL
    for (int k = 0; k < 8; k += AlongLines ? 4 : 1) {
      if constexpr (AlongLines) {
        VERLA_UNROLL
        for (int i = 0; i < lines; ++i)
          load_floats(at_ + offset(i, term_of(k)), x[i][k], x[i][k + 1], x[i][k + 2], x[i][k + 3]);
      } else if constexpr (lines == 2) {
        load_floats(at_ + offset(0, term_of(k)), x[0][k], x[1][k]);
      } else {
        load_floats(at_ + offset(0, term_of(k)), x[0][k], x[1][k], x[2][k], x[3][k]);
      }
    }
  }

  VERLA_DEVICE void read_ragged(Share<lines>& x) const {
    VERLA_UNROLL
    for (int k = 0; k < 8; ++k) {
      VERLA_UNROLL
      for (int i = 0; i < lines; ++i)
        x[i][k] = i < lines_left_ && first_term_ + term_of(k) < terms_left_ ? __ldg(at_ + offset(i, term_of(k))) : 0;
    }
  }

  const SplitProduct& product_;
  int line_in_tile_;
  int first_term_;
  unsigned tile_ = blockIdx.x;
  TileCorner corner_{};
  const float* at_ = nullptr;
  int lines_left_ = 0;
  int terms_left_ = 0;
  bool whole_ = false;
};

}  // namespace verla::detail::gpu::hopper
