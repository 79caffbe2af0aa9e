// The public functions of C++ and of C.
#include "c/call.hpp"
#include "cholesky/fixture.hpp"
#include "cholesky/scales.hpp"
#include "routine/staged.hpp"

namespace verla::testing {
namespace {

class PencilApi : public Fixture {
 protected:
  using Doubles = std::vector<double>;

  Doubles a{8, 0, 0, 3, 4, 0, 0, 5};
  Doubles b{4, 0, 0, 1};
  const MatrixView<double> batch = column_major(a.data(), 2, 2, 2);
  const MatrixView<double> metric = column_major(b.data(), 2, 2);
};

TEST_P(PencilApi, ASharedBIsCopiedOnceAndStaysShared) {
  const AnyView twice(MatrixView<double>{b.data(), 2, 2, 1, 2, 2, 0});
  const detail::Staged staged(queue, twice, detail::Staged::Contents::read, true);
  EXPECT_EQ(staged.layout.batch_stride, 0);
  EXPECT_EQ(Matrix<double>(queue, staged.as<const double>()).to_host(), (Doubles{4, 0, 0, 1, 4, 0, 0, 1}));
}

TEST_P(PencilApi, TheValueLevelTakesTypesSubsetsAndARealB) {
  const auto [w, v, ranks, report] = eigh(queue, batch, metric);
  EXPECT_EQ(w.to_host(), (Doubles{2, 3, 1, 5}));
  EXPECT_EQ(std::abs(v.to_host()[0]), 0.5);
  EXPECT_EQ(ranks, (Sizes{2, 2}));
  EXPECT_EQ(report.rcond, 1);
  EXPECT_EQ(
      eigvalsh(queue, batch, metric, {.type = Pencil::a_times_b, .subset = IndexRange{1, 1}}).eigenvalues.to_host(),
      (Doubles{32, 16}));
  EXPECT_EQ(eigh(queue, batch.member(0), metric, {.subset = ValueInterval{2.5, 9}}).eigenvectors.cols, 1);
  EXPECT_EQ(eigvalsh(queue, batch, metric, {.rtol = 0.5}).ranks, (Sizes{1, 1}));
  const auto l = cholesky(queue, metric).factor;
  EXPECT_EQ(eigvalsh(queue, batch, metric, {.factor = l}).eigenvalues.to_host(), w.to_host());
  const std::vector<Number> z(a.begin(), a.end());
  EXPECT_EQ(eigvalsh(queue, column_major(z.data(), 2, 2, 2), metric).eigenvalues.to_host(), w.to_host());
  EXPECT_EQ(eigh(queue, batch, {}).eigenvalues.to_host(), (Doubles{3, 8, 4, 5}));
}

TEST_P(PencilApi, ABThatTheBatchSharesIsFactoredOnceInTheScratchThatIsAskedFor) {
  force_tuning_down(queue);
  tuning_of(queue).piece_bytes = 1;
  const Matrix<double> on_a(queue, batch);
  const Matrix<double> on_b(queue, metric);
  const Vector<double> w(queue, 1, 2);
  const Buffer scratch(queue, hegvd_scratch_size<double>(queue, 2, 2));
  for (const bool careful : {false, true}) {
    std::atomic<int> loads = 0;
    queue.state().stream().admits = [&](std::type_index job) {
      loads += job == typeid(detail::Transcribe<double, detail::ScaledLowerTriangle<double>>) ? 1 : 0;
      return true;
    };
    hegvd<double>(queue, on_a, on_b, w, {}, {.scratch = scratch, .first = 1, .careful = careful}).wait();
    queue.state().stream().admits = {};
    EXPECT_EQ(loads, 1);
    EXPECT_EQ(w.to_host(), (Doubles{3, 5}));
  }
}

TEST_P(PencilApi, FailuresAndMisuseAreThrownWithTheirCause) {
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(queue, batch, metric.columns(0, 1)); }, {"eigh", "b to be"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(queue, batch, metric, {.rtol = not_a_number}); }, {"rtol"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { eigh(queue, batch, metric, {.subset = ValueInterval{0, 1}}); }, {"single"}));
  b[3] = -1;
  EXPECT_TRUE(throws<NumericalError>([&] { eigh(queue, batch, metric); }, {"not_positive_definite", "at pivot 1"}));
}

TEST_P(PencilApi, InCTheVectorsMayLieOverA) {
  verla_queue handle{queue, "under test"};
  Doubles w(2);
  const verla_view matrix = verla_column_major(a.data(), VERLA_FLOAT64, 2, 2);
  const verla_view second = verla_column_major(b.data(), VERLA_FLOAT64, 2, 2);
  const verla_view values = verla_column_major(w.data(), VERLA_FLOAT64, 2, 1);
  Index index = 7;
  Index rank = 7;
  const double rtol = 0.5;
  verla_generalized_options options{};
  options.size = sizeof options;
  options.indices = &index;
  options.rtol = &rtol;
  options.ranks = &rank;
  ASSERT_EQ(verla_eigh_generalized(&handle, &matrix, &second, &values, nullptr, &options), VERLA_SUCCESS)
      << verla_message();
  EXPECT_EQ(w, (Doubles{2, infinity}));
  EXPECT_EQ(rank, 1);
  ASSERT_EQ(verla_eigh_generalized(&handle, &matrix, &second, &values, &matrix, nullptr), VERLA_SUCCESS)
      << verla_message();
  EXPECT_EQ(w, (Doubles{2, 3}));
  EXPECT_EQ(std::abs(a[0]), 0.5);
  b[3] = 0;
  options.rtol = nullptr;
  options.ranks = nullptr;
  EXPECT_EQ(verla_eigh_generalized(&handle, &matrix, &second, &values, nullptr, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(index, 1);
}

VERLA_INSTANTIATE(PencilApi, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
