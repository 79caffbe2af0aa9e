#include "svd/check.hpp"

#include "svd/check_tasks.hpp"

namespace verla::detail {

template <class T>
SvdCheck<T>::SvdCheck(Scratch& scratch, const Tuning& tuning, const SvdSizes& sizes)
    : product_(scratch, sizes.rows, sizes.cols, sizes.count),
      z_(scratch, (sizes.vectors > 0 ? sizes.vectors : sizes.rows) + sizes.cols, sizes.count),
      blocks_(scratch.matrices<T>(z_.view().rows, z_.number() + product_.x.number(), sizes.count)),
      image_(scratch.matrices<T>(sizes.vectors > 0 ? sizes.rows : sizes.cols, z_.number(), sizes.count)),
      norm_squares_(carve_squares<R>(scratch, sizes.cols, 1, sizes.count)),
      golub_kahan_(scratch.matrices<R>(2 * sizes.cols, sizes.vectors > 0 ? 0 : 3, sizes.count)),
      inner_(scratch, tuning, sizes.rows, sizes.vectors, z_.number()) {}

template <class T>
void SvdCheck<T>::take_back(Stream& stream, MatrixView<const T> side, Index first) const {
  const auto image = image_.block(0, 0, side.rows, z_.number());
  probe<T>(stream, {plain(side), z_.view().block(first, 0, side.cols, image.cols), image});
  inner_.template run<ProbeMatrix>(stream, side, image, blocks_.block(first, 0, side.cols, image.cols));
}

template <class T>
FactorEvidence<T> SvdCheck<T>::finish(Stream& stream, MatrixView<const T> returned, VectorView<const R> values,
                                      const Survey<R>* surveys, MatrixView<const T> rebuilt) const {
  const Index n = values.size;
  stream.run(SumSquares<R>{as_columns(values), norm_squares_, Part::all, surveys});
  // The values are rounded in the caller's scale, and so is the triangle of a tall matrix.
  FactorEvidence<T> evidence = product_.finish(stream, 2 * n, norm_squares_, n * n, rebuilt);
  evidence.basis_probes = z_.view();
  evidence.returned = returned;
  return evidence;
}

template <class T>
FactorEvidence<T> SvdCheck<T>::measure_factors(Stream& stream, MatrixView<const T> a,
                                               const SingularFactors<const T>& factors, const Survey<R>* surveys,
                                               std::uint64_t seed) const {
  const Index n = a.cols;
  const auto between = blocks_.block(0, z_.number(), n, product_.x.number());
  product_.start(stream, plain(a), surveys, seed);
  probe<T>(stream, {plain(factors.right.transposed()), product_.x.view(), between});
  stream.run(MultiplyBidiagonal<T>{between, {between, false, factors.values, {}, surveys}});
  probe<T>(stream, {.a = plain(factors.left.columns(0, n)), .x = between, .y = product_.difference, .subtract = true});
  z_.draw(stream, seed);
  take_back(stream, factors.left, 0);
  take_back(stream, factors.right, factors.left.cols);
  return finish(stream, blocks_.columns(0, z_.number()), factors.values, surveys, {});
}

/// A·X = Q·L·B·conj(Rᴴ·conj(X)), and Z goes through each basis and back.
template <class T>
FactorEvidence<T> SvdCheck<T>::measure_reduction(Stream& stream, MatrixView<const T> a, const SvdStages<T>& stages,
                                                 std::uint64_t seed) const {
  const auto [m, n] = std::pair(a.rows, a.cols);
  const Index probes = product_.x.number();
  const Bidiagonal<R>& b = stages.bidiagonal();
  const auto returned = blocks_.columns(0, z_.number());
  const auto rebuilt = blocks_.block(0, z_.number(), m, probes);
  const auto turned = blocks_.block(m, z_.number(), n, probes);
  product_.start(stream, plain(a), stages.scales.surveys, seed);
  z_.draw(stream, seed);
  stream.run(MultiplyBidiagonal<T>{returned, {z_.view()}});
  stream.run(MultiplyBidiagonal<T>{turned, {product_.x.view(), true}});
  stages.apply_right(stream, Apply::q_adjoint, rows_from(blocks_, m));
  stream.run(MultiplyBidiagonal<T>{rebuilt, {turned, true, b.diagonal, b.above}});
  stages.apply_right(stream, Apply::q, rows_from(returned, m));
  stages.apply_left(stream, Apply::q_adjoint, returned.block(0, 0, m, returned.cols));
  stages.apply_left(stream, Apply::q, blocks_.block(0, 0, m, blocks_.cols));

  stream.run(Tabulate<R, GolubKahanColumns<R>>{golub_kahan_, {b, stages.scaled_values()}});
  stream.run(VerifyEigenvalues<R>{{golub_kahan_.column(0), golub_kahan_.column(1)},
                                  golub_kahan_.column(2),
                                  stages.scales.surveys,
                                  error_limit<R>(n)});
  return finish(stream, returned, stages.scaled_values(), nullptr, rebuilt);
}

#define VERLA_INSTANTIATE(T) template class SvdCheck<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
