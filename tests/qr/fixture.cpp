#include "qr/fixture.hpp"

#include <algorithm>
#include <numeric>

namespace verla::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

bool has_shape(const Dense& a, Index rows, Index cols) { return a.rows == rows && a.cols == cols; }

bool is_permutation_of_columns(const Dense& pivots, Index n) {
  const Dense in_order = tabulate(n, 1, [](Index j, Index) { return static_cast<double>(j); });
  return std::ranges::is_permutation(pivots.entries, in_order.entries);
}

/// For a packed form, or for Q and R; with or without pivots.
double factorization_error(const QrCall& call, const QrAnswer& answer, Dtype dtype) {
  const Index m = call.a.rows;
  const Index n = call.a.cols;
  const Index k = call.mode == QrMode::complete ? m : std::min(m, n);
  const bool packed = answer.outputs.contains(Slot::tau);
  const Dense q =
      packed ? times_reflectors({answer[Slot::a], answer[Slot::tau]}, leading_identity(m, k)) : answer[Slot::q];
  const Dense r = packed ? upper_part(leading_block(answer[Slot::a], k, n)) : answer[Slot::r];
  if (!has_shape(q, m, call.mode == QrMode::r ? 0 : k) || !has_shape(r, k, n)) return infinity;
  const auto error_for = [&](const Dense& a) {
    return call.mode == QrMode::r ? gram_error(a, r, dtype) : qr_error(a, q, r, dtype);
  };
  if (call.routine != QrRoutine::geqp3) return error_for(call.a);

  const Dense& pivots = answer[Slot::pivots];
  if (!is_permutation_of_columns(pivots, n)) return infinity;
  const Dense permuted =
      tabulate(m, n, [&](Index i, Index j) { return call.a(i, static_cast<Index>(pivots(j, 0).real())); });
  return std::max(error_for(permuted), pivoting_error(r, m, dtype));
}

Dense conjugated(const Dense& a) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return std::conj(a(i, j)); });
}

/// c·Q is (Qᴴ·cᴴ)ᴴ, and conj(Q) is the product of the conjugated reflectors.
Dense expected_product(const QrCall& call) {
  const bool adjoint = call.form == Form::adjoint || call.form == Form::transposed;
  const bool conjugates = call.form == Form::conjugated || call.form == Form::transposed;
  const PackedQr q = conjugates ? PackedQr{conjugated(call.a), conjugated(call.tau)} : PackedQr{call.a, call.tau};
  if (call.side == Side::left) return times_reflectors(q, call.b, adjoint);
  return conjugate_transpose(times_reflectors(q, conjugate_transpose(call.b), !adjoint));
}

}  // namespace

double error_of(const QrCall& call, const QrAnswer& answer, Dtype dtype) {
  const Dense& a = call.a;
  const double unit = error_unit(a.rows, dtype);
  if (call.routine == QrRoutine::ungqr) {
    return distance(answer[Slot::a], times_reflectors({a, call.tau}, leading_identity(a.rows, a.cols))) / unit;
  }
  if (call.routine == QrRoutine::unmqr) {
    const double gap = distance(answer[Slot::b], expected_product(call));
    return gap == 0 ? 0 : static_cast<double>(gap / one_norm(call.b)) / unit;
  }
  if (call.routine != QrRoutine::gelsy) return factorization_error(call, answer, dtype);

  const double rank = answer[Slot::ranks](0, 0).real();
  const bool well_formed = 0 <= rank && rank <= static_cast<double>(std::min(a.rows, a.cols)) &&
                           has_shape(answer[Slot::x], a.cols, call.b.cols) &&
                           has_shape(answer[Slot::residual_norms], call.b.cols, 1);
  return well_formed ? least_squares_error(a, call.b, answer[Slot::x], answer[Slot::residual_norms], dtype) : infinity;
}

PackedQr reflectors_of(const Dense& a, Dtype dtype) {
  PackedQr batch{Dense(a.rows, a.cols, a.count, not_a_number), Dense(std::min(a.rows, a.cols), 1, a.count)};
  for (Index b = 0; b < a.count; ++b) {
    const PackedQr one = householder_qr(a.member(b));
    for (Index j = 0; j < one.tau.rows; ++j) {
      batch.tau(j, 0, b) = one.tau(j, 0);
      for (Index i = j + 1; i < a.rows; ++i) batch.a(i, j, b) = one.a(i, j);
    }
  }
  return {rounded(batch.a, dtype), rounded(batch.tau, dtype)};
}

QrCall gaussian_call(Generator& generator, Dtype dtype, QrRoutine routine, QrShape shape, Index count) {
  const auto gaussian = [&](Index rows, Index cols) { return rounded(generator.gaussian(rows, cols, count), dtype); };
  const Index right_sides = routine == QrRoutine::unmqr ? 9 : 3;  // up to 8 columns are probed by the identity
  const bool from_reflectors = routine == QrRoutine::ungqr || routine == QrRoutine::unmqr;
  QrCall call{routine, gaussian(shape.rows, from_reflectors ? std::min(shape.rows, shape.cols) : shape.cols)};
  if (from_reflectors) {
    PackedQr packed = reflectors_of(call.a, dtype);
    call.a = std::move(packed.a);
    call.tau = std::move(packed.tau);
  }
  if (routine == QrRoutine::unmqr || routine == QrRoutine::gelsy) call.b = gaussian(shape.rows, right_sides);
  return call;
}

Verdict QrFixture::is_right(const QrCall& call, const QrAnswer& answer, Status status) const {
  if (std::ssize(answer.reports) != call.a.count) return AssertionFailure() << answer.reports.size() << " reports";
  for (Index b = 0; b < call.a.count; ++b) {
    const Report& report = answer.reports[b];
    const double error = error_of(call.member(b), answer.member(b), dtype);
    if (report.status == status && error < qr_limit) continue;
    return AssertionFailure() << call.describe() << ", member " << b << ": " << to_string(report.status)
                              << " (residual " << report.residual << ", orthogonality " << report.orthogonality
                              << "), and off by " << error << " m·ε";
  }
  return AssertionSuccess();
}

Verdict QrFixture::factors(const Dense& a, const std::vector<QrMode>& modes) const {
  for (const QrMode mode : modes) {
    if (Verdict verdict = works({.routine = QrRoutine::factor_qr, .a = a, .mode = mode}); !verdict) return verdict;
  }
  return works({QrRoutine::geqrf, a});
}

void QrFixture::with_both_tunings(const std::function<void()>& test) {
  test();
  SCOPED_TRACE("with tiny blocks");
  force_tuning_down(queue);
  test();
}

Verdict same_bits(const QrAnswer& first, const QrAnswer& second) {
  for (const auto& [slot, output] : first.outputs) {
    if (!identical(output, second[slot]))
      return AssertionFailure() << "output " << static_cast<int>(slot) << " differs";
  }
  return same_bits(Answer{{}, {}, first.reports}, Answer{{}, {}, second.reports});
}

Verdict is_refused(const QrAnswer& answer, Status status) {
  const Status got = answer.reports.at(0).status;
  if (got != status) return AssertionFailure() << "the status is " << to_string(got);
  for (const auto& [slot, output] : answer.outputs) {
    const bool marked = slot == Slot::ranks ? output(0, 0) == -1.0 : slot == Slot::pivots || all_nan(output);
    if (!marked) return AssertionFailure() << "output " << static_cast<int>(slot) << " holds numbers";
  }
  return AssertionSuccess();
}

std::vector<NamedMatrix> cut_families(Generator& generator, QrShape shape) {
  std::vector<NamedMatrix> families = generator.families(std::max(shape.rows, shape.cols));
  for (NamedMatrix& family : families) family.matrix = leading_block(family.matrix, shape.rows, shape.cols);
  return families;
}

Dense scale_columns(const Dense& a, const std::function<double(Index)>& weight) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) * weight(j); });
}

}  // namespace verla::testing
