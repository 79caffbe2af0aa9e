// The public functions of C++, which only pass their arguments on.
#include "cholesky/fixture.hpp"

namespace verla::testing {
namespace {

class CholeskyApi : public Fixture {
 protected:
  using Floats = std::vector<float>;

  Floats a{4, 2, 2, 10};
  Floats ones{1, 1, 1, 1};
  Floats b{8, 22};
  const Floats lower{2, 1, 0, 3};
  const Floats upper{2, 0, 1, 3};

  static MatrixView<float> view(Floats& x) { return column_major(x.data(), 2, std::ssize(x) / 2); }
};

TEST_P(CholeskyApi, TheValueLevelReturnsItsResults) {
  const auto [l, report] = cholesky(queue, view(a));
  EXPECT_EQ(l.to_host(), lower);
  EXPECT_EQ(report.status, Status::ok);
  EXPECT_EQ(check_cholesky(queue, view(a), l).status, Status::ok);
  EXPECT_EQ(check_cholesky(queue, view(ones), l).status, Status::check_failed);
  a[1] = NAN;
  const auto [u, unchecked] = cholesky(queue, view(a), {.triangle = Triangle::upper, .upper = true, .check = false});
  EXPECT_EQ(u.to_host(), upper);
  EXPECT_EQ(unchecked.status, Status::unchecked);
  EXPECT_EQ(cho_solve(queue, u, view(b), {.upper = true}).x.to_host(), (Floats{1, 2}));
  Floats singular{1, 2, 2, 4};
  const PivotedCholeskyFactor<float> pivoted = pivoted_cholesky(queue, view(singular));
  EXPECT_EQ(pivoted.factor.to_host(), (Floats{2, 1, 0, 0}));
  EXPECT_EQ(pivoted.pivots.to_host(), (Sizes{1, 0}));
  EXPECT_EQ(pivoted.ranks, Sizes{1});
}

TEST_P(CholeskyApi, TheQueueLevelWorksInPlaceInTheScratchThatItAsksFor) {
  force_tuning_down(queue);
  const Matrix<float> l(queue, view(a));
  const Matrix<float> x(queue, view(b));
  const Matrix<float> semidefinite(queue, view(a));
  const Vector<Index> pivots(queue, 2);
  const Vector<Index> ranks(queue, 1);
  const Buffer to_factor(queue, potrf_scratch_size<float>(queue, 2));
  const Buffer to_solve(queue, potrs_scratch_size<float>(queue, 2, 1));
  const Buffer to_pivot(queue, pstrf_scratch_size<float>(queue, 2));
  potrf<float>(queue, l, l, {.scratch = to_factor});
  potrs<float>(queue, l, x, x, {.scratch = to_solve}).wait();
  pstrf<float>(queue, semidefinite, semidefinite, pivots, ranks, {.scratch = to_pivot, .tolerance = 0.5}).wait();
  EXPECT_EQ(l.to_host(), lower);
  EXPECT_EQ(x.to_host(), (Floats{1, 2}));
  EXPECT_EQ(ranks.to_host(), Sizes{1});
}

TEST_P(CholeskyApi, FailuresAndMisuseAreThrownWithTheirCause) {
  const Matrix<float> singular(queue, view(ones));
  EXPECT_TRUE(throws<NumericalError>([&] { cholesky(queue, view(ones)); },
                                     {"cholesky", "not_positive_definite", "at pivot 1"}));
  EXPECT_TRUE(throws<NumericalError>([&] { potrf<float>(queue, singular, singular).wait(); }, {"potrf", "at pivot 1"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { cholesky(queue, view(b)); }, {"cholesky", "square"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { cho_solve(queue, view(a), view(b).transposed()); }, {"cho_solve", "b "}));
  for (const double tolerance : {-1.0, 1.0, not_a_number})
    EXPECT_TRUE(
        throws<InvalidArgument>([&] { pivoted_cholesky(queue, view(a), {.tolerance = tolerance}); }, {"tolerance"}));
}

VERLA_INSTANTIATE(CholeskyApi, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
