#include "eig/check.hpp"

#include "eig/column_tasks.hpp"
#include "eig/jobs.hpp"

namespace verla::detail {

template <class T>
EigCheck<T>::EigCheck(Scratch& scratch, const EigCall<T>& call, const EigState<T>& state)
    : call_(call),
      state_(state),
      scales_(scratch, 0, call.a.count),
      product_(scratch, call.a.rows, call.a.rows, call.a.count),
      turned_(scratch.matrices<T>(call.a.rows, product_.x.number(), call.a.count)),
      image_(scratch.matrices<T>(call.a.rows, product_.x.number(), call.a.count)),
      norm_squares_(carve_squares<R>(scratch, call.a.rows, call.a.rows, call.a.count)),
      forms_(scratch.array<Report>(call.a.count)) {}

template <class T>
void EigCheck<T>::survey(const Piece& piece) const {
  scales_.survey(piece.stream, call_.a);
}

template <class T>
FactorEvidence<T> EigCheck<T>::compare(const Piece& piece, MatrixView<const T> a, MatrixView<const T> t,
                                       MatrixView<const T> q, const Survey<R>* scale) const {
  Stream& stream = piece.stream;
  product_.start(stream, plain(a), scale, piece.seed);
  probe<T>(stream, {adjoint(q), product_.x.view(), turned_});
  probe<T>(stream, {plain(t), turned_, image_, scale});
  probe<T>(stream, {.a = plain(q), .x = image_, .y = product_.difference, .subtract = true});
  probe<T>(stream, {plain(q), turned_, image_});
  stream.run(SumSquares<T>{t, norm_squares_, Part::all, scale});
  FactorEvidence<T> evidence = product_.finish(stream, a.rows, norm_squares_, scale != nullptr ? a.rows * a.rows : 0);
  evidence.basis_probes = product_.x.view();
  evidence.returned = image_;
  return evidence;
}

template <class T>
void EigCheck<T>::measure_form(const Piece& piece) const {
  Stream& stream = piece.stream;
  FactorEvidence<T> evidence{};
  if (call_.goal != EigGoal::eigenvectors) {
    stream.run(SurveyColumns<T>{call_.t, scales_.outputs});
    if (piece.check) evidence = compare(piece, call_.a, call_.t, call_.q, scales_.surveys);
  } else if (piece.check) {
    stream.run(LoadBalanced<T>{state_.x, {state_, call_.a}});
    evidence = compare(piece, state_.x, state_.t, state_.q, nullptr);
  }
  stream.zero_bytes(forms_, call_.a.count * Index{sizeof(Report)});
  stream.run(ConcludeFactors<T>{scales_.outcome(piece.check, forms_), evidence});
}

template <class T>
void EigCheck<T>::measure_vectors(const Piece& piece) const {
  Stream& stream = piece.stream;
  product_.x.draw(stream, piece.seed);
  stream.run(SumSquares<T>{call_.a, norm_squares_, Part::all, scales_.surveys});
  for (const bool left : {false, true}) {
    if (left && !call_.needs_left()) continue;
    mark_unwritten(stream, state_.figures.columns(left ? EigState<T>::left_residual : EigState<T>::right_residual, 1));
    probe<T>(stream, {left ? plain(call_.a) : adjoint(call_.a), product_.x.view(), image_, scales_.surveys});
    stream.run(MeasureVectors<T>{call_, state_, product_.x.view(), image_, scales_.surveys, left});
  }
}

template <class T>
void EigCheck<T>::conclude(const Piece& piece, bool is_second) const {
  piece.stream.run(ConcludeEig<T>{call_, state_, forms_, norm_squares_, piece.reports, is_second});
}

#define VERLA_INSTANTIATE(T) template class EigCheck<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
