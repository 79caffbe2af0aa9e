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
  on_both_routes([&] {
    EXPECT_TRUE(factors(a));
    const Dense r = run(qr_call("factor_qr", a))["r"] * 1e20;
    EXPECT_NEAR(std::abs(r(0, 0)), 3.1622777, 2e-6);
    EXPECT_NEAR(std::abs(r(0, 1)), 4.4271887, 2e-6);
    EXPECT_NEAR(std::abs(r(1, 1)), 0.6324555, 2e-6);
  });
}

// PyTorch and JAX on CUDA 13.0 return a Q that is far from orthogonal.
TEST_P(QrSingle, ABatchOfOnesPasses) {
  on_both_routes([&] { EXPECT_TRUE(factors(Dense(32, 32, effort(4, 4, 1), 1.0))); });
}

TEST_P(QrSingle, SubnormalEntriesAreRightToTheirSpacing) {
  constexpr double lift = 0x1p140;
  const double spacing = type.tiny * type.epsilon;
  for (const auto& [m, n] : both_qr_paths) {
    const Dense a = rounded(gaussian(m, n) * 1e-43, dtype);
    const Trial lifted = qr_call("factor_qr", a * lift);
    const Results expected = run(lifted);
    EXPECT_TRUE(is_right(lifted, expected));
    const Results answer = run(qr_call("factor_qr", a));
    EXPECT_EQ(answer.reports[0].status, Status::ok);
    EXPECT_LT(distance(answer["q"], expected["q"]), tolerance(m));
    for (std::size_t at = 0; at < answer["r"].entries.size(); ++at) {
      EXPECT_LE(std::abs(answer["r"].entries[at] - expected["r"].entries[at] / lift), spacing);
    }
    EXPECT_EQ(judge(a, answer["q"], answer["r"]).status, Status::ok);
    for (const char* routine : all_qr_routines) {
      Trial call = gaussian_call(routine, {m, n});
      for (std::size_t i = 0; Dense & input : call.given.inputs) {
        const std::string_view name = call.routine().parameters[i++].name;
        if (name != "reflectors" && name != "tau") input = name == "a" ? a : rounded(input * 1e-43, dtype);
      }
      EXPECT_EQ(run(call).reports[0].status, Status::ok) << call.describe();
    }
  }
}

VERLA_INSTANTIATE(QrSingle, targets({Dtype::float32, Dtype::complex64}));

class QrInput : public QrFixture {
 protected:
  /// With and without the check.
  void expect_refused(const Trial& call, Status status) const {
    SCOPED_TRACE(call.describe());
    EXPECT_TRUE(is_told(run(call), status));
    EXPECT_TRUE(is_told(run(call.with({.in_place = true, .check = false})), status));
  }

  [[nodiscard]] Shapes shapes() const { return effort<Shapes>(both_qr_paths, {{7, 5}, {34, 4}}, {{34, 3}}); }
};

TEST_P(QrInput, EachColumnIsAccurateInItsOwnScale) {
  const int reach = std::ilogb(type.huge) - 30;
  const auto weight = [&](Index j) { return std::ldexp(1.0, static_cast<int>(j % 3 - 1) * reach); };
  on_both_routes([&] {
    for (const auto& [m, n] : shapes()) {
      const Dense a = gaussian(m, n);
      Results answer = run(qr_call("factor_qr", scale_columns(a, weight)));
      answer.outputs["r"] = scale_columns(answer["r"], [&](Index j) { return 1 / weight(j); });
      EXPECT_TRUE(is_right(qr_call("factor_qr", a), answer));
    }
  });
}

TEST_P(QrInput, UnmqrTakesTheWholeRange) {
  for (const double scale : {type.tiny * 1e6, type.huge / 64}) {
    const PackedQr q = reflectors_of(gaussian(9, 6));
    EXPECT_TRUE(works(applying(q, rounded(gaussian(9, 9) * scale, dtype), Side::left, Form::plain)));
  }
}

TEST_P(QrInput, ANanInTheLastRowOfATallMatrixIsRefused) {
  Dense a = gaussian(effort(70'000, 2100, 300), 2);
  a.entries.back() = not_a_number;
  for (const char* routine : {"factor_qr", "geqrf"}) expect_refused(qr_call(routine, a), Status::non_finite_input);
}

TEST_P(QrInput, AMatrixWithANanHasNoRank) {
  expect_refused(fit(Dense(7, 5, 1, not_a_number), gaussian(7, 1)), Status::non_finite_input);
}

TEST_P(QrInput, TheValueLevelNamesABadMember) {
  for (const Shape shape : shapes()) {
    for (const char* routine : {"factor_qr", "pivoted_qr", "gelsy"}) {
      Trial call = gaussian_call(routine, shape, 3).with({.input = Layout::interleaved});
      call.given.inputs[0](2, 1, 1) = not_a_number;
      EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = by_value(call); }, {"matrix 1"}));
    }
  }
}

TEST_P(QrInput, AnAnswerBeyondTheRangeIsRefused) {
  for (const auto& [m, n] : shapes()) {
    const Dense a = rounded(Dense(m, n, 1, type.huge / 2), dtype);
    for (const char* routine : {"geqrf", "geqp3"}) expect_refused(qr_call(routine, a), Status::out_of_range);
    for (const QrMode mode : all_qr_modes) expect_refused(qr_call("factor_qr", a, mode), Status::out_of_range);
    EXPECT_THROW(std::ignore = by_value(qr_call("factor_qr", a)), NumericalError);

    const PackedQr ones = reflectors_of(Dense(m, 1, 1, 1.0));
    expect_refused(applying(ones, a, Side::left, Form::adjoint), Status::out_of_range);
    expect_refused(fit(gaussian(m, n) * 1e-20, gaussian(m, 1) * (type.huge / 1e6)), Status::out_of_range);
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
