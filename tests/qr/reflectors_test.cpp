// LAPACK's storage and signs, the routines that take reflectors, and column pivoting.
#include <cmath>

#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrReflectors : public QrFixture {
 protected:
  /// The fused kernel, the blocked path and TSQR, under the present tuning.
  [[nodiscard]] QrShapes every_path() const {
    const Index column = tuning_of<HouseholderTuning>(queue).column_bytes / type.bytes;
    const bool tiny = tuning_of<QrTuning>(queue).fused_order == 0;
    if (tiny)
      return effort<QrShapes>({{8, 8}, {5, 13}, {40, 23}, {column * column, 7}}, {{5, 13}, {3 * column, 11}},
                              {{2 * column, 4}});
    return effort<QrShapes>(
        {{1, 1}, {2, 2}, {8, 8}, {32, 32}, {5, 20}, {20, 5}, {70, 70}, {40, 90}, {2 * column + 5, 35}},
        {{1, 1}, {8, 8}, {5, 20}, {40, 35}, {column + 40, 5}}, {{8, 8}, {34, 5}});
  }

  /// For a matrix whose leading columns are well conditioned, so that the packed form is too.
  void expect_packed_as_in_lapack(const Dense& a) const {
    const QrCall call{QrRoutine::geqrf, rounded(a, dtype)};
    SCOPED_TRACE(call.describe());
    const PackedQr expected = householder_qr(call.a);
    const Index k = expected.tau.rows;
    const double limit = tolerance(std::max(a.rows, a.cols));
    const auto norm = static_cast<double>(one_norm(expected.a));

    const QrAnswer packed = run(call);
    EXPECT_TRUE(is_right(call, packed));
    EXPECT_LT(distance(packed[Slot::a], expected.a), limit * norm);
    EXPECT_LT(distance(packed[Slot::tau], expected.tau), limit * static_cast<double>(k));
    for (Index j = 0; j < k; ++j) {
      EXPECT_EQ(packed[Slot::a](j, j).imag(), 0) << "column " << j;
      EXPECT_EQ(packed[Slot::tau](j, 0) == 0.0, expected.tau(j, 0) == 0.0) << "column " << j;
    }
    for (const QrMode mode : {QrMode::reduced, QrMode::r}) {
      const Dense r = run({.routine = QrRoutine::factor_qr, .a = call.a, .mode = mode})[Slot::r];
      EXPECT_LT(distance(r, upper_part(leading_block(expected.a, k, a.cols))), limit * norm);
    }
  }

  /// Upper triangular, with a real diagonal of both signs that dominates.
  Dense reduced(QrShape shape) {
    Dense a = upper_part(gaussian(shape.rows, shape.cols) * 0.125);
    for (Index j = 0; j < std::min(shape.rows, shape.cols); ++j) a(j, j) = j % 3 == 1 ? -3 : 2;
    return a;
  }
};

TEST_P(QrReflectors, HaveLapacksStorageAndSigns) {
  with_both_tunings([&] {
    for (const auto& [m, n] : every_path()) expect_packed_as_in_lapack(gaussian(m, n));
  });
}

// The other choice of sign gives τ near 0 here, not near 2.
TEST_P(QrReflectors, OfANearlyReducedMatrixHaveLapacksSigns) {
  with_both_tunings([&] {
    for (const QrShape shape : every_path()) {
      expect_packed_as_in_lapack(reduced(shape) + gaussian(shape.rows, shape.cols) * (type.epsilon / 1024));
    }
  });
}

TEST_P(QrReflectors, AreTheIdentityForAMatrixThatIsAlreadyReduced) {
  with_both_tunings([&] {
    for (const auto& [m, n] : every_path()) {
      const Index k = std::min(m, n);
      const Dense a = stack({leading_identity(m, n) * 2, reduced({m, n}), Dense(m, n)});
      const QrCall call{QrRoutine::geqrf, a};
      SCOPED_TRACE(call.describe());
      const QrAnswer packed = run(call);
      const QrAnswer formed = run({QrRoutine::factor_qr, a});
      for (Index b = 0; b < a.count; ++b) {
        EXPECT_EQ(packed.reports[b].status, Status::ok);
        EXPECT_EQ(distance(packed[Slot::tau].member(b), Dense(k, 1)), 0) << "member " << b;
        EXPECT_EQ(distance(packed[Slot::a].member(b), a.member(b)), 0) << "member " << b;
        EXPECT_EQ(distance(formed[Slot::q].member(b), leading_identity(m, k)), 0) << "member " << b;
        EXPECT_EQ(distance(formed[Slot::r].member(b), leading_block(a.member(b), k, n)), 0) << "member " << b;
      }
    }
  });
}

// Every third column has entries below the diagonal, in a row that no other column has.
TEST_P(QrReflectors, AreTheIdentityForReducedColumnsAmongOthers) {
  with_both_tunings([&] {
    for (const auto& [m, n] : every_path()) {
      Dense a = leading_identity(m, n) * 2;
      for (Index j = 1; j < n && m - j > n; j += 3) a(m - j, j) = gaussian(1, 1)(0, 0);
      expect_packed_as_in_lapack(a);
    }
  });
}

TEST_P(QrReflectors, FromGeqrfGiveQThroughUngqrAndRThroughUnmqr) {
  with_both_tunings([&] {
    for (const auto& [m, n] : every_path()) {
      if (m < n) continue;
      const Dense a = gaussian(m, n);
      const QrAnswer packed = run({QrRoutine::geqrf, a});
      const Dense r = upper_part(packed[Slot::a]);
      const QrAnswer formed = run({QrRoutine::ungqr, packed[Slot::a], packed[Slot::tau]});
      EXPECT_TRUE(is_right({QrRoutine::factor_qr, a},
                           {{{Slot::q, formed[Slot::a]}, {Slot::r, leading_block(r, n, n)}}, formed.reports}));
      const QrAnswer applied = run(
          {.routine = QrRoutine::unmqr, .a = packed[Slot::a], .tau = packed[Slot::tau], .b = a, .form = Form::adjoint});
      EXPECT_LT(distance(applied[Slot::b], r), tolerance(m) * one_norm(a)) << m << "×" << n;
    }
  });
}

TEST_P(QrReflectors, UngqrFormsMoreColumnsThanThereAreReflectors) {
  with_both_tunings([&] {
    for (const Index m : effort<Sizes>({5, 33, 100}, {5, 35}, {5})) {
      for (const auto& [k, n] : QrShapes{{0, 3}, {1, m}, {m / 2, m / 2 + 1}, {m / 2, m}, {m, m}}) {
        const PackedQr packed = reflectors_of(gaussian(m, k));
        const Dense a =
            tabulate(m, n, [&](Index i, Index j) { return j < packed.a.cols ? packed.a(i, j) : not_a_number; });
        EXPECT_TRUE(works({QrRoutine::ungqr, a, packed.tau}));
      }
    }
  });
}

TEST_P(QrReflectors, UnmqrWorksFromBothSidesInEveryForm) {
  const auto expect_applied = [&](QrShape shape, Index width) {
    QrCall call = gaussian_call(QrRoutine::unmqr, shape, 2);
    for (const Side side : {Side::left, Side::right}) {
      call.side = side;
      call.b = side == Side::left ? gaussian(shape.rows, width, 2) : gaussian(width, shape.rows, 2);
      for (const Form form : {Form::plain, Form::adjoint, Form::transposed, Form::conjugated}) {
        call.form = form;
        EXPECT_TRUE(works(call));
      }
    }
  };
  with_both_tunings([&] {
    for (const QrShape shape : effort<QrShapes>({{4, 0}, {9, 9}, {70, 37}, {1100, 5}}, {{4, 0}, {17, 11}}, {{9, 7}})) {
      for (const Index width : effort<Sizes>({0, 1, 45}, {0, 5}, {2})) expect_applied(shape, width);
    }
  });
  queue = open_queue(backend);
  expect_applied(effort<QrShape>({300, 270}, {40, 35}, {4, 4}), 3);
}

TEST_P(QrReflectors, UnmqrReadsOnlyTheColumnsThatTauCovers) {
  QrCall call = gaussian_call(QrRoutine::unmqr, {12, 5});
  call.a = tabulate(12, 9, [&](Index i, Index j) { return j < 5 ? call.a(i, j) : not_a_number; });
  EXPECT_TRUE(works(call));
}

// LAPACK leaves a tail in place where τ = 0, and it then means nothing.
TEST_P(QrReflectors, WithTauZeroAreTheIdentityWhateverTheirTails) {
  with_both_tunings([&] {
    for (const QrRoutine routine : {QrRoutine::ungqr, QrRoutine::unmqr}) {
      QrCall call = gaussian_call(routine, {14, 9});
      for (const Index j : {0, 4, 8}) call.tau(j, 0) = 0;
      EXPECT_TRUE(works(call));
    }
  });
}

VERLA_INSTANTIATE(QrReflectors, targets());

class QrPivoting : public QrFixture {};

TEST_P(QrPivoting, TakesColumnsByTheirSizeInTheCallersScale) {
  const std::array<double, 5> sizes{1e-20, 1e10, 1, 1e20, 1e-10};
  const QrCall call{QrRoutine::geqp3,
                    rounded(scale_columns(gaussian(9, 5), [&](Index j) { return sizes.at(j); }), dtype)};
  for (const QrAnswer& answer : {run(call), by_value(call)}) {
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_EQ(answer[Slot::pivots].entries, (std::vector<Number>{3, 1, 2, 4, 0}));
  }
}

TEST_P(QrPivoting, RevealsTheRank) {
  const Index m = effort(150, 20, 9);
  const Index n = effort(70, 12, 6);
  const Index rank = n / 3;
  const QrCall call{QrRoutine::geqp3, rounded(times(gaussian(m, rank), gaussian(rank, n)), dtype)};
  const QrAnswer answer = run(call);
  EXPECT_TRUE(is_right(call, answer));
  const Dense& r = answer[Slot::a];
  EXPECT_GT(std::abs(r(rank - 1, rank - 1)), 0.01 * std::abs(r(0, 0)));
  EXPECT_LT(std::abs(r(rank, rank)), tolerance(m) * std::abs(r(0, 0)));
}

TEST_P(QrPivoting, PassesWithColumnsOfSeveralRuns) {
  EXPECT_TRUE(works(gaussian_call(QrRoutine::geqp3, {effort(2500, 1100, 70), effort(20, 3, 3)})));
  EXPECT_TRUE(works(gaussian_call(QrRoutine::geqp3, {3, effort(2500, 70, 40)})));
}

TEST_P(QrPivoting, TheValueLevelHasEveryModeWithAndWithoutPivots) {
  for (const auto& [m, n] : effort<QrShapes>({{0, 3}, {3, 0}, {7, 5}, {5, 7}, {50, 35}, {35, 50}},
                                             {{0, 3}, {3, 0}, {4, 7}, {35, 5}}, {{5, 3}})) {
    for (const QrMode mode : all_qr_modes) {
      for (const QrRoutine routine : {QrRoutine::factor_qr, QrRoutine::geqp3}) {
        const QrCall call{
            .routine = routine, .a = gaussian(m, n, 2), .mode = mode, .request = {.input = Layout::padded_rows}};
        EXPECT_TRUE(is_right(call, by_value(call)));
      }
    }
  }
}

VERLA_INSTANTIATE(QrPivoting, targets());

}  // namespace
}  // namespace verla::testing
