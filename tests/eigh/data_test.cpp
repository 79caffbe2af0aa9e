// Public matrices, from the folder that VERLA_TEST_DATA names.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/fixture.hpp"
#include "support/matrix_market.hpp"
#include "support/public_data.hpp"

namespace verla::testing {
namespace {

class PublicData : public WithPublicData<Fixture> {
 protected:
  /// A matrix beyond the range of single precision is scaled, by a power of two, to just within it.
  [[nodiscard]] Dense fitted(const Dense& a) const {
    const long double excess = one_norm(a) / type.huge;
    return rounded(excess > 1 ? a * std::ldexp(1.0, -std::ilogb(excess) - 1) : a, dtype);
  }

  void expect_tridiagonals_pass(Index largest) const {
    std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder / "tridiagonal"), {});
    std::erase_if(files, [](const auto& file) { return file.extension() != ".mtx"; });
    std::ranges::sort(files);
    ASSERT_FALSE(files.empty());
    for (const auto& file : files) {
      const Dense a = read_coordinates(file);
      if (a.rows > largest) continue;
      EXPECT_TRUE(solves(fitted(a))) << file.filename();
    }
  }
};

constexpr Index any_order = std::numeric_limits<Index>::max();

// The data are real and in double precision, so that is the type in which the emulator takes every order.
TEST_P(PublicData, EveryTridiagonalMatrixPasses) {
  expect_tridiagonals_pass(effort(any_order, dtype == Dtype::float64 ? any_order : 75, 10));
}

TEST_P(PublicData, TridiagonalMatricesPassWithTinyBlocks) {
  force_tuning_down(queue);
  expect_tridiagonals_pass(effort(250, 32, 5));
}

// LAPACK's dstemr fails on this one.
TEST_P(PublicData, TheTightClusterOfBug126Passes) {
  const Dense a = rounded(read_coordinates(folder / "tridiagonal" / "T_bug126_U.mtx"), dtype);
  EXPECT_TRUE(solves(a));
  force_tuning_down(queue);
  EXPECT_TRUE(solves(a));
}

VERLA_INSTANTIATE(PublicData, targets());

class ComplexData : public PublicData {};

TEST_P(ComplexData, Mhd1280bPassesWithItsPublishedEigenvalues) {
  const Dense whole = read_coordinates(folder / "suitesparse" / "mhd1280b.mtx");
  const Index n = effort(whole.rows, 128, 36);
  const Dense a = rounded(tabulate(n, n, [&](Index i, Index j) { return whole(i, j); }), dtype);
  const Answer answer = solve(a);
  EXPECT_TRUE(passes(a, answer));
  EXPECT_TRUE(has_spectrum(a, solve(a, {.vectors = false}), answer.values));
  if (n < whole.rows) return;
  constexpr double largest = 70.3220335;
  const double rounding = eigh_limit * type.epsilon * largest;
  EXPECT_NEAR(answer.values(0, 0).real(), 1.48065e-11, rounding);
  EXPECT_NEAR(answer.values(n - 1, 0).real(), largest, rounding + 5e-8);
}

VERLA_INSTANTIATE(ComplexData, targets({Dtype::complex64, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
