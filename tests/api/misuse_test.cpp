// The misuse of arrays, copies and the eigensolver that no declaration implies. The contract suite has the rest.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Misuse : public Fixture {
 protected:
  void TearDown() override { EXPECT_TRUE(solves(generator.random(5))) << "the queue is no longer usable"; }

  [[nodiscard]] Verdict refuses(MatrixView<double> input, VectorView<double> values, MatrixView<double> vectors,
                                std::initializer_list<std::string_view> words) const {
    return throws<InvalidArgument>([&] { heevd<double>(queue, input, values, vectors); }, words);
  }

  const Matrix<double> a{queue, 40, 40, 3};
  const Vector<double> w{queue, 40, 3};
  const Matrix<double> v{queue, 40, 40, 3};
};

TEST_P(Misuse, AMatrixThatIsNotSquare) {
  const MatrixView<double> tall = a.columns(0, 39);
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd_values(queue, tall, w); }, {"heevd_values: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(queue, tall); }, {"eigh: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigvalsh(queue, tall); }, {"eigvalsh: ", "square", "40×39"}));
}

TEST_P(Misuse, TooFewEigenvalues) { EXPECT_TRUE(refuses(a, w.slice(0, 39), v, {"heevd: expected w", "40×1", "39×1"})); }

TEST_P(Misuse, NegativeSizes) {
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd_scratch_size<double>(queue, -4); }, {"negative", "-4"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { const Matrix<double> unmade(queue, 3, -2); }, {"negative", "-2"}));
}

TEST_P(Misuse, VectorsThatAreNotQuiteInPlace) {
  EXPECT_TRUE(refuses(a, w, a.transposed(), {"expected v", "overlap"}));
  EXPECT_TRUE(refuses(a.members(0, 2), w.members(0, 2), a.members(1, 2), {"expected v", "overlap"}));
}

TEST_P(Misuse, ACopyBetweenShapesOrOntoItself) {
  EXPECT_TRUE(throws<InvalidArgument>([&] { queue.copy<double>(a, v.columns(0, 7)); }, {"copy: ", "40×40", "40×7"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { queue.copy<double>(a, a.transposed()); }, {"copy: ", "overlap"}));
}

TEST_P(Misuse, AnAllocationThatCannotSucceedLeavesTheQueueUsable) {
  EXPECT_TRUE(throws<OutOfMemory>([&] { const Buffer unmade(queue, Index{1} << 50); }, {"memory"}));
  EXPECT_TRUE(throws<OutOfMemory>([&] { const Matrix<double> unmade(queue, Index{1} << 40, Index{1} << 40); }));
  // One number, repeated by strides of zero, stands for a matrix of 800 TB.
  const MatrixView<double> vast{a.data, 10'000'000, 10'000'000, 0, 0};
  EXPECT_TRUE(throws<OutOfMemory>([&] { eigvalsh(queue, vast); }));
  EXPECT_NO_THROW(queue.wait());
}

VERLA_INSTANTIATE(Misuse, targets({Dtype::float64}));

class GpuMisuse : public Misuse {};

TEST_P(GpuMisuse, MemoryThatTheCpuCannotReach) {
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd<double>(Queue(Device::cpu()), a, w, v); }, {"cpu", "reach"}));
}

VERLA_INSTANTIATE(GpuMisuse, targets({Dtype::float64}, {Backend::cuda, Backend::sycl}));

}  // namespace
}  // namespace verla::testing
