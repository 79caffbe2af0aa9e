// Matrices whose answers are known, most of which another library has got wrong.
#include "svd/fixture.hpp"

namespace verla::testing {
namespace {

class SvdAnswers : public SvdFixture {
 protected:
  [[nodiscard]] Dense values_of(const Dense& a, SvdVectors vectors = SvdVectors::full) const {
    const Trial call = svd_call(a, vectors);
    const Results results = run(call);
    EXPECT_EQ(results.reports[0].status, Status::ok);
    EXPECT_TRUE(vectors == SvdVectors::none || is_right(call, results));
    return results["s"];
  }

  void expect_digits(const Dense& found, const Dense& expected, double units) const {
    for (Index i = 0; i < expected.rows; ++i)
      EXPECT_LE(std::abs(found(i, 0) - expected(i, 0)), units * type.epsilon * expected(i, 0).real()) << "value " << i;
  }

  [[nodiscard]] Results inverted(const Dense& a, const std::map<std::string, double>& options = {}) const {
    return run(Trial::of("pinv", {{rounded(a, dtype)}, {}, options}));
  }
};

TEST_P(SvdAnswers, RepeatedAndZeroValuesHaveOrthonormalVectors) {
  on_both_routes([&] {
    EXPECT_TRUE(is_close(values_of(Dense(3, 5, 1, 1.0)), column_of({std::sqrt(15), 0, 0})));
    EXPECT_TRUE(is_close(values_of(from_rows({{1, 2, 2}, {2, -1, -1}, {2, 1, -1}})),
                         column_of({std::sqrt(10), std::sqrt(10), 1})));
    EXPECT_EQ(values_of(from_rows({{1, 0, 0}, {0, 2, 0}, {0, 0, 0}})).entries, column_of({2, 1, 0}).entries);
    EXPECT_EQ(values_of(Dense(4, 3)).entries, Dense(3, 1).entries);
  });
}

TEST_P(SvdAnswers, ScaledColumnsOfAnOrthogonalMatrixKeepTheirDigits) {
  const Dense h = from_rows({{1, 1, 1, 1}, {1, -1, 1, -1}, {1, 1, -1, -1}, {1, -1, -1, 1}});
  const Dense d = column_of({1, 0x1p-14, 0x1p-28, 0x1p-42});
  expect_digits(values_of(tabulate(4, 4, [&](Index i, Index j) { return h(i, j) * d(j, 0) / 2.0; })), d, 4);
}

TEST_P(SvdAnswers, ASmallMatrixKeepsItsDigitsHoweverItsColumnsAreScaled) {
  for (const auto [m, n] :
       effort<Shapes>({{5, 4}, {32, 20}, {200, 12}, {6, 12}}, {{5, 4}, {70, 5}, {3, 6}}, {{5, 4}})) {
    const Dense g = generator.gaussian(m, n);
    const double decades = m >= n ? -1.8 * std::log10(type.tiny) : 30;
    const Dense a = rounded(
        tabulate(m, n,
                 [&, cols = n](Index i, Index j) {
                   return g(i, j) *
                          std::pow(10, decades * (static_cast<double>(j * 7 % cols) / static_cast<double>(cols) - 0.5));
                 }),
        dtype);
    for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none})
      expect_digits(values_of(a, vectors), reference_values(a), 100);
  }
}

TEST_P(SvdAnswers, ADiagonalMatrixGivesItsEntries) {
  if (backend != Backend::cuda && backend != Backend::cpu) force_tuning_down(queue);
  const Index n = effort(100, 10, 5);
  const auto entry = [](Index i) { return 1.1 * std::ldexp(1.0, -static_cast<int>(i)); };
  const Dense a = tabulate(
      n, n, [&](Index i, Index j) { return i != j ? 0 : (i % 3 == 0 ? -1 : 1) * entry(100 / n * (i * 7 % n)); });
  const Dense expected = rounded(tabulate(n, 1, [&](Index i, Index) { return entry(100 / n * i); }), dtype);
  for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none})
    expect_digits(values_of(a, vectors), expected, 1);
}

TEST_P(SvdAnswers, AValueBeyondTheRangeIsTold) {
  on_both_routes([&] {
    for (const auto [m, n] : Shapes{{3, 3}, {70, 2}}) {
      const Dense a(m, n, 1, type.huge / 2);
      for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none})
        EXPECT_TRUE(is_told(run(svd_call(a, vectors)), Status::out_of_range));
      EXPECT_TRUE(is_told(run(svd_call(a).with({.check = false})), Status::out_of_range));
    }
    EXPECT_TRUE(is_told(run(svd_call(Dense(70, 4, 1, type.huge / 10))), Status::out_of_range));
    EXPECT_TRUE(is_told(inverted(identity(2) * (type.tiny / 8)), Status::out_of_range));
  });
}

TEST_P(SvdAnswers, ASingularMatrixHasAnOrthogonalPolarFactor) {
  on_both_routes([&] {
    for (const double scale : {1, 0}) {
      const Trial call = Trial::of("polar", polar_case(from_rows({{3, 4}, {0, 0}}) * scale, Side::right));
      const Results results = run(call);
      EXPECT_TRUE(is_right(call, results));
      EXPECT_TRUE(is_close(results["p"], from_rows({{9, 12}, {12, 16}}) * (scale / 5)));
    }
  });
}

TEST_P(SvdAnswers, ThePseudoInverseLeavesOutWhatIsCutOff) {
  on_both_routes([&] {
    const Results path = inverted(from_rows({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}));
    EXPECT_EQ(rank_of(path), 2);
    EXPECT_TRUE(is_close(path["x"], from_rows({{5, -1, -4}, {-1, 2, -1}, {-4, -1, 5}}) * (1.0 / 9)));
    EXPECT_EQ(rank_of(inverted(identity(3) * 1e-9)), 3);
    EXPECT_EQ(inverted(Dense(2, 3))["x"].entries, Dense(3, 2).entries);

    const Dense a = from_rows({{0, 2, 0}, {8, 0, 0}, {0, 0, 0.5}});
    EXPECT_TRUE(is_close(inverted(a, {{"rtol", 0.1}})["x"], from_rows({{0, 0.125, 0}, {0.5, 0, 0}, {0, 0, 0}})));
    EXPECT_EQ(rank_of(inverted(a, {{"rtol", 0.25}})), 1);
    EXPECT_EQ(rank_of(inverted(a, {{"atol", 0.5}})), 2);
    EXPECT_EQ(rank_of(inverted(a, {{"rtol", infinity}})), 0);
  });
}

TEST_P(SvdAnswers, AFitOfRankTwoIsTheShortest) {
  on_both_routes([&] {
    const Dense a = from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
    const Results fit = run(Trial::of("gelsd", {{a, a}}));
    EXPECT_EQ(rank_of(fit), 2);
    EXPECT_LT(distance(fit["x"], from_rows({{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}}) * (1.0 / 6)), 100 * type.epsilon);
  });
}

TEST_P(SvdAnswers, AFitThatUnderflowsIsToldInAnyColumn) {
  const auto fit = [&](double second) {
    return run(Trial::of("gelsd", {{rounded(identity(2) * 0x1p60, dtype), from_rows({{1, second}, {2, second}})}}));
  };
  EXPECT_TRUE(is_told(fit(type.tiny), Status::out_of_range));
  EXPECT_EQ(fit(0).reports[0].status, Status::ok);
  EXPECT_EQ(fit(type.tiny * 0x1p55)["x"](1, 1), type.tiny / 32);
}

VERLA_INSTANTIATE(SvdAnswers, targets());

}  // namespace
}  // namespace verla::testing
