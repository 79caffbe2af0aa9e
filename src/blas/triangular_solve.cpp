#include "blas/triangular_solve.hpp"

#include "blas/jobs.hpp"
#include "blas/tuning.hpp"

namespace verla::detail {
namespace {

template <class T>
MatrixView<T> upside_down(MatrixView<T> a) {
  a.data = &a(a.rows - 1, 0);
  a.row_stride = -a.row_stride;
  return a;
}

/// Numbering the equations and the unknowns backwards makes an upper triangle a lower one.
template <class T>
void substitute(Stream& stream, Triangle triangle, Operand<T> a, bool unit_diagonal, MatrixView<T> b) {
  if (triangle == Triangle::upper) {
    a.view = upside_down(upside_down(a.view).transposed()).transposed();
    b = upside_down(b);
  }
  stream.run(SubstituteForward<T>{a, unit_diagonal, b});
}

struct Rows {
  Index first;
  Index size;
};

}  // namespace

template <class T>
void solve_triangular(Stream& stream, Triangle triangle, Operand<T> a, bool unit_diagonal, MatrixView<T> b) {
  if (b.empty()) return;
  const Index leaf = !stream.tuning.gpu ? max_substitution_order
                     : substitutes_in_tiles<T>(stream.tuning, b.cols)
                         ? max_tiled_substitution_order
                         : stream.tuning.size(max_gpu_substitution_order, 40);
  if (b.rows <= leaf) return substitute(stream, triangle, a, unit_diagonal, b);

  // Solve for one half of the unknowns, take them out of the other half's equations, and solve those.
  const Index half = divide_up(b.rows, 2 * leaf) * leaf;
  const Rows top{0, half};
  const Rows bottom{half, b.rows - half};
  const Rows early = triangle == Triangle::lower ? top : bottom;
  const Rows late = triangle == Triangle::lower ? bottom : top;
  const auto a_block = [&](Rows i, Rows j) {
    return Operand<T>{a.view.block(i.first, j.first, i.size, j.size), a.conjugated};
  };
  const auto b_block = [&](Rows i) { return b.block(i.first, 0, i.size, b.cols); };

  solve_triangular(stream, triangle, a_block(early, early), unit_diagonal, b_block(early));
  stream.run(
      Multiply<T>{.a = a_block(late, early), .b = plain(b_block(early)), .c = b_block(late), .alpha = -1, .beta = 1});
  solve_triangular(stream, triangle, a_block(late, late), unit_diagonal, b_block(late));
}

#define VERLA_INSTANTIATE(T) template void solve_triangular(Stream&, Triangle, Operand<T>, bool, MatrixView<T>);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
