#include "householder/reflectors.hpp"

#include "check/jobs.hpp"
#include "householder/short_block.hpp"

namespace verla::detail {

template <class T>
BlockReflector<T> ReflectorWork<T>::gather(Stream& stream, const Reflectors<T>& block, MatrixView<T> t) const {
  const auto gram = projection_.block(0, 0, t.rows, t.cols);
  inner_.run(stream, block.vectors, block.vectors, gram, longest_chain(t.rows));
  stream.run(FormTriangularFactor<T>{gram, block.tau, t});
  return {block.vectors, t};
}

template <class T>
void ReflectorWork<T>::apply(Stream& stream, Apply which, const BlockReflector<T>& q, MatrixView<T> c) const {
  if (c.empty()) return;
  if constexpr (std::is_same_v<T, float>) {
    const ApplyShortBlock job{q.v, q.t, which == Apply::q_adjoint, c};
    if (job.suits(stream.tuning)) return stream.run(job);
  }
  stream.run(
      Multiply<T>{.a = plain(q.v), .b = plain(coefficients(stream, which, q, c)), .c = c, .alpha = -1, .beta = 1});
}

template <class T>
MatrixView<T> ReflectorWork<T>::coefficients(Stream& stream, Apply which, const BlockReflector<T>& q,
                                             MatrixView<const T> c) const {
  const auto projection = projection_.block(0, 0, q.v.cols, c.cols);
  if (c.rows > longest_chain(q.v.cols) && is_wide(c.rows, c.cols) && c.rows <= coefficients_.cols) {
    // V·t has a norm near 1 however the reflectors lie, so its products may have the chains of a single one.
    const MatrixView<T> weighted{coefficients_.data, c.rows, q.v.cols, 1, c.rows, c.count, coefficients_.batch_stride};
    stream.run(Multiply<T>{plain(q.v), which == Apply::q ? adjoint(q.t) : plain(q.t), weighted});
    inner_.run(stream, weighted, c, projection, longest_chain(1));
    return projection;
  }
  const auto y = coefficients_.block(0, 0, q.v.cols, c.cols);
  inner_.run(stream, q.v, c, projection, longest_chain(q.v.cols));
  stream.run(Multiply<T>{which == Apply::q ? plain(q.t) : adjoint(q.t), plain(projection), y});
  return y;
}

template <class T>
void ReflectorWork<T>::apply_all(Stream& stream, Apply which, const Reflectors<T>& q, MatrixView<T> c) const {
  for_each_block(which, q.vectors.cols, block(), [&](Index first, Index width) {
    const Reflectors<T> part{rows_from(q.vectors.columns(first, width), first), q.tau.slice(first, width)};
    apply(stream, which, gather(stream, part, factor(width)), rows_from(c, first));
  });
}

template <class T>
void ReflectorWork<T>::probe(Stream& stream, Apply which, const BlockReflector<T>& q, MatrixView<T> x) const {
  if (x.empty()) return;
  const auto projection = projection_.block(0, 0, q.v.cols, x.cols);
  const auto coefficients = coefficients_.block(0, 0, q.v.cols, x.cols);
  inner_.template run<ProbeMatrix>(stream, q.v, x, projection);
  stream.run(ProbeMatrix<T>{which == Apply::q ? plain(q.t) : adjoint(q.t), projection, coefficients});
  stream.run(ProbeMatrix<T>{.a = plain(q.v), .x = coefficients, .y = x, .subtract = true});
}

template <class T>
void ReflectorWork<T>::form_columns(Stream& stream, const BlockReflector<T>& block, Index first,
                                    MatrixView<T> q) const {
  const Index width = block.v.cols;
  const Index next = first + width;
  apply(stream, Apply::q, block, rows_from(q.columns(next, q.cols - next), first));

  // Its own columns start as [I; 0], whose projection is just the top of V.
  const auto top = block.v.block(0, 0, width, width);
  const auto coefficients = coefficients_.block(0, 0, width, width);
  stream.run(FillDiagonal<T>{q.block(0, first, next, width), {1, first}});
  stream.run(Multiply<T>{plain(block.t), adjoint(top), coefficients});
  stream.run(Multiply<T>{plain(top), plain(coefficients), q.block(first, first, width, width), -1, 1});
  if (next == q.rows) return;
  stream.run(
      Multiply<T>{plain(rows_from(block.v, width)), plain(coefficients), rows_from(q.columns(first, width), next), -1});
}

#define VERLA_INSTANTIATE(T) template class ReflectorWork<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
