#include "qr/apply_reflectors.hpp"

#include "backend/basic_jobs.hpp"

namespace verla::detail {
namespace {

/// c −= V·t·(Vᴴ·c), or the same with tᴴ.
template <class T>
void apply_block(Stream& stream, Apply which, const Reflectors<T>& block, MatrixView<T> c,
                 const ReflectorWork<T>& work) {
  const MatrixView<const T> v = block.vectors;
  const auto gram = work.gram.block(0, 0, v.cols, v.cols);
  const auto t = work.factor.block(0, 0, v.cols, v.cols);
  const auto projection = work.projection.block(0, 0, v.cols, c.cols);
  const auto coefficients = work.coefficients.block(0, 0, v.cols, c.cols);

  stream.run(Multiply<T>{adjoint(v), plain(v), gram});
  stream.run(FormTriangularFactor<T>{gram, block.tau, t});
  stream.run(Multiply<T>{adjoint(v), plain(c), projection});
  stream.run(Multiply<T>{which == Apply::q ? plain(t) : adjoint(t), plain(projection), coefficients});
  stream.run(Multiply<T>{.a = plain(v), .b = plain(coefficients), .c = c, .alpha = -1, .beta = 1});
}

}  // namespace

template <class T>
void apply_reflectors(Stream& stream, Apply which, const Reflectors<T>& q, MatrixView<T> c,
                      const ReflectorWork<T>& work) {
  if (q.vectors.empty() || c.empty()) return;
  const Index block = work.gram.rows;
  const Index blocks = divide_up(q.vectors.cols, block);
  for (Index step = 0; step < blocks; ++step) {
    const Index first = block * (which == Apply::q ? blocks - 1 - step : step);
    const Index width = lesser(block, q.vectors.cols - first);
    const Index height = c.rows - first;
    apply_block(stream, which, {q.vectors.block(first, first, height, width), q.tau.slice(first, width)},
                c.block(first, 0, height, c.cols), work);
  }
}

#define VERLA_INSTANTIATE(T) \
  template void apply_reflectors(Stream&, Apply, const Reflectors<T>&, MatrixView<T>, const ReflectorWork<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)

}  // namespace verla::detail
