#include "exponential/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"

namespace verla::detail::cpu {
namespace {

/// A line of a tile with its real and imaginary parts apart, and zeros after its end.
template <class T>
struct SplitLine {
  using R = Real<T>;
  using V = Lanes<R>;
  using Number = std::conditional_t<is_complex<T>, Complex<V>, V>;

  alignas(vector_bytes) R part[parts<T>][max_traced_edge<T>]{};

  VERLA_INLINE void set(int i, T x) {
    part[0][i] = real_part(x);
    if constexpr (is_complex<T>) part[1][i] = imaginary_part(x);
  }

  [[nodiscard]] VERLA_INLINE Number from(int i) const {
    return make_scalar<Number>(load(part[0] + i), load(part[parts<T> - 1] + i));
  }
};

/// Goes along the tile's own memory. The sums of that line are gathered from the lanes, and each lane keeps those of a
/// line across.
template <class T>
class TileTrace {
 public:
  using R = Real<T>;
  using V = Lanes<R>;
  using Number = typename SplitLine<T>::Number;
  static constexpr int width = lanes<R>;

  explicit TileTrace(const TracedTile<T>& tile)
      : tile_(tile), by_rows_(tile.by_rows()), length_(by_rows_ ? tile.cols : tile.rows) {}

  void run(bool with_sizes) {
    const TraceLines<T, probe_pairs>& lines = tile_.lines;
    const T* const u = lines.left + tile_.top;
    const T* const v = lines.right + tile_.left;
    for (int p = 0; p < probe_pairs; ++p) {
      for (int i = 0; i < length_; ++i) probes_[p].set(i, (by_rows_ ? v : u)[p * lines.n + i]);
    }
    for (int j = 0; j < (by_rows_ ? tile_.rows : tile_.cols); ++j) {
      read_line(j);
      Sums& sums = (by_rows_ ? lines.rows : lines.cols)[j];
      for (int p = 0; p < probe_pairs; ++p) sums.dots[p] = add_dots(p, (by_rows_ ? u : v)[p * lines.n + j]);
      sums.sizes = with_sizes ? add_sizes(lines.share()) : LineSizes<R>{};
    }
    for (int i = 0; i < length_; ++i) {
      Sums& sums = (by_rows_ ? lines.cols : lines.rows)[i];
      for (int p = 0; p < probe_pairs; ++p) sums.dots[p] = in_lane(dots_[p][i / width], i % width);
      sums.sizes = {sizes_[i / width].largest[i % width], sizes_[i / width].mean[i % width]};
    }
  }

 private:
  using Sums = LineSums<T, probe_pairs>;

  VERLA_INLINE void read_line(int j) {
    const Index step = by_rows_ ? tile_.from.col_stride : tile_.from.row_stride;
    const T* const from = tile_.from.data + j * (by_rows_ ? tile_.from.row_stride : tile_.from.col_stride);
    const int length = length_;
    if (tile_.e.data != nullptr) {
      T* const e = tile_.e.data + j * tile_.e.col_stride;
      const R* const ones = tile_.lines.ones + tile_.top;
      const R one = tile_.lines.ones[tile_.left + j];
      for (int i = 0; i < length; ++i) line_.set(i, e[i] = from[i] + e[i] * (ones[i] + one));
    } else {
      const Shrink<R> shrink = tile_.shrink;
      for (int i = 0; i < length; ++i) line_.set(i, shrink(from[i * step]));
    }
    if (tile_.skips_diagonal) line_.set(j, T{});
  }

  VERLA_INLINE T add_dots(int p, T across) {
    const auto factor = make_scalar<Number>(broadcast(real_part(across)), broadcast(imaginary_part(across)));
    Number sum{};
    for (int i = 0; i < length_; i += width) {
      const Number entries = line_.from(i);
      sum = add_product(sum, entries, probes_[p].from(i));
      dots_[p][i / width] = add_product(dots_[p][i / width], entries, factor);
    }
    return make_scalar<T>(sum_lanes(real_part(sum)), sum_lanes(imaginary_part(sum)));
  }

  VERLA_INLINE LineSizes<R> add_sizes(R share) {
    LineSizes<V> own{};
    for (int i = 0; i < length_; i += width) {
      const V size = traced_size(line_.from(i));
      own.add(size, broadcast(share));
      sizes_[i / width].add(size, broadcast(share));
    }
    R largest = 0;
    for (int lane = 0; lane < width; ++lane) largest = greater<R>(largest, own.largest[lane]);
    return {largest, sum_lanes(own.mean)};
  }

  const TracedTile<T>& tile_;
  bool by_rows_;
  int length_;
  SplitLine<T> line_;
  SplitLine<T> probes_[probe_pairs];
  Number dots_[probe_pairs][max_traced_edge<T> / width]{};
  LineSizes<V> sizes_[max_traced_edge<T> / width]{};
};

template <class T>
void trace_tile(const TracedTile<T>& tile, bool with_sizes) {
  TileTrace<T>(tile).run(with_sizes);
}

template <class T>
constexpr ExponentialKernels<T> table_of<ExponentialKernels<T>>{trace_tile<T>};

}  // namespace

VERLA_EXPORT_TABLES(ExponentialKernels)

}  // namespace verla::detail::cpu
