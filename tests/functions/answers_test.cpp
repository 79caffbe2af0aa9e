// Functions whose values are known, and the edges of their domains.
#include "cholesky/fixture.hpp"
#include "verify/specimens/spectral.hpp"

namespace verla::testing {
namespace {

class Functions : public Contract {
 protected:
  static CallOptions of(Function function, CallOptions others = {}) {
    others["function"] = static_cast<double>(function);
    return others;
  }
  static CallOptions power(double p, CallOptions others = {}) {
    others["exponent"] = p;
    return others;
  }

  [[nodiscard]] Results apply(const Dense& a, const CallOptions& options) const {
    return run(Trial::of("hefun", {{rounded(a, dtype)}, {{'c', 0}}, options}));
  }

  [[nodiscard]] Verdict gives(const Dense& a, const CallOptions& options, const Dense& expected) const {
    const Results results = apply(a, options);
    const double error = function_error(results["x"], expected, dtype);
    if (results.reports[0].status == Status::ok && error < eigh_limit) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << to_string(results.reports[0].status) << ", and off by " << error
                                         << " units";
  }

  const Dense ones{2, 2, 1, 1.0};
};

TEST_P(Functions, EachIsRightAtRepeatedEigenvaluesOnEachSideOfEveryCrossover) {
  const std::vector<std::pair<CallOptions, double (*)(double)>> all{
      {power(-0.25), [](double x) { return std::pow(x, -0.25); }},
      {power(-3, {{"shift", -2.5}}), [](double x) { return std::pow(x - 2.5, -3); }},
      {of(Function::logarithm), [](double x) { return std::log(x); }},
      {of(Function::exponential), [](double x) { return std::exp(x); }},
      {of(Function::pseudo_inverse, {{"atol", 2.5}}), [](double x) { return x > 2.5 ? 1 / x : 0; }}};
  const Index fused = largest_fused_order(tuning_of(queue), dtype);
  std::size_t turn = 0;
  for (const Index n :
       effort<Sizes>({1, 2, 4, 5, 18, 32, fused, fused + 1, 150}, {1, 2, 4, 5, fused, fused + 1}, {2, 5})) {
    const auto value = [](Index i) { return static_cast<double>(2 + i % 3); };
    const Dense a = with_known_vectors(n, type.complex, value);
    for (Index k = 0; k < (n > 5 ? effort(5, 1, 1) : 5); ++k) {
      const auto& entry = all[turn++ % all.size()];
      const Dense expected = with_known_vectors(n, type.complex, [&](Index i) { return entry.second(value(i)); });
      EXPECT_TRUE(gives(a, entry.first, expected)) << "order " << n << ", function " << (turn - 1) % all.size();
    }
  }
}

TEST_P(Functions, SingularMatricesHaveRootsButNeedACutOffOrAShiftForMore) {
  on_both_routes([&] {
    const Dense corners = tabulate(4, 4, [](Index i, Index j) { return i % 3 == 0 && j % 3 == 0 ? 1 : 0; });
    EXPECT_TRUE(gives(corners, power(0.5), corners * std::sqrt(0.5)));
    EXPECT_TRUE(gives(ones * 0, power(0.5), ones * 0));
    for (const Dense& a : {ones, ones * 0}) {
      EXPECT_TRUE(is_told(apply(a, power(-0.5)), Status::singular));
      EXPECT_TRUE(is_told(apply(a, power(-1)), Status::singular));
      EXPECT_TRUE(is_told(apply(a, of(Function::logarithm)), Status::singular));
    }
    EXPECT_TRUE(is_told(apply(from_rows({{1, -1}, {1, -1}}), of(Function::logarithm)), Status::not_hermitian));
    EXPECT_TRUE(gives(ones, power(-0.5, {{"rtol", 1e-3}}), ones * std::sqrt(0.125)));
    EXPECT_TRUE(gives(ones * 0, power(-0.5, {{"shift", 0.25}}), identity(2) * 2));
    const Dense path = from_rows({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
    EXPECT_TRUE(
        gives(path, of(Function::pseudo_inverse), from_rows({{5, -1, -4}, {-1, 2, -1}, {-4, -1, 5}}) * (1.0 / 9)));
    EXPECT_EQ(rank_of(apply(path, of(Function::pseudo_inverse))), 2);
  });
}

TEST_P(Functions, RoundingMakesNoLowRankMatrixIndefiniteOrRegular) {
  for (const Index n : effort<Sizes>({2, 3, 4, 9, 32, 80}, {3, 9}, {3})) {
    std::vector<Dense> members{Dense(n, n, 1, 0.1)};
    for (Index k = 0; k < effort(n < 32 ? 200 : 6, 6, 2); ++k)
      members.push_back(generator.low_rank(n, k % 2 == 0 ? n - 1 : 1));
    const Dense a = stack(members);
    const Results roots = apply(a, power(0.5));
    const Results inverses = apply(a, power(-0.5));
    for (Index b = 0; b < a.count; ++b) {
      EXPECT_EQ(roots.reports[b].status, Status::ok) << n;
      EXPECT_EQ(inverses.reports[b].status, Status::singular) << n;
    }
  }
}

TEST_P(Functions, OnlyRoundingMayMakeAnEigenvalueNegative) {
  on_both_routes([&] {
    const auto with_lowest = [](double x) { return from_rows({{x, 0}, {0, 4}}); };
    EXPECT_TRUE(gives(with_lowest(-8 * type.epsilon), power(0.5), from_rows({{0, 0}, {0, 2}})));
    EXPECT_TRUE(
        gives(with_lowest(-8 * type.epsilon), power(-0.5, {{"shift", 0x1p-60}}), from_rows({{0x1p30, 0}, {0, 0.5}})));
    for (const CallOptions& options : {power(0.5), power(-0.5), of(Function::logarithm), power(0.5, {{"rtol", 1e-9}})})
      EXPECT_TRUE(is_told(apply(with_lowest(-1e-3), options), Status::out_of_range));
    EXPECT_TRUE(gives(with_lowest(-3), power(0.5, {{"shift", 12}}), from_rows({{3, 0}, {0, 4}})));
    EXPECT_EQ(apply(with_lowest(0x1p-80), power(0.5))["x"](0, 0), 0x1p-40);
    EXPECT_TRUE(gives(with_lowest(0x1p-80), power(-0.5, {{"rtol", 0}}), from_rows({{0x1p40, 0}, {0, 0.5}})));
  });
}

TEST_P(Functions, TheEndsOfTheRangeWorkOrAreTold) {
  on_both_routes([&] {
    const Dense a = from_rows({{5, 4}, {4, 5}});
    const int most = (std::ilogb(type.huge) - 4) / 6 * 6;
    for (const int exponent : {most, -most}) {
      const double scale = std::ldexp(1.0, exponent);
      EXPECT_TRUE(gives(identity(1) * scale, power(0.7), identity(1) * std::pow(scale, 0.7)));
      EXPECT_TRUE(gives(a * scale, power(0.5), from_rows({{2, 1}, {1, 2}}) * std::ldexp(1.0, exponent / 2)));
    }
    EXPECT_TRUE(is_told(apply(a * std::ldexp(1.0, most), power(2)), Status::out_of_range));
    EXPECT_TRUE(is_told(apply(from_rows({{1, 1}, {1, type.single ? 200.0 : 800.0}}), of(Function::exponential)),
                        Status::out_of_range));
    EXPECT_TRUE(gives(from_rows({{2, 1}, {1, 2}}) * -1e6, of(Function::exponential), ones * 0));
    EXPECT_EQ(apply(a + identity(2) * (std::log(type.tiny) - 15), of(Function::exponential)).reports[0].status,
              Status::ok);
  });
}

// The rounding of the largest eigenvalue decides the result, as for a heat kernel after a very long time.
TEST_P(Functions, AResultWithNoCertainDigitIsRefused) {
  on_both_routes([&] {
    const Dense laplacian = from_rows({{1, -1}, {-1, 1}});
    EXPECT_NE(apply(laplacian * (-1 / type.epsilon), of(Function::exponential)).reports[0].status, Status::ok);
    EXPECT_TRUE(
        is_told(apply(from_rows({{0, 0}, {0, -1 / type.epsilon}}), of(Function::exponential)), Status::singular));
    EXPECT_TRUE(is_told(apply(laplacian * 0.5, power(1 / type.epsilon)), Status::singular));
    const Results early = apply(laplacian * (-1e-3 / type.epsilon), of(Function::exponential));
    EXPECT_EQ(early.reports[0].status, Status::ok);
    EXPECT_LT(distance(early["x"], Dense(2, 2, 1, 0.5)), 0.01);
  });
}

VERLA_INSTANTIATE(Functions, targets());

}  // namespace
}  // namespace verla::testing
