// Hard matrices, on every route.
#include <iostream>

#include "support/matrix_market.hpp"
#include "support/public_data.hpp"
#include "svd/fixture.hpp"

namespace verla::testing {
namespace {

class SvdFamilies : public SvdFixture {
 protected:
  /// As one batch, whose member b is family b.
  void expect_passed(Shape shape, SvdVectors vectors = SvdVectors::reduced) const {
    EXPECT_TRUE(decomposes(stack(singular_families(dtype, shape.rows, shape.cols)), vectors));
  }
};

TEST_P(SvdFamilies, PassByJacobisMethod) {
  const Index most = jacobi_order();
  for (const Shape shape :
       effort<Shapes>({{2, 2}, {3, 3}, {4, 3}, {8, 8}, {5, 16}, {26, 13}, {most, most}, {most - 1, most}},
                      {{3, 3}, {7, 8}, {16, 11}, {17, 17}}, {{3, 3}, {6, 5}}))
    expect_passed(shape, shape.rows % 2 == 0 ? SvdVectors::full : SvdVectors::reduced);
}

TEST_P(SvdFamilies, PassThroughQr) {
  for (const Shape shape : effort<Shapes>({{70, 3}, {20, 100}, {1100, 9}}, {{70, 3}, {5, 66}}, {{66, 2}}))
    expect_passed(shape, shape.rows == 70 ? SvdVectors::full : SvdVectors::reduced);
}

TEST_P(SvdFamilies, PassThroughABidiagonal) {
  const Index least = jacobi_order() + 1;
  for (const Shape shape : effort<Shapes>({{least, least}, {100, 130}, {200, 200}}, {}, {}))
    expect_passed(shape, shape.rows == 100 ? SvdVectors::full : SvdVectors::reduced);
  force_tuning_down(queue);
  for (const Shape shape : effort<Shapes>({{13, 13}, {19, 8}, {67, 67}}, {{10, 10}}, {{4, 4}})) expect_passed(shape);
}

TEST_P(SvdFamilies, PassWithTheBlocksOfASecondAttempt) {
  tuning_of(queue).choose(detail::Blocks::other);
  expect_passed(effort<Shape>({45, 40}, {5, 4}, {3, 3}));
}

TEST_P(SvdFamilies, HaveTheirPolarFactors) {
  on_both_routes([&] {
    for (const Shape shape : effort<Shapes>({{9, 9}, {6, 11}, {70, 40}}, {{3, 4}}, {{2, 2}})) {
      const Dense a = stack(singular_families(dtype, shape.rows, shape.cols));
      for (const Side side : {Side::left, Side::right}) EXPECT_TRUE(works(Trial::of("polar", polar_case(a, side))));
    }
  });
}

TEST_P(SvdFamilies, StayUnderHalfOfTheLimit) {
  float residual = 0;
  float orthogonality = 0;
  for (const Shape shape : effort<Shapes>({{3, 3}, {32, 32}, {64, 64}, {300, 20}, {150, 150}}, {{4, 4}}, {{2, 2}})) {
    const double unit = std::sqrt(static_cast<double>(shape.rows)) * type.epsilon;
    std::vector<NamedMatrix> families = singular_families(dtype, shape.rows, shape.cols);
    families.pop_back();  // subnormal values are allowed their spacing
    for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none}) {
      for (const Report& report : run(svd_call(stack(families), vectors)).reports) {
        residual = std::max(residual, static_cast<float>(report.residual / unit));
        orthogonality = std::max(orthogonality, static_cast<float>(report.orthogonality / unit));
      }
    }
  }
  std::cout << "SVD margin of " << GetParam() << ": " << residual << ", " << orthogonality << '\n';
  EXPECT_LT(std::max(residual, orthogonality), 15);
}

VERLA_INSTANTIATE(SvdFamilies, targets());

class SvdSizes : public SvdFixture {};

TEST_P(SvdSizes, EachSideOfEveryTileAndCrossoverPasses) {
  const Sizes orders = effort<Sizes>({}, {1, 5, 9, 32, jacobi_order() + 2}, {1, 9, 17});
  for (const Index n : orders.empty() ? around_edges({}, 257) : std::set(orders.begin(), orders.end()))
    EXPECT_TRUE(decomposes(generator.gaussian(n, n)));
}

TEST_P(SvdSizes, SweepsThatFollowOneAnotherPassAloneAndInABatch) {
  if (is_light_run() && dtype != Dtype::float32) GTEST_SKIP() << "one type reaches the kernels";
  EXPECT_TRUE(decomposes(generator.gaussian(effort(600, 99, 66), effort(600, 99, 66))));
  if (imitates_a_gpu(backend) || is_light_run()) return;
  EXPECT_TRUE(decomposes(generator.gaussian(130, 130, backend == Backend::cuda ? 400 : 3)));
}

// LAPACK's divide and conquer has failed to converge on these.
TEST_P(SvdSizes, AnOrthogonalMatrixPlusRankTwoKeepsItsOnes) {
  for (const Index n : effort<Sizes>(backend == Backend::cuda ? Sizes{256, 1024} : Sizes{256}, {36}, {9})) {
    const Dense q = times_reflectors(householder_qr(generator.gaussian(n, n)), identity(n));
    const Trial call =
        svd_call(q + times(generator.gaussian(n, 2), generator.gaussian(2, n)) * (1 / static_cast<double>(n)));
    const Results results = run(call);
    EXPECT_TRUE(is_right(call, results));
    const auto is_one = [&](Number s) { return std::abs(s - 1.0) < 8 * std::sqrt(n) * type.epsilon; };
    EXPECT_GE(std::ranges::count_if(results["s"].entries, is_one), n - 4);
  }
}

TEST_P(SvdSizes, ScratchStaysUnderFiveTimesALargeInput) {
  dispatch(dtype, [&]<class T>() {
    for (const auto [m, n] : Shapes{{4096, 4096}, {8192, 8192}, {5000, 4999}, {3000, 6000}, {1 << 20, 64}}) {
      for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none})
        EXPECT_LT(gesdd_scratch_size<T>(queue, m, n, vectors), 5 * m * n * type.bytes) << m << "×" << n;
    }
  });
}

VERLA_INSTANTIATE(SvdSizes, targets());

class SvdData : public WithPublicData<SvdFixture> {};

TEST_P(SvdData, TheBidiagonalCollectionPasses) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder / "bidiagonal")) {
    ++files;
    Dense a = read_coordinates(file.path());
    if (a.rows > effort(1000, 40, 8)) continue;
    if (type.single && one_norm(a) > 0) a = a * std::ldexp(1.0, -std::ilogb(one_norm(a)));
    EXPECT_TRUE(decomposes(a)) << file.path();
    if (a.rows > effort(40, 12, 4)) continue;
    const Queue usual = std::exchange(queue, open_queue(backend));
    force_tuning_down(queue);
    EXPECT_TRUE(decomposes(a)) << file.path() << " with tiny blocks";
    queue = usual;
  }
  EXPECT_GE(files, 26);
}

VERLA_INSTANTIATE(SvdData, targets({Dtype::float32, Dtype::float64}));

}  // namespace
}  // namespace verla::testing
