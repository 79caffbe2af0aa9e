#include "svd/stages.hpp"

#include "svd/jacobi_work.hpp"
#include "svd/tuning.hpp"

namespace verla::detail {

template <class T>
SvdStages<T>::DividingWork::DividingWork(Scratch& scratch, const Tuning& tuning, Index n, Index count,
                                         bool with_vectors)
    : divide(scratch, tuning, n, count, with_vectors),
      real_vectors(scratch.matrices<R>(n, is_complex<T> && with_vectors ? divide.most_vectors() : 0, count)) {}

template <class T>
bool SvdStages<T>::has_bidiagonal(const Tuning& tuning, Index cols) {
  return !tuning.of<SvdTuning>().fuses<T>(cols);
}

template <class T>
SvdStages<T>::SvdStages(Scratch& scratch, const Tuning& tuning, const SvdSizes& sizes, Index other_cols)
    : scales(scratch, sizes.cols, sizes.count),
      has_bidiagonal_(has_bidiagonal(tuning, sizes.cols)),
      form_(scratch, sizes.cols, sizes.count),
      scaled_values_(scratch.vectors<R>(sizes.cols, sizes.count)) {
  const auto [m, n, count, vectors] = sizes;
  if (m > n) {
    tall_ = scratch.matrices<T>(m, n, count);
    tall_tau_ = scratch.vectors<T>(n, count);
    householder_.emplace(scratch, tuning, m, n, greater(vectors, other_cols), n, count);
  }
  if (!has_bidiagonal_) return;
  bidiagonalizer_.emplace(scratch.transient<Bidiagonalizer<T>>(tuning, form_));
  dividing_.emplace(scratch.transient<DividingWork>(tuning, n, count, vectors > 0));
  bases_.emplace(scratch, tuning, n, vectors > 0 ? n : other_cols, count);
}

template <class T>
void SvdStages<T>::scale_whole(Stream& stream, MatrixView<const T> from) const {
  const VectorView<const R> largest{&scales.surveys->largest, from.cols, 0, from.count, sizeof(Survey<R>) / sizeof(R)};
  stream.run(ScaleColumns<T>{from, form_.matrix, largest, scales.surveys});
}

/// QR has each column in its own scale, and Jacobi's method then keeps the digits that this has kept.
template <class T>
void SvdStages<T>::reduce_to_square(Stream& stream, MatrixView<const T> a, const StageNames& stage) const {
  stage("scale");
  scales.survey(stream, a);
  if (!householder_ && has_bidiagonal_) return scale_whole(stream, a);
  if (!householder_) return stream.run(CopyStrided{raw(a), raw(form_.matrix)});
  scales.scale(stream, a, tall_);
  stage("factor");
  stream.run(FillDiagonal<T>{form_.matrix, {0}});
  householder_->factor(stream, {tall_, form_.matrix, tall_tau_});
  scales.unscale_r(stream, form_.matrix, tall_, form_.matrix);
  if (has_bidiagonal_) scale_whole(stream, form_.matrix);
}

template <class T>
void SvdStages<T>::form_vectors(Stream& stream, const MergeBidiagonals<R>& last, Side side, MatrixView<T> x) const {
  const BidiagonalSvd<R>& divide = dividing_->divide;
  for_each_block(Apply::q_adjoint, x.cols, divide.most_vectors(), [&](Index first, Index width) {
    if constexpr (is_complex<T>) {
      const auto real = dividing_->real_vectors.columns(0, width);
      divide.form_vectors(stream, last, side, first, real);
      stream.run(CopyReal<T>{real, x.columns(first, width)});
    } else {
      divide.form_vectors(stream, last, side, first, x.columns(first, width));
    }
  });
}

template <class T>
void SvdStages<T>::solve_square(Stream& stream, const SingularFactors<T>& factors, const StageNames& stage) const {
  const Index n = factors.values.size;
  const auto left = factors.left.block(0, 0, n, lesser(n, factors.left.cols));
  if (householder_ && left.cols > 0) stream.run(FillDiagonal<T>{factors.left, {1}});
  if (!has_bidiagonal_) {
    stage("Jacobi");
    return stream.run(SolveSmallSvd<T>{form_.matrix, {left, factors.values, factors.right}});
  }
  bidiagonalizer_->run(stream, stage);
  stage("divide and conquer");
  const MergeBidiagonals<R> last =
      dividing_->divide.find_values(stream, form_.bidiagonal, scaled_values_, factors.values, scales.surveys);
  if (left.cols == 0) return;
  form_vectors(stream, last, Side::left, left);
  form_vectors(stream, last, Side::right, factors.right);
  bases_->apply(stream, form_.left, Apply::q, left, stage);
  bases_->apply(stream, form_.right, Apply::q, factors.right, stage);
}

template <class T>
void SvdStages<T>::restore_rows(Stream& stream, MatrixView<T> left, const StageNames& stage) const {
  if (!householder_ || left.cols == 0) return;
  stage("apply Q");
  householder_->apply(stream, Apply::q, tall_, left);
}

template <class T>
void SvdStages<T>::apply_left(Stream& stream, Apply which, MatrixView<T> c) const {
  if (householder_ && which == Apply::q_adjoint) householder_->apply(stream, which, tall_, c);
  bases_->apply(stream, form_.left, which, c.block(0, 0, form_.matrix.rows, c.cols));
  if (householder_ && which == Apply::q) householder_->apply(stream, which, tall_, c);
}

template <class T>
void SvdStages<T>::apply_right(Stream& stream, Apply which, MatrixView<T> c) const {
  bases_->apply(stream, form_.right, which, c);
}

#define VERLA_INSTANTIATE(T) template class SvdStages<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
