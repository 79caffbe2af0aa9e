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

/// A group takes one row of tiles through some turns, 32 columns at a time. A warp owns a square of those; two share a
/// complex one. The group copies the next squares while it works: one barrier publishes those and frees these.
template <class T>
class TileRowProduct {
 public:
  static constexpr int side = band_width;
  static constexpr int squares = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int edge = squares * side;
  static constexpr int planes = is_complex<T> ? 2 : 1;
  static constexpr int threads = squares * planes * warp_size;
  static constexpr int stride = side + 4;  ///< It keeps a warp's reads in different banks.

  struct Slice {
    alignas(16) T a[squares][side * stride];  ///< As they are stored, so one above the diagonal lies by rows.
    T x[side * stride];
  };

  VERLA_DEVICE TileRowProduct(const Group& group, MatrixView<const T> a, MatrixView<const T> x, int tile_row)
      : group_(group),
        a_(a),
        x_(x),
        order_(static_cast<int>(a.rows)),
        square_(warp_of(group) / planes),
        top_(tile_row * edge + square_ * side),
        first_col_(warp_of(group) % planes * x_tiles * 8) {}

  /// From column `left` on, and round to the first.
  VERLA_DEVICE void run(Slice* slices, int left, int count, const MatrixView<T>& y) {
    const int padded = (order_ + edge - 1) / edge * edge;
    fetch(slices[0], left);
    VERLA_ROLLED
    for (int k = 0; k < count; ++k) {
      const int next = left + side < padded ? left + side : 0;
      group_.await_copies();
      group_.sync();
      if (k + 1 < count) fetch(slices[1 - k % 2], next);
      if (greater(left, top_) < order_) multiply(slices[k % 2], left);
      left = next;
    }
    store(y);
  }

 private:
  static constexpr int x_tiles = band_width / 8 / planes;

  /// So many threads copy a square, as far as it lies within the matrix.
  template <int Threads>
  VERLA_DEVICE void copy(T* to, const MatrixView<const T>& from, int top, int left) const {
    constexpr int run = 16 / sizeof(T);
    constexpr int at_once = Threads * run / side;
    const int line = group_.thread() % Threads * run / side;
    const int along = group_.thread() * run % side;
    const int lines = top + along < order_ ? static_cast<int>(from.cols) - left - line : 0;
    const T* at = from.data + (top + along) + (left + line) * from.col_stride;
    VERLA_UNROLL
    for (int k = 0; k < side; k += at_once, at += at_once * from.col_stride) {
      if (k < lines) group_.copy_ahead(to + (line + k) * stride + along, at);
    }
  }

  VERLA_DEVICE void fetch(Slice& to, int left) const {
    copy<threads>(to.x, x_, left, 0);
    copy<planes * warp_size>(to.a[square_], a_, greater(top_, left), lesser(top_, left));
  }

  /// What a row beyond the matrix holds stays in its own sums.
  VERLA_DEVICE void multiply(const Slice& slice, int left) {
    const T* const a = slice.a[square_];
    const auto x = [&](int k, int j) { return slice.x[j * stride + k]; };
    const int depth = order_ - left;
    if (left < top_) return add_products([&](int i, int k) { return a[k * stride + i]; }, x);
    if (left > top_ && depth >= side)
      return add_products([&](int i, int k) { return conjugate(a[i * stride + k]); }, x);
    add_products(
        [&](int i, int k) {
          const int above = left + k - top_ - i;
          const T entry = k < depth ? a[above > 0 ? i * stride + k : k * stride + i] : T{};
          return above == 0 ? make_scalar<T>(real_part(entry)) : conjugate_if(above > 0, entry);
        },
        [&](int k, int j) { return k < depth ? x(k, j) : T{}; });
  }

  /// A lane has the factors of its own column of x, so that its sums are of columns 2·(l mod 4) and the next.
  template <class Left, class Right>
  VERLA_DEVICE void add_products(Left a, Right x) {
    const int line = lane_of(group_) / 4;
    for_each_from<side / 8>(0, [&](int step) {
      const int k = 8 * step + lane_of(group_) % 4;
      WarpTile<double> tiles[2][planes];
      for_each_from<8>(0, [&](int e) {
        const T entry = a(line + e / 2 * 8, k + e % 2 * 4);
        tiles[e / 4][planes - 1][e / 2 % 2][e % 2] = imaginary_part(entry);
        tiles[e / 4][0][e / 2 % 2][e % 2] = real_part(entry);
      });
      for_each_from<x_tiles>(0, [&](int j) {
        const T pair[2] = {x(k, first_col_ + 8 * j + line), x(k + 4, first_col_ + 8 * j + line)};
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
      const int i = top_ + 8 * down + lane_of(group_) / 4;
      for_each_from<2 * x_tiles>(0, [&](int k) {
        const auto part = [&](int plane) {
          return static_cast<Real<T>>(sums_[down / 2][k / 2][plane][down % 2][k % 2]);
        };
        const int j = first_col_ + k / 2 * 8 + lane_of(group_) % 4 * 2 + k % 2;
        if (i < order_) y(i, j) = make_scalar<T>(part(0), part(planes - 1));
      });
    });
  }

  Group group_;
  MatrixView<const T> a_;
  MatrixView<const T> x_;
  int order_;
  int square_;
  int top_;
  int first_col_;
  WarpTile<double> sums_[2][x_tiles][planes] = {};
};

template <class T>
struct HermitianProductKernel {
  using Product = TileRowProduct<T>;
  static constexpr int threads = Product::threads;
  static constexpr int resident_groups = sizeof(T) == 4 ? 3 : 2;

  MatrixView<const T> a;
  MatrixView<const T> x;
  MatrixView<T> sums;  ///< Of each part, side by side.
  int tiles;
  int parts;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const auto index = static_cast<int>(group.index());
    const int part = index / tiles % parts;
    const int b = index / tiles / parts;
    const int row = index % tiles;
    const int first_turn = part * tiles / parts;
    const int turns = (part + 1) * tiles / parts - first_turn;
    Product(group, a.member(b), x.member(b), row)
        .run(reinterpret_cast<typename Product::Slice*>(shared), (first_turn + tiles - row) % tiles * Product::edge,
             turns * Product::squares, sums.member(b).columns(Index{part} * band_width, band_width));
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
void multiply_lower(Stream& stream, const UpdateAndMultiply<T>& job) {
  using Product = TileRowProduct<T>;
  constexpr int bytes = 2 * sizeof(typename Product::Slice);
  if (bytes > stream.tuning.group_bytes) return stream.run(HermitianMultiply<T>{job.a, job.x, job.y});
  const auto tiles = static_cast<int>(divide_up(job.a.rows, Product::edge));
  const int parts = lesser(tiles, max_product_parts);
  launch(stream, job.a.count * tiles * parts, {Product::threads, bytes},
         HermitianProductKernel<T>{job.a, job.x, parts > 1 ? job.parts : job.y, tiles, parts});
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
