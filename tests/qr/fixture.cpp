#include "qr/fixture.hpp"

#include <algorithm>

namespace verla::testing {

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

Trial qr_call(const char* routine, const Dense& a, QrMode mode) {
  const Index inner = mode == QrMode::complete ? a.rows : std::min(a.rows, a.cols);
  return Trial::of(routine, {{a}, {{'i', inner}, {'j', mode == QrMode::r ? 0 : inner}}}, {.in_place = true});
}

Trial forming(const PackedQr& q, Index cols) {
  return Trial::of("ungqr", {{q.a, q.tau}, {{'j', cols}}}, {.in_place = true});
}

Trial applying(const PackedQr& q, const Dense& c, Side side, Form form) {
  return Trial::of("unmqr",
                   {{q.a, q.tau, c}, {}, {{"side", static_cast<double>(side)}, {"form", static_cast<double>(form)}}},
                   {.in_place = true});
}

Results QrFixture::by_value(const Trial& call, QrMode mode) const {
  const std::string_view routine = call.example->routine;
  const Operands operands(queue, dtype, call.with({.input = call.request.input}));
  Results results = dispatch(dtype, [&]<class T>() -> Results {
    const MatrixView<T> a = operands.request.matrices<T>("a");
    if (routine == "gelsy") {
      LstsqOptions options;
      if (operands.request.has("rcond")) options.rcond = operands.request.option("rcond");
      const auto [x, ranks, norms, report] = lstsq(queue, a, operands.request.matrices<T>("b"), options);
      return {{{"x", dense_of(x)}, {"ranks", dense_of(ranks, 1, 1, a.count)}, {"residual_norms", dense_of(norms)}},
              report.members};
    }
    if (routine == "factor_qr") {
      const auto [q, r, report] = qr(queue, a, {mode});
      return {{{"q", dense_of(q)}, {"r", dense_of(r)}}, report.members};
    }
    const auto [q, r, pivots, report] = pivoted_qr(queue, a, {mode});
    return {{{"q", dense_of(q)}, {"r", dense_of(r)}, {"pivots", dense_of(pivots)}}, report.members};
  });
  operands.expect_inputs_kept();
  return results;
}

BatchReport QrFixture::judge(const Dense& a, const Dense& q, const Dense& r, const Request& request) const {
  const Operands operands(queue, dtype, Trial::of("check_qr", {{a, q, r}}, request));
  const auto& views = operands.request.operands;
  return dispatch(dtype,
                  [&]<class T>() { return check_qr(queue, views[0].as<T>(), views[1].as<T>(), views[2].as<T>()); });
}

Verdict QrFixture::factors(const Dense& a, const std::vector<QrMode>& modes) const {
  for (const QrMode mode : modes) {
    if (Verdict verdict = works(qr_call("factor_qr", a, mode)); !verdict) return verdict;
  }
  return works(qr_call("geqrf", a));
}

std::vector<NamedMatrix> cut_families(Generator& generator, Shape shape) {
  std::vector<NamedMatrix> families = generator.families(std::max(shape.rows, shape.cols));
  for (NamedMatrix& family : families) family.matrix = leading_block(family.matrix, shape.rows, shape.cols);
  return families;
}

Dense scale_columns(const Dense& a, const std::function<double(Index)>& weight) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) * weight(j); });
}

}  // namespace verla::testing
