// The public functions of the queue level, which only pass their arguments on.
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

/// Calls the public function of the request's name, and returns the scratch that its companion asks for.
template <class T>
Index call_by_name(const Queue& queue, const detail::Request& request, const FactorOptions& options) {
  const std::string_view name = request.routine->name;
  const MatrixView<T> a = request.operands[0].as<T>();
  if (name == "factor_qr") {
    const MatrixView<T> q = request.matrices<T>("q");
    factor_qr<T>(queue, a, q, request.matrices<T>("r"), options);
    const QrMode mode = q.cols == 0 ? QrMode::r : q.cols == a.rows ? QrMode::complete : QrMode::reduced;
    return factor_qr_scratch_size<T>(queue, mode, a.rows, a.cols, a.count);
  }
  if (name == "gelsy") {
    gelsy<T>(queue, a, request.matrices<T>("b"), request.matrices<T>("x"),
             std::span(request.vectors<Index>("ranks").data, a.count), request.vectors<Real<T>>("residual_norms"),
             {{}, options.scratch, options.reports, request.option("rcond"), options.check});
    return gelsy_scratch_size<T>(queue, a.rows, a.cols, request.cols("b"), a.count);
  }
  const VectorView<T> tau = request.vectors<T>("tau");
  if (name == "geqrf") {
    geqrf<T>(queue, a, tau, options);
    return geqrf_scratch_size<T>(queue, a.rows, a.cols, a.count);
  }
  if (name == "geqp3") {
    geqp3<T>(queue, a, request.vectors<Index>("pivots"), tau, options);
    return geqp3_scratch_size<T>(queue, a.rows, a.cols, a.count);
  }
  if (name == "ungqr") {
    ungqr<T>(queue, a, tau, options);
    return ungqr_scratch_size<T>(queue, a.rows, a.cols, tau.size, a.count);
  }
  const Side side = request.choice<Side>("side");
  unmqr<T>(queue, side, request.choice<Form>("form"), a, tau, request.matrices<T>("c"), options);
  return unmqr_scratch_size<T>(queue, side, request.rows("c"), request.cols("c"), tau.size, a.count);
}

class QrApi : public QrFixture {};

TEST_P(QrApi, TheQueueLevelGivesTheBitsOfTheEntryInTheScratchThatItAsksFor) {
  const Dense a = gaussian(effort(41, 34, 34), 4, 2);
  std::vector calls{qr_call("geqrf", a), qr_call("geqp3", a), forming(reflectors_of(a), 4),
                    applying(reflectors_of(a), gaussian(3, a.rows, 2), Side::right, Form::adjoint),
                    fit(a, gaussian(a.rows, 3, 2))};
  calls.back().given.options["rcond"] = 0.99;
  for (const QrMode mode : all_qr_modes) calls.push_back(qr_call("factor_qr", a, mode));
  for (Trial& call : calls) {
    for (const bool check : {true, false}) {
      call.request = {.input = Layout::padded_rows, .in_place = true, .scratch = ScratchFill::junk, .check = check};
      const Operands operands(queue, dtype, call);
      const FactorOptions options{{}, operands.scratch(), operands.reports(), check};
      const Index asked = dispatch(dtype, [&]<class T>() { return call_by_name<T>(queue, operands.request, options); });
      EXPECT_EQ(asked, std::ssize(options.scratch)) << call.describe();
      EXPECT_TRUE(same_bits(operands.results(), run(call))) << call.describe();
    }
  }
}

VERLA_INSTANTIATE(QrApi, targets());

}  // namespace
}  // namespace verla::testing
