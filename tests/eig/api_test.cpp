// The public functions of verla/eig.hpp.
#include "eig/fixture.hpp"

namespace verla::testing {
namespace {

class EigApi : public EigFixture {
 protected:
  std::vector<double> entries{1, 2, 1, -2, 1, 1, 0, 0, 5};  // the values are 1 ± 2i and 5
  MatrixView<const double> a = column_major<const double>(entries.data(), 3, 3);
  Dense dense = dense_of(entries, 3, 3, 1);
};

TEST_P(EigApi, TheValueLevelGivesFormsAndVectors) {
  const auto reduced = hessenberg(queue, a);
  EXPECT_LT(hessenberg_error(dense, dense_of(reduced.h), dense_of(reduced.q), dtype), eig_limit);
  const auto form = schur(queue, a);
  EXPECT_LT(schur_error(dense, dense_of(form.t), dense_of(form.q), dense_of(form.values), dtype), eig_limit);

  const auto plain = eig(queue, a);
  EXPECT_LT(eigenvectors_error(dense, dense_of(plain.values), dense_of(plain.vectors), dtype), eig_limit);
  EXPECT_TRUE(plain.left_vectors.empty() && plain.conditions.empty());
  const auto whole = eig(queue, a, {.left = true, .conditions = true});
  EXPECT_LT(left_eigenvectors_error(dense, dense_of(whole.values), dense_of(whole.left_vectors), dtype), eig_limit);
  EXPECT_EQ(eig(queue, a, {.conditions = true}).conditions.to_host(), whole.conditions.to_host());
  EXPECT_EQ(eigvals(queue, a).values.to_host(), plain.values.to_host());
}

TEST_P(EigApi, TheQueueLevelWorksInItsStatedScratch) {
  const Matrix<double> input(queue, a);
  const Matrix<double> t(queue, 3, 3);
  const Matrix<double> q(queue, 3, 3);
  const Vector<Number> values(queue, 3);
  const Buffer scratch(queue, std::max({gehrd_scratch_size<double>(queue, 3), gees_scratch_size<double>(queue, 3),
                                        geev_scratch_size<double>(queue, 3)}));
  gehrd<double>(queue, input, t, q, {.scratch = scratch}).wait();
  EXPECT_LT(hessenberg_error(dense, dense_of(t), dense_of(q), dtype), eig_limit);
  geev<double>(queue, input, values, {}, {.scratch = scratch}).wait();
  EXPECT_EQ(values.to_host(), eigvals(queue, a).values.to_host());

  gees<double>(queue, input, t, q, values, {.scratch = scratch}).wait();
  ASSERT_EQ(values.to_host()[0], 5.0);
  const std::vector<Index> last{0, 0, 1};
  const Vector<Index> selected(queue, contiguous(last.data(), 3));
  const Matrix<double> sorted(queue, 3, 3);
  trsen<double>(queue, t, selected, sorted, q, values, {.scratch = scratch}).wait();
  EXPECT_LT(std::abs(values.to_host()[0] - Number(1, 2)), 1e-14);
  EXPECT_LT(schur_error(dense_of(t), dense_of(sorted), dense_of(q), dense_of(values), dtype), eig_limit);
}

TEST_P(EigApi, WhatHasNoAnswerIsNamed) {
  const std::vector<double> jordan{1, 0, 1, 1};
  EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = eig(queue, column_major(jordan.data(), 2, 2)); },
                                     {"eig", "defective", "Schur"}));
  EXPECT_EQ(eig(queue, column_major(jordan.data(), 2, 2), {.allow_defective = true}).report.status, Status::ok);
  EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = schur(queue, a.columns(0, 2)); }, {"schur", "square"}));
  const Matrix<double> input(queue, a);
  const Vector<Number> values(queue, 3);
  const Matrix<Number> too_few(queue, 3, 2);
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { geev<double>(queue, input, values, too_few); }, {"geev", "vectors", "all 3"}));
}

VERLA_INSTANTIATE(EigApi, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
