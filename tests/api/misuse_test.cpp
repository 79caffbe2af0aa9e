// A call that cannot be right throws at once, and says which routine, what it expected and what it got.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Misuse : public Fixture {
 protected:
  void TearDown() override { EXPECT_TRUE(solves(generator.random(5))) << "the queue is no longer usable"; }

  [[nodiscard]] Verdict refuses(MatrixView<double> input, VectorView<double> values, MatrixView<double> vectors,
                                std::initializer_list<std::string_view> words, const HeevdOptions& options = {}) const {
    return throws<InvalidArgument>([&] { heevd<double>(queue, input, values, vectors, options); }, words);
  }

  const Matrix<double> a{queue, 40, 40, 3};
  const Vector<double> w{queue, 40, 3};
  const Matrix<double> v{queue, 40, 40, 3};
};

TEST_P(Misuse, AMatrixThatIsNotSquare) {
  const MatrixView<double> tall = a.columns(0, 39);
  EXPECT_TRUE(refuses(tall, w, v, {"heevd: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd_values(queue, tall, w); }, {"heevd_values: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(queue, tall); }, {"eigh: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { eigvalsh(queue, tall); }, {"eigvalsh: ", "square", "40×39"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { check_eigh(queue, tall, w, v); }, {"check_eigh: ", "square", "40×39"}));
}

TEST_P(Misuse, OutputsOfAnotherShape) {
  EXPECT_TRUE(refuses(a, w.slice(0, 39), v, {"heevd: expected w", "40×1", "39×1"}));
  EXPECT_TRUE(refuses(a, w.members(0, 2), v, {"expected w", "3 of", "2 of"}));
  EXPECT_TRUE(refuses(a, w, v.block(0, 0, 38, 40), {"expected v", "40×40", "38×40"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { check_eigh(queue, a, w, v.members(0, 2)); }, {"expected v", "2 of"}));
}

TEST_P(Misuse, NullMemoryAndNegativeSizes) {
  EXPECT_TRUE(refuses(column_major<double>(nullptr, 40, 40, 3), w, v, {"expected a", "null"}));
  EXPECT_TRUE(refuses(a, w, column_major<double>(nullptr, 40, 40, 3), {"expected v", "null"}));
  EXPECT_TRUE(refuses(a.members(0, -1), w.members(0, -1), v.members(0, -1), {"negative", "-1"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd_scratch_size<double>(queue, -4); }, {"negative", "-4"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { const Matrix<double> unmade(queue, 3, -2); }, {"negative", "-2"}));
}

TEST_P(Misuse, StridesThatOverflow) {
  MatrixView<double> far = a;
  far.col_stride = Index{1} << 61;
  EXPECT_TRUE(refuses(far, w, v, {"expected a", std::to_string(far.col_stride)}));
}

TEST_P(Misuse, ArgumentsThatOverlap) {
  EXPECT_TRUE(refuses(a, a.column(0), v, {"expected w", "overlap"}));
  EXPECT_TRUE(refuses(a, v.column(39), v, {"expected v", "overlap"}));
  EXPECT_TRUE(refuses(a, w, a.transposed(), {"expected v", "overlap"}));
  EXPECT_TRUE(refuses(a.members(0, 2), w.members(0, 2), a.members(1, 2), {"expected v", "overlap"}));
  const std::span<Report> inside{reinterpret_cast<Report*>(v.data), 3};
  EXPECT_TRUE(refuses(a, w, v, {"expected reports", "overlap"}, {.reports = inside}));
}

TEST_P(Misuse, AnOutputThatOverlapsItself) {
  MatrixView<double> folded = v;
  folded.col_stride = 39;
  EXPECT_TRUE(refuses(a, w, folded, {"expected v", "overlap", "39"}));
  EXPECT_TRUE(refuses(a, {w.data, 40, 1, 3, 0}, v, {"expected w", "overlap"}));
}

TEST_P(Misuse, MisalignedMemory) {
  MatrixView<double> odd = a.members(0, 1);
  odd.data = reinterpret_cast<double*>(reinterpret_cast<std::byte*>(a.data) + 4);
  EXPECT_TRUE(refuses(odd, w.member(0), v.member(0), {"expected a", "aligned"}));
}

TEST_P(Misuse, TooFewReportsOrTooLittleScratch) {
  const Vector<Report> reports(queue, 2);
  EXPECT_TRUE(refuses(a, w, v, {"reports for 3", "got 2"}, {.reports = reports}));
  const Index needed = heevd_scratch_size<double>(queue, 40, 3);
  const Buffer scratch(queue, needed - 1);
  EXPECT_TRUE(refuses(a, w, v, {"scratch", std::to_string(needed), std::to_string(needed - 1)}, {.scratch = scratch}));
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

TEST_P(GpuMisuse, MemoryThatTheDeviceCannotReach) {
  std::vector<double> host(std::size_t{40} * 40 * 3);
  EXPECT_TRUE(refuses(column_major(host.data(), 40, 40, 3), w, v, {"heevd: expected a", "reach"}));
  if (backend == Backend::emulator) return;
  EXPECT_TRUE(throws<InvalidArgument>([&] { heevd<double>(Queue(Device::cpu()), a, w, v); }, {"cpu", "reach"}));
}

VERLA_INSTANTIATE(GpuMisuse, targets({Dtype::float64}, {Backend::emulator, Backend::cuda, Backend::sycl}));

}  // namespace
}  // namespace verla::testing
