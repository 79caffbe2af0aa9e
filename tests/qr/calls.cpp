#include "qr/calls.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <sstream>

namespace verla::testing {
namespace {

/// Pivots and ranks live in arrays of float64, which has the size of an Index.
constexpr Dtype index_storage = Dtype::float64;

bool holds_indices(Slot slot) { return slot == Slot::pivots || slot == Slot::ranks; }

std::map<Slot, const Dense*> inputs_of(const QrCall& call) {
  std::map<Slot, const Dense*> inputs{{Slot::a, &call.a}};
  if (call.routine == QrRoutine::ungqr || call.routine == QrRoutine::unmqr) inputs[Slot::tau] = &call.tau;
  if (call.routine == QrRoutine::unmqr || call.routine == QrRoutine::gelsy) inputs[Slot::b] = &call.b;
  return inputs;
}

/// The rows and columns of each output.
std::map<Slot, std::pair<Index, Index>> outputs_of(const QrCall& call) {
  const Index m = call.a.rows;
  const Index n = call.a.cols;
  const Index k = call.mode == QrMode::complete ? m : std::min(m, n);
  switch (call.routine) {
    case QrRoutine::factor_qr:
      return {{Slot::q, {m, call.mode == QrMode::r ? 0 : k}}, {Slot::r, {k, n}}};
    case QrRoutine::geqrf:
      return {{Slot::a, {m, n}}, {Slot::tau, {k, 1}}};
    case QrRoutine::geqp3:
      return {{Slot::a, {m, n}}, {Slot::tau, {k, 1}}, {Slot::pivots, {n, 1}}};
    case QrRoutine::ungqr:
      return {{Slot::a, {m, n}}};
    case QrRoutine::unmqr:
      return {{Slot::b, {call.b.rows, call.b.cols}}};
    default:
      return {{Slot::x, {n, call.b.cols}}, {Slot::residual_norms, {call.b.cols, 1}}, {Slot::ranks, {1, 1}}};
  }
}

template <class T>
Dense dense_of(const std::vector<T>& entries, Index rows, Index cols, Index count) {
  Dense dense(rows, cols, count);
  EXPECT_EQ(entries.size(), dense.entries.size());
  dense.entries.assign(entries.begin(), entries.end());
  return dense;
}

template <class T>
Dense dense_of(const Matrix<T>& a) {
  return dense_of(a.to_host(), a.rows, a.cols, a.count);
}

template <class T>
Dense dense_of(const Vector<T>& x) {
  return dense_of(x.to_host(), x.size, 1, x.count);
}

template <class T>
QrAnswer call_value_level(const Queue& queue, const QrCall& call, MatrixView<T> a, MatrixView<T> b) {
  if (call.routine == QrRoutine::gelsy) {
    const auto [x, ranks, norms, report] = lstsq(queue, a, b, {call.rcond, call.request.check});
    return {{{Slot::x, dense_of(x)},
             {Slot::ranks, dense_of(ranks, 1, 1, a.count)},
             {Slot::residual_norms, dense_of(norms)}},
            report.members};
  }
  const QrOptions options{call.mode, call.request.check, call.request.seed};
  if (call.routine == QrRoutine::geqp3) {
    const auto [q, r, pivots, report] = pivoted_qr(queue, a, options);
    return {{{Slot::q, dense_of(q)}, {Slot::r, dense_of(r)}, {Slot::pivots, dense_of(pivots)}}, report.members};
  }
  const auto [q, r, report] = qr(queue, a, options);
  return {{{Slot::q, dense_of(q)}, {Slot::r, dense_of(r)}}, report.members};
}

}  // namespace

QrCall QrCall::with(const Request& other) const {
  QrCall call = *this;
  call.request = other;
  return call;
}

QrCall QrCall::member(Index index) const {
  return {routine, a.member(index), tau.member(index), b.member(index), mode, side, form, rcond, request};
}

std::string QrCall::describe() const {
  constexpr std::array routines{"factor_qr", "geqrf", "geqp3", "ungqr", "unmqr", "gelsy"};
  constexpr std::array modes{"", ", complete", ", R alone"};
  std::ostringstream text;
  text << routines.at(static_cast<std::size_t>(routine)) << " of " << a.count << " of " << a.rows << "×" << a.cols
       << modes.at(static_cast<std::size_t>(mode));
  if (tau.count > 0) text << ", " << tau.rows << " reflectors";
  if (b.count > 0) text << ", with " << b.rows << "×" << b.cols;
  if (side == Side::right) text << ", from the right";
  if (form != Form::plain) text << ", form " << static_cast<int>(form);
  text << ", layouts " << static_cast<int>(request.input) << " and " << static_cast<int>(request.output);
  return text.str();
}

QrAnswer QrAnswer::member(Index index) const {
  QrAnswer one{{}, {reports.at(index)}};
  for (const auto& [slot, output] : outputs) one.outputs[slot] = output.member(index);
  return one;
}

QrProblem::QrProblem(const Queue& queue, Dtype dtype, const QrCall& call)
    : dtype_(dtype), call_(call), memory_(queue, call.request, call.a.count, scratch_size(queue, dtype, call)) {
  for (const auto& [slot, input] : inputs_of(call)) {
    arrays_.try_emplace(slot, queue, dtype, *input, slot == Slot::a ? call.request.input : call.request.output);
  }
  for (const auto& [slot, shape] : outputs_of(call)) {
    written_.push_back(slot);
    if (arrays_.contains(slot)) continue;
    const Dtype held = holds_indices(slot) ? index_storage : slot == Slot::residual_norms ? traits(dtype).real : dtype;
    const Layout layout = slot == Slot::ranks ? Layout::column_major : call.request.output;
    arrays_.try_emplace(slot, queue, held, Dense(shape.first, shape.second, call.a.count, stale_output), layout);
  }
}

template <class T>
Event QrProblem::launch_as(const Queue& queue, const std::vector<Event>& after) const {
  const auto matrix = [&](Slot slot) { return arrays_.at(slot).view<T>(); };
  const auto indices = [&](Slot slot) { return arrays_.at(slot).view<Index>().column(0); };
  const MatrixView<T> a = matrix(Slot::a);
  const FactorOptions options{after, memory_.scratch(), memory_.reports(), call_.request.check, call_.request.seed};
  switch (call_.routine) {
    case QrRoutine::factor_qr:
      return factor_qr<T>(queue, a, matrix(Slot::q), matrix(Slot::r), options);
    case QrRoutine::geqrf:
      return geqrf<T>(queue, a, matrix(Slot::tau).column(0), options);
    case QrRoutine::geqp3:
      return geqp3<T>(queue, a, indices(Slot::pivots), matrix(Slot::tau).column(0), options);
    case QrRoutine::ungqr:
      return ungqr<T>(queue, a, matrix(Slot::tau).column(0), options);
    case QrRoutine::unmqr:
      return unmqr<T>(queue, call_.side, call_.form, a, matrix(Slot::tau).column(0), matrix(Slot::b), options);
    default:
      return gelsy<T>(queue, a, matrix(Slot::b), matrix(Slot::x), std::span(indices(Slot::ranks).data, a.count),
                      arrays_.at(Slot::residual_norms).view<Real<T>>().column(0),
                      {after, options.scratch, options.reports, call_.rcond, options.check});
  }
}

Event QrProblem::launch(const Queue& queue, const std::vector<Event>& after) const {
  return dispatch(dtype_, [&]<class T>() { return launch_as<T>(queue, after); });
}

QrAnswer QrProblem::answer() const {
  QrAnswer answer{{}, memory_.read()};
  for (const Slot slot : written_) {
    Dense& output = answer.outputs[slot] = arrays_.at(slot).read();
    if (!holds_indices(slot)) continue;
    for (Number& entry : output.entries) entry = static_cast<double>(std::bit_cast<Index>(entry.real()));
  }
  return answer;
}

void QrProblem::expect_inputs_kept() const {
  for (const auto& [slot, input] : inputs_of(call_)) {
    if (std::ranges::count(written_, slot) > 0) continue;
    EXPECT_TRUE(identical(arrays_.at(slot).read(), rounded(*input, dtype_)))
        << "an input was changed by " << call_.describe();
  }
}

QrAnswer run_call(const Queue& queue, Dtype dtype, const QrCall& call) {
  const QrProblem problem(queue, dtype, call);
  problem.launch(queue).wait();
  problem.expect_inputs_kept();
  return problem.answer();
}

QrAnswer run_by_value(const Queue& queue, Dtype dtype, const QrCall& call) {
  const GuardedArray a(queue, dtype, call.a, call.request.input);
  const GuardedArray b(queue, dtype, call.b, call.request.output);
  QrAnswer answer = dispatch(dtype, [&]<class T>() { return call_value_level(queue, call, a.view<T>(), b.view<T>()); });
  EXPECT_TRUE(identical(a.read(), rounded(call.a, dtype)) && identical(b.read(), rounded(call.b, dtype)))
      << "an input was changed";
  return answer;
}

BatchReport check_qr_factors(const Queue& queue, Dtype dtype, const Dense& a, const Dense& q, const Dense& r,
                             const Request& request) {
  const GuardedArray input(queue, dtype, a, request.input);
  const GuardedArray basis(queue, dtype, q, request.output);
  const GuardedArray triangle(queue, dtype, r, request.output);
  return dispatch(dtype, [&]<class T>() {
    return check_qr(queue, input.view<T>(), basis.view<T>(), triangle.view<T>(), {request.seed});
  });
}

Index scratch_size(const Queue& queue, Dtype dtype, const QrCall& call) {
  const Index m = call.a.rows;
  const Index n = call.a.cols;
  const Index count = call.a.count;
  return dispatch(dtype, [&]<class T>() {
    switch (call.routine) {
      case QrRoutine::factor_qr:
        return factor_qr_scratch_size<T>(queue, call.mode, m, n, count);
      case QrRoutine::geqrf:
        return geqrf_scratch_size<T>(queue, m, n, count);
      case QrRoutine::geqp3:
        return geqp3_scratch_size<T>(queue, m, n, count);
      case QrRoutine::ungqr:
        return ungqr_scratch_size<T>(queue, m, n, call.tau.rows, count);
      case QrRoutine::unmqr:
        return unmqr_scratch_size<T>(queue, call.side, call.b.rows, call.b.cols, call.tau.rows, count);
      default:
        return gelsy_scratch_size<T>(queue, m, n, call.b.cols, count);
    }
  });
}

}  // namespace verla::testing
