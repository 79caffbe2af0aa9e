#include "tridiagonal/band_reduction.hpp"

#include "tridiagonal/band_tasks.hpp"

namespace verla::detail {
namespace {

constexpr Index pair_width = Index{2} * band_width;

}  // namespace

template <class T>
BandReduction<T>::BandReduction(Scratch& scratch, const Tuning& tuning, Index n, Index count)
    : band{scratch.matrices<T>(Band<T>::height, n + band_width, count)},
      left_(scratch.matrices<T>(n, 2 * tuning.of<TridiagonalTuning>().band_delay, count)),
      right_(scratch.matrices<T>(n, left_.cols, count)),
      triangles_(scratch.matrices<T>(band_width, n, count)),
      t_(scratch.matrices<T>(band_width, band_width, count)),
      x_(scratch.matrices<T>(divide_up(n, 4) * 4, band_width, count).block(0, 0, n, band_width)),
      parts_(scratch.matrices<T>(n, tuning.gpu ? max_product_parts * band_width : 0, count)),
      overlaps_(scratch.matrices<T>(left_.cols, band_width, count)),
      panel_(scratch, tuning, n, band_width, count),
      inner_(scratch, tuning, n, left_.cols, band_width) {}

template <class T>
void BandReduction<T>::update_panel(Stream& stream, MatrixView<T> a, Index first, Index pending) const {
  if (pending == 0) return;
  const auto panel = a.block(first, first, a.rows - first, lesser<Index>(band_width, a.rows - first));
  stream.run(Multiply<T>{plain(left_.block(first, 0, panel.rows, pending)),
                         adjoint(right_.block(first, 0, panel.cols, pending)), panel, -1, 1});
}

template <class T>
void BandReduction<T>::factor_panel(Stream& stream, MatrixView<T> padded, VectorView<T> tau, Index first) const {
  const Index n = padded.cols;
  const Index top = first + band_width;
  if (n - top < band_width) stream.run(FillDiagonal<T>{padded.block(n, first, band_width, band_width), {0}});
  panel_.factor(stream, padded.block(top, first, greater<Index>(n - top, band_width), band_width),
                triangles_.columns(first, band_width), tau.slice(first, band_width), t_);
}

/// With X = V·t, the panel's reflectors take V·Wᴴ + W·Vᴴ from the matrix, where W = A·X − ½·V·(Xᴴ·A·X).
template <class T>
Index BandReduction<T>::reduce_panel(Stream& stream, MatrixView<T> padded, VectorView<T> tau, Index first,
                                     Index owed) const {
  const auto a = padded.block(0, 0, padded.cols, padded.cols);
  const Index top = first + band_width;
  const Index rest = a.rows - top;
  const Index applied = owed == left_.cols ? owed : 0;
  const Index pending = owed - applied;
  const auto v = a.block(top, first, rest, band_width);
  const auto x = rows_from(x_, top);
  const auto w = left_.block(top, pending + band_width, rest, band_width);
  const auto make_x = [&] {
    update_panel(stream, a, first, owed);
    factor_panel(stream, padded, tau, first);
    stream.run(Multiply<T>{plain(v), plain(t_), x});
  };
  stream.run(UpdateAndMultiply<T>{a.block(top, top, rest, rest), left_.block(top, 0, rest, applied),
                                  right_.block(top, 0, rest, applied), x, w, make_x, parts_});
  if (pending > 0) {
    const auto overlaps = overlaps_.block(0, 0, pending, band_width);
    inner_.run(stream, right_.block(top, 0, rest, pending), x, overlaps);
    stream.run(Multiply<T>{plain(left_.block(top, 0, rest, pending)), plain(overlaps), w, -1, 1});
  }
  inner_.run(stream, x, w, t_);
  stream.run(Multiply<T>{plain(v), plain(t_), w, -0.5, 1});
  stream.run(
      PairFactors<T>{v, left_.block(top, pending, rest, pair_width), right_.block(top, pending, rest, pair_width)});
  return pending + pair_width;
}

template <class T>
void BandReduction<T>::run(Stream& stream, MatrixView<T> padded, VectorView<T> tau) const {
  const Index n = padded.cols;
  const auto a = padded.block(0, 0, n, n);
  Index first = 0;
  Index pending = 0;
  for (; first + band_width < n; first += band_width) pending = reduce_panel(stream, padded, tau, first, pending);
  update_panel(stream, a, first, pending);
  stream.run(ExtractBand<T>{a, triangles_, band});
}

#define VERLA_INSTANTIATE(T) template class BandReduction<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
