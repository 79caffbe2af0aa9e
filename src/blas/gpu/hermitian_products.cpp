// A Hermitian update as plain products with the blocks on and below the diagonal.
#include "blas/hermitian_products.hpp"

#include "backends/gpu/tasks.hpp"

namespace verla::detail::gpu {
namespace {

/// A block of each member, or of one member several, which follow each other down the diagonal.
struct UpdatedBlocks {
  Index top;
  Index left;
  Index rows;
  Index cols;
  Index count = 1;
  Index step = 0;
};

/// A GPU adds a product's terms in one chain, which would round away many small terms that follow a large one.
template <class T>
void update_blocks(Stream& stream, const HermitianUpdate<T>& job, const UpdatedBlocks& blocks) {
  const auto& [a, b, c, alpha] = job;
  const auto repeated = [&](auto view, Index stride) {
    if (blocks.step == 0) return view;
    view.count = blocks.count;
    view.batch_stride = blocks.step * stride;
    return view;
  };
  const Index most_terms = stream.tuning.long_sum_rows;
  for (Index first = 0; first < a.cols && blocks.rows > 0; first += most_terms) {
    const Index terms = lesser(most_terms, a.cols - first);
    stream.run(
        Multiply<T>{plain(repeated(a.block(blocks.top, first, blocks.rows, terms), a.row_stride)),
                    adjoint(repeated(b.block(blocks.left, first, blocks.cols, terms), b.row_stride)),
                    repeated(c.block(blocks.top, blocks.left, blocks.rows, blocks.cols), c.row_stride + c.col_stride),
                    alpha, 1, blocks.top == blocks.left});
  }
}

template <class T>
void update_by_blocks(Stream& stream, const HermitianUpdate<T>& job) {
  const MatrixView<T>& c = job.c;
  if (c.empty()) return;
  const Index order = stream.tuning.size(1024, 8);  // smaller blocks do not keep a GPU busy
  const Index batched = c.count == 1 && c.cols >= 3 * order ? c.cols / order * order : 0;
  for (Index first = 0; first < c.cols; first += order) {
    const Index top = first < batched ? first + order : first;
    update_blocks(stream, job, {top, first, c.rows - top, lesser(order, c.cols - first)});
  }
  if (batched == 0) return;
  // The diagonal blocks of one matrix make a batch, which is busy enough to be halved twice.
  const Index half = order / 2;
  const Index quarter = half / 2;
  update_blocks(stream, job, {half, 0, half, half, batched / order, order});
  update_blocks(stream, job, {quarter, 0, quarter, quarter, batched / half, half});
  update_blocks(stream, job, {0, 0, quarter, quarter, batched / quarter, quarter});
}

}  // namespace

void provide_hermitian_products(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(update_by_blocks<T>);
    stream.provide(multiply_by_blocks<T>);
    TaskRunner(stream).provide<Tabulate<T, DiagonalBlocksProduct<T>>>();
  });
}

}  // namespace verla::detail::gpu
