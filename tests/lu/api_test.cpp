// The public functions of C++, which only pass their arguments on.
#include "lu/fixture.hpp"

namespace verla::testing {
namespace {

class LuApi : public Fixture {
 protected:
  using Floats = std::vector<float>;

  Floats a{1, 2, 3, 4};
  Floats b{7, 10};
  const Floats packed{2, 0.5, 4, 1};
  const Floats inverse{-2, 1, 1.5, -0.5};

  static MatrixView<float> view(Floats& x) { return column_major(x.data(), 2, std::ssize(x) / 2); }
};

TEST_P(LuApi, TheValueLevelReturnsItsResults) {
  const PackedLu<float> factors = lu_factor(queue, view(a));
  EXPECT_EQ(factors.lu.to_host(), packed);
  EXPECT_EQ(factors.pivots.to_host(), (Sizes{1, 1}));
  const LuFactors<float> apart = lu(queue, view(a), {.check = false});
  EXPECT_EQ(apart.order.to_host(), (Sizes{1, 0}));
  EXPECT_EQ(apart.l.to_host(), (Floats{1, 0.5, 0, 1}));
  EXPECT_EQ(apart.u.to_host(), (Floats{2, 0, 4, 1}));
  EXPECT_EQ(apart.report.status, Status::unchecked);
  EXPECT_EQ(verla::solve(queue, view(a), view(b)).x.to_host(), (Floats{1, 2}));
  EXPECT_EQ(verla::solve(queue, view(a), view(b), {.assume = Assume::lower_triangular}).x.to_host(), (Floats{7, -1}));
  EXPECT_EQ(lu_solve(queue, factors.lu, factors.pivots, view(b), {.form = Form::transposed}).x.to_host(),
            (Floats{-4, 5.5}));
  EXPECT_EQ(inv(queue, view(a)).x.to_host(), inverse);
  EXPECT_EQ(det(queue, view(a)).values, Floats{-2});
  const LogDeterminants<float> logged = slogdet(queue, view(a));
  EXPECT_EQ(logged.signs, Floats{-1});
  EXPECT_FLOAT_EQ(logged.logarithms.at(0), std::log(2.0F));
}

TEST_P(LuApi, ABatchHasItsLeastRcondAndASingularMatrixItsOwn) {
  Floats two{1, 0, 0, 1, 1, 1, 1, 1.5};
  const BatchReport report = inv(queue, column_major(two.data(), 2, 2, 2)).report;
  EXPECT_EQ(report.rcond, report.members[1].rcond);
  EXPECT_LT(report.rcond, 0.5);
  EXPECT_TRUE(
      throws<NumericalError>([&] { inv(queue, view(a), {.rcond = 0.5}); }, {"inv", "singular", "rcond", " at 0."}));
  for (const double rcond : {-1.0, 1.0, not_a_number})
    EXPECT_TRUE(throws<InvalidArgument>([&] { inv(queue, view(a), {.rcond = rcond}); }, {"inv", "rcond"}));
}

TEST_P(LuApi, TheQueueLevelWorksInPlaceInTheScratchThatItAsksFor) {
  force_tuning_down(queue);
  const Matrix<float> matrix(queue, view(a));
  const Vector<float> numbers(queue, 3);
  const std::span<float> each = numbers;
  const Buffer for_det(queue, gedet_scratch_size<float>(queue, 2));
  gedet<float>(queue, matrix, each.first(1), {.scratch = for_det}).wait();
  gelogdet<float>(queue, matrix, each.subspan(1, 1), each.last(1), {.scratch = for_det}).wait();
  EXPECT_EQ(numbers.to_host()[0], -2);
  EXPECT_EQ(numbers.to_host()[1], -1);

  const Matrix<float> x(queue, view(b));
  const Buffer for_solve(queue, gesv_scratch_size<float>(queue, 2, 1));
  gesv<float>(queue, matrix, x, x, {.scratch = for_solve}).wait();
  EXPECT_EQ(x.to_host(), (Floats{1, 2}));

  const Matrix<float> factors(queue, view(a));
  const Vector<Index> pivots(queue, 2);
  const Buffer for_factors(queue, getrf_scratch_size<float>(queue, 2, 2));
  getrf<float>(queue, factors, factors, pivots, {.scratch = for_factors}).wait();
  getrs<float>(queue, factors, pivots, x, x, {.scratch = for_solve}).wait();
  EXPECT_EQ(x.to_host(), (Floats{1, 0}));

  const Buffer for_inverse(queue, geinv_scratch_size<float>(queue, 2));
  geinv<float>(queue, matrix, matrix, {.scratch = for_inverse}).wait();
  EXPECT_EQ(matrix.to_host(), inverse);
}

VERLA_INSTANTIATE(LuApi, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
