// Products with a Hermitian result (herk) or operand (hemm), of which only the lower triangle counts.
//
// Both cut the Hermitian matrix until its diagonal blocks are small, so that nearly all the work is in plain products
// with the blocks below them.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/stream.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// c += alpha·a·aᴴ on and below the diagonal, in as many leading columns as c has. What lies above it must be
/// initialised, and may be changed.
template <class T>
struct HermitianUpdate {
  MatrixView<const T> a;
  MatrixView<T> c;
  double alpha = 1;

  void run(Stream& stream, const Tuning& tuning) const {
    if (c.empty()) return;
    // The CPU's product skips the upper triangle by itself. A GPU is not kept busy by smaller blocks than this.
    const Index whole_order = tuning.gpu ? tuning.size(1024, 8) : c.cols;
    const Index batched =
        tuning.gpu && c.count == 1 && c.cols >= 3 * whole_order ? c.cols / whole_order * whole_order : 0;
    for (Index first = 0; first < c.cols; first += whole_order) {
      const Index top = first < batched ? first + whole_order : first;
      add_blocks(stream, tuning, {top, first, c.rows - top, lesser(whole_order, c.cols - first)});
    }
    if (batched == 0) return;
    // The diagonal blocks of one matrix make a batch, which is busy enough to be halved twice.
    const Index half = whole_order / 2;
    const Index quarter = half / 2;
    add_blocks(stream, tuning, {half, 0, half, half, batched / whole_order, whole_order});
    add_blocks(stream, tuning, {quarter, 0, quarter, quarter, batched / half, half});
    add_blocks(stream, tuning, {0, 0, quarter, quarter, batched / quarter, quarter});
  }

 private:
  /// A block of each member, or of one member several, which follow each other down the diagonal.
  struct Blocks {
    Index top;
    Index left;
    Index rows;
    Index cols;
    Index count = 1;
    Index step = 0;
  };

  /// A GPU adds a product's terms in one chain, which would round away many small terms that follow a large one.
  void add_blocks(Stream& stream, const Tuning& tuning, const Blocks& blocks) const {
    const auto repeated = [&](auto view, Index stride) {
      if (blocks.step == 0) return view;
      view.count = blocks.count;
      view.batch_stride = blocks.step * stride;
      return view;
    };
    for (Index first = 0; first < a.cols && blocks.rows > 0; first += tuning.long_sum_rows) {
      const Index terms = lesser(tuning.long_sum_rows, a.cols - first);
      stream.run(
          Multiply<T>{plain(repeated(a.block(blocks.top, first, blocks.rows, terms), a.row_stride)),
                      adjoint(repeated(a.block(blocks.left, first, blocks.cols, terms), a.row_stride)),
                      repeated(c.block(blocks.top, blocks.left, blocks.rows, blocks.cols), c.row_stride + c.col_stride),
                      alpha, 1, blocks.top == blocks.left});
    }
  }
};

/// The product of b with the diagonal blocks of a, which have this order.
template <class T>
struct DiagonalBlocksProduct {
  MatrixView<const T> a;
  MatrixView<const T> b;
  Index order;

  VERLA_INLINE T operator()(Index member, Index i, Index j) const {
    const MatrixView<const T> lower = a.member(member);
    const Index first = i / order * order;
    T sum{};
    for (Index k = first; k < lesser(a.rows, first + order); ++k) {
      const T entry = k == i ? make_scalar<T>(real_part(lower(i, i))) : k < i ? lower(i, k) : conjugate(lower(k, i));
      sum = add_product(sum, entry, b.member(member)(k, j));
    }
    return sum;
  }
};

/// c = a·b. Nothing above the diagonal of a is read, and the diagonal is taken as real.
template <class T>
struct HermitianMultiply {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> c;

  void run(Stream& stream, const Tuning& tuning) const {
    if (c.empty()) return;
    const Index order = tuning.size(64, 5);
    stream.run(Tabulate<T, DiagonalBlocksProduct<T>>{c, {a, b, order}});
    add_other_blocks(stream, order, 0, a.rows);
  }

 private:
  void add_other_blocks(Stream& stream, Index order, Index first, Index size) const {
    if (size <= order) return;
    const Index half = divide_up(size, 2 * order) * order;
    const Index middle = first + half;
    const Index rest = size - half;
    const auto below = a.block(middle, first, rest, half);
    stream.run(
        Multiply<T>{plain(below), plain(b.block(first, 0, half, b.cols)), c.block(middle, 0, rest, c.cols), 1, 1});
    stream.run(
        Multiply<T>{adjoint(below), plain(b.block(middle, 0, rest, b.cols)), c.block(first, 0, half, c.cols), 1, 1});
    add_other_blocks(stream, order, first, half);
    add_other_blocks(stream, order, middle, rest);
  }
};

}  // namespace verla::detail
