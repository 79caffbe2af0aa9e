// Which entries are read, and what becomes of input that has no answer.
#include <array>
#include <cmath>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Input : public Fixture {
 protected:
  void expect_refused(const Dense& a, Status status, Request request = {}) const {
    for (const bool vectors : {true, false}) {
      request.vectors = vectors;
      EXPECT_TRUE(is_refused(solve(a, request), status));
    }
  }

  /// Its largest entry is 1, and one pair differs by this many times the ∛ε that is tolerated.
  [[nodiscard]] Dense asymmetric(Index n, double share) const {
    Dense a = laplacian(n) * 0.5;
    a(n - 1, 1) = share * std::cbrt(type.epsilon);
    return rounded(a, dtype);
  }
};

// NumPy answers ±0.1414.
TEST_P(Input, NanOnTheDiagonalOfTwoByTwoIsRefused) {
  Dense a(2, 2, 1, 0.1);
  a(0, 0) = not_a_number;
  a(1, 1) = 1;
  expect_refused(a, Status::non_finite_input);
}

TEST_P(Input, OneNonFiniteEntryAnywhereThatIsReadIsRefused) {
  std::vector<Number> poisons{not_a_number, infinity, -infinity};
  if (type.complex) poisons.insert(poisons.end(), {{1, not_a_number}, {1, infinity}});
  std::size_t turn = 0;
  for (const Index n : effort<Sizes>({1, 2, 8, 33, 300}, {1, 8, 33}, {3})) {
    const Dense clean = generator.random(n);
    for (const auto& [row, col] : {std::pair<Index, Index>{0, 0}, {n - 1, 0}, {n - 1, n - 1}, {n / 2, n / 3}}) {
      for (const Triangle triangle : {Triangle::both, Triangle::lower, Triangle::upper}) {
        Dense a = clean;
        (triangle == Triangle::upper ? a(col, row) : a(row, col)) = poisons[turn++ % (row == col ? 3 : poisons.size())];
        SCOPED_TRACE(::testing::Message() << "entry (" << row << ", " << col << "), case " << turn);
        expect_refused(a, Status::non_finite_input, {.triangle = triangle});
      }
      ++turn;
    }
  }
}

TEST_P(Input, NanInEveryPositionIsFound) {
  for (const Index n : effort<Sizes>(both_paths, {7}, {2})) {
    Dense batch = generator.random(n, n * n);
    for (Index b = 0; b < batch.count; ++b) batch(b % n, b / n, b) = not_a_number;
    const Answer answer = solve(batch);
    for (Index b = 0; b < batch.count; ++b) ASSERT_TRUE(is_refused(answer.member(b), Status::non_finite_input)) << b;
  }
}

TEST_P(Input, TrianglesThatDisagreeAreRefusedWithAndWithoutTheCheck) {
  for (const Index n : both_paths) {
    for (const bool check : {true, false}) expect_refused(asymmetric(n, 2), Status::not_hermitian, {.check = check});
  }
}

TEST_P(Input, TrianglesThatNearlyAgreeAreAveraged) {
  for (const Index n : both_paths) {
    const Dense a = asymmetric(n, 0.5);
    EXPECT_TRUE(passes(hermitian_part(a), solve(a)));
  }
}

TEST_P(Input, ABlockThatIsNotHermitianIsRefusedBesideALargerEntry) {
  for (const Index n : {Index{3}, both_paths.front(), both_paths.back()}) {
    for (const double large : {1e3, 1e6, 1e30}) {
      for (const auto& [diagonal, above, below] : {std::array{0.0, 1.0, -1.0}, {2.0, 4.0, 0.0}}) {
        Dense a = identity(n) * diagonal;
        a(0, 0) = large;
        a(1, 2) = above;
        a(2, 1) = below;
        expect_refused(rounded(a, dtype), Status::not_hermitian);
        EXPECT_EQ(check_factors(queue, dtype, a, solve(hermitian_part(a))).status, Status::not_hermitian);
      }
    }
  }
}

// In float32 the entries are 0.004.
TEST_P(Input, ManySmallDisagreementsAreRefusedInNorm) {
  for (const Index n : effort<Sizes>({4, 20, 300}, {4, 20, 80}, {7})) {
    const double entry = 0.004 * std::cbrt(type.epsilon / 0x1p-23);
    Dense a = tabulate(n, n, [&](Index i, Index j) { return i == j ? 1 : i > j ? entry : 0; });
    expect_refused(rounded(a, dtype), Status::not_hermitian);
    for (Index i = 1; i < n; ++i) a(i, 0) = 0;
    a(0, 0) = 1e6;
    expect_refused(rounded(a, dtype), Status::not_hermitian);
  }
}

// X·W is rounded to the 11 bits of TF32, or for double precision to float32.
TEST_P(Input, AProductInLessPrecisionIsAcceptedWhateverTheScaleOfItsRows) {
  const auto coarse = [&](double x) {
    const int shift = (type.single ? 10 : 23) - std::ilogb(x);
    return x == 0 ? x : std::ldexp(std::rint(std::ldexp(x, shift)), -shift);
  };
  for (const Index n : {Index{3}, both_paths.front(), both_paths.back()}) {
    for (const double decades : {0.0, 8.0}) {
      Dense x = generator.gaussian(n, n + 2);
      for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < x.cols; ++j) x(i, j) *= std::pow(10.0, -decades * static_cast<double>(i % 3) / 2);
      }
      Dense weighted = times_adjoint(x, generator.random(n + 2));
      for (Number& entry : weighted.entries) entry = {coarse(entry.real()), coarse(entry.imag())};
      const Dense a = rounded(times_adjoint(weighted, x), dtype);
      EXPECT_TRUE(passes(hermitian_part(a), solve(a)));
    }
  }
}

// As Vᴴ·A·V is for a singular A and its eigenvectors.
TEST_P(Input, RowsThatAreOnlyRoundingErrorsOfLargerOnesAreAccepted) {
  for (const Index n : {Index{3}, both_paths.front(), both_paths.back()}) {
    Dense a = generator.gaussian(n, n) * type.epsilon;
    a(1, 1) = 1;
    a = rounded(a, dtype);
    EXPECT_TRUE(passes(hermitian_part(a), solve(a)));
  }
}

TEST_P(Input, OneBadMemberLeavesTheOthersRight) {
  for (const Index n : both_paths) {
    const Dense good = generator.random(n);
    const Dense batch = stack(
        {good, Dense(n, n, 1, not_a_number), good, asymmetric(n, 2), rounded(Dense(n, n, 1, type.huge), dtype), good});
    const Answer answer = solve(batch, {.in_place = true});
    EXPECT_TRUE(is_refused(answer.member(1), Status::non_finite_input));
    EXPECT_TRUE(is_refused(answer.member(3), Status::not_hermitian));
    EXPECT_TRUE(is_refused(answer.member(4), Status::out_of_range));
    for (const Index b : {0, 2, 5}) EXPECT_TRUE(passes(good, answer.member(b)));
  }
}

VERLA_INSTANTIATE(Input, targets());

class ComplexInput : public Fixture {};

TEST_P(ComplexInput, AnImaginaryDiagonalCountsOnlyIfNoTriangleIsNamed) {
  for (const Index n : both_paths) {
    const Dense hermitian = generator.random(n);
    Dense a = hermitian;
    a(2, 2).imag(1);
    EXPECT_TRUE(is_refused(solve(a), Status::not_hermitian));
    EXPECT_TRUE(passes(hermitian, solve(a, {.triangle = Triangle::lower})));
    EXPECT_TRUE(passes(hermitian, solve(a, {.triangle = Triangle::upper})));
  }
}

TEST_P(ComplexInput, AnImaginaryDiagonalThatIsNotReadChangesNoBitWhateverItHolds) {
  for (const Index n : {Index{3}, both_paths.front(), Index{50}, both_paths.back()}) {
    const Request request{.triangle = n % 2 == 1 ? Triangle::lower : Triangle::upper};
    const Answer expected = solve(laplacian(n), request);
    EXPECT_TRUE(passes(laplacian(n), expected));
    const Answer wrong{
        tabulate(n, 1, [](Index i, Index) { return 70 + 10 * static_cast<double>(i); }), identity(n), {}};
    for (const double junk : {1e5, type.single ? 1e25 : 1e200, not_a_number}) {
      Dense a = laplacian(n);
      a(0, 0).imag(junk);
      EXPECT_TRUE(same_bits(solve(a, request), expected)) << junk;
      EXPECT_EQ(check_factors(queue, dtype, a, expected, request).status, Status::ok) << junk;
      EXPECT_EQ(check_factors(queue, dtype, a, wrong, request).status, Status::check_failed) << junk;
    }
  }
}

TEST_P(ComplexInput, ASymmetricMatrixIsNotHermitian) {
  for (const Index n : both_paths) {
    const Dense a = tabulate(n, n, [](Index i, Index j) { return i == j ? Number{1} : Number{1, 1}; });
    EXPECT_TRUE(is_refused(solve(a), Status::not_hermitian));
  }
}

VERLA_INSTANTIATE(ComplexInput, targets({Dtype::complex64, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
