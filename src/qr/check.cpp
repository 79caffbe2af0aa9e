#include "qr/check.hpp"

#include "householder/pivot_tasks.hpp"

// ‖A‖ is taken as ‖R‖, which is a far shorter sum for a tall matrix. A wrong R gains nothing by it: with Q unitary,
// a residual that is small beside ‖R‖ means that the two norms agree.

namespace verla::detail {

template <class T>
BasisCheck<T>::BasisCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index count)
    : z_(scratch, cols, count),
      returned_(scratch.matrices<T>(cols, z_.number(), count)),
      inner_(scratch, tuning, rows, cols, z_.number()),
      image_(scratch.matrices<T>(rows, z_.number(), count)) {}

template <class T>
void BasisCheck<T>::measure(Stream& stream, MatrixView<const T> q, std::uint64_t seed,
                            FactorEvidence<T>& evidence) const {
  z_.draw(stream, seed);
  probe<T>(stream, {plain(q), z_.view(), image_});
  inner_.template run<ProbeMatrix>(stream, q, image_, returned_);
  evidence.basis_probes = z_.view();
  evidence.returned = returned_;
}

template <class T>
ExplicitQrCheck<T>::ExplicitQrCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index q_cols,
                                    Index count, bool pivoted)
    : pivoted_probes_(scratch.matrices<T>(cols, lesser<Index>(cols, probe_count), pivoted ? count : 0)),
      r_probes_(scratch.matrices<T>(q_cols, lesser<Index>(cols, probe_count), count)),
      norm_squares_(carve_squares<R>(scratch, q_cols, cols, count)),
      product_(scratch, rows, cols, count),
      basis_(scratch, tuning, rows, q_cols, count) {}

template <class T>
FactorEvidence<T> ExplicitQrCheck<T>::measure(Stream& stream, MatrixView<const T> a, MatrixView<const T> q,
                                              MatrixView<const T> r, const Survey<R>* surveys, std::uint64_t seed,
                                              VectorView<const Index> pivots) const {
  product_.start(stream, plain(a), surveys, seed);
  if (!pivots.empty()) stream.run(GatherRows<T>{pivoted_probes_, {product_.x.view(), pivots}});
  probe<T>(stream, {plain(r), pivots.empty() ? product_.x.view() : pivoted_probes_, r_probes_, surveys});
  probe<T>(stream, {.a = plain(q), .x = r_probes_, .y = product_.difference, .subtract = true});
  stream.run(SumSquares<T>{r, norm_squares_, Part::all, surveys});
  FactorEvidence<T> evidence = product_.finish(stream, q.cols, norm_squares_, r.rows * r.cols);
  basis_.measure(stream, q, seed, evidence);
  return evidence;
}

template <class T>
PackedQrCheck<T>::PackedQrCheck(Scratch& scratch, Index rows, Index cols, Index count)
    : product(scratch, rows, cols, count),
      norm_squares_(carve_squares<R>(scratch, lesser(rows, cols), cols, count)),
      tail_squares_(carve_squares<R>(scratch, rows, lesser(rows, cols), count)) {}

template <class T>
FactorEvidence<T> PackedQrCheck<T>::measure(Stream& stream, MatrixView<const T> r, MatrixView<const T> x,
                                            MatrixView<const T> reflectors, VectorView<const T> tau,
                                            const Survey<R>* surveys) const {
  const Index k = tau.size;
  const auto top = r.block(0, 0, k, r.cols);
  const bool packed = r.data == reflectors.data;  // an R of its own must have its zeros too
  probe<T>(stream, {plain(top), x, product.difference.block(0, 0, k, x.cols), surveys, packed, true});
  stream.run(SumSquares<T>{top, norm_squares_, Part::upper, surveys});
  stream.run(SumSquares<T>{reflectors.columns(0, k), tail_squares_, Part::below});
  FactorEvidence<T> evidence = product.finish(stream, k, norm_squares_, k * r.cols);
  evidence.reflectors = {tail_squares_, tau};
  return evidence;
}

#define VERLA_INSTANTIATE(T)         \
  template class BasisCheck<T>;      \
  template class ExplicitQrCheck<T>; \
  template class PackedQrCheck<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
