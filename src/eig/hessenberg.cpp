#include "eig/hessenberg.hpp"

#include "eig/panel.hpp"
#include "eig/tuning.hpp"

namespace verla::detail {

template <class T>
HessenbergReduction<T>::HessenbergReduction(Scratch& scratch, const Tuning& tuning, Index order, Index count)
    : width_(lesser(tuning.of<EigTuning>().panel_width, order)),
      factors_(scratch.matrices<T>(width_, order, count)),
      y_(scratch.matrices<T>(order, width_, count)),
      above_(scratch.matrices<T>(order, width_, count)),
      products_(scratch.matrices<T>(width_, 2, count)),
      work_(scratch, tuning, width_, order, order, count) {}

template <class T>
BlockReflector<T> HessenbergReduction<T>::block(const EigState<T>& state, Index first, Index width) const {
  return {rows_from(state.x.columns(first, width), first + 1), factors_.block(0, first, width, width)};
}

template <class T>
void HessenbergReduction<T>::reduce_panel(Stream& stream, const EigState<T>& state, Index first, Index width) const {
  const Index top = first + 1;
  const Index rest = state.t.rows - top;
  const MatrixView<T> below = rows_from(state.t, top);
  const MatrixView<T> v = rows_from(state.x.columns(first, width), top);
  const MatrixView<T> t = factors_.block(0, first, width, width);
  const MatrixView<T> y = y_.block(0, 0, rest, width);
  for (Index j = 0; j <= width; ++j) {
    stream.run(ReduceColumn<T>{state.progress, below.columns(first, width), v, y, t, products_, static_cast<int>(j)});
    if (j < width)
      stream.run(
          Multiply<T>{plain(below.columns(top + j, rest - j)), plain(rows_from(v.columns(j, 1), j)), y.columns(j, 1)});
  }
  const MatrixView<T> trailing = below.columns(first + width, rest - width + 1);
  stream.run(Multiply<T>{plain(y), adjoint(rows_from(v, width - 1)), trailing, -1, 1});
  work_.apply(stream, Apply::q_adjoint, {v, t}, trailing);

  const MatrixView<T> upper = state.t.block(0, top, top, rest);
  const MatrixView<T> projected = above_.block(0, 0, top, width);
  const MatrixView<T> weighted = y_.block(0, 0, top, width);
  stream.run(Multiply<T>{plain(upper), plain(v), projected});
  stream.run(Multiply<T>{plain(projected), plain(t), weighted});
  stream.run(Multiply<T>{plain(weighted), adjoint(v), upper, -1, 1});
}

template <class T>
void HessenbergReduction<T>::run(Stream& stream, const EigState<T>& state) const {
  const Index reflectors = state.t.rows - 1;
  for_each_block(Apply::q_adjoint, reflectors, width_,
                 [&](Index first, Index width) { reduce_panel(stream, state, first, width); });
  stream.run(FillDiagonal<T>{state.q, {1}});
  for_each_block(Apply::q, reflectors, width_, [&](Index first, Index width) {
    work_.form_columns(stream, block(state, first, width), first, state.q.block(1, 1, reflectors, reflectors));
  });
}

#define VERLA_INSTANTIATE(T) template class HessenbergReduction<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
