// Applies the reflectors of the bulge chase on tensor cores, in double precision whatever the type.
//
// Rows go in tiles of eight. The same step of eight sweeps is a block I − U·Vᴴ that spans five tiles. A pass takes
// the blocks of neighbouring sweeps down the matrix together, through a window of tiles in registers, which moves by
// four tiles a step. Passes are cut into chunks of steps. A chunk follows the one before it and the same chunk of the
// later pass, so the chunks on a diagonal form a wave that shares no rows. Qᴴ is the mirror image of all this.
#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"
#include "tridiagonal/chase_parts.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int tile_rows = block_sweeps;
constexpr int step_tiles = band_width / tile_rows;
constexpr int block_tiles = step_tiles + 1;

template <class T>
constexpr int planes = is_complex<T> ? 2 : 1;
template <class T>
constexpr int pass_blocks = chase_pass_sweeps<T> / block_sweeps;

/// A block is five factors that project, and five that subtract, each with a plane for each part.
template <class T>
constexpr int block_factors = 2 * block_tiles * planes<T> * warp_size;

/// The sweeps of pass p start at row p·pass_rows. The first sweep of all is an empty one before sweep 0.
template <class T>
constexpr int pass_rows = chase_pass_sweeps<T>;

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

/// A warp takes 16 real columns through one chunk, or the two parts of 8 complex ones. It holds them transposed, so
/// that a tile is the left factor. Its group copies the factors of a stage while it works on the one before: one
/// barrier publishes those and frees these.
template <class T>
struct ApplyChunk {
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_groups = 2;
  static constexpr int warp_columns = 16 / planes<T>;
  static constexpr int window_tiles = pass_blocks<T> + step_tiles;
  static constexpr int stages = 4;
  static constexpr int stage_blocks = pass_blocks<T> / stages;
  static constexpr int stage_factors = stage_blocks * block_factors<T>;
  using Window = WarpTile<double>[window_tiles];

  struct Shared {
    TileFactor stages[2][stage_factors];
  };

  /// A lane's place in the columns of c, which moves on by a tile at a time.
  struct Cursor {
    T* at;
    Index row_stride;
    Index col_stride;
    int row;
    int direction;
    int rows[2];  ///< Of the lane's two columns; none if there is no such column.

    /// Calls visit(real part, imaginary part, whether it exists, its address) for the entries of the next tiles.
    template <class Visit>
    VERLA_DEVICE void pass(Window& window, int first, int end, Visit visit) {
      VERLA_UNROLL
      for (int tile = first; tile < end; ++tile, at += direction * row_stride, row += direction) {
        for_each_from<4 / planes<T>>(0, [&](int k) {
          visit(window[tile][k / 2][k % 2], window[tile][is_complex<T> ? 1 : k / 2][k % 2],
                row + k % 2 * 4 < rows[k / 2], at + k % 2 * 4 * row_stride + k / 2 * 8 * col_stride);
        });
      }
    }

    VERLA_DEVICE void load(Window& window, int first, int end) {
      pass(window, first, end, [](double& re, double& im, bool exists, const T* place) {
        const T entry = exists ? *place : T{};
        im = imaginary_part(entry);
        re = real_part(entry);
      });
    }

    VERLA_DEVICE void store(Window& window, int end) {
      pass(window, 0, end, [](double re, double im, bool exists, T* place) {
        if (exists) *place = make_scalar<T>(static_cast<Real<T>>(re), static_cast<Real<T>>(im));
      });
    }
  };

  Wave<T> wave;
  int strips;  ///< Of a group's columns.
  int chunks;
  std::uint64_t zero = 0;

  /// Tensor cores want the registers of a factor in another order than those of a sum. A copy that the compiler cannot
  /// see through leaves the window in the order of sums; otherwise it moves each tile to and fro.
  VERLA_DEVICE void copy_as_factor(WarpTile<double>& to, const WarpTile<double>& from) const {
    for_each_from<4>(
        0, [&](int k) { to[k / 2][k % 2] = same_bits<double>(same_bits<std::uint64_t>(from[k / 2][k % 2]) ^ zero); });
  }

  /// A complex product is that with the factor's real part, plus i times that with its imaginary part.
  VERLA_DEVICE void take_block(const Group& group, WarpTile<double>* tiles, const TileFactor* factors) const {
    const auto factor = [&](int k, int plane) { return factors[(k * planes<T> + plane) * warp_size]; };
    WarpTile<double> sums[planes<T>] = {};
    for_each_from<block_tiles>(0, [&](int k) {
      WarpTile<double> x;
      copy_as_factor(x, tiles[k]);
      for_each_from<planes<T>>(0, [&](int plane) { add_tile_product(group, sums[plane], x, factor(k, plane)); });
    });
    WarpTile<double> projection[planes<T>];  // and i times it
    if constexpr (is_complex<T>) {
      for_each_from<2>(0, [&](int e) {
        projection[0][0][e] = projection[1][1][e] = sums[0][0][e] - sums[1][1][e];
        projection[0][1][e] = sums[0][1][e] + sums[1][0][e];
        projection[1][0][e] = -projection[0][1][e];
      });
    } else {
      copy_as_factor(projection[0], sums[0]);
    }
    for_each_from<block_tiles * planes<T>>(0, [&](int k) {
      add_tile_product(group, tiles[k / planes<T>], projection[k % planes<T>],
                       factor(block_tiles + k / planes<T>, k % planes<T>));
    });
  }

  VERLA_DEVICE static void fetch(const Group& group, const TileFactor* from, TileFactor* to) {
    static_assert(stage_factors % threads == 0);
    VERLA_UNROLL
    for (int k = 0; k < stage_factors; k += threads)
      group.copy_ahead(to + k + group.thread(), from + k + group.thread());
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int strip = static_cast<int>(group.index()) % strips;
    const int index = static_cast<int>(group.index()) / strips % chunks;
    const Index b = static_cast<int>(group.index()) / strips / chunks;
    const auto chunk = wave.chunk(index);
    const MatrixView<T> c = wave.job.c.member(b);
    const bool mirrored = wave.job.adjoint;
    const int first_col = (strip * warps + warp_of(group)) * warp_columns;
    const int col = first_col + lane_of(group) / 4;
    const auto rows_of = [&](int j) { return j < c.cols ? static_cast<int>(c.rows) : 0; };
    const int direction = mirrored ? -tile_rows : tile_rows;
    int origin = chunk.pass * pass_rows<T> + chunk.first_step * band_width;
    if (mirrored) origin += (chunk.steps - 1) * band_width + (window_tiles - 1) * tile_rows;
    const int row = origin + lane_of(group) % 4;
    Cursor from{c.data + row * c.row_stride + col * c.col_stride,
                c.row_stride,
                c.col_stride,
                row,
                direction,
                {rows_of(col), rows_of(col + 8)}};
    Cursor to = from;

    Window window;
    const TileFactor* factors = wave.factors(b, index);
    fetch(group, factors, shared.stages[0]);
    from.load(window, 0, pass_blocks<T>);
    VERLA_ROLLED
    for (int turn = 0; turn < chunk.steps; ++turn, origin += step_tiles * direction) {
      from.load(window, pass_blocks<T>, window_tiles);
      for_each_from<stages>(0, [&](int stage) {
        group.await_copies();
        group.sync();
        factors += stage_factors;
        if (stage + 1 < stages || turn + 1 < chunk.steps) fetch(group, factors, shared.stages[1 - stage % 2]);
        const int top = pass_blocks<T> - (stage + 1) * stage_blocks;
        const int first_row = origin + (mirrored ? top + stage_blocks + step_tiles - 1 : top) * direction;
        if (first_row >= rows_of(first_col)) return;
        for_each_from<stage_blocks>(0, [&](int block) {
          take_block(group, window + top + stage_blocks - 1 - block,
                     shared.stages[stage % 2] + block * block_factors<T> + lane_of(group));
        });
      });
      to.store(window, step_tiles);
      for_each_from<pass_blocks<T>>(
          0, [&](int tile) { memcpy(&window[tile], &window[tile + step_tiles], sizeof(window[tile])); });
    }
    to.store(window, pass_blocks<T>);
  }
};

template <class T>
void apply_chase(Stream& stream, const ApplyChasePart<T>& job) {
  constexpr Index group_columns = Index{ApplyChunk<T>::warps} * ApplyChunk<T>::warp_columns;
  // A few columns leave the device idle, and short chunks let more of them run at once.
  const Index most_steps = chase_chunk_steps(stream.tuning, job.reflectors.chase.n);
  const auto chunk_steps = static_cast<int>(job.c.cols <= group_columns ? 2 : most_steps);
  const auto passes =
      static_cast<int>(divide_up(lesser(job.reflectors.chase.n, job.reflectors.count + 1), pass_rows<T>));
  const auto waves = passes - 1 + static_cast<int>(divide_up(job.reflectors.chase.n, Index{chunk_steps} * band_width));
  const auto strips = static_cast<int>(divide_up(job.c.cols, group_columns));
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
