// The factors and the determinant.
#include <iostream>

#include "lu/fixture.hpp"
#include "lu/tuning.hpp"

namespace verla::testing {
namespace {

class Lu : public LuFixture {};

TEST_P(Lu, EachSideOfEveryCrossoverPasses) {
  for (const Index n :
       effort<Sizes>({1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 64, 65, 96, 97, 127, 128, 129, 255, 257, 513, 530},
                     {2, 4, 5, 9, 17, 32, 33, 64, 130}, {2, 4, 5, 17, 33})) {
    const Dense a = generator.gaussian(n, n, n <= 32 ? effort(70, 5, 2) : 1);
    EXPECT_TRUE(answers("getrf", {a}));
    if (n < 300) {
      EXPECT_TRUE(answers("gelogdet", {regular_matrices(generator, dtype, n, a.count)}));
    }
  }
}

TEST_P(Lu, TallAndWideMatricesPassOnOneGroupOnSeveralAndOnTooManyRows) {
  on_both_routes([&] {
    for (const auto [rows, cols] :
         effort<Shapes>({{5, 32}, {32, 5}, {1, 40}, {40, 1}, {70, 300}, {1500, 70}, {70'000, 3}},
                        {{5, 9}, {9, 5}, {20, 50}, {90, 21}, {130, 7}}, {{3, 5}, {7, 34}, {66, 7}, {100, 3}}))
      EXPECT_TRUE(answers("plu", {generator.gaussian(rows, cols, 2)}));
  });
}

TEST_P(Lu, ThePivotIsTheLargestOfItsColumnAndOfEqualOnesTheFirst) {
  on_both_routes([&] {
    for (const Index n : effort<Sizes>({3, 20, 600}, {3, 12, 70}, {3, 35})) {
      const Dense l = unit_lower_part(call("getrf", {generator.gaussian(n, n)})["lu"]);
      for (const Number entry : l.entries) EXPECT_LE(std::abs(entry), type.complex ? 1.415 : 1);
      const Dense ones = tabulate(n, n, [](Index i, Index j) { return i >= j ? 1 : 0; });
      EXPECT_EQ(order_after(call("getrf", {ones})["pivots"], n), order_after({}, n));
    }
  });
}

TEST_P(Lu, TheHardFamiliesPassWithinAQuarterOfTheLimit) {
  double largest = 0;
  for (const Index n : effort<Sizes>({2, 4, 8, 32, 60, 200}, {4, 12, 36}, {9})) {
    std::vector<NamedMatrix> families = generator.families(n);
    std::ranges::move(regular_families(dtype, n), std::back_inserter(families));
    const Trial trial = Trial::of("getrf", {{stack(families)}});
    const Results results = run(trial);
    for (Index b = 0; b < trial.count(); ++b) {
      EXPECT_TRUE(is_right(trial.member(b), results.member(b))) << families[b].name;
      largest = std::max(largest, results.reports[b].residual / std::sqrt(static_cast<double>(n)) / type.epsilon);
    }
  }
  std::cout << "margin of getrf: " << largest << '\n';
  EXPECT_LT(largest, 7.5);
}

TEST_P(Lu, AZeroPivotIsNamedAndIsNoFailure) {
  on_both_routes([&] {
    const Dense a = from_rows({{0, 1}, {0, 2}});
    const Results results = call("plu", {a});
    EXPECT_TRUE(gives(results, "l", identity(2), 0));
    EXPECT_TRUE(gives(results, "u", a, 0));
    EXPECT_EQ(results.reports[0].index, 0);
    for (const Index n : {3, 9, 35}) {
      EXPECT_TRUE(answers("getrf", {Dense(n, n, 1, 1.0)}));
      EXPECT_EQ(call("getrf", {Dense(n, n, 1, 1.0)}).reports[0].index, 1);
      EXPECT_TRUE(gives(call("getrf", {Dense(n, n)}), "lu", Dense(n, n)));
    }
  });
}

TEST_P(Lu, SubnormalAndHugeEntriesKeepTheirFactors) {
  on_both_routes([&] {
    const double small = subnormal * 1000;
    EXPECT_TRUE(gives(call("getrf", {from_rows({{small, 0}, {0, 1}})}), "lu", from_rows({{small, 0}, {0, 1}}), 0));
    EXPECT_TRUE(gives(call("getrf", {from_rows({{2 * small, 1}, {small, 1}})}), "lu",
                      from_rows({{2 * small, 1}, {0.5, 0.5}}), 0));
    for (const Index n : {3, 9, 35}) EXPECT_TRUE(answers("getrf", {generator.gaussian(n, n) * small}));
    // The last entry passes through twice the largest number.
    const double h = std::ldexp(1.0, range);
    EXPECT_TRUE(gives(call("getrf", {from_rows({{h, 0, h}, {0, h, h}, {-h, h, h}})}), "lu",
                      from_rows({{h, 0, h}, {0, h, h}, {-1, 1, h}}), 0));
    EXPECT_TRUE(is_told(call("getrf", {from_rows({{h, h}, {-h, h}})}), Status::out_of_range));
  });
}

TEST_P(Lu, AMatrixOfNanIsToldWithItsPivotsInRange) {
  for (const Index n : {3, 8, 40}) {
    const Results results = call("getrf", {Dense(n, n, 1, not_a_number)});
    EXPECT_TRUE(is_told(results, Status::non_finite_input));
    EXPECT_FALSE(order_after(results["pivots"], n).empty());
  }
}

TEST_P(Lu, ADeterminantInRangeIsFoundWhateverLiesOnTheWay) {
  on_both_routes([&] {
    const int far = range * 600 / 1023;
    const Dense diagonal =
        tabulate(4, 4, [&](Index i, Index j) { return i == j ? std::ldexp(1.0, i < 2 ? far : -far) : 0; });
    EXPECT_TRUE(gives(call("gedet", {diagonal}), "values", Dense(1, 1, 1, 1.0), 0));
    const double big = std::ldexp(1.0, range - 1);
    EXPECT_TRUE(gives(call("gedet", {from_rows({{big, big}, {1 / big, 3 / big}})}), "values", Dense(1, 1, 1, 2.0), 0));
    EXPECT_TRUE(
        gives(call("gedet", {from_rows({{big, 1 / big}, {big, -1 / big}})}), "values", Dense(1, 1, 1, -2.0), 0));
    EXPECT_TRUE(
        gives(call("gedet", {from_rows({{subnormal, 0}, {0, 3}})}), "values", Dense(1, 1, 1, 3 * subnormal), 0));
    for (const Index n : {20, 60})
      EXPECT_TRUE(
          gives(call("gedet", {wilkinson(n)}), "values", Dense(1, 1, 1, std::ldexp(1.0, static_cast<int>(n) - 1)), 60));
  });
}

TEST_P(Lu, ADeterminantOutOfRangeIsToldAndItsLogarithmIsRight) {
  on_both_routes([&] {
    for (const double s : {type.single ? 1e20 : 1e200, type.single ? 1e-25 : 1e-200}) {
      const Dense a = from_rows({{1, 1}, {2, 1}}) * s;
      EXPECT_TRUE(is_told(call("gedet", {a}), Status::out_of_range));
      EXPECT_TRUE(gives(call("gelogdet", {a}), "signs", Dense(1, 1, 1, -1.0), 0));
      EXPECT_TRUE(gives(call("gelogdet", {a}), "logarithms", Dense(1, 1, 1, 2 * std::log(s))));
    }
  });
}

TEST_P(Lu, ASingularMatrixHasDeterminantZero) {
  for (const Index n : {1, 3, 9, 35}) {
    for (const Dense& a : {Dense(n, n), Dense(n + 1, n + 1, 1, 1.0)}) {
      EXPECT_TRUE(gives(call("gedet", {a}), "values", Dense(1, 1)));
      const Results results = call("gelogdet", {a});
      EXPECT_TRUE(gives(results, "signs", Dense(1, 1)));
      EXPECT_EQ(results["logarithms"](0, 0), -infinity);
    }
  }
}

VERLA_INSTANTIATE(Lu, targets());

}  // namespace
}  // namespace verla::testing
