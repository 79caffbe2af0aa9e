// The update and the product of the reduction to a band, from the lower triangle alone.
//
// The product is bound by memory. It goes by square tiles, on tensor cores and in double precision whatever the type.
// At turn s the group of tile row I takes tile column s − I, and so the group of that row takes column I. Both then
// read the same stored tile at about the same time, and it comes from memory only once.
#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"
#include "blas/hermitian_products.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A group takes one row of tiles through one part of the turns, and a warp 32 of those rows. The group copies a slice
/// of a tile while it works on the one before: one barrier publishes that and frees this.
template <class T>
class TileRowProduct {
 public:
  static constexpr int edge = 128;
  static constexpr int threads = edge;
  static constexpr int resident_groups = is_complex<T> ? 2 : 4;
  static constexpr int depth = 128 / sizeof(T);  ///< The columns of a slice.

  // Both strides keep a warp's reads in different banks.
  static constexpr int row_stride = depth + 4;
  static constexpr int column_stride = edge + 32 / sizeof(T);

  struct Slice {
    alignas(
        16) T a[edge * row_stride];  ///< It lies as the stored triangle has it: by rows if it is above the diagonal.
    T x[band_width * row_stride];
  };
  static_assert(depth * column_stride <= edge * row_stride);

  VERLA_DEVICE TileRowProduct(const Group& group, MatrixView<const T> a, MatrixView<const T> x, int top, bool aligned)
      : group_(group), a_(a), x_(x), order_(static_cast<int>(a.rows)), top_(top), aligned_(aligned) {}

  VERLA_DEVICE void run(Slice* slices, int first_turn, int end_turn, const MatrixView<T>& y) {
    constexpr int in_tile = edge / depth;
    const int padded = (order_ + edge - 1) / edge * edge;
    int left = (first_turn * edge + padded - top_) % padded;
    fetch(slices[0], left);
    VERLA_ROLLED
    for (int k = 0, count = (end_turn - first_turn) * in_tile; k < count; ++k) {
      const int next = left + depth < padded ? left + depth : 0;
      group_.await_copies();
      group_.sync();
      if (k + 1 < count) fetch(slices[1 - k % 2], next);
      if (left < order_ && top_ + warp_of(group_) * warp_size < order_)
        comes_by_rows(left) ? multiply<true>(slices[k % 2]) : multiply<false>(slices[k % 2]);
      left = next;
    }
    store(y);
  }

 private:
  static constexpr int planes = is_complex<T> ? 2 : 1;
  static constexpr int x_tiles = band_width / 8;

  [[nodiscard]] VERLA_DEVICE bool is_plain(int left) const {
    return aligned_ && left / edge != top_ / edge && left + depth <= order_;
  }
  [[nodiscard]] VERLA_DEVICE bool comes_by_rows(int left) const { return left > top_ && is_plain(left); }

  template <int Length, int Lines>
  VERLA_DEVICE void copy_lines(T* to, int to_stride, const T* from, Index from_stride) const {
    constexpr int run = 16 / sizeof(T);
    constexpr int at_once = threads * run / Length;
    const int line = group_.thread() * run / Length;
    const int along = group_.thread() * run % Length;
    from += line * from_stride + along;
    VERLA_UNROLL
    for (int k = 0; k < Lines; k += at_once, from += at_once * from_stride)
      group_.copy_ahead(to + (line + k) * to_stride + along, from);
  }

  VERLA_DEVICE void fetch(Slice& to, int left) const {
    if (left >= order_) return;
    if (!is_plain(left)) return gather(to, left);
    copy_lines<depth, band_width>(to.x, row_stride, &x_(left, 0), x_.col_stride);
    if (left > top_) return copy_lines<depth, edge>(to.a, row_stride, &a_(left, top_), a_.col_stride);
    // What a row beyond the matrix holds stays in its own sums.
    if (top_ + group_.thread() * static_cast<int>(16 / sizeof(T)) % edge < order_)
      copy_lines<edge, depth>(to.a, column_stride, &a_(top_, left), a_.col_stride);
  }

  /// Entry by entry, for a slice on the diagonal or at the right edge.
  VERLA_DEVICE void gather(Slice& to, int left) const {
    constexpr int burst = 8;
    const int i = top_ + group_.thread();
    VERLA_ROLLED
    for (int first = 0; first < depth; first += burst) {
      T entries[burst];
      for_each_from<burst>(0, [&](int k) {
        const int j = left + first + k;
        entries[k] = greater(i, j) < order_ ? a_(greater(i, j), lesser(i, j)) : T{};
      });
      for_each_from<burst>(0, [&](int k) {
        const int j = left + first + k;
        to.a[(first + k) * column_stride + group_.thread()] =
            i == j ? make_scalar<T>(real_part(entries[k])) : conjugate_if(i < j, entries[k]);
      });
    }
    const int along = group_.thread() % depth;
    for_each_from<band_width * depth / threads>(0, [&](int k) {
      const int j = (k * threads + group_.thread()) / depth;
      to.x[j * row_stride + along] = left + along < order_ ? x_(left + along, j) : T{};
    });
  }

  /// A lane has the factors of its own column of x, so that its sums are of columns 2·(l mod 4) and the next.
  template <bool ByRows>
  VERLA_DEVICE void multiply(const Slice& slice) {
    constexpr int down = ByRows ? row_stride : 1;
    constexpr int across = ByRows ? 1 : column_stride;
    const int lane = lane_of(group_);
    const T* const a = slice.a + (warp_of(group_) * warp_size + lane / 4) * down + lane % 4 * across;
    const T* const x = slice.x + lane / 4 * row_stride + lane % 4;
    for_each_from<depth / 8>(0, [&](int k) {
      WarpTile<double> tiles[2][planes];
      for_each_from<8>(0, [&](int e) {
        const T entry = conjugate_if(ByRows, a[e / 2 * 8 * down + (8 * k + e % 2 * 4) * across]);
        tiles[e / 4][planes - 1][e / 2 % 2][e % 2] = imaginary_part(entry);
        tiles[e / 4][0][e / 2 % 2][e % 2] = real_part(entry);
      });
      for_each_from<x_tiles>(0, [&](int j) {
        const T pair[2] = {x[8 * (j * row_stride + k)], x[8 * (j * row_stride + k) + 4]};
        const TileFactor re{{real_part(pair[0]), real_part(pair[1])}};
        const TileFactor im{{imaginary_part(pair[0]), imaginary_part(pair[1])}};
        for_each_from<2>(0, [&](int half) {
          add_tile_product(group_, sums_[half][j][0], tiles[half][0], re);
          if constexpr (is_complex<T>) {
            add_tile_product(group_, sums_[half][j][1], tiles[half][1], re);
            add_tile_product(group_, sums_[half][j][0], tiles[half][1], TileFactor{{-im.at[0], -im.at[1]}});
            add_tile_product(group_, sums_[half][j][1], tiles[half][0], im);
          }
        });
      });
    });
  }

  VERLA_DEVICE void store(const MatrixView<T>& y) const {
    for_each_from<4>(0, [&](int down) {
      const int i = top_ + warp_of(group_) * warp_size + 8 * down + lane_of(group_) / 4;
      for_each_from<2 * x_tiles>(0, [&](int k) {
        const auto part = [&](int plane) {
          return static_cast<Real<T>>(sums_[down / 2][k / 2][plane][down % 2][k % 2]);
        };
        if (i < order_) y(i, k / 2 * 8 + lane_of(group_) % 4 * 2 + k % 2) = make_scalar<T>(part(0), part(planes - 1));
      });
    });
  }

  Group group_;
  MatrixView<const T> a_;
  MatrixView<const T> x_;
  int order_;
  int top_;
  bool aligned_;
  WarpTile<double> sums_[2][x_tiles][planes] = {};
};

template <class T>
struct HermitianProductKernel {
  using Product = TileRowProduct<T>;
  static constexpr int threads = Product::threads;
  static constexpr int resident_groups = Product::resident_groups;

  MatrixView<const T> a;
  MatrixView<const T> x;
  MatrixView<T> sums;  ///< Of each part, side by side.
  int tiles;
  int parts;
  bool aligned;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const auto index = static_cast<int>(group.index());
    const int part = index / tiles % parts;
    const int b = index / tiles / parts;
    Product(group, a.member(b), x.member(b), index % tiles * Product::edge, aligned)
        .run(reinterpret_cast<typename Product::Slice*>(shared), part * tiles / parts, (part + 1) * tiles / parts,
             sums.member(b).columns(Index{part} * band_width, band_width));
  }
};

template <class T>
struct AddParts {
  MatrixView<const T> sums;
  MatrixView<T> y;
  int parts;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index item) const {
    const auto rows = static_cast<unsigned>(y.rows);
    const Index i = static_cast<unsigned>(item) % rows;
    const Index j = static_cast<unsigned>(item) / rows;
    T sum{};
    for_each_from<max_product_parts>(
        0, [&](int part) { sum += part < parts ? sums.member(b)(i, j + Index{part} * band_width) : T{}; });
    y.member(b)(i, j) = sum;
  }
};

template <class T>
bool has_aligned_columns(const MatrixView<const T>& a) {
  constexpr Index run = 16 / sizeof(T);
  return reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0 && a.row_stride == 1 && a.col_stride % run == 0 &&
         a.batch_stride % run == 0;
}

/// The number that gives the busiest multiprocessor the least to do. A part costs about a third of a turn.
inline int count_product_parts(const Tuning& tuning, Index tiles, Index count) {
  const Index processors = greater(tuning.together_groups, Index{1});
  const auto cost = [&](Index parts) {
    const Index groups = divide_up(tiles * parts * count, processors);
    return greater(groups, Index{2}) * (3 * divide_up(tiles, parts) + 1);
  };
  int best = 1;
  for (int parts = 2; parts <= lesser<Index>(tiles, max_product_parts); ++parts)
    best = cost(parts) < cost(best) ? parts : best;
  return best;
}

template <class T>
void multiply_lower(Stream& stream, const UpdateAndMultiply<T>& job) {
  using Product = TileRowProduct<T>;
  const auto tiles = static_cast<int>(divide_up(job.a.rows, Product::edge));
  const int parts = count_product_parts(stream.tuning, tiles, job.a.count);
  const bool aligned = has_aligned_columns<T>(job.a) && has_aligned_columns(job.x);
  launch(stream, job.a.count * tiles * parts, {Product::threads, 2 * sizeof(typename Product::Slice)},
         HermitianProductKernel<T>{job.a, job.x, parts > 1 ? job.parts : job.y, tiles, parts, aligned});
  if (parts > 1)
    launch_thread_per_item(stream, job.y.rows * band_width, job.y.count, AddParts<T>{job.parts, job.y, parts});
}

template <class T>
void update_and_multiply(Stream& stream, const UpdateAndMultiply<T>& job) {
  if (job.left.cols > 0) {
    stream.side_by_side(job.make_x, [&] { stream.run(HermitianUpdate<T>{job.left, job.right, job.a, -1}); });
  } else {
    job.make_x();
  }
  multiply_lower(stream, job);
}

}  // namespace

void provide_hermitian_product(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(update_and_multiply<T>); });
}

}  // namespace verla::detail::gpu
