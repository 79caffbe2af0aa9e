// LAPACK's storage and signs, the routines that take reflectors, and column pivoting.
#include <cmath>

#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrReflectors : public QrFixture {
 protected:
  /// The fused kernel, the blocked path and TSQR, under the present tuning.
  [[nodiscard]] Shapes every_path() const {
    const Index column = tuning_of<HouseholderTuning>(queue).column_bytes / type.bytes;
    const bool tiny = tuning_of<QrTuning>(queue).fused_order == 0;
    if (tiny)
      return effort<Shapes>({{8, 8}, {5, 13}, {40, 23}, {column * column, 7}}, {{5, 13}, {3 * column, 11}},
                            {{2 * column, 4}});
    return effort<Shapes>(
        {{1, 1}, {2, 2}, {8, 8}, {32, 32}, {5, 20}, {20, 5}, {70, 70}, {40, 90}, {2 * column + 5, 35}},
        {{1, 1}, {8, 8}, {5, 20}, {40, 35}, {column + 40, 5}}, {{8, 8}, {34, 5}});
  }

  /// For a matrix whose leading columns are well conditioned, so that the packed form is too.
  void expect_packed_as_in_lapack(const Dense& a) const {
    const Dense given = rounded(a, dtype);
    const Trial call = qr_call("geqrf", given);
    SCOPED_TRACE(call.describe());
    const PackedQr expected = householder_qr(given);
    const Index k = expected.tau.rows;
    const double limit = tolerance(std::max(a.rows, a.cols));
    const auto norm = static_cast<double>(one_norm(expected.a));

    const Results packed = run(call);
    EXPECT_TRUE(is_right(call, packed));
    EXPECT_LT(distance(packed["packed"], expected.a), limit * norm);
    EXPECT_LT(distance(packed["tau"], expected.tau), limit * static_cast<double>(k));
    for (Index j = 0; j < k; ++j) {
      EXPECT_EQ(packed["packed"](j, j).imag(), 0) << "column " << j;
      EXPECT_EQ(packed["tau"](j, 0) == 0.0, expected.tau(j, 0) == 0.0) << "column " << j;
    }
    for (const QrMode mode : {QrMode::reduced, QrMode::r}) {
      const Dense r = run(qr_call("factor_qr", given, mode))["r"];
      EXPECT_LT(distance(r, upper_part(leading_block(expected.a, k, a.cols))), limit * norm);
    }
  }

  /// On the device, with NaN in more columns.
  [[nodiscard]] GuardedArray widened(const Dense& a, Index cols) const {
    return {queue, dtype,
            tabulate(a.rows, cols, [&](Index i, Index j) { return j < a.cols ? a(i, j) : not_a_number; })};
  }

  /// Upper triangular, with a real diagonal of both signs that dominates.
  Dense reduced(Shape shape) {
    Dense a = upper_part(gaussian(shape.rows, shape.cols) * 0.125);
    for (Index j = 0; j < std::min(shape.rows, shape.cols); ++j) a(j, j) = j % 3 == 1 ? -3 : 2;
    return a;
  }
};

TEST_P(QrReflectors, HaveLapacksStorageAndSigns) {
  on_both_routes([&] {
    for (const auto& [m, n] : every_path()) expect_packed_as_in_lapack(gaussian(m, n));
  });
}

// The other choice of sign gives τ near 0 here, not near 2.
TEST_P(QrReflectors, OfANearlyReducedMatrixHaveLapacksSigns) {
  on_both_routes([&] {
    for (const Shape shape : every_path()) {
      expect_packed_as_in_lapack(reduced(shape) + gaussian(shape.rows, shape.cols) * (type.epsilon / 1024));
    }
  });
}

TEST_P(QrReflectors, AreTheIdentityForAMatrixThatIsAlreadyReduced) {
  on_both_routes([&] {
    for (const auto& [m, n] : every_path()) {
      const Index k = std::min(m, n);
      const Dense a = stack({leading_identity(m, n) * 2, reduced({m, n}), Dense(m, n)});
      const Trial call = qr_call("geqrf", a);
      SCOPED_TRACE(call.describe());
      const Results packed = run(call);
      const Results formed = run(qr_call("factor_qr", a));
      for (Index b = 0; b < a.count; ++b) {
        EXPECT_EQ(packed.reports[b].status, Status::ok);
        EXPECT_EQ(distance(packed["tau"].member(b), Dense(k, 1)), 0) << "member " << b;
        EXPECT_EQ(distance(packed["packed"].member(b), a.member(b)), 0) << "member " << b;
        EXPECT_EQ(distance(formed["q"].member(b), leading_identity(m, k)), 0) << "member " << b;
        EXPECT_EQ(distance(formed["r"].member(b), leading_block(a.member(b), k, n)), 0) << "member " << b;
      }
    }
  });
}

// Every third column has entries below the diagonal, in a row that no other column has.
TEST_P(QrReflectors, AreTheIdentityForReducedColumnsAmongOthers) {
  on_both_routes([&] {
    for (const auto& [m, n] : every_path()) {
      Dense a = leading_identity(m, n) * 2;
      for (Index j = 1; j < n && m - j > n; j += 3) a(m - j, j) = gaussian(1, 1)(0, 0);
      expect_packed_as_in_lapack(a);
    }
  });
}

TEST_P(QrReflectors, FromGeqrfGiveQThroughUngqrAndRThroughUnmqr) {
  on_both_routes([&] {
    for (const auto& [m, n] : every_path()) {
      if (m < n) continue;
      const Dense a = gaussian(m, n);
      const Results packed = run(qr_call("geqrf", a));
      const Dense r = upper_part(packed["packed"]);
      const Results formed = run(forming({packed["packed"], packed["tau"]}, n));
      EXPECT_TRUE(
          is_right(qr_call("factor_qr", a), {{{"q", formed["q"]}, {"r", leading_block(r, n, n)}}, formed.reports}));
      const Results applied = run(applying({packed["packed"], packed["tau"]}, a, Side::left, Form::adjoint));
      EXPECT_LT(distance(applied["product"], r), tolerance(m) * one_norm(a)) << m << "×" << n;
    }
  });
}

TEST_P(QrReflectors, UngqrFormsMoreColumnsThanThereAreReflectors) {
  on_both_routes([&] {
    for (const Index m : effort<Sizes>({5, 33, 100}, {5, 35}, {5})) {
      for (const auto& [k, n] : Shapes{{0, 3}, {1, m}, {m / 2, m / 2 + 1}, {m / 2, m}, {m, m}}) {
        const PackedQr packed = reflectors_of(gaussian(m, k));
        const GuardedArray a = widened(packed.a, n);
        const GuardedArray tau(queue, dtype, packed.tau);
        dispatch(dtype, [&]<class T>() { ungqr<T>(queue, a.view<T>(), tau.view<T>().column(0)).wait(); });
        EXPECT_TRUE(is_right(forming(packed, n), {{{"q", a.read()}}, {{Status::ok}}}));
      }
    }
  });
}

TEST_P(QrReflectors, UnmqrWorksFromBothSidesInEveryForm) {
  const auto expect_applied = [&](Shape shape, Index width) {
    const PackedQr q = reflectors_of(gaussian(shape.rows, shape.cols, 2));
    for (const Side side : {Side::left, Side::right}) {
      const Dense c = side == Side::left ? gaussian(shape.rows, width, 2) : gaussian(width, shape.rows, 2);
      for (const Form form : {Form::plain, Form::adjoint, Form::transposed, Form::conjugated})
        EXPECT_TRUE(works(applying(q, c, side, form)))
            << "side " << static_cast<int>(side) << ", form " << static_cast<int>(form);
    }
  };
  on_both_routes([&] {
    for (const Shape shape : effort<Shapes>({{4, 0}, {9, 9}, {70, 37}, {1100, 5}}, {{4, 0}, {17, 11}}, {{9, 7}})) {
      for (const Index width : effort<Sizes>({0, 1, 45}, {0, 5}, {2})) expect_applied(shape, width);
    }
  });
  expect_applied(effort<Shape>({300, 270}, {40, 35}, {4, 4}), 3);
}

TEST_P(QrReflectors, UnmqrReadsOnlyTheColumnsThatTauCovers) {
  const Trial call = gaussian_call("unmqr", {12, 5});
  const GuardedArray a = widened(call.given.inputs[0], 9);
  const Operands operands(queue, dtype, call);
  dispatch(dtype, [&]<class T>() {
    unmqr<T>(queue, Side::left, Form::plain, a.view<T>(), operands.request.vectors<T>("tau"),
             operands.request.matrices<T>("c"), {.reports = operands.reports()});
  });
  EXPECT_TRUE(is_right(call, operands.results()));
}

// LAPACK leaves a tail in place where τ = 0, and it then means nothing.
TEST_P(QrReflectors, WithTauZeroAreTheIdentityWhateverTheirTails) {
  on_both_routes([&] {
    for (const char* routine : {"ungqr", "unmqr"}) {
      Trial call = gaussian_call(routine, {14, 9});
      for (const Index j : {0, 4, 8}) call.given.inputs[1](j, 0) = 0;
      EXPECT_TRUE(works(call));
    }
  });
}

VERLA_INSTANTIATE(QrReflectors, targets());

class QrPivoting : public QrFixture {};

TEST_P(QrPivoting, TakesColumnsByTheirSizeInTheCallersScale) {
  const std::array<double, 5> sizes{1e-20, 1e10, 1, 1e20, 1e-10};
  const Trial call =
      qr_call("geqp3", rounded(scale_columns(gaussian(9, 5), [&](Index j) { return sizes.at(j); }), dtype));
  for (const Results& answer : {run(call), by_value(call)}) {
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_EQ(answer["pivots"].entries, (std::vector<Number>{3, 1, 2, 4, 0}));
  }
}

TEST_P(QrPivoting, RevealsTheRank) {
  const Index m = effort(150, 20, 9);
  const Index n = effort(70, 12, 6);
  const Index rank = n / 3;
  const Trial call = qr_call("geqp3", rounded(times(gaussian(m, rank), gaussian(rank, n)), dtype));
  const Results answer = run(call);
  EXPECT_TRUE(is_right(call, answer));
  const Dense& r = answer["packed"];
  EXPECT_GT(std::abs(r(rank - 1, rank - 1)), 0.01 * std::abs(r(0, 0)));
  EXPECT_LT(std::abs(r(rank, rank)), tolerance(m) * std::abs(r(0, 0)));
}

TEST_P(QrPivoting, PassesWithColumnsOfSeveralRuns) {
  EXPECT_TRUE(works(gaussian_call("geqp3", {effort(2500, 1100, 70), effort(20, 3, 3)})));
  EXPECT_TRUE(works(gaussian_call("geqp3", {3, effort(2500, 70, 40)})));
}

TEST_P(QrPivoting, TheValueLevelHasEveryModeWithAndWithoutPivots) {
  for (const auto& [m, n] : effort<Shapes>({{0, 3}, {3, 0}, {7, 5}, {5, 7}, {50, 35}, {35, 50}},
                                           {{0, 3}, {3, 0}, {4, 7}, {35, 5}}, {{5, 3}})) {
    for (const QrMode mode : all_qr_modes) {
      for (const char* routine : {"factor_qr", "pivoted_qr"}) {
        const Trial call = qr_call(routine, gaussian(m, n, 2), mode).with({.input = Layout::padded_rows});
        EXPECT_TRUE(is_right(call, by_value(call, mode)));
      }
    }
  }
}

VERLA_INSTANTIATE(QrPivoting, targets());

}  // namespace
}  // namespace verla::testing
