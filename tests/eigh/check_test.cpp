// check_eigh passes right factors and catches wrong ones.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

void swap_end_columns(Dense& v) { std::swap_ranges(&v(0, 0), &v(0, 0) + v.rows, &v(0, v.cols - 1)); }

class CheckEigh : public Fixture {
 protected:
  /// The check takes factors from anywhere, and the CPU is quicker than the emulator.
  [[nodiscard]] Answer factors_of(const Dense& a) const { return testing::solve(Queue(Device::cpu()), dtype, a); }

  [[nodiscard]] Status status_of(const Dense& a, const Answer& factors, const Request& request = {}) const {
    return check_factors(queue, dtype, a, factors, request).status;
  }

  [[nodiscard]] std::vector<std::pair<const char*, std::function<void(Dense&, Dense&)>>> faults(Index n) const {
    const double nudge = type.single ? 0.03 : 1e-8;
    return {
        {"the first and last vectors swapped", [](Dense&, Dense& v) { swap_end_columns(v); }},
        {"a vector repeated", [n](Dense&, Dense& v) { std::copy_n(&v(0, 0), n, &v(0, 1)); }},
        {"one entry of V off", [=](Dense&, Dense& v) { v(n / 3, n / 2) += nudge; }},
        {"the last entry of V off", [=](Dense&, Dense& v) { v(n - 1, n - 1) += nudge; }},
        {"the largest value off by 1%", [n](Dense& w, Dense&) { w(n - 1, 0) *= 1.01; }},
        {"zero vectors", [n](Dense&, Dense& v) { v = Dense(n, n); }},
        {"zero values", [n](Dense& w, Dense&) { w = Dense(n, 1); }},
        {"zeros throughout", [](Dense& w, Dense& v) { std::tie(w, v) = std::pair(w * 0, v * 0); }},
        {"a value of NaN", [](Dense& w, Dense&) { w(1, 0) = not_a_number; }},
        {"an infinite entry of V", [](Dense&, Dense& v) { v(2, 1) = infinity; }},
    };
  }
};

TEST_P(CheckEigh, CatchesEachKindOfWrongAnswer) {
  for (const Index n : effort<Sizes>({8, 100, 1000}, {8, 100, 1000}, {8})) {
    const Dense a = generator.random(n);
    const Answer right = factors_of(a);
    EXPECT_EQ(status_of(a, right), Status::ok);
    for (const auto& [name, spoil] : faults(n)) {
      Answer wrong = right;
      spoil(wrong.values, wrong.vectors);
      EXPECT_EQ(status_of(a, wrong), Status::check_failed) << name << " at n = " << n;
    }
  }
}

TEST_P(CheckEigh, JudgesEachMemberAgainstItsOwnNorm) {
  const Dense g = generator.random(20);
  const Dense a = rounded(stack({g * (type.huge / 200), g * (type.tiny * 1e6), g * (type.tiny * 1e6), g}), dtype);
  Answer factors = factors_of(a);
  factors.values(19, 0, 2) *= 1.01;
  const BatchReport report = check_factors(queue, dtype, a, factors);
  EXPECT_EQ(report.status, Status::check_failed);
  EXPECT_EQ(report.residual, report.members.at(2).residual);
  for (Index b = 0; b < a.count; ++b)
    EXPECT_EQ(report.members.at(b).status, b == 2 ? Status::check_failed : Status::ok);
}

TEST_P(CheckEigh, ValuesTooSmallToSquareAreWrongForAMatrixOfZeros) {
  for (const Index n : both_paths) {
    EXPECT_EQ(status_of(Dense(n, n), {Dense(n, 1), identity(n), {}}), Status::ok);
    for (const double value : {type.single ? 1e-30 : 1e-200, type.tiny})
      EXPECT_EQ(status_of(Dense(n, n), {Dense(n, 1, 1, value), identity(n), {}}), Status::check_failed) << value;
  }
}

TEST_P(CheckEigh, EstimatesTheTrueErrors) {
  const Index n = both_paths.back();
  constexpr double error = 1.0 / 64;
  const BatchReport residual = check_factors(queue, dtype, identity(n), {Dense(n, 1, 1, 1 + error), identity(n), {}});
  EXPECT_NEAR(residual.residual, error, error / 4);
  EXPECT_EQ(residual.orthogonality, 0);
  const Answer stretched{Dense(n, 1), identity(n) * std::sqrt(1 + error), {}};
  EXPECT_NEAR(check_factors(queue, dtype, Dense(n, n), stretched).orthogonality, error, error / 4);
}

TEST_P(CheckEigh, AcceptsTheValuesInAnyOrder) {
  const Dense a = generator.random(20);
  Answer factors = factors_of(a);
  swap_end_columns(factors.vectors);
  std::swap(factors.values.entries.front(), factors.values.entries.back());
  EXPECT_EQ(status_of(a, factors), Status::ok);
}

TEST_P(CheckEigh, SaysWhenTheMatrixItselfIsAtFault) {
  Dense a = generator.random(8);
  const Answer factors = factors_of(a);
  a(5, 1) += 1;
  EXPECT_EQ(status_of(a, factors), Status::not_hermitian);
  a(5, 1) = not_a_number;
  EXPECT_EQ(status_of(a, factors), Status::non_finite_input);
}

TEST_P(CheckEigh, RaisesNoAlarmOnTheHardFamilies) {
  for (const Index n : effort<Sizes>({1, 2, 8, 48}, {1, 8, 48}, {8})) {
    const Dense a = stack(generator.families(n));
    EXPECT_EQ(status_of(a, factors_of(a)), Status::ok) << "n = " << n;
  }
}

VERLA_INSTANTIATE(CheckEigh, targets());

class CheckMargin : public Fixture {};

// Prints the largest figures, as multiples of √n·ε, for docs/check.md.
TEST_P(CheckMargin, TheHardFamiliesStayWithinHalfOfTheLimit) {
  struct Worst {
    double multiple = 0;
    std::string where;
  };
  std::array<Worst, 2> worst;
  for (const Index n : effort<Sizes>({2, 3, 8, 32, 48, 200, 400}, {2, 8, 40}, {4})) {
    const std::vector<NamedMatrix> families = generator.families(n);
    const double unit = std::sqrt(static_cast<double>(n)) * type.epsilon;
    const double limit = dispatch(dtype, [n]<class T>() { return check_limit<T>(n); });
    for (const bool vectors : {true, false}) {
      const Answer answer = solve(stack(families), {.vectors = vectors});
      for (int b = 0; b < family_count; ++b) {
        const std::string where = families[b].name + ", n = " + std::to_string(n) + (vectors ? "" : ", values only");
        const std::array<double, 2> figures{answer.reports[b].residual, answer.reports[b].orthogonality};
        EXPECT_EQ(answer.reports[b].status, Status::ok) << where;
        for (std::size_t k = 0; k < figures.size(); ++k) {
          // Without vectors, a figure may be unmeasured.
          if (!vectors && std::isnan(figures[k])) continue;
          EXPECT_LE(figures[k], limit / 2) << where;
          if (figures[k] / unit > worst[k].multiple) worst[k] = {figures[k] / unit, where};
        }
      }
    }
  }
  std::cout << GetParam() << ": residual " << worst[0].multiple << " (" << worst[0].where << "), orthogonality "
            << worst[1].multiple << " (" << worst[1].where << "), times √n·ε\n";
}

// Equal entries round alike, so the errors of a long sum add up instead of cancelling.
TEST_P(CheckMargin, ALargeMatrixOfOnesStaysWithinHalfOfTheLimit) {
  const Sizes sizes = backend == Backend::cuda ? Sizes{400, 1000, 3000, 6000} : Sizes{1000};
  for (const Index n : effort<Sizes>(sizes, {40}, {9})) {
    dispatch(dtype, [&]<class T>() {
      const T one = 1;
      const Matrix<T> entry(queue, column_major(&one, 1, 1));
      const auto [w, v, report] = eigh(queue, MatrixView<T>{entry.data, n, n, 0, 0});
      const double unit = std::sqrt(static_cast<double>(n)) * type.epsilon;
      std::cout << GetParam() << ", ones, n = " << n << ": residual " << report.residual / unit << ", orthogonality "
                << report.orthogonality / unit << ", times √n·ε\n";
      EXPECT_EQ(report.status, Status::ok);
      EXPECT_LE(std::max(report.residual, report.orthogonality), check_limit<T>(n) / 2);
      EXPECT_NEAR(w.to_host().back(), static_cast<double>(n), check_limit<T>(n) * static_cast<double>(n));
    });
  }
}

VERLA_INSTANTIATE(CheckMargin, targets());

}  // namespace
}  // namespace verla::testing
