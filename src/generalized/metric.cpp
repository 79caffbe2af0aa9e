#include "generalized/metric.hpp"

#include "generalized/drivers.hpp"

namespace verla::detail {

template <class T>
PencilCall<T>::PencilCall(const Request& request)
    : kind(request.choice<PencilKind>("type")),
      a{request.matrices<const T>("a"), request.choice<Triangle>("triangle")},
      b{request.matrices<const T>("b"), a.triangle},
      has_factor(request.routine == &hegvd_factored_routine),
      truncates(request.routine == &hegvd_truncated_routine),
      whitens(truncates || (kind == PencilKind::a_over_b && request.choice<bool>("careful"))),
      first(static_cast<Index>(request.option("first"))),
      values(request.vectors<Real<T>>("w")),
      vectors(request.matrices<T>("v")) {
  if (has_factor) factor = request.matrices<const T>("factor");
  if (!truncates) return;
  rtol = static_cast<Real<T>>(request.option("rtol"));
  ranks = request.vectors<Index>("ranks");
}

template <class T>
Metric<T>::Metric(Scratch& scratch, const Tuning& tuning, const PencilCall<T>& call, Index batch)
    : tuning_(tuning),
      call_(call),
      scaled_(scratch, call.b, call.truncates ? Equilibration::as_a_whole : Equilibration::by_diagonal),
      work_(scratch, tuning, call.order(), call.count()),
      factor_surveys_(scratch.array<Survey<R>>(call.count())),
      values_(scratch.vectors<R>(call.order(), call.count())),
      reports_(scratch.array<Report>(call.count())),
      admissions_(scratch.vectors<Admission>(1, call.count())),
      eigen_(scratch.transient<EigenPiece<T>>(tuning, call.order(), call.whitens ? call.count() : 0, batch)) {}

template <class T>
void Metric<T>::run(const Piece& piece) const {
  Stream& stream = piece.stream;
  piece.stage("factor");
  stream.zero_bytes(admissions_.data, checked_product({call_.count(), sizeof(Admission)}));
  AdmitMetric<T> admit{scaled_.surveys, admissions_, call_.order()};
  if (call_.has_factor && !call_.whitens) return adopt_factor(stream, admit);
  scaled_.load(stream);
  if (call_.whitens) return whiten(piece, admit);
  factor_cholesky(stream, tuning_, scaled_.matrix, work_);
  if (call_.kind != PencilKind::a_over_b) stream.run(Tabulate<T, ScaledFactor<T>>{scaled_.matrix, {scaled_.matrix}});
  admit.breakdowns = work_.breakdowns;
  stream.run(admit);
}

template <class T>
void Metric<T>::adopt_factor(Stream& stream, AdmitMetric<T> admit) const {
  admit.factor = {call_.factor, Triangle::lower};
  admit.factor_surveys = factor_surveys_;
  survey_input(stream, admit.factor, factor_surveys_, values_, false);
  survey_input(stream, call_.b, scaled_.surveys, values_, false);
  stream.run(Tabulate<R, RowScale<T>>{as_columns(scaled_.scales), scaled_.rule});
  stream.run(Tabulate<T, ScaledFactor<T>>{scaled_.matrix, {call_.factor, scaled_.scales}});
  stream.run(admit);
}

template <class T>
void Metric<T>::whiten(const Piece& piece, AdmitMetric<T> admit) const {
  eigen_.run({piece.stream, reports_, piece.check, piece.seed, piece.stage}, {scaled_.matrix, Triangle::lower}, values_,
             scaled_.matrix);
  admit.values = values_;
  admit.reports = reports_;
  admit.rtol = call_.rtol;
  admit.may_drop = call_.truncates;
  piece.stream.run(admit);
  piece.stream.run(Tabulate<T, WhiteningBasis<T>>{scaled_.matrix, {scaled_.matrix, values_, admissions_}});
}

#define VERLA_INSTANTIATE(T)     \
  template struct PencilCall<T>; \
  template class Metric<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
