// The factorization: hard matrices, the ends of the range, and matrices that have no factor.
#include <iostream>

#include "cholesky/fixture.hpp"
#include "support/property.hpp"

namespace verla::testing {
namespace {

class Cholesky : public WithProperties<CholeskyFixture> {};

TEST_P(Cholesky, HardFamiliesStayUnderHalfOfTheLimit) {
  double largest = 0;
  const auto try_orders = [&](const Sizes& orders) {
    for (const Index n : orders) {
      const Dense a = stack(definite_families(dtype, n));
      const Results results = call("potrf", {a});
      EXPECT_TRUE(factors(a, results));
      largest = std::max(largest, largest_figure(results, n));
    }
  };
  try_orders(effort<Sizes>({1, 2, 3, 8, 31, 32, 33, 64, 65, 200}, {2, 9, 33}, {3, 33}));
  force_tuning_down(queue);
  try_orders(effort<Sizes>({1, 5, 6, 8, 9, 47}, {11}, {6}));
  EXPECT_LT(largest, 15);
  std::cout << "potrf, largest residual in √n·ε: " << largest << '\n';
}

TEST_P(Cholesky, EachSideOfEveryCrossoverPassesFromEachTriangle) {
  for (const Index n : effort<Sizes>({33, 48, 49, 64, 65, 96, 97, 128, 129, 161, 258}, {49, 64, 134}, {34})) {
    const Dense a = definite_matrices(generator, dtype, n, effort(3, 1, 1));
    const Results lower = call("potrf", {a});
    EXPECT_TRUE(factors(a, lower)) << n;
    if (n > 128 && imitates_a_gpu(backend)) continue;
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Results upper =
          call("potrf", {as_given(a, dtype, triangle)}, {{"triangle", static_cast<double>(triangle)}, {"upper", 1}});
      EXPECT_EQ(upper["factor"].entries, adjoints(lower["factor"]).entries) << n;
    }
  }
}

TEST_P(Cholesky, OneGroupTellsApartAllThatAMediumMatrixCanBe) {
  const Index n = 35;
  const auto with = [&](double below, double above, double diagonal) {
    Dense a = identity(n) * diagonal;
    a(33, 2) = below;
    a(2, 33) = above;
    return rounded(a, dtype);
  };
  const Dense nearly = with(0.5 + std::cbrt(type.epsilon) / 8, 0.5, 1);
  const Dense least = with(subnormal, subnormal, 4 * subnormal);
  const Dense most = with(type.huge / 2, type.huge / 2, type.huge);
  const Results results = call("potrf", {stack({with(0.25, 0.5, 1), with(0, not_a_number, 1), with(1, 1, 1),
                                                with(type.huge, type.huge, type.tiny), nearly, least, most})});
  EXPECT_TRUE(is_told(results.member(0), Status::not_hermitian));
  EXPECT_TRUE(is_told(results.member(1), Status::non_finite_input));
  for (const Index b : {2, 3}) EXPECT_TRUE(is_told(results.member(b), Status::not_positive_definite, 33));
  EXPECT_TRUE(factors(hermitian_part(nearly), results.member(4)));
  EXPECT_TRUE(factors(least, results.member(5)));
  EXPECT_TRUE(factors(most, results.member(6)));
}

// Many small terms follow one large one in every sum, so a single chain of additions would round them away.
TEST_P(Cholesky, ALargeMatrixOfEqualEntriesStaysUnderHalfOfTheLimit) {
  const Index n = effort(backend == Backend::cuda ? 4200 : 1100, 70, 40);
  const Results results = call("potrf", {Dense(n, n, 1, 1.0) + identity(n)});
  EXPECT_EQ(results.reports[0].status, Status::ok);
  EXPECT_LT(largest_figure(results, n), 15);
  const Dense exact = tabulate(n, n, [](Index i, Index j) {
    const auto k = static_cast<double>(j + 1);
    return i < j ? 0 : i == j ? std::sqrt((k + 1) / k) : 1 / std::sqrt(k * (k + 1));
  });
  EXPECT_LT(distance(results.outputs.at("factor"), exact), cholesky_limit * error_unit(n, dtype) * one_norm(exact));
}

TEST_P(Cholesky, WholeNumbersAreExactAtEveryScaleFromEachTriangle) {
  const Number below = type.complex ? Number(1, -1) : 1;
  const Dense l = from_rows({{2, 0, 0}, {below, 1, 0}, {-1, 2.0 * below, 2}});
  const double least = std::exp2(std::ceil(std::log2(subnormal) / 2));
  const double most = std::exp2(std::floor(std::log2(type.huge / 16) / 2));
  on_both_routes([&] {
    for (const std::array<double, 3> d : {std::array{1.0, 1.0, 1.0},
                                          {least, least, least},
                                          {most, most, most},
                                          {least, 1, most},
                                          {most, least, most}}) {
      const Dense a = scaled_on_both_sides(times_adjoint(l, l), [&](Index i) { return d.at(i); });
      const Dense expected = tabulate(3, 3, [&](Index i, Index j) { return l(i, j) * d.at(i); });
      for (const Triangle triangle : {Triangle::both, Triangle::lower, Triangle::upper}) {
        const bool upper = triangle == Triangle::lower;
        const Results results = call("potrf", {as_given(a, dtype, triangle)},
                                     {{"triangle", static_cast<double>(triangle)}, {"upper", upper}});
        EXPECT_EQ(results.reports[0].status, Status::ok) << d[0] << ' ' << d[1];
        EXPECT_EQ(results.outputs.at("factor").entries, (upper ? adjoints(expected) : expected).entries);
      }
    }
  });
}

TEST_P(Cholesky, TheLargestAndTheLeastNumberMayShareAMatrix) {
  const double huge = type.huge;
  const Dense a = from_rows({{huge, 0.9 * huge, 0}, {0.9 * huge, huge, 0}, {0, 0, 3 * subnormal}});
  on_both_routes([&] { EXPECT_TRUE(factors(a, call("potrf", {a}))); });
}

// Julia accepted the first, and cuSOLVER and MAGMA the others.
TEST_P(Cholesky, KnownFaultsAreTold) {
  on_both_routes([&] {
    EXPECT_TRUE(is_told(call("potrf", {from_rows({{2, 0}, {0, 0}})}), Status::not_positive_definite, 1));
    EXPECT_TRUE(is_told(call("potrf", {Dense(2, 2, 1, not_a_number)}), Status::non_finite_input));
    EXPECT_TRUE(is_told(call("potrf", {Dense(2, 2, 1, 1.0)}), Status::not_positive_definite, 1));
    const Results batch = call("potrf", {stack({identity(2), Dense(2, 2, 1, 1.0), identity(2)})});
    EXPECT_TRUE(is_told(batch.member(1), Status::not_positive_definite, 1));
    for (const Index b : {0, 2}) EXPECT_TRUE(factors(identity(2), batch.member(b)));
  });
}

TEST_P(Cholesky, TheFirstPivotThatIsNotPositiveIsNamed) {
  holds([&] {
    tuning_of(queue).choose(choose(0, 1) == 0 ? detail::Blocks::fastest : detail::Blocks::tiny);
    Generator source = any_generator();
    const Index n = choose(1, effort(80, 40, 12));
    const Index first = choose(0, n - 1);
    const Dense l = lower_factors(source, dtype, n);
    const Dense signed_l =
        tabulate(n, n, [&](Index i, Index j) { return j == first || (j > first && j % 3 == 0) ? -l(i, j) : l(i, j); });
    const Dense a = hermitian_part(times_adjoint(signed_l, l));
    require(is_told(call("potrf", {a}), Status::not_positive_definite, first));
  });
}

TEST_P(Cholesky, AnEntryThatOverflowsWhenScaledStopsAtItsOwnRow) {
  Dense a = identity(12) * type.tiny;
  a(9, 2) = a(2, 9) = type.huge;
  on_both_routes([&] { EXPECT_TRUE(is_told(call("potrf", {a}), Status::not_positive_definite, 9)); });
}

TEST_P(Cholesky, TheTrianglesMustAgreeAsForEigh) {
  const auto skewed = [&](double diagonal, double gap) {
    return from_rows({{1, 0, 0}, {0, diagonal, diagonal * (0.5 + gap)}, {0, diagonal * (0.5 - gap), diagonal}});
  };
  on_both_routes([&] {
    for (const char* routine : {"potrf", "pstrf"}) {
      EXPECT_TRUE(is_told(call(routine, {skewed(1, 0.25)}), Status::not_hermitian));
      EXPECT_TRUE(is_told(call(routine, {skewed(1e-8, 0.25)}), Status::not_hermitian));
    }
    for (const double diagonal : {1.0, 1e-8}) {
      const Dense a = rounded(skewed(diagonal, std::cbrt(type.epsilon) / 8), dtype);
      EXPECT_TRUE(factors(hermitian_part(a), call("potrf", {a})));
    }
  });
}

TEST_P(Cholesky, AnyScalingOfTheRowsByPowersOfTwoOnlyScalesTheFactor) {
  holds([&] {
    tuning_of(queue).choose(choose(0, 1) == 0 ? detail::Blocks::fastest : detail::Blocks::tiny);
    Generator source = any_generator();
    const Index n = choose(1, effort(50, 20, 8));
    const Index reach = type.single ? 40 : 480;
    std::vector<double> d(n);
    for (double& scale : d) scale = std::exp2(choose(-reach, reach));
    const Dense a = definite_matrices(source, dtype, n);
    const Results plain = call("potrf", {a});
    const Results scaled = call("potrf", {scaled_on_both_sides(a, [&](Index i) { return d[i]; })});
    require(factors(a, plain));
    require(Verdict(scaled.reports[0].status == Status::ok));
    require(Verdict(identical(scaled.outputs.at("factor"), tabulate(n, n, [&](Index i, Index j) {
                                return plain.outputs.at("factor")(i, j) * d[i];
                              }))));
  });
}

VERLA_INSTANTIATE(Cholesky, targets());

}  // namespace
}  // namespace verla::testing
