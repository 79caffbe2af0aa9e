// Linear systems and inverses.
#include <iostream>

#include "lu/fixture.hpp"

namespace verla::testing {
namespace {

class Solve : public LuFixture {
 protected:
  /// Whether x is within so many ε of `expected`, beside its largest entry.
  [[nodiscard]] Verdict is_near(const Results& results, const Dense& expected, double units) const {
    const long double error =
        one_norm(conjugate_transpose(results["x"] + expected * -1)) / one_norm(conjugate_transpose(expected));
    if (results.reports[0].status == Status::ok && error <= units * type.epsilon) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << to_string(results.reports[0].status) << ", and off by "
                                         << static_cast<double>(error);
  }

  static Dense times(const Dense& a, const Dense& x) { return times_adjoint(a, conjugate_transpose(x)); }

  static Verdict is_singular(const Results& results, double below) {
    const Report& report = results.reports[0];
    if (report.status == Status::singular && report.rcond < below && all_nan(results["x"]))
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << to_string(report.status) << ", with rcond " << report.rcond;
  }
};

TEST_P(Solve, EachSideOfEveryCrossoverPasses) {
  for (const Index n : effort<Sizes>({1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 255, 257, 300}, {2, 3, 4, 5, 9, 32, 33, 70},
                                     {3, 5, 17, 33})) {
    const Dense a = regular_matrices(generator, dtype, n, n <= 32 ? effort(70, 5, 2) : 1);
    EXPECT_TRUE(answers("geinv", {a}));
    for (const Index sides : effort<Sizes>({1, 2, 7, 8, 9, 33}, {1, 3, 9}, {2}))
      EXPECT_TRUE(answers("gesv", {a, generator.gaussian(n, sides, a.count)}));
  }
}

TEST_P(Solve, EveryAssumptionAndFormPasses) {
  on_both_routes([&] {
    for (const Index rows : effort<Sizes>({6, 7, 8, 66, 67, 68}, {6, 7, 8}, {6, 7, 8})) {
      for (const Index cols : effort<Sizes>({8, 9, 10, 11}, {8, 9, 10, 11}, {3 + rows})) {
        for (const Trial& trial : trials(Shape{rows, cols})) {
          if (trial.example->name == "getrs" || trial.example->name.starts_with("gesv,")) {
            EXPECT_TRUE(works(trial));
          }
        }
      }
    }
  });
}

TEST_P(Solve, TheHardFamiliesPassWithinAQuarterOfTheLimit) {
  double largest = 0;
  for (const Index n : effort<Sizes>({2, 4, 8, 32, 60, 200}, {4, 12, 36}, {9})) {
    const std::vector<NamedMatrix> families = regular_families(dtype, n);
    const Dense a = stack(families);
    const Dense b = rounded(generator.gaussian(n, 2, a.count) * (0.01 / static_cast<double>(n)), dtype);
    const Results factors = call("getrf", {a});
    for (const Trial& trial : {Trial::of("gesv", {{a, b}}), Trial::of("geinv", {{a}}),
                               Trial::of("getrs", {{factors["lu"], factors["pivots"], b}})}) {
      const Results results = run(trial);
      for (Index m = 0; m < a.count; ++m) {
        EXPECT_TRUE(is_right(trial.member(m), results.member(m))) << families[m].name;
        largest = std::max(largest, results.reports[m].residual / std::sqrt(static_cast<double>(n)) / type.epsilon);
      }
    }
  }
  std::cout << "margin of the solvers: " << largest << '\n';
  EXPECT_LT(largest, 7.5);
}

TEST_P(Solve, KnownInversesAndSolutionsAreFound) {
  on_both_routes([&] {
    EXPECT_TRUE(gives(call("geinv", {from_rows({{1, 2}, {2, 1}})}), "x", from_rows({{-1, 2}, {2, -1}}) * (1.0 / 3)));
    const Number i(0, 1);
    if (type.complex) {
      EXPECT_TRUE(gives(call("geinv", {from_rows({{1, -i / 2.0}, {-i / 2.0, 1}})}), "x",
                        from_rows({{4, 2.0 * i}, {2.0 * i, 4}}) * 0.2));
    }
    const double s = subnormal * 16384;
    for (const Assume assume : {Assume::general, Assume::positive_definite})
      EXPECT_TRUE(gives(call("gesv", {from_rows({{2, 1}, {1, 2}}) * s, column_of({3, 3}) * s}, assuming(assume)), "x",
                        column_of({1, 1})));
    EXPECT_TRUE(
        gives(call("gesv", {from_rows({{1, 99}, {1, 1}}), column_of({1, 2})}, assuming(Assume::lower_triangular)), "x",
              column_of({1, 1})));
    const Dense spanning = column_of({std::sqrt(type.huge), std::sqrt(type.tiny), 0});
    EXPECT_TRUE(gives(call("gesv", {identity(3), spanning}), "x", spanning));
  });
}

TEST_P(Solve, AMatrixThatIsSingularToWorkingPrecisionIsTold) {
  on_both_routes([&] {
    std::vector<Dense> singular{Dense(1, 1), Dense(2, 2), from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), hilbert(14),
                                hilbert(40)};
    for (const Index n : effort<Sizes>({4, 12, 32, 33, 300}, {4, 12, 33}, {5})) {
      Dense neumann = laplacian(n);
      neumann(0, 0) = neumann(n - 1, n - 1) = 1;
      singular.push_back(neumann * 0.1);
      singular.push_back(times(generator.gaussian(n, n - 1), generator.gaussian(n - 1, n)));
    }
    for (const Dense& a : singular) {
      const Dense b(a.rows, 1, 1, 1.0);
      EXPECT_TRUE(is_singular(call("gesv", {a, b}), type.epsilon)) << a.rows;
      EXPECT_TRUE(is_singular(call("geinv", {a}), type.epsilon)) << a.rows;
      EXPECT_TRUE(is_singular(solve_by_factors(a, b), type.epsilon)) << a.rows;
    }
    const Dense doubling = tabulate(60, 60, [](Index i, Index j) { return i == j ? 1 : i < j ? -1 : 0; });
    EXPECT_TRUE(
        is_singular(call("gesv", {doubling, Dense(60, 1, 1, 1.0)}, assuming(Assume::upper_triangular)), type.epsilon));
  });
}

TEST_P(Solve, AnyTwoRowsThatNearlyAgreeAreTold) {
  for (const Index n : effort<Sizes>({3, 8, 16}, {8}, {5})) {
    std::vector<Dense> members;
    for (Index at = 0; at < n * n; ++at) {
      if (at % n <= at / n) continue;
      Dense& a = members.emplace_back(regular_matrices(generator, dtype, n));
      for (Index j = 0; j < n; ++j) a(at % n, j) = a(at / n, j) * 0.7;
    }
    const Results results = call("gesv", {stack(members), generator.gaussian(n, n / 2, std::ssize(members))});
    for (Index b = 0; b < std::ssize(members); ++b)
      EXPECT_TRUE(is_singular(results.member(b), type.epsilon)) << n << ", " << b;
  }
}

TEST_P(Solve, TheCallerMovesTheLineOfSingularityButNotPastAZeroPivot) {
  on_both_routes([&] {
    const Dense nearly = from_rows({{1, 1}, {1, 1 + type.epsilon}});
    EXPECT_TRUE(is_singular(call("gesv", {nearly, column_of({1, 1})}), type.epsilon));
    EXPECT_TRUE(gives(call("gesv", {nearly, column_of({1, 1})}, {{"rcond", 0}}), "x", column_of({1, 0})));
    EXPECT_TRUE(is_singular(call("geinv", {hilbert(3)}, {{"rcond", 0.1}}), 0.1));
    EXPECT_TRUE(is_told(call("geinv", {Dense(2, 2, 1, 1.0)}, {{"rcond", 0}}), Status::singular, 1));
  });
}

TEST_P(Solve, TheReportHasTheReciprocalCondition) {
  on_both_routes([&] {
    EXPECT_NEAR(call("gesv", {Dense(1, 1, 1, type.huge), Dense(1, 1, 1, type.huge)}).reports[0].rcond, 1, 1e-6);
    for (const Index n : effort<Sizes>({3, 20, 100}, {3, 9, 35}, {3, 9})) {
      EXPECT_EQ(call("geinv", {identity(n)}).reports[0].rcond, 1);
      // Its inverse is positive, and largest in the middle row, whose sum is known for an odd order.
      const Index odd = n | 1;
      const double exact = 2 / static_cast<double>((odd + 1) * (odd + 1));
      const double found = call("gesv", {laplacian(odd), Dense(odd, 1)}).reports[0].rcond;
      EXPECT_GT(found, 0.99 * exact) << n;
      EXPECT_LT(found, 5 * exact) << n;
    }
  });
}

TEST_P(Solve, AMatrixThatIsOnlyBadlyScaledIsSolvedAccuratelyInEachUnknown) {
  const auto expect_solved = [&](const Dense& plain, const std::function<int(Index)>& of_row,
                                 const std::function<int(Index)>& of_col, Assume assume) {
    const Index n = plain.rows;
    const Dense a =
        tabulate(n, n, [&](Index i, Index j) { return plain(i, j) * std::ldexp(1.0, of_row(i) + of_col(j)); });
    const Dense sums = times(plain, Dense(n, 1, 1, 1.0));
    const Dense b = tabulate(n, 1, [&](Index i, Index) { return sums(i, 0) * std::ldexp(1.0, of_row(i)); });
    const Dense x = tabulate(n, 1, [&](Index j, Index) { return std::ldexp(1.0, -of_col(j)); });
    EXPECT_TRUE(gives(call("gesv", {a, b}, assuming(assume)), "x", x, lu_limit * static_cast<double>(n)))
        << n << ", " << static_cast<int>(assume);
  };
  const auto none = [](Index) { return 0; };
  const auto scattered = [&](Index i) { return static_cast<int>((i * 37 + 11) % 19 - 9) * range / 24; };
  const auto otherwise = [&](Index i) { return scattered(3 * i + 5); };
  on_both_routes([&] {
    for (const Index n : effort<Sizes>({3, 4, 10, 32, 50}, {3, 10, 34}, {3, 7})) {
      const Dense dense = rounded(regular_matrices(generator, dtype, n), dtype);
      const Dense band = laplacian(n) + identity(n) * 2;
      const Dense upper = tabulate(n, n, [&](Index i, Index j) { return i <= j ? band(i, j) : 0; });
      expect_solved(dense, scattered, otherwise, Assume::general);
      expect_solved(band, scattered, scattered, Assume::positive_definite);
      for (const Dense& sparse : {band, upper}) {
        expect_solved(sparse, scattered, none, Assume::general);
        expect_solved(sparse, none, scattered, Assume::general);
        expect_solved(sparse, scattered, scattered, Assume::general);
        if (n <= 10) expect_solved(sparse, scattered, otherwise, Assume::general);
      }
      expect_solved(upper, none, scattered, Assume::upper_triangular);
      expect_solved(conjugate_transpose(upper), scattered, none, Assume::lower_triangular);
    }
  });
}

TEST_P(Solve, FactorsOfAMatrixWithBadlyScaledColumnsSolveAccurately) {
  on_both_routes([&] {
    for (const Index n : {3, 10, 34}) {
      const auto scale = [&](Index j) { return std::ldexp(1.0, static_cast<int>(j % 3 - 1) * range / 2); };
      const Dense band = laplacian(n) + identity(n) * 2;
      const Dense a = tabulate(n, n, [&](Index i, Index j) { return band(i, j) * scale(j); });
      EXPECT_TRUE(gives(solve_by_factors(a, times(band, Dense(n, 1, 1, 1.0))), "x",
                        tabulate(n, 1, [&](Index j, Index) { return 1 / scale(j); })));
    }
  });
}

TEST_P(Solve, GrowthOfThePivotsCostsNoAccuracy) {
  for (const Index n : effort<Sizes>({6, 12, 32, 60, 200}, {12, 60}, {12, 34})) {
    const Dense a = wilkinson(n);
    const Dense x = rounded(generator.gaussian(n, 1), dtype);
    const auto units = static_cast<double>(4 * n);  // its condition is about n
    EXPECT_TRUE(is_near(call("gesv", {a, times(a, x)}), x, units)) << n;
    EXPECT_TRUE(is_near(solve_by_factors(a, times(a, x)), x, units)) << n;
    const Results unchecked = run(Trial::of("gesv", {{a, rounded(times(a, x), dtype)}}, {.check = false}));
    EXPECT_TRUE(identical(unchecked["x"], call("gesv", {a, times(a, x)})["x"]));
  }
}

TEST_P(Solve, FactorsFromElsewhereThatHaveGrownAreTold) {
  const Index n = 60;
  const Dense lu = tabulate(n, n, [&](Index i, Index j) {
    return j == n - 1 ? std::ldexp(1.0, static_cast<int>(i)) : i == j ? 1 : i > j ? -1 : 0;
  });
  const Dense in_order = tabulate(n, 1, [](Index i, Index) { return static_cast<double>(i); });
  EXPECT_TRUE(is_singular(call("getrs", {lu, in_order, generator.gaussian(n, 1)}), type.epsilon));
}

TEST_P(Solve, ASolutionOutOfRangeIsTold) {
  on_both_routes([&] {
    const double far = std::sqrt(type.huge) * 1e9;
    for (const Index n : {1, 3, 9}) {
      const Dense a = regular_matrices(generator, dtype, n);
      EXPECT_TRUE(is_told(call("gesv", {a * (1 / far), Dense(n, 1, 1, far)}), Status::out_of_range));
      EXPECT_TRUE(is_told(call("gesv", {a * far, Dense(n, 1, 1, 1 / far)}), Status::out_of_range));
      EXPECT_TRUE(is_told(call("geinv", {a * (subnormal * 64)}), Status::out_of_range));
    }
  });
}

TEST_P(Solve, AnAssumptionThatDoesNotHoldAndAStrayPivotAreTold) {
  on_both_routes([&] {
    const Dense b = column_of({1, 1});
    EXPECT_TRUE(is_told(call("gesv", {from_rows({{1, 2}, {2, 1}}), b}, assuming(Assume::positive_definite)),
                        Status::not_positive_definite, 1));
    EXPECT_TRUE(is_told(call("gesv", {from_rows({{3, 2}, {1, 3}}), b}, assuming(Assume::positive_definite)),
                        Status::not_hermitian));
    EXPECT_TRUE(is_told(call("gesv", {from_rows({{3, 2}, {1, 0}}), b}, assuming(Assume::upper_triangular)),
                        Status::singular, 1));
    EXPECT_TRUE(is_told(call("getrs", {identity(2), column_of({1, 2}), b}), Status::out_of_range, 1));
    EXPECT_TRUE(is_told(call("getrs", {identity(2), column_of({-1, 1}), b}), Status::out_of_range, 0));
  });
}

TEST_P(Solve, OrdinaryAndExtremeMembersShareABatchInPlace) {
  for (const Index n : {3, 7, 20}) {
    const Dense a = regular_matrices(generator, dtype, n);
    const Dense b = generator.gaussian(n, 2);
    const Dense far = tabulate(n, 2, [&](Index i, Index j) { return b(i, j) * (j == 0 ? 1 : type.huge / 64); });
    const Case mixed{{rounded(stack({a, wilkinson(n), a, a * (subnormal * 1e5), a}), dtype),
                      rounded(stack({b, b, far, b * type.tiny, b}), dtype)}};
    EXPECT_TRUE(works(Trial::of("gesv", mixed, {.in_place = true})));
  }
}

VERLA_INSTANTIATE(Solve, targets());

}  // namespace
}  // namespace verla::testing
