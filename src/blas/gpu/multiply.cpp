#include "blas/gpu/multiply.hpp"

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns a tile of c, and a thread a 4×4 lattice within it. Slabs of a and bᵀ pass through shared memory:
/// the first barrier publishes them, and the second lets the next ones overwrite them.
template <class T>
struct TiledProduct {
  static constexpr int side = 8;  // the threads form a square
  static constexpr int span = 4;
  static constexpr int edge = side * span;
  static constexpr int depth = 16;
  static constexpr int threads = side * side;
  using Slab = T[depth][edge + 1];
  struct Shared {
    Slab a;
    Slab b;
  };

  Operand<T> a;
  Operand<T> b_transposed;
  MatrixView<T> c;
  T alpha;
  T beta;
  const T* wanted;

  VERLA_DEVICE static void load(const Group& group, const Operand<T>& from, Index member, Index row, Index inner,
                                Slab& slab) {
    const MatrixView<const T> view = from.view.member(member);
    const bool along_rows = view.col_stride == 1;
    for (int at = group.thread(); at < edge * depth; at += threads) {
      const int i = along_rows ? at / depth : at % edge;
      const int k = along_rows ? at % depth : at / edge;
      const bool inside = row + i < view.rows && inner + k < view.cols;
      slab[k][i] = inside ? conjugate_if(from.conjugated, view(row + i, inner + k)) : T{};
    }
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    if (wanted != nullptr && magnitude(*wanted) == 0) return;
    const Tile tile = tile_of<edge>(group, c);
    const int row = group.thread() % side;
    const int col = group.thread() / side;
    T sums[span * span] = {};
    for (Index inner = 0; inner < a.view.cols; inner += depth) {
      load(group, a, tile.member, tile.row, inner, shared.a);
      load(group, b_transposed, tile.member, tile.col, inner, shared.b);
      group.sync();
      for (int k = 0; k < lesser<Index>(depth, a.view.cols - inner); ++k) {
        VERLA_UNROLL
        for (int at = 0; at < span * span; ++at) {
          sums[at] = add_product(sums[at], shared.a[k][row + at % span * side], shared.b[k][col + at / span * side]);
        }
      }
      group.sync();
    }

    const MatrixView<T> out = c.member(tile.member);
    VERLA_UNROLL
    for (int at = 0; at < span * span; ++at) {
      const Index i = tile.row + (row + at % span * side);
      const Index j = tile.col + (col + at / span * side);
      if (i >= c.rows || j >= c.cols) continue;
      out(i, j) = magnitude(beta) == 0 ? alpha * sums[at] : add_product(alpha * sums[at], beta, out(i, j));
    }
  }
};

}  // namespace

template <class T>
void multiply_tiled(Stream& stream, const Multiply<T>& job, const T* wanted) {
  using Kernel = TiledProduct<T>;
  const auto narrow = [](std::complex<double> x) {
    return make_scalar<T>(static_cast<Real<T>>(x.real()), static_cast<Real<T>>(x.imag()));
  };
  launch(
      stream, count_tiles<Kernel::edge>(job.c),
      Kernel{job.a, {job.b.view.transposed(), job.b.conjugated}, job.c, narrow(job.alpha), narrow(job.beta), wanted});
}

#define VERLA_INSTANTIATE(T) template void multiply_tiled(Stream&, const Multiply<T>&, const T*);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

void provide_multiply(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide<Multiply<T>>([](Stream& on, const Multiply<T>& job) { multiply_tiled(on, job); });
    stream.provide<MultiplyIfWanted<T>>(
        [](Stream& on, const MultiplyIfWanted<T>& job) { multiply_tiled(on, job.product(), job.wanted); });
  });
}

}  // namespace verla::detail::gpu
