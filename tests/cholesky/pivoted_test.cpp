// The pivoted factorization: ranks, tolerances, and indefinite matrices.
#include <iostream>

#include "cholesky/fixture.hpp"
#include "support/property.hpp"

namespace verla::testing {
namespace {

class PivotedCholesky : public WithProperties<CholeskyFixture> {
 protected:
  /// Whether a single matrix has the status `ok` and a factor within the limit, of this rank unless that is −1.
  [[nodiscard]] Verdict reveals(const Dense& a, const Results& results, Index rank = -1) const {
    const double error = pivoted_error(rounded(a, dtype), results.outputs.at("factor"), results.outputs.at("pivots"),
                                       rank_of(results), dtype);
    if (results.reports[0].status == Status::ok && error < cholesky_limit && (rank < 0 || rank_of(results) == rank))
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "n = " << a.rows << ": " << to_string(results.reports[0].status)
                                         << ", rank " << rank_of(results) << " for " << rank << ", off by " << error
                                         << " n·ε";
  }
  [[nodiscard]] Verdict has_rank(const Dense& a, Index rank) const { return reveals(a, call("pstrf", {a}), rank); }
};

// qdk called it indefinite.
TEST_P(PivotedCholesky, TheGramMatrixOfAQuadraticHasRankThree) {
  const Dense g = tabulate(8, 3, [](Index k, Index power) { return std::pow(k + 1, power); });
  on_both_routes([&] { EXPECT_TRUE(has_rank(times_adjoint(g, g), 3)); });
}

TEST_P(PivotedCholesky, HardFamiliesStayUnderHalfOfTheLimit) {
  double largest = 0;
  const auto try_orders = [&](const Sizes& orders) {
    for (const Index n : orders) {
      std::vector<NamedMatrix> families = definite_families(dtype, n);
      const auto root = [&](Index i) { return static_cast<double>(i) / static_cast<double>(n); };
      families.push_back({"zero", Dense(n, n)});
      families.push_back({"ones", Dense(n, n, 1, 1.0)});
      families.push_back({"half rank", generator.low_rank(n, n / 2 + 1)});
      families.push_back({"mostly zero rows", generator.low_rank(n, n / 8 + 1, 0.8)});
      families.push_back({"projector", generator.with_spectrum(n, [](Index i) { return i % 2; })});
      families.push_back({"plain hilbert", tabulate(n, n, [](Index i, Index j) { return 1.0 / double(i + j + 1); })});
      families.push_back(
          {"plain kernel", tabulate(n, n, [&](Index i, Index j) { return std::exp(-std::pow(5 * root(i - j), 2)); })});
      const Results results = call("pstrf", {stack(families)});
      for (Index b = 0; b < std::ssize(families); ++b)
        EXPECT_TRUE(reveals(families[b].matrix, results.member(b))) << families[b].name;
      largest = std::max(largest, largest_figure(results, n));
    }
  };
  try_orders(effort<Sizes>({1, 2, 3, 8, 32, 33, 65, 200}, {2, 34}, {3}));
  force_tuning_down(queue);
  try_orders(effort<Sizes>({5, 6, 47}, {11}, {6}));
  EXPECT_LT(largest, 15);
  std::cout << "pstrf, largest residual in √n·ε: " << largest << '\n';
}

TEST_P(PivotedCholesky, EveryRankIsFoundAndOneNegativeEigenvalueIsTold) {
  holds([&] {
    tuning_of(queue).choose(choose(0, 1) == 0 ? detail::Blocks::fastest : detail::Blocks::tiny);
    Generator source = any_generator();
    const Index n = choose(1, effort(80, 24, 12));
    const Index rank = choose(0, n);
    const Dense a = exact_semidefinite(source, n, rank);
    require(has_rank(a * std::exp2(choose(-100, 100)), rank));
    if (rank == n) return;
    Dense lowered = a;
    lowered(n - 1, n - 1) -= 1;
    require(is_told(call("pstrf", {lowered}), Status::not_positive_definite, rank));
  });
}

TEST_P(PivotedCholesky, BothEndsOfTheRangeKeepTheirRank) {
  on_both_routes([&] {
    EXPECT_TRUE(has_rank(Dense(7, 7, 1, type.huge), 1));
    EXPECT_TRUE(has_rank(Dense(7, 7, 1, 3 * subnormal), 1));
    EXPECT_TRUE(has_rank(exact_semidefinite(generator, 11, 4) * subnormal, 4));
  });
}

TEST_P(PivotedCholesky, AnIndefiniteMatrixIsToldThoughNoDiagonalEntryShowsIt) {
  on_both_routes([&] {
    EXPECT_TRUE(is_told(call("pstrf", {from_rows({{0, 1}, {1, 0}})}), Status::not_positive_definite, 0));
    Dense a(12, 12);
    a(5, 5) = 1;
    a(11, 0) = a(0, 11) = 0.01;
    EXPECT_TRUE(is_told(call("pstrf", {a}), Status::not_positive_definite, 1));
    a(5, 5) = subnormal;
    a(11, 5) = a(5, 11) = type.huge;
    EXPECT_TRUE(is_told(call("pstrf", {a}, {{"tolerance", 0}}), Status::not_positive_definite, 0));
  });
}

TEST_P(PivotedCholesky, TheToleranceIsAShareOfTheLargestEntry) {
  const Dense a = scaled_on_both_sides(identity(12), [](Index i) { return std::exp2(5 - (i + 3) % 12 * 3); });
  on_both_routes([&] {
    for (const auto& [tolerance, rank] : {std::pair{0.5, 1}, {1.0 / 64, 1}, {1.0 / 65, 2}, {1e-6, 4}, {0, 12}}) {
      const Results results = call("pstrf", {a}, {{"tolerance", tolerance}});
      EXPECT_EQ(results.reports[0].status, Status::ok);
      EXPECT_EQ(rank_of(results), rank) << tolerance;
      EXPECT_EQ(results.outputs.at("pivots")(0, 0), 9.0);
    }
    // A remainder that is far from small is no false alarm.
    const Dense full = generator.low_rank(effort(150, 23, 12), 200);
    const Results cut = call("pstrf", {full}, {{"tolerance", 0.9}});
    EXPECT_EQ(cut.reports[0].status, Status::ok);
    EXPECT_LT(rank_of(cut), full.rows);
  });
}

VERLA_INSTANTIATE(PivotedCholesky, targets());

}  // namespace
}  // namespace verla::testing
