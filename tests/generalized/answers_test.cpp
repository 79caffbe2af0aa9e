// Pairs whose eigenvalues are known, among them those with a B that is nearly singular, or is not definite.
#include <iostream>

#include "cholesky/fixture.hpp"
#include "verify/specimens/spectral.hpp"

namespace verla::testing {
namespace {

class Pencils : public Contract {
 protected:
  [[nodiscard]] Trial pencil(const Dense& a, const Dense& b, const CallOptions& options = {}) const {
    return Trial::of(options.contains("rtol") ? "hegvd_truncated" : "hegvd",
                     {{rounded(a, dtype), rounded(b, dtype)}, {{'j', a.rows}, {'c', a.rows}}, options});
  }

  /// As a call that waits.
  [[nodiscard]] Results completed(const Trial& trial) const {
    const Operands operands(queue, dtype, trial);
    const std::vector<Report> reports = detail::complete(queue, operands.request);
    return {operands.results().outputs, reports};
  }

  [[nodiscard]] Verdict has_values(const Results& results, const Dense& expected, double tolerance) const {
    const double error = distance(leading_block(results["w"], expected.rows, 1), expected);
    if (results.reports[0].status == Status::ok && error <= tolerance * one_norm(expected))
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << to_string(results.reports[0].status) << ", and off by " << error;
  }

  const double tight = 100 * type.epsilon;
};

TEST_P(Pencils, KnownEigenvaluesAreFoundOnEachSideOfEveryCrossover) {
  const auto expect_known = [&](const Sizes& orders) {
    for (const Index n : orders) {
      const KnownPencil known(generator, dtype, n);
      for (const double careful : {0, 1})
        EXPECT_TRUE(has_values(run(pencil(known.a, known.b, {{"careful", careful}})), known.values, tight)) << n;
    }
  };
  expect_known(effort<Sizes>({2, 8, 9, 16, 17, 32, 33, 300}, {2, 8, 9, 17, 33}, {9}));
  if (!type.complex && type.bytes == sizeof(double)) expect_known(effort<Sizes>({64, 65, 89, 128, 129}, {91}, {}));
  force_tuning_down(queue);
  expect_known(effort<Sizes>({7, 8, 30}, {15}, {8}));
}

TEST_P(Pencils, ASharedBGivesWhatItsCopiesDo) {
  on_both_routes([&] {
    const Dense definite = definite_matrices(generator, dtype, 6);
    for (const Dense& b : {definite, definite * -1, definite * not_a_number}) {
      const Trial trial = pencil(stack({identity(6) * not_a_number, generator.random(6, 2)}), stack({b, b, b}));
      Operands operands(queue, dtype, trial);
      operands.request["b"].layout.batch_stride = 0;
      operands.launch(queue).wait();
      EXPECT_TRUE(same_bits(operands.results(), run(trial)));
    }
  });
}

TEST_P(Pencils, RowsAndWholeMatricesOfAnySizeChangeNoDigit) {
  const int most = std::ilogb(type.huge) / 2 - 8;
  on_both_routes([&] {
    const KnownPencil known(generator, dtype, 6);
    const auto d = [&](Index i) { return std::ldexp(1.0, i % 2 == 0 ? most : -most - 10); };
    const Dense graded_a = scaled_on_both_sides(known.a, d);
    EXPECT_TRUE(has_values(run(pencil(graded_a, scaled_on_both_sides(known.b, d))), known.values, tight));
    const double least = type.tiny * type.epsilon;
    EXPECT_TRUE(has_values(run(pencil(known.a * least, known.b * least)), known.values, tight));
    EXPECT_TRUE(has_values(run(pencil(known.a * 0, known.b)), known.values * 0, 0));
    EXPECT_TRUE(is_told(run(pencil(known.a * 4096, known.b * type.tiny)), Status::out_of_range));
  });
}

TEST_P(Pencils, ABThatIsNotDefiniteOrNotHermitianIsToldSo) {
  on_both_routes([&] {
    const Dense indefinite = from_rows({{1, 2}, {2, 1}});
    for (const double kind : {1, 2, 3})
      EXPECT_TRUE(
          is_told(completed(pencil(identity(2), indefinite, {{"type", kind}})), Status::not_positive_definite, 1));
    EXPECT_TRUE(is_told(run(pencil(identity(2), indefinite, {{"rtol", 1e-3}})), Status::not_positive_definite));
    const Dense lopsided = from_rows({{2, 1}, {0, 2}});
    EXPECT_TRUE(is_told(run(pencil(identity(2), lopsided)), Status::not_hermitian));
    EXPECT_TRUE(is_told(run(pencil(lopsided, identity(2))), Status::not_hermitian));
    const Dense hidden = from_rows({{1e12, 0, 0}, {0, 2, 1}, {0, 0, 2}});
    EXPECT_TRUE(is_told(run(pencil(identity(3), hidden)), Status::not_hermitian));
  });
}

// Users of ABACUS, DeePTB and SciPy have met wrong ones.
TEST_P(Pencils, TheHilbertMatrixGivesItsLowEigenvaluesOrIsTold) {
  const Dense hilbert = tabulate(12, 12, [](Index i, Index j) { return 1.0 / static_cast<double>(i + j + 1); });
  const Dense lowest = column_of({0.556987614, 2.629674192, 22.35208848});
  const double tolerance = type.single ? 1e-4 : 1e-9;
  on_both_routes([&] {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Results results = completed(pencil(identity(12), hilbert, {{"triangle", static_cast<double>(triangle)}}));
      const Status status = results.reports[0].status;
      EXPECT_TRUE(status == Status::singular || status == Status::not_positive_definite ||
                  has_values(results, lowest, tolerance));
    }
  });
  const Results kept = run(pencil(identity(12), hilbert, {{"rtol", type.single ? 1e-5 : 1e-11}}));
  EXPECT_TRUE(has_values(kept, lowest, tolerance));
  EXPECT_EQ(rank_of(kept), type.single ? 5 : 9);
}

/// The second function of the basis is nearly the first, by a step along which A is large. B = Gᴴ·G and A = Gᴴ·Λ·G are
/// exact: the step leads to a last row of G that the other columns lack.
TEST_P(Pencils, ANearlyDependentBasisKeepsItsLowEigenvalues) {
  const Index n = effort(40, 9, 9);
  const int k = type.single ? 8 : 20;
  Dense g = tabulate(n, n, [&](Index i, Index j) {
    return i + 1 == n ? 0 : i + 1 == j ? 4 : j > i + 1 ? (i + j) % 3 - 1 : 0;
  });
  g(0, 0) = 4;
  g(n - 1, 1) = std::ldexp(4.0, -k);
  const Dense gh = conjugate_transpose(g);
  const Dense b = times(gh, g);
  const auto value = [&](Index i) { return i + 1 == n ? std::ldexp(1.0, 2 * k) : static_cast<double>(i - 3); };
  const Results results = completed(pencil(times(times_diagonal(gh, value), g), b));
  EXPECT_TRUE(has_values(results, column_of({-3, -2, -1, 0}), tight));
  EXPECT_LT(results.reports[0].rcond, std::ldexp(1.0, -2 * k));
  // Turned over, the eigenvalue that rounding leaves uncertain is the lowest.
  EXPECT_TRUE(is_told(completed(pencil(times(times_diagonal(gh, value), g) * -1, b)), Status::singular));
}

TEST_P(Pencils, HardFamiliesRaiseNoFalseAlarm) {
  double largest = 0;
  for (const Index n : effort<Sizes>({5, 32, 70}, {5}, {3})) {
    const Dense bs = stack(definite_families(dtype, n));
    for (const Dense& a : {stack(generator.families(n)), bs}) {
      for (const double kind : {1, 2, 3}) {
        const Results results = run(pencil(a, bs, {{"type", kind}}));
        for (Index member = 0; const Report& report : results.reports) {
          EXPECT_TRUE(report.status == Status::ok || report.status == Status::singular ||
                      report.status == Status::out_of_range)
              << to_string(report.status) << " for type " << kind << ", order " << n << ", family " << member;
          const float figure = kind == 1 ? report.orthogonality : std::max(report.residual, report.orthogonality);
          if (report.status == Status::ok)
            largest = std::max(largest, figure / std::sqrt(static_cast<double>(n)) / type.epsilon);
          ++member;
        }
      }
    }
  }
  std::cout << "largest figure: " << largest << " of 30\n";
  EXPECT_LT(largest, 15);
}

VERLA_INSTANTIATE(Pencils, targets());

class PencilsInDouble : public Pencils {};

TEST_P(PencilsInDouble, WhatTheUsualRouteCannotVouchForTakesTheCarefulOne) {
  const Index n = 12;
  Dense g = generator.gaussian(n, n) * 0.1 + identity(n);
  for (Index j = 0; j < n; ++j) g(1, j) = g(0, j) + 1e-6 * g(1, j);
  const Dense b = hermitian_part(times_adjoint(rounded(g, dtype), rounded(g, dtype)));
  const Trial trial = pencil(definite_matrices(generator, dtype, n), b);
  EXPECT_TRUE(is_told(run(trial), Status::singular));
  const Results results = completed(trial);
  ASSERT_EQ(results.reports[0].status, Status::ok);
  const Dense low = leading_block(results["w"], n / 2, 1);
  EXPECT_LT(
      pencil_error(trial.given.inputs[0], trial.given.inputs[1], 1, low, leading_block(results["v"], n, n / 2), dtype),
      eigh_limit);
}

VERLA_INSTANTIATE(PencilsInDouble, targets({Dtype::float64, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
