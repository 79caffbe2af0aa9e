// Matrices whose eigenvalues are known, among them those on which other libraries have failed.
#include <numbers>

#include "eig/fixture.hpp"

namespace verla::testing {
namespace {

std::vector<Number> roots_of_unity(Index n, double scale) {
  std::vector<Number> roots;
  roots.reserve(n);
  for (Index k = 0; k < n; ++k)
    roots.push_back(std::polar(scale, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n)));
  return roots;
}

class EigAnswers : public EigFixture {
 protected:
  void expect_values(const Dense& a, const std::vector<Number>& expected, double tolerance) const {
    const Trial trial = eig_call(a);
    const Results found = run(trial);
    EXPECT_TRUE(is_right(trial, found));
    EXPECT_TRUE(has_values(found, expected, tolerance));
  }

  const double close = 16 * type.epsilon;
};

TEST_P(EigAnswers, MatricesOnWhichPlainShiftsStallConverge) {
  const double p = 0x1.f916d32df0e1dp-2;
  const double q = 0x1.82807624514d9p-8;
  const double s = 0x1.0d94d89578784p-7;
  const Dense stalling = from_rows({{0, p, 0, 0}, {-p, 0, std::nextafter(q, 1), 0}, {0, -q, 0, s}, {0, 0, -s, 0}});
  on_both_routes([&] {
    expect_values(stalling,
                  {{0, 0.49328639818703}, {0, -0.49328639818703}, {0, 0.00822638419089}, {0, -0.00822638419089}},
                  type.single ? 1e-5 : 1e-12);
    for (const Index n : {4, 9}) expect_values(cyclic_shift(n), roots_of_unity(n, 1), close);
  });
}

TEST_P(EigAnswers, ShiftsPassThroughABlockOfSmallEntries) {
  const double below[] = {0x1p-10, -0x1p-9, -0x1p-14, -0x1p-15, 128, -32, 32};
  const Dense a = tabulate(8, 8, [&](Index i, Index j) { return i == j + 1 ? below[j] : j == i + 1 ? -below[i] : 0; });
  on_both_routes([&] { EXPECT_TRUE(works(schur_call(a))); });
}

TEST_P(EigAnswers, AnyScaleGivesExactPairs) {
  on_both_routes([&] {
    for (const double scale : type.single ? std::vector{0x1p-135, 0x1p126} : std::vector{1e-150, 1e150, 0x1p-1060})
      expect_values(cyclic_shift(3) * scale, roots_of_unity(3, scale), close + type.tiny * type.epsilon / scale);
  });
}

TEST_P(EigAnswers, ATinyCornerDoesNotSpoilTheVectors) {
  const Dense a = from_rows({{1, 1, 0, 0}, {0, 2, 1, 0}, {0, 0, 3, 1}, {1e-32, 0, 0, 4}});
  on_both_routes([&] {
    const Results found = run(eig_call(a));
    ASSERT_TRUE(has_values(found, {1, 2, 3, 4}, close));
    const auto& values = found["values"].entries;
    const Index k = std::ranges::max_element(values, {}, [](Number x) { return x.real(); }) - values.begin();
    for (Index i = 0; const double entry : {1, 3, 6, 6})
      EXPECT_LT(std::abs(found["vectors"](i++, k) - entry / std::sqrt(82)), close);
  });
}

TEST_P(EigAnswers, BalancingSpansTheWholeRange) {
  const double large = type.single ? 1e30 : 1e250;
  on_both_routes([&] {
    expect_values(from_rows({{0, large}, {4 / large, 0}}), {2, -2}, close);
    // The polynomial with the roots 1, 100 and 10,000.
    expect_values(from_rows({{10101, -1010100, 1e6}, {1, 0, 0}, {0, 1, 0}}), {1, 100, 1e4}, 4 * close);
  });
}

TEST_P(EigAnswers, VectorsThatBalancingWouldSpoilAreFoundWithoutIt) {
  // Balancing evens out this cycle, whose vectors then owe their small entries to the rounding of the large.
  constexpr Index n = 6;
  Dense a = jordan_block(n, 0) * 0x1p20;
  for (Index i = 0; i < n; ++i) a(i, i) = static_cast<double>(i + 1);
  a(n - 1, 0) = 0x1p-120;
  a(2, 2) = 0x1p19;
  a = stack({rounded(a, dtype), rounded(generator.gaussian(n, n), dtype)});
  on_both_routes([&] {
    const Results plain = run(eig_call(a, {{"balance", 0}, {"allow_defective", 1}}));
    for (const bool check : {true, false}) {
      const Trial trial = eig_call(a, {{"allow_defective", 1}}).with({.check = check});
      const Results found = run(trial);
      EXPECT_TRUE(is_right(trial, found));
      EXPECT_TRUE(identical(found["vectors"].member(0), plain["vectors"].member(0)));
    }
  });
}

TEST_P(EigAnswers, APermutedTriangleGivesItsDiagonalExactly) {
  constexpr Index n = 7;
  const Dense g = rounded(generator.gaussian(n, n), dtype);
  const Dense a = tabulate(n, n, [&](Index i, Index j) { return i * 3 % n <= j * 3 % n ? g(i, j) : 0; });
  const std::vector<Number> diagonal = tabulate(n, 1, [&](Index i, Index) { return a(i, i); }).entries;
  const Dense upper = tabulate(n, n, [&](Index i, Index j) { return i <= j ? g(i, j) : 0; });
  on_both_routes([&] {
    expect_values(a, diagonal, 0);
    EXPECT_TRUE(has_values(run(schur_call(a)), diagonal, 0));
    EXPECT_EQ(run(schur_call(upper))["t"].entries, upper.entries);
  });
}

TEST_P(EigAnswers, ADefectiveMatrixIsToldOnlyWhenVectorsAreAskedFor) {
  std::vector<Dense> defective{from_rows({{1, 1, 1}, {0, 1, 0}, {0, 0, 1}}),
                               from_rows({{3, 1}, {-1, 1}}),
                               from_rows({{1, 0, 0}, {0, 0, 1e-9}, {0, 0, 0}}),
                               conjugate_transpose(jordan_block(9, 0)),
                               from_rows({{0, 1, 1, 0}, {-1, 0, 0, 1}, {0, 0, 0, 1}, {0, 0, -1, 0}}),
                               rotated(generator, jordan_block(5, 1))};
  if (!type.single) defective.push_back(rotated(generator, from_rows({{2, 1, 0}, {0, 2, 0}, {0, 0, 5}})));
  on_both_routes([&] {
    for (const Dense& a : defective) {
      const Trial trial = eig_call(a);
      const Results told = run(trial);
      EXPECT_EQ(told.reports[0].status, Status::defective) << trial.describe();
      EXPECT_TRUE(is_refused(trial, told));
      EXPECT_TRUE(works(schur_call(a)));
      const Results values = run(Trial::of("geev", geev_case(rounded(a, dtype), false)));
      const Trial allowed = eig_call(a, {{"allow_defective", 1}});
      const Results with_vectors = run(allowed);
      EXPECT_TRUE(is_right(allowed, with_vectors));
      EXPECT_TRUE(identical(values["values"], with_vectors["values"]));
      EXPECT_LT(values.reports[0].rcond, 0x1p-14);
    }
  });
}

TEST_P(EigAnswers, AmongWholeNumbersJustTheDefectiveMatricesAreTold) {
  constexpr Index n = 4;
  const Index count = effort(200, 10, 4);
  std::mt19937 engine(3);
  std::vector<Dense> members;
  for (Index b = 0; b < count; ++b) {
    // The eigenvalue 2 is double, and defective in every second member. Shears keep the entries whole.
    Dense a = from_rows({{2, b % 2 == 0 ? 1.0 : 0.0, 0, 0}, {0, 2, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, 4}});
    for (Index shear = 0; shear < 6; ++shear) {
      const Index to = shear % n;
      const Index from = (to + 1 + static_cast<Index>(engine() % 3)) % n;
      const double multiple = engine() % 2 == 0 ? 1 : -1;
      for (Index j = 0; j < n; ++j) a(to, j) += multiple * a(from, j);
      for (Index i = 0; i < n; ++i) a(i, from) -= multiple * a(i, to);
    }
    members.push_back(a);
  }
  on_both_routes([&] {
    const Results found = run(eig_call(stack(members)));
    for (Index b = 0; b < count; ++b)
      EXPECT_EQ(found.reports[b].status, b % 2 == 0 ? Status::defective : Status::ok) << b;
  });
}

TEST_P(EigAnswers, ConditionsAreThoseOfTheCallersMatrix) {
  on_both_routes([&] {
    const Results found = run(eig_call(from_rows({{0, 1024}, {1.0 / 1024, 0}})));
    for (const Number condition : found["conditions"].entries)
      EXPECT_NEAR(condition.real() / (512 + 1.0 / 2048), 1, close);
    EXPECT_GT(found.reports[0].rcond, 0.9);
  });
}

TEST_P(EigAnswers, AValueBeyondTheRangeIsTold) {
  const Dense a(3, 3, 1, type.huge / 2);
  on_both_routes([&] {
    for (const Trial& trial :
         {eig_call(a), schur_call(a), Trial::of("gehrd", {{rounded(Dense(4, 4, 1, type.huge / 2), dtype)}})})
      EXPECT_TRUE(is_told(run(trial), Status::out_of_range)) << trial.describe();
  });
}

TEST_P(EigAnswers, RoundingChoosesNeitherTheOrderNorTheSigns) {
  const Index count = effort(200, 40, 40);
  for (const Index n : {3, 4}) {
    const Dense a = generator.gaussian(n, n, count);
    const Results here = run(schur_call(a));
    const Results nearby = run(schur_call(a + generator.gaussian(n, n, count) * (64 * type.epsilon)));
    Index jumps = 0;
    for (Index b = 0; b < count; ++b) jumps += one_norm(here["q"].member(b) + nearby["q"].member(b) * -1) > 0.1 ? 1 : 0;
    EXPECT_LE(jumps, count / 8) << "order " << n;
  }
}

VERLA_INSTANTIATE(EigAnswers, targets());

}  // namespace
}  // namespace verla::testing
