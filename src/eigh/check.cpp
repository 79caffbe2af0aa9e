#include "eigh/check.hpp"

namespace verla::detail {

template <class T>
EigenCheck<T>::EigenCheck(Scratch& scratch, const ProbedInput<T>& input)
    : input_(input),
      results_(scratch.matrices<T>(input.probes.rows, Index{2} * probe_count, input.probes.count)),
      between_(scratch.matrices<T>(input.probes.rows, probe_count, input.probes.count)) {}

template <class T>
void EigenCheck<T>::probe_vectors(Stream& stream, VectorView<const R> values, MatrixView<const T> vectors,
                                  const Survey<R>* surveys) const {
  stream.run(ProbeMatrix<T>{adjoint(vectors), input_.probes, between_});
  stream.run(ProbeTridiagonal<T>{values, {}, surveys, between_, returned()});
  stream.run(ProbeMatrix<T>{plain(vectors), returned(), rebuilt()});

  stream.run(ProbeMatrix<T>{plain(vectors), input_.probes, between_});
  stream.run(ProbeMatrix<T>{adjoint(vectors), between_, returned()});
}

template <class T>
void EigenCheck<T>::project(Stream& stream, const ReductionBasis<T>& q) const {
  stream.run(CopyStrided{raw(input_.probes), raw(returned())});
  q.apply(stream, Apply::q_adjoint, returned());
}

template <class T>
void EigenCheck<T>::probe_reduction(Stream& stream, const Tridiagonal<R>& t, const ReductionBasis<T>& q) const {
  stream.run(ProbeTridiagonal<T>{t.diagonal, t.off_diagonal, nullptr, returned(), rebuilt()});
  q.apply(stream, Apply::q, results_);
}

template <class T>
Evidence<T> SubsetCheck<T>::probe(Stream& stream, const HermitianInput<T>& a, const Survey<Real<T>>* surveys,
                                  VectorView<const Real<T>> values, MatrixView<const T> vectors) const {
  const auto block = [&](Index k, Index rows) { return blocks_.block(0, k * probe_count, rows, probe_count); };
  const auto x = input_.probes.block(0, 0, vectors.cols, probe_count);
  const auto mixed = block(0, vectors.rows);
  const auto expected = block(1, vectors.rows);
  const auto rebuilt = block(2, vectors.rows);
  const auto returned = block(3, vectors.cols);
  stream.run(ProbeMatrix<T>{plain(vectors), x, mixed});
  stream.run(ProbeHermitian<T>{a, surveys, mixed, expected, input_.row_squares});
  stream.run(ProbeTridiagonal<T>{values, {}, nullptr, x, returned});
  stream.run(ProbeMatrix<T>{plain(vectors), returned, rebuilt});
  stream.run(ProbeMatrix<T>{adjoint(vectors), mixed, returned});
  return {x, returned, expected, rebuilt, {}};
}

#define VERLA_INSTANTIATE(T)    \
  template class EigenCheck<T>; \
  template class SubsetCheck<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
