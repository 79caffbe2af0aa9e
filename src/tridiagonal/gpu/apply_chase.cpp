// Applies the reflectors of the bulge chase on tensor cores, in double precision whatever the type.
//
// Rows go in tiles of eight. The same step of eight sweeps is a block I − U·Vᴴ that spans five tiles. A pass takes
// the blocks of neighbouring sweeps down the matrix together, through a window of tiles in registers, which moves by
// four tiles a step. Passes are cut into chunks of steps. A chunk follows the one before it and the same chunk of the
// later pass, so the chunks on a diagonal form a wave that shares no rows. Qᴴ is the mirror image of all this.
#include "backends/gpu/tile_product.hpp"
#include "tridiagonal/chase_parts.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int tile_rows = block_sweeps;
constexpr int step_tiles = band_width / tile_rows;
constexpr int block_tiles = step_tiles + 1;
constexpr int tile_columns = 16;

template <class T>
constexpr int planes = is_complex<T> ? 2 : 1;
template <class T>
constexpr int pass_blocks = 8 / planes<T>;

/// A block is five factors that project, and five that subtract, each with a plane for each part.
template <class T>
constexpr int block_factors = 2 * block_tiles * planes<T> * warp_size;

/// The sweeps of pass p start at row p·pass_rows. The first sweep of all is an empty one before sweep 0.
template <class T>
constexpr int pass_rows = pass_blocks<T> * block_sweeps;

template <class T>
struct Wave {
  static_assert(2 * pass_blocks<T> * block_factors<T> == chase_step_numbers);

  ApplyChasePart<T> job;
  int chunk_steps;
  int first_pass;
  int first_chunk;

  struct Chunk {
    int pass;
    int first_step;
    int steps;
  };

  [[nodiscard]] VERLA_INLINE Chunk chunk(int index) const {
    const int pass = first_pass + index;
    const int first_step = (first_chunk + index) * chunk_steps;
    const Index rows = job.reflectors.chase.n - Index{pass} * pass_rows<T> - Index{first_step} * band_width;
    const bool empty = rows <= 0 || Index{pass} * pass_rows<T> > job.reflectors.count;
    return {pass, first_step, empty ? 0 : lesser(chunk_steps, static_cast<int>(divide_up(rows, band_width)))};
  }

  /// The blocks of a chunk lie in the order in which they are applied.
  [[nodiscard]] VERLA_DEVICE TileFactor* factors(Index b, int index) const {
    return reinterpret_cast<TileFactor*>(job.work.member(b).data + Index{index} * chunk_steps * chase_step_numbers);
  }
};

/// A warp makes the factors of a block. A lane owns its row of the block, and the one 32 below.
template <class T>
struct PrepareBlock {
  using Wide = std::conditional_t<is_complex<T>, Complex<double>, double>;

  Wave<T> wave;

  VERLA_DEVICE static Wide widen(T x) { return make_scalar<Wide>(real_part(x), imaginary_part(x)); }

  VERLA_DEVICE static void put(TileFactor* block, int factor, int slot, Wide x) {
    TileFactor* const place = block + factor * planes<T> * warp_size + slot / 2;
    place->at[slot % 2] = real_part(x);
    if constexpr (is_complex<T>) place[warp_size].at[slot % 2] = imaginary_part(x);
  }

  VERLA_DEVICE void operator()(const Group& group, Index b, Index item) const {
    const bool mirrored = wave.job.adjoint;
    const int index = static_cast<int>(item) / (wave.chunk_steps * pass_blocks<T>);
    const int place = static_cast<int>(item) % (wave.chunk_steps * pass_blocks<T>);
    const auto chunk = wave.chunk(index);
    const int turn = place / pass_blocks<T>;
    if (turn >= chunk.steps) return;
    const int step = chunk.first_step + (mirrored ? chunk.steps - 1 - turn : turn);
    const int block = mirrored ? place % pass_blocks<T> : pass_blocks<T> - 1 - place % pass_blocks<T>;

    Wide v[block_sweeps][2];
    Wide tau[block_sweeps];
    VERLA_UNROLL
    for (int j = 0; j < block_sweeps; ++j) {
      const T* const stored =
          wave.job.reflectors.find(b, chunk.pass * pass_rows<T> + block * block_sweeps + j - 1, step);
      const int i = lane_of(group) - j;
      const Wide entry = stored == nullptr ? Wide{} : widen(stored[(i + warp_size) % warp_size]);
      tau[j] = stored == nullptr ? Wide{} : widen(stored[0]);
      v[j][0] = i > 0 ? entry : make_scalar<Wide>(i == 0 ? 1 : 0);
      v[j][1] = i < 0 ? entry : Wide{};
    }

    TileFactor* const factors = wave.factors(b, index) + place * block_factors<T>;
    Wide u[block_sweeps][2];
    VERLA_UNROLL
    for (int j = 0; j < block_sweeps; ++j) {
      Wide terms[block_sweeps] = {};
      VERLA_UNROLL
      for (int k = 0; k < j; ++k) terms[k] = add_product(conjugate(v[k][0]) * v[j][0], conjugate(v[k][1]), v[j][1]);
      const Wide overlaps = j > 0 ? warp_sums(group, terms) : Wide{};
      Wide rest[2] = {v[j][0], v[j][1]};
      VERLA_UNROLL
      for (int k = 0; k < j; ++k) {
        const Wide overlap = group.shuffle(overlaps, 4 * k);
        rest[0] = add_product(rest[0], -u[k][0], overlap);
        rest[1] = add_product(rest[1], -u[k][1], overlap);
      }
      VERLA_UNROLL
      for (int half = 0; half < 2; ++half) {
        u[j][half] = tau[j] * rest[half];
        const int row = lane_of(group) + half * warp_size;
        if (row >= block_tiles * tile_rows) continue;
        const int tile = mirrored ? block_tiles - 1 - row / tile_rows : row / tile_rows;
        put(factors, tile, factor_slot(row % tile_rows, j), conjugate(mirrored ? u[j][half] : v[j][half]));
        put(factors, block_tiles + tile, factor_slot(j, row % tile_rows), -(mirrored ? v[j][half] : u[j][half]));
      }
    }
  }
};

/// A warp takes 16 columns through one chunk. It holds them transposed, so that a tile is the left factor. Its group
/// copies the factors of half a step while it works on the half before: one barrier publishes those and frees these.
template <class T>
struct ApplyChunk {
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_groups = is_complex<T> ? 2 : 3;
  static constexpr int window_tiles = pass_blocks<T> + step_tiles;
  static constexpr int half_blocks = pass_blocks<T> / 2;
  static constexpr int half_factors = half_blocks * block_factors<T>;
  using Planes = WarpTile<double>[planes<T>];

  struct Shared {
    TileFactor halves[2][half_factors];
  };

  Wave<T> wave;
  int strips;  ///< Of a group's columns.
  int chunks;

  /// sum += x·factor
  VERLA_DEVICE static void multiply(const Group& group, Planes& sum, const Planes& x, const TileFactor* factor) {
    const TileFactor re = factor[0];
    add_tile_product(group, sum[0], x[0], re);
    if constexpr (is_complex<T>) {
      const TileFactor im = factor[warp_size];
      add_tile_product(group, sum[1], x[1], re);
      add_tile_product(group, sum[0], x[1], TileFactor{{-im.at[0], -im.at[1]}});
      add_tile_product(group, sum[1], x[0], im);
    }
  }

  VERLA_DEVICE static void take_half(const Group& group, int half, Planes (&window)[window_tiles],
                                     const TileFactor* factors) {
    VERLA_UNROLL
    for (int block = 0; block < half_blocks; ++block, factors += block_factors<T>) {
      const int top = pass_blocks<T> - 1 - half * half_blocks - block;
      Planes projection = {};
      VERLA_UNROLL
      for (int k = 0; k < block_tiles; ++k)
        multiply(group, projection, window[top + k], factors + k * planes<T> * warp_size);
      VERLA_UNROLL
      for (int k = 0; k < block_tiles; ++k)
        multiply(group, window[top + k], projection, factors + (block_tiles + k) * planes<T> * warp_size);
    }
  }

  VERLA_DEVICE static void fetch(const Group& group, const TileFactor* from, TileFactor* to) {
    static_assert(half_factors % threads == 0);
    VERLA_UNROLL
    for (int k = 0; k < half_factors; k += threads)
      group.copy_ahead(to + k + group.thread(), from + k + group.thread());
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int strip = static_cast<int>(group.index()) % strips;
    const int index = static_cast<int>(group.index()) / strips % chunks;
    const Index b = static_cast<int>(group.index()) / strips / chunks;
    const auto chunk = wave.chunk(index);
    const MatrixView<T> c = wave.job.c.member(b);
    const int left = (strip * warps + warp_of(group)) * tile_columns + lane_of(group) / 4;
    const bool works = left - lane_of(group) / 4 < c.cols;
    const int rows[2] = {left < c.cols ? static_cast<int>(c.rows) : 0,
                         left + 8 < c.cols ? static_cast<int>(c.rows) : 0};
    const int direction = wave.job.adjoint ? -tile_rows : tile_rows;
    int origin = chunk.pass * pass_rows<T> + chunk.first_step * band_width + lane_of(group) % 4;
    if (wave.job.adjoint) origin += (chunk.steps - 1) * band_width + (window_tiles - 1) * tile_rows;

    Planes window[window_tiles];
    const auto for_each_entry = [&](int first, int end, auto visit) {
      T* at = c.data + (origin + first * direction) * c.row_stride + left * c.col_stride;
      VERLA_UNROLL
      for (int tile = first; tile < end; ++tile, at += direction * c.row_stride) {
        VERLA_UNROLL
        for (int k = 0; k < 4; ++k) {
          const int i = origin + tile * direction + 4 * (k % 2);
          visit(window[tile][0][k / 2][k % 2], window[tile][planes<T> - 1][k / 2][k % 2], i < rows[k / 2],
                at + k % 2 * 4 * c.row_stride + k / 2 * 8 * c.col_stride);
        }
      }
    };
    const auto load = [&](double& re, double& im, bool exists, const T* at) {
      const T entry = exists ? *at : T{};
      im = imaginary_part(entry);
      re = real_part(entry);
    };
    const auto store = [&](double re, double im, bool exists, T* at) {
      if (exists) *at = make_scalar<T>(static_cast<Real<T>>(re), static_cast<Real<T>>(im));
    };

    const TileFactor* factors = wave.factors(b, index);
    fetch(group, factors, shared.halves[0]);
    for_each_entry(0, pass_blocks<T>, load);
    VERLA_ROLLED
    for (int turn = 0; turn < chunk.steps; ++turn) {
      for_each_entry(pass_blocks<T>, window_tiles, load);
      const int ahead = origin + (window_tiles + lane_of(group) % 4) * direction;
      VERLA_UNROLL
      for (int half = 0; half < 2; ++half) {
        group.await_copies();
        group.sync();
        factors += half_factors;
        if (half == 0 || turn + 1 < chunk.steps) fetch(group, factors, shared.halves[1 - half]);
        if (turn + 1 < chunk.steps && ahead < rows[half]) prefetch(&c(ahead, left + 8 * half));
        if (works) take_half(group, half, window, shared.halves[half] + lane_of(group));
      }
      for_each_entry(0, step_tiles, store);
      VERLA_UNROLL
      for (int tile = 0; tile < pass_blocks<T>; ++tile)
        memcpy(&window[tile], &window[tile + step_tiles], sizeof(Planes));
      origin += step_tiles * direction;
    }
    for_each_entry(0, pass_blocks<T>, store);
  }
};

template <class T>
void apply_chase(Stream& stream, const ApplyChasePart<T>& job) {
  // A few columns leave the device idle, and short chunks let more of them run at once.
  const Index most_steps = chase_chunk_steps(stream.tuning, job.reflectors.chase.n);
  const bool few = job.c.cols <= Index{ApplyChunk<T>::warps} * tile_columns && most_steps % 2 == 0;
  const auto chunk_steps = static_cast<int>(few ? 2 : most_steps);
  const auto passes =
      static_cast<int>(divide_up(lesser(job.reflectors.chase.n, job.reflectors.count + 1), pass_rows<T>));
  const auto waves = passes - 1 + static_cast<int>(divide_up(job.reflectors.chase.n, Index{chunk_steps} * band_width));
  const auto strips = static_cast<int>(divide_up(job.c.cols, ApplyChunk<T>::warps * tile_columns));
  for (int turn = 0; turn < waves; ++turn) {
    const int diagonal = passes - 1 - (job.adjoint ? waves - 1 - turn : turn);
    const Wave<T> wave{job, chunk_steps, greater(diagonal, 0), greater(-diagonal, 0)};
    int chunks = 0;
    while (wave.chunk(chunks).steps > 0) ++chunks;
    launch_warp_per_item(stream, Index{chunks} * chunk_steps * pass_blocks<T>, job.c.count, PrepareBlock<T>{wave});
    if (chunks > 0) launch(stream, Index{chunks} * strips * job.c.count, ApplyChunk<T>{wave, strips, chunks});
  }
}

}  // namespace

void provide_apply_chase(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(apply_chase<T>);
    stream.provide<ApplyChase<T>>([](Stream& self, const ApplyChase<T>& job) { apply_chase(self, as_part(job)); });
  });
}

}  // namespace verla::detail::gpu
