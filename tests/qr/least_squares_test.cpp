// Least squares: ranks, residual norms, the shortest solution, and the certified regressions of NIST.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>
#include <sstream>

#include "qr/least_squares_fixture.hpp"
#include "support/public_data.hpp"

namespace verla::testing {
namespace {

class Lstsq : public LstsqFixture {
 protected:
  /// With A = U·S·Vᴴ, the shortest solution is V·S⁻¹·Uᴴ·B. The singular values lie between 1 and 2.
  void expect_shortest(Index m, Index n, Index rank, Index sides) {
    const Dense u = orthonormal(m, rank);
    const Dense v = orthonormal(n, rank);
    const auto singular = [&](Index j) { return 1 + static_cast<double>(j) / static_cast<double>(rank); };
    const Dense b = gaussian(m, sides);
    const Dense expected =
        times(scale_columns(v, [&](Index j) { return 1 / singular(j); }), times(conjugate_transpose(u), b));
    const Dense x = solution(times_adjoint(scale_columns(u, singular), v), b, rank);
    EXPECT_LE(distance(x, expected), tolerance(std::max(m, n)) * std::max(one_norm(expected), one_norm(b)))
        << m << "×" << n << " of rank " << rank;
  }

  /// How far the columns of the scaled tests differ from 1, each way.
  const double reach = type.single ? 1e12 : 1e100;
};

TEST_P(Lstsq, FindsTheShortestSolutionInEveryShapeAndRank) {
  on_both_routes([&] {
    for (const auto& [m, n] :
         effort<Shapes>({{1, 1}, {6, 1}, {1, 6}, {9, 9}, {30, 7}, {7, 30}, {150, 40}, {40, 70}, {2500, 6}},
                        {{1, 3}, {6, 6}, {40, 5}, {4, 9}}, {{7, 3}, {3, 5}})) {
      const Index k = std::min(m, n);
      for (const Index rank : {k, k / 2}) expect_shortest(m, n, rank, 1 + (m + rank) % 4);
    }
  });
}

TEST_P(Lstsq, TakesManyRightHandSides) { expect_shortest(12, 5, 4, effort(300, 35, 9)); }

// PyTorch on CUDA assumes full rank.
TEST_P(Lstsq, OneToNineHasRankTwo) {
  const Dense a = from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  const Dense expected = from_rows({{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}}) * (1.0 / 6);
  EXPECT_LT(distance(solution(a, a, 2), expected), tolerance(3));
}

TEST_P(Lstsq, TheResidualNormIsNotSquared) {
  const Trial call = fit(from_rows({{1}, {0}, {0}}), from_rows({{7, 1}, {3, 0}, {4, 0}}));
  for (const Results& answer : {run(call), by_value(call)}) {
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_LT(distance(answer["x"], from_rows({{7, 1}})), tolerance(3));
    EXPECT_LT(distance(answer["residual_norms"], from_rows({{5}, {0}})), tolerance(3));
  }
}

TEST_P(Lstsq, AnEmptyOrZeroMatrixGivesZero) {
  for (const auto& [m, n] : Shapes{{0, 0}, {0, 3}, {3, 0}, {4, 3}}) {
    EXPECT_EQ(distance(solution(Dense(m, n), gaussian(m, 2), 0), Dense(n, 2)), 0);
  }
}

TEST_P(Lstsq, TheRankNeedsNoRightHandSide) { EXPECT_EQ(solution(Dense(5, 3, 1, 1.0), Dense(5, 0), 1).rows, 3); }

TEST_P(Lstsq, EachMemberOfABatchHasItsOwnRank) {
  constexpr Index n = 5;
  std::vector<Dense> members;
  for (Index rank = 0; rank <= n; ++rank) members.push_back(times_adjoint(orthonormal(8, rank), orthonormal(n, rank)));
  const Trial call = fit(stack(members), gaussian(8, 2, n + 1));
  on_both_routes([&] {
    for (const Results& answer : {run(call), by_value(call)}) {
      EXPECT_TRUE(is_right(call, answer));
      EXPECT_EQ(answer["ranks"].entries, (std::vector<Number>{0, 1, 2, 3, 4, 5}));
    }
  });
}

TEST_P(Lstsq, RepeatedColumnsOfAVeryTallMatrixShareTheirCoefficient) {
  const Index m = effort(100'000, 1500, 100);
  const Dense x = solution(Dense(m, 4, 1, 1.0), Dense(m, 1, 1, 2.0), 1);
  EXPECT_LT(distance(x, Dense(4, 1, 1, 0.5)), tolerance(m));
}

TEST_P(Lstsq, ColumnsThatDifferInScaleKeepTheRank) {
  const Index m = effort(60, 12, 8);
  const Index n = m / 2;
  const Dense u = rounded(orthonormal(m, n), dtype);
  const Dense b = gaussian(m, 2);
  const auto weight = [&](Index j) { return std::pow(reach, static_cast<double>(j % 3 - 1)); };
  const Dense unscaled = scale_columns(conjugate_transpose(solution(scale_columns(u, weight), b, n)), weight);
  EXPECT_LT(distance(unscaled, times(conjugate_transpose(b), u)), tolerance(m) * one_norm(b));
}

TEST_P(Lstsq, RightHandSidesThatDifferInScaleAreEachAccurate) {
  const Dense b =
      scale_columns(gaussian(9, 3), [&](Index j) { return std::pow(reach, static_cast<double>(2 * j - 2)); });
  EXPECT_TRUE(all_finite(solution(gaussian(9, 4), b, 4)));
}

// Columns j and j + k are sⱼ·uⱼ and tⱼ·uⱼ, for orthonormal u. The shortest x shares uⱼᴴ·b in the ratio sⱼ : tⱼ.
// Minimising in scaled variables would give the smaller column the larger coefficient.
TEST_P(Lstsq, TheNormIsThatOfTheCallersVariables) {
  const double far = std::exp2(std::round(std::log2(reach)));
  const std::array<double, 8> sizes{1, far, 1 / far, 1 / far, 1024, 1, 4 / far, far};
  constexpr Index k = 4;
  for (const Index m : {k, 5 * k}) {
    const Dense u = rounded(orthonormal(m, k), dtype);
    const Dense b = rounded(times(u, Dense(k, 1, 1, 1.0)), dtype);
    const Dense x = solution(tabulate(m, 2 * k, [&](Index i, Index j) { return u(i, j % k) * sizes.at(j); }), b, k);
    for (Index j = 0; j < 2 * k; ++j) {
      const double length = std::hypot(sizes.at(j), sizes.at((j + k) % (2 * k)));
      EXPECT_LT(std::abs(x(j, 0) * length - sizes.at(j) / length), tolerance(m))
          << "variable " << j << " of " << m << " rows";
    }
  }
}

TEST_P(Lstsq, TheRcondOfGelsyDecidesWhichColumnsAreDependent) {
  Trial call = fit(from_rows({{1, 1}, {0, 0x1p-10}}), from_rows({{2}, {0}}));
  for (const auto& [rcond, rank] : std::vector<std::pair<double, Index>>{{0, 2}, {0x1p-11, 2}, {0x1p-9, 1}, {0.9, 1}}) {
    call.given.options["rcond"] = rcond;
    const Results answer = run(call);
    EXPECT_EQ(answer.reports[0].status, Status::ok) << "rcond " << rcond;
    EXPECT_EQ(rank_of(answer), rank) << "rcond " << rcond;
    EXPECT_LT(distance(answer["x"], rank == 2 ? from_rows({{2}, {0}}) : from_rows({{1}, {1}})), 0x1p-10);
  }
}

TEST_P(Lstsq, AnRcondOfZeroIsTheUnitRoundoffAsInNumpy) {
  for (const double share : {0.4, 0.6}) {
    Trial call = fit(from_rows({{1, 0}, {0, share * type.epsilon}}), from_rows({{1}, {1}}));
    call.given.options["rcond"] = 0;
    EXPECT_EQ(rank_of(by_value(call)), share < 0.5 ? 1 : 2);
  }
}

TEST_P(Lstsq, TheRcondOfLstsqCutsTheSingularValues) {
  Trial call = fit(from_rows({{4, 0}, {0, 0x1p-8}, {0, 0}}), from_rows({{8}, {3}, {4}}));
  for (const auto& [rcond, rank] :
       std::vector<std::pair<double, Index>>{{0, 2}, {0x1p-11, 2}, {0x1p-10, 1}, {0.9, 1}}) {
    call.given.options["rcond"] = rcond;
    const Results answer = by_value(call);
    EXPECT_EQ(answer.reports[0].status, Status::ok) << "rcond " << rcond;
    EXPECT_EQ(rank_of(answer), rank) << "rcond " << rcond;
    const Dense x = from_rows({{2}, {rank == 2 ? 768.0 : 0}});
    EXPECT_LT(distance(answer["x"], x), tolerance(3) * one_norm(x));
    EXPECT_LT(distance(answer["residual_norms"], from_rows({{rank == 2 ? 4.0 : 5}})), tolerance(3));
  }
}

// At whole t, sin(πt) is nothing but rounding errors. Beside its own norm it is a column like any other.
TEST_P(Lstsq, RcondLeavesOutAColumnOfRoundingNoise) {
  const Index m = 12;
  const Dense a =
      tabulate(m, 2, [](Index t, Index j) { return j == 0 ? 1 : std::sin(std::numbers::pi * static_cast<double>(t)); });
  Trial call = fit(a, tabulate(m, 1, [](Index t, Index) { return t % 2 == 0 ? 2 : 4; }));
  call.given.options["rcond"] = 1e-2;
  const Results answer = by_value(call);
  EXPECT_EQ(rank_of(answer), 1);
  EXPECT_LT(distance(answer["x"], from_rows({{3}, {0}})), tolerance(m));
}

VERLA_INSTANTIATE(Lstsq, targets());

struct Regression {
  std::vector<int> terms;  ///< The number of each coefficient; 0 is the intercept.
  std::vector<double> certified;
  std::vector<std::vector<double>> observations;  ///< y, and then one or more x.
};

class Nist : public WithPublicData<QrFixture> {
 protected:
  [[nodiscard]] Regression read(const std::string& name) const {
    constexpr int first_data_line = 61;
    Regression set;
    std::ifstream file(folder / "nist" / (name + ".dat"));
    int number = 0;
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      char letter = 0;
      int term = 0;
      double value = 0;
      if (++number >= first_data_line) {
        std::vector<double> row(std::istream_iterator<double>(words), {});
        if (!row.empty()) set.observations.push_back(std::move(row));
      } else if (words >> letter >> term >> value && letter == 'B') {
        set.terms.push_back(term);
        set.certified.push_back(value);
      }
    }
    if (set.terms.empty() || set.observations.empty()) throw std::runtime_error("cannot read NIST's " + name);
    return set;
  }

  /// Of the worst coefficient, and no more than the 15 that are certified. One x means a polynomial in it.
  [[nodiscard]] double correct_digits(const Regression& set, std::optional<double> rcond = {}) const {
    const auto& rows = set.observations;
    const Index n = std::ssize(set.terms);
    const Dense a = tabulate(std::ssize(rows), n, [&](Index i, Index j) {
      const int term = set.terms[j];
      return rows[i].size() == 2 || term == 0 ? std::pow(rows[i][1], term) : rows[i][term];
    });
    Trial call = fit(a, tabulate(a.rows, 1, [&](Index i, Index) { return rows[i][0]; }));
    if (rcond) call.given.options["rcond"] = *rcond;
    const Results answer = by_value(call);
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_EQ(rank_of(answer), n);
    double error = 1e-15;
    for (Index j = 0; j < n; ++j) error = std::max(error, std::abs(answer["x"](j, 0) / set.certified[j] - 1.0));
    return -std::log10(error);
  }
};

TEST_P(Nist, EverySetComesWithinADigitAndAHalfOfLapack) {
  const std::vector<std::pair<std::string, double>> lapack_digits{
      {"Norris", 12.0},  {"Pontius", 12.4},  {"NoInt1", 14.8},  {"NoInt2", 15},    {"Filip", 7.9},   {"Longley", 10.9},
      {"Wampler1", 9.8}, {"Wampler2", 13.2}, {"Wampler3", 9.5}, {"Wampler4", 7.6}, {"Wampler5", 5.6}};
  std::ostringstream figures;
  for (const auto& [name, expected] : lapack_digits) {
    const double digits = correct_digits(read(name));
    EXPECT_GE(digits, expected - 1.5) << name;
    figures << ' ' << name << ' ' << std::round(10 * digits) / 10;
  }
  std::cout << GetParam() << ", correct digits:" << figures.str() << '\n';
}

// numpy.linalg.lstsq gets none.
TEST_P(Nist, FilipHasSixDigitsInAnyOrderOfRows) {
  Regression filip = read("Filip");
  std::mt19937_64 engine(1);
  double least = infinity;
  double least_by_svd = infinity;
  for (Index order = 0; order < effort(200, 10, 1); ++order) {
    std::ranges::shuffle(filip.observations, engine);
    least = std::min(least, correct_digits(filip));
    least_by_svd = std::min(least_by_svd, correct_digits(filip, 1e-20));
  }
  EXPECT_GE(least, 6);
  EXPECT_GE(least_by_svd, 6);
  std::cout << GetParam() << ", fewest correct digits of shuffled Filip: " << least << ", with a tiny rcond "
            << least_by_svd << '\n';
}

VERLA_INSTANTIATE(Nist, targets({Dtype::float64, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
