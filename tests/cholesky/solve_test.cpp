// Systems with a Cholesky factor.
#include <iostream>

#include "cholesky/fixture.hpp"

namespace verla::testing {
namespace {

class CholeskySolve : public CholeskyFixture {
 protected:
  void expect_exactly(const Dense& l, const Dense& b, const Dense& x) const {
    for (const bool upper : {false, true}) {
      const Results results = call("potrs", {upper ? adjoints(l) : l, b}, {{"upper", upper}});
      EXPECT_EQ(results.reports[0].status, Status::ok);
      EXPECT_EQ(results.outputs.at("x").entries, x.entries);
    }
  }

  const double most = std::exp2(std::ilogb(type.huge));  // the largest power of two
};

// The right sides are those of a Gaussian solution, of one with two runs of equal signs, and Gaussian in their rows'
// scale.
TEST_P(CholeskySolve, HardFamiliesStayUnderHalfOfTheLimit) {
  double largest = 0;
  const auto try_shapes = [&](const Shapes& shapes) {
    for (const auto& [n, sides] : shapes) {
      const Dense a = stack(definite_families(dtype, n));
      const Dense l = call("potrf", {a}).outputs.at("factor");
      Dense b = generator.gaussian(n, sides, a.count);
      for (Index m = 0; m < a.count; ++m) {
        const auto root = [&](Index i) { return std::sqrt(a(i, i, m).real()); };
        const Dense x = tabulate(n, 2, [&, half = n / 2](Index i, Index j) {
          return (j == 0 ? b(i, 0, m) : i < half ? 1.0 : -1.0) / root(i);
        });
        const Dense product = times(a.member(m), x);
        for (Index at = 0; at < n * sides; ++at)
          b(at % n, at / n, m) = at < 2 * n ? product.entries[at] : b(at % n, at / n, m) * root(at % n);
      }
      b = rounded(b, dtype);
      const Results results = call("potrs", {l, b});
      for (Index m = 0; m < a.count; ++m) {
        EXPECT_EQ(results.reports[m].status, Status::ok) << "family " << m << ", n = " << n;
        EXPECT_LT(solution_error(l.member(m), b.member(m), results.outputs.at("x").member(m), dtype), cholesky_limit);
      }
      largest = std::max(largest, largest_figure(results, n));
    }
  };
  try_shapes(
      effort<Shapes>({{1, 3}, {2, 32}, {3, 33}, {32, 3}, {33, 8}, {65, 9}, {200, 3}}, {{9, 3}, {33, 3}}, {{3, 3}}));
  force_tuning_down(queue);
  try_shapes(effort<Shapes>({{2, 3}, {47, 11}}, {{6, 9}}, {{6, 3}}));
  EXPECT_LT(largest, 15);
  std::cout << "potrs, largest residual in √n·ε: " << largest << '\n';
}

TEST_P(CholeskySolve, WholeNumbersAreExactAtEveryScale) {
  const Number below = type.complex ? Number(1, -1) : 1;
  const Dense l = from_rows({{2, 0}, {below, type.complex ? Number(0, 1) : -1}});
  const Dense x = from_rows({{1, 0, -1}, {2, 0, 1}});
  const Dense b = times(times_adjoint(l, l), x);
  const double root = std::exp2(std::ilogb(type.huge) / 2 - 3);
  on_both_routes([&] {
    for (const auto& [factor_scale, x_scale] : std::vector<std::pair<double, double>>{
             {1, 1}, {1, subnormal}, {1, most / 16}, {root, 1}, {1 / root, most / 2}, {root * 1024, subnormal}}) {
      expect_exactly(l * factor_scale, b * (x_scale * factor_scale * factor_scale), x * x_scale);
    }
  });
}

TEST_P(CholeskySolve, NothingOverflowsOrVanishesOnTheWayToAnAnswerInRange) {
  const double faint = std::exp2(-std::ilogb(type.huge) * 2 / 3);
  const double root = std::exp2(std::ilogb(type.huge) / 2);
  on_both_routes([&] {
    // The factor has no reciprocal.
    expect_exactly(from_rows({{subnormal}}), from_rows({{0}}), from_rows({{0}}));
    // l₂₁ times the first entry of L⁻¹·b overflows.
    expect_exactly(from_rows({{1, 0}, {4, 4}}), from_rows({{most / 2}, {0}}), from_rows({{most}, {-most / 8}}));
    // A b of size 1 would give an x that overflows.
    expect_exactly(from_rows({{1, 0}, {1, faint}}), from_rows({{0}, {type.tiny}}),
                   from_rows({{-type.tiny / faint / faint}, {type.tiny / faint / faint}}));
    // Entries keep their digits, however far they are from the others of their column.
    expect_exactly(identity(2), from_rows({{most}, {1024 * type.tiny}}), from_rows({{most}, {1024 * type.tiny}}));
    expect_exactly(from_rows({{root, 0}, {0, 1 / root}}), from_rows({{root * root}, {1 / root / root}}),
                   from_rows({{1}, {1}}));
  });
}

TEST_P(CholeskySolve, AnAnswerOutOfRangeIsTold) {
  on_both_routes([&] {
    EXPECT_TRUE(is_told(call("potrs", {from_rows({{0.5}}), from_rows({{1, most}})}), Status::out_of_range));
    EXPECT_TRUE(is_told(call("potrs", {identity(3) * subnormal, Dense(3, 1, 1, 1.0)}), Status::out_of_range));
    EXPECT_TRUE(
        is_told(call("potrs", {from_rows({{1, 0}, {1, subnormal}}), from_rows({{0}, {1}})}), Status::out_of_range));
  });
}

TEST_P(CholeskySolve, ADiagonalEntryThatIsZeroOrNotFiniteIsTold) {
  on_both_routes([&] {
    for (const Index pivot : {0, 4, 8}) {
      Dense l = lower_factors(generator, dtype, 9);
      l(pivot, pivot) = l(8, 8) = 0;
      for (const double side : {0.0, 1.0})
        EXPECT_TRUE(is_told(call("potrs", {l, Dense(9, 2, 1, side)}), Status::not_positive_definite, pivot));
      l(pivot, pivot) = pivot == 4 ? not_a_number : infinity;
      EXPECT_TRUE(is_told(call("potrs", {l, Dense(9, 2, 1, 1.0)}), Status::non_finite_input));
    }
  });
}

VERLA_INSTANTIATE(CholeskySolve, targets());

}  // namespace
}  // namespace verla::testing
