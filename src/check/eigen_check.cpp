#include "check/eigen_check.hpp"

namespace verla::detail {

template <class T>
EigenCheck<T>::EigenCheck(Scratch& scratch, MatrixView<const T> probes, Index count)
    : probes_{probes.data, probes.rows, probes.cols, probes.row_stride, probes.col_stride, count, 0},
      expected_(scratch.matrices<T>(probes.rows, probe_count, count)),
      results_(scratch.matrices<T>(probes.rows, Index{2} * probe_count, count)),
      between_(scratch.matrices<T>(probes.rows, probe_count, count)),
      row_squares_(scratch.vectors<R>(probes.rows, count)) {}

template <class T>
void EigenCheck<T>::probe_input(Stream& stream, const HermitianInput<T>& input, const Survey<R>* surveys) const {
  stream.run(ProbeHermitian<T>{input, surveys, probes_, expected_, row_squares_});
}

template <class T>
void EigenCheck<T>::probe_vectors(Stream& stream, VectorView<const R> values, MatrixView<const T> vectors,
                                  const Survey<R>* surveys) const {
  stream.run(ProbeMatrix<T>{adjoint(vectors), probes_, between_});
  stream.run(ProbeTridiagonal<T>{values, {}, surveys, between_, returned()});
  stream.run(ProbeMatrix<T>{plain(vectors), returned(), rebuilt()});

  stream.run(ProbeMatrix<T>{plain(vectors), probes_, between_});
  stream.run(ProbeMatrix<T>{adjoint(vectors), between_, returned()});
}

template <class T>
void EigenCheck<T>::probe_reduction(Stream& stream, const Reduction<T>& reduction, const ReflectorWork<T>& work) const {
  const Tridiagonal<R>& t = reduction.tridiagonal;
  stream.run(CopyStrided{raw(probes_), raw(returned())});
  reduction.apply(stream, Apply::q_adjoint, returned(), work);
  stream.run(ProbeTridiagonal<T>{t.diagonal, t.off_diagonal, nullptr, returned(), rebuilt()});
  reduction.apply(stream, Apply::q, results_, work);
}

template <class T>
void GivenFactorCheck<T>::run(Stream& stream, const ClaimedEigensystem<T>& claim, std::uint64_t seed,
                              Report* reports) const {
  const Index count = claim.vectors.count;
  stream.begin_stage("check");
  stream.zero_bytes(surveys_, checked_product({count, sizeof(*surveys_)}));
  stream.run(DrawProbes<T>{probes_, seed});
  stream.run(SurveyHermitian<T>{claim.input, surveys_});
  check_.probe_input(stream, claim.input, surveys_);
  check_.probe_vectors(stream, claim.values, claim.vectors, surveys_);
  stream.run(ConcludeEigen<T>{probes_.rows, count, surveys_, true, check_.evidence(), {}, {}, reports});
}

#define VERLA_INSTANTIATE(T)    \
  template class EigenCheck<T>; \
  template class GivenFactorCheck<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
