// Input at the ends of the range, and input that has no answer.
#include <cmath>

#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrSingle : public QrFixture {};

// TensorFlow squared these entries.
TEST_P(QrSingle, EntriesWhoseSquaresUnderflowGiveTheRightR) {
  const Dense a =
      rounded(tabulate(2, 2, [](Index i, Index j) { return 1e-20 * static_cast<double>(2 * i + j + 1); }), dtype);
  with_both_tunings([&] {
    EXPECT_TRUE(factors(a));
    const Dense r = run({QrRoutine::factor_qr, a})[Slot::r] * 1e20;
    EXPECT_NEAR(std::abs(r(0, 0)), 3.1622777, 2e-6);
    EXPECT_NEAR(std::abs(r(0, 1)), 4.4271887, 2e-6);
    EXPECT_NEAR(std::abs(r(1, 1)), 0.6324555, 2e-6);
  });
}

// PyTorch and JAX on CUDA 13.0 return a Q that is far from orthogonal.
TEST_P(QrSingle, ABatchOfOnesPasses) {
  with_both_tunings([&] { EXPECT_TRUE(factors(Dense(32, 32, effort(4, 4, 1), 1.0))); });
}

TEST_P(QrSingle, SubnormalEntriesAreRightToTheirSpacing) {
  constexpr double lift = 0x1p140;
  const double spacing = type.tiny * type.epsilon;
  for (const auto& [m, n] : both_qr_paths) {
    const Dense a = rounded(gaussian(m, n) * 1e-43, dtype);
    const QrCall lifted{QrRoutine::factor_qr, a * lift};
    const QrAnswer expected = run(lifted);
    EXPECT_TRUE(is_right(lifted, expected));
    const QrAnswer answer = run({QrRoutine::factor_qr, a});
    EXPECT_EQ(answer.reports[0].status, Status::ok);
    EXPECT_LT(distance(answer[Slot::q], expected[Slot::q]), tolerance(m));
    for (std::size_t at = 0; at < answer[Slot::r].entries.size(); ++at) {
      EXPECT_LE(std::abs(answer[Slot::r].entries[at] - expected[Slot::r].entries[at] / lift), spacing);
    }
    EXPECT_EQ(check_qr_factors(queue, dtype, a, answer[Slot::q], answer[Slot::r]).status, Status::ok);
    for (const QrRoutine routine : all_qr_routines) {
      QrCall call = gaussian_call(routine, {m, n});
      if (call.tau.count == 0) call.a = a;
      call.b = rounded(call.b * 1e-43, dtype);
      EXPECT_EQ(run(call).reports[0].status, Status::ok) << call.describe();
    }
  }
}

VERLA_INSTANTIATE(QrSingle, targets({Dtype::float32, Dtype::complex64}));

class QrInput : public QrFixture {
 protected:
  /// With and without the check.
  void expect_refused(const QrCall& call, Status status) const {
    SCOPED_TRACE(call.describe());
    EXPECT_TRUE(is_refused(run(call), status));
    EXPECT_TRUE(is_refused(run(call.with({.check = false})), status));
  }

  [[nodiscard]] QrShapes shapes() const { return effort<QrShapes>(both_qr_paths, {{7, 5}, {34, 4}}, {{34, 3}}); }
};

TEST_P(QrInput, EachColumnIsAccurateInItsOwnScale) {
  const int reach = std::ilogb(type.huge) - 30;
  const auto weight = [&](Index j) { return std::ldexp(1.0, static_cast<int>(j % 3 - 1) * reach); };
  with_both_tunings([&] {
    for (const auto& [m, n] : shapes()) {
      const Dense a = gaussian(m, n);
      QrAnswer answer = run({QrRoutine::factor_qr, scale_columns(a, weight)});
      answer.outputs[Slot::r] = scale_columns(answer[Slot::r], [&](Index j) { return 1 / weight(j); });
      EXPECT_TRUE(is_right({QrRoutine::factor_qr, a}, answer));
    }
  });
}

TEST_P(QrInput, UnmqrTakesTheWholeRange) {
  for (const double scale : {type.tiny * 1e6, type.huge / 64}) {
    QrCall call = gaussian_call(QrRoutine::unmqr, {9, 6});
    call.b = rounded(call.b * scale, dtype);
    EXPECT_TRUE(works(call));
  }
}

TEST_P(QrInput, ANanInTheLastRowOfATallMatrixIsRefused) {
  Dense a = gaussian(effort(70'000, 2100, 300), 2);
  a.entries.back() = not_a_number;
  for (const QrRoutine routine : {QrRoutine::factor_qr, QrRoutine::geqrf})
    expect_refused({routine, a}, Status::non_finite_input);
}

TEST_P(QrInput, OneBadMemberIsNamedAndTheOthersPass) {
  for (const QrShape shape : shapes()) {
    for (const QrRoutine routine : all_qr_routines) {
      QrCall call = gaussian_call(routine, shape, 3).with({.input = Layout::interleaved, .output = Layout::scattered});
      call.a(2, 1, 1) = not_a_number;
      const QrAnswer answer = run(call);
      for (const Index b : {0, 2}) EXPECT_TRUE(is_right(call.member(b), answer.member(b)));
      EXPECT_TRUE(is_refused(answer.member(1), Status::non_finite_input)) << call.describe();
      EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = run(call.with({.reports = false})); }, {"matrix 1"}));
      if (call.tau.count > 0) continue;
      EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = by_value(call); }, {"matrix 1"}));
    }
  }
}

TEST_P(QrInput, AnAnswerBeyondTheRangeIsRefused) {
  for (const auto& [m, n] : shapes()) {
    const Dense a = rounded(Dense(m, n, 1, type.huge / 2), dtype);
    for (const QrRoutine routine : {QrRoutine::geqrf, QrRoutine::geqp3})
      expect_refused({routine, a}, Status::out_of_range);
    for (const QrMode mode : all_qr_modes)
      expect_refused({.routine = QrRoutine::factor_qr, .a = a, .mode = mode}, Status::out_of_range);
    EXPECT_THROW(std::ignore = by_value({QrRoutine::factor_qr, a}), NumericalError);

    const PackedQr ones = reflectors_of(Dense(m, 1, 1, 1.0));
    expect_refused({.routine = QrRoutine::unmqr, .a = ones.a, .tau = ones.tau, .b = a, .form = Form::adjoint},
                   Status::out_of_range);
    expect_refused({.routine = QrRoutine::gelsy,
                    .a = rounded(gaussian(m, n) * 1e-20, dtype),
                    .b = rounded(gaussian(m, 1) * (type.huge / 1e6), dtype)},
                   Status::out_of_range);
  }
}

TEST_P(QrInput, AColumnWhoseNormJustFitsPasses) {
  for (const Index m : {4, 64}) {
    EXPECT_TRUE(factors(rounded(Dense(m, 2, 1, 0.99 * type.huge / std::sqrt(static_cast<double>(m))), dtype)));
  }
}

VERLA_INSTANTIATE(QrInput, targets());

}  // namespace
}  // namespace verla::testing
