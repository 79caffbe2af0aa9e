#include "svd/bidiagonalize.hpp"

#include "svd/tuning.hpp"

namespace verla::detail {
namespace {

template <class T>
typename BidiagonalForm<T>::Basis carve_basis(Scratch& scratch, MatrixView<T> matrix, Index top) {
  using Chase = ChaseReflectors<T>;
  const Index n = matrix.rows;
  const Index rest = greater(Index{0}, n - top);
  return {matrix.block(n - rest, 0, rest, rest), scratch.vectors<T>(n, matrix.count),
          Chase{n, scratch.vectors<T>(Chase::stored_before(n, Chase::steps(n, 0)), matrix.count)}};
}

}  // namespace

template <class T>
BidiagonalForm<T>::BidiagonalForm(Scratch& scratch, Index n, Index count)
    : matrix(scratch.matrices<T>(n, n, count)),
      bidiagonal{scratch.vectors<Real<T>>(n, count), scratch.vectors<Real<T>>(n, count)},
      left(carve_basis(scratch, matrix, 0)),
      right(carve_basis(scratch, matrix.transposed(), band_width)) {}

template <class T>
Bidiagonalizer<T>::Bidiagonalizer(Scratch& scratch, const Tuning& tuning, const BidiagonalForm<T>& form)
    : form_(form),
      band_{scratch.matrices<T>(UpperBand<T>::height, form.matrix.rows + band_width, form.matrix.count)},
      progress_(scratch.vectors<std::uint32_t>(form.matrix.rows + 1, form.matrix.count)),
      left_triangles_(scratch.matrices<T>(band_width, form.matrix.rows, form.matrix.count)),
      right_triangles_(scratch.matrices<T>(band_width, form.matrix.rows, form.matrix.count)),
      row_panel_(scratch.matrices<T>(form.matrix.rows, band_width, form.matrix.count)),
      panel_(scratch, tuning, form.matrix.rows, band_width, form.matrix.count),
      work_(scratch, tuning, band_width, form.matrix.rows, form.matrix.rows, form.matrix.count) {}

template <class T>
void Bidiagonalizer<T>::clear_columns(Stream& stream, Index first) const {
  const Index rest = form_.matrix.rows - first;
  const Index width = lesser<Index>(band_width, rest);
  const auto v = form_.matrix.block(first, first, rest, width);
  const auto t = work_.factor(width);
  panel_.factor(stream, v, left_triangles_.block(0, first, width, width), form_.left.tau.slice(first, width), t);
  work_.apply(stream, Apply::q_adjoint, {v, t}, form_.matrix.block(first, first + width, rest, rest - width));
}

/// The panel is factored as a copy, whose columns are contiguous, and which zeros make at least square.
template <class T>
void Bidiagonalizer<T>::clear_rows(Stream& stream, Index first) const {
  const Index top = first + band_width;
  const Index rest = form_.matrix.rows - top;
  const auto transposed = rows_from(form_.matrix.transposed(), top);
  const auto padded = row_panel_.block(0, 0, greater<Index>(rest, band_width), band_width);
  const auto v = padded.block(0, 0, rest, band_width);
  const auto t = work_.factor(band_width);
  if (rest < band_width) stream.run(FillDiagonal<T>{padded, {0}});
  stream.run(CopyStrided{raw(transposed.columns(first, band_width)), raw(v)});
  panel_.factor(stream, padded, right_triangles_.columns(first, band_width), form_.right.tau.slice(first, band_width),
                t);
  stream.run(CopyStrided{raw(v), raw(transposed.columns(first, band_width))});
  work_.apply(stream, Apply::q_adjoint, {v, t}, transposed.columns(top, rest));
}

template <class T>
void Bidiagonalizer<T>::run(Stream& stream, const StageNames& stage) const {
  const Index n = form_.matrix.rows;
  const Index count = form_.matrix.count;
  stage("reduce to band");
  for (Index first = 0; first < n; first += band_width) {
    clear_columns(stream, first);
    if (first + band_width < n) clear_rows(stream, first);
  }
  stream.run(Tabulate<T, BandOfTriangles<T>>{band_.columns, {left_triangles_, right_triangles_}});
  stage("chase bulges");
  stream.zero_bytes(progress_.data, checked_product({progress_.size, count, sizeof(std::uint32_t)}));
  stream.zero_bytes(form_.bidiagonal.above.data, checked_product({n, count, sizeof(Real<T>)}));
  stream.run(ChaseToBidiagonal<T>{band_, form_.left.chase, form_.right.chase, form_.bidiagonal, progress_});
}

template <class T>
BidiagonalBases<T>::BidiagonalBases(Scratch& scratch, const Tuning& tuning, Index n, Index cols, Index count)
    : blocked_chase_(tuning.of<SvdTuning>().blocked_chase),
      panels_(scratch, tuning, n, n, cols, count),
      chase_work_(scratch.vectors<double>(blocked_chase_ ? chase_work_size<T>(tuning, n) : 0, count)) {}

template <class T>
void BidiagonalBases<T>::apply_chase(Stream& stream, const Basis& basis, Apply which, MatrixView<T> c) const {
  if (c.rows < 2) return;
  if (blocked_chase_) return stream.run(ApplyChase<T>{basis.chase, c, which == Apply::q_adjoint, chase_work_});
  stream.run(ReflectChase<T>{basis.chase, c, which == Apply::q_adjoint});
}

template <class T>
void BidiagonalBases<T>::apply(Stream& stream, const Basis& basis, Apply which, MatrixView<T> c,
                               const StageNames& stage) const {
  stage("undo the chase");
  if (which == Apply::q) apply_chase(stream, basis, which, c);
  stage("back-transform");
  const Index rest = basis.packed.rows;
  panels_.apply(stream, which, basis.packed, basis.tau.slice(0, rest), rows_from(c, c.rows - rest));
  if (which == Apply::q_adjoint) apply_chase(stream, basis, which, c);
}

#define VERLA_INSTANTIATE(T)         \
  template struct BidiagonalForm<T>; \
  template class Bidiagonalizer<T>;  \
  template class BidiagonalBases<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
