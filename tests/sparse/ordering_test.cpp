// Sparse calls wait for a slow event of another queue, and their results are complete when their own events are.

#include "sparse/harness.hpp"
#include "support/events.hpp"

namespace verla::testing::sparsity {
namespace {

/// One queue writes the values late, a second computes and a third reads, so that only events order them.
class SparseOrdering : public SparseFixture {
 protected:
  using Floats = std::vector<float>;
  using Launch = std::function<Event(const sparse::Matrix&, MatrixView<float>, const sparse::CallOptions&)>;

  template <class T>
  [[nodiscard]] Vector<T> on_device(const std::vector<T>& numbers) const {
    return {queue, contiguous(numbers.data(), std::ssize(numbers))};
  }

  /// What `launch` makes of the matrix [1 2; 0 4].
  [[nodiscard]] Floats after_late_values(Index result_cols, const Launch& launch) const {
    const auto offsets = on_device<Index>({0, 2, 3});
    const auto columns = on_device<Index>({0, 1, 1});
    const auto source = on_device<float>({1, 2, 4});
    const auto values = on_device(Floats(3, NAN));
    const auto result = on_device(Floats(2 * result_cols, NAN));
    const auto a = sparse::Matrix::borrow(queue, sparse::csr(2, 2, offsets, columns, values));
    const Event slow = slow_event(host);
    const Event written = writer.copy<float>(source, values, {{slow}});
    const Event computed = launch(a, column_major(result.data, 2, result_cols), {.after = {written}});
    poll(computed);
    return result.to_host();
  }

  const Queue host{Device::cpu()};
  const Queue writer = open_queue(GetParam().backend);
  const Queue worker = open_queue(GetParam().backend);
};

TEST_P(SparseOrdering, OfReduce) {
  for (const int axis : {0, 1}) {
    const Floats sums = after_late_values(1, [&](const auto& a, auto result, const auto& options) {
      return sparse::reduce(worker, a, {.axis = axis}, result, options);
    });
    EXPECT_EQ(sums, (axis == 0 ? Floats{1, 6} : Floats{3, 4}));
  }
}

TEST_P(SparseOrdering, OfMultiply) {
  const auto x = on_device<float>({1, 10});
  for (const Transposition op : {Transposition::none, Transposition::transpose}) {
    const Floats y = after_late_values(1, [&](const auto& a, auto result, const auto& options) {
      return sparse::multiply(worker, a, op, x, result, options);
    });
    EXPECT_EQ(y, (op == Transposition::none ? Floats{21, 40} : Floats{1, 42}));
  }
}

TEST_P(SparseOrdering, OfToDense) {
  const Floats dense = after_late_values(
      2, [&](const auto& a, auto result, const auto& options) { return sparse::to_dense(worker, a, result, options); });
  EXPECT_EQ(dense, (Floats{1, 0, 2, 4}));
}

VERLA_INSTANTIATE(SparseOrdering, places({Type::float32}));

}  // namespace
}  // namespace verla::testing::sparsity
