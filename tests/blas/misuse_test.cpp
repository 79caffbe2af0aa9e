// A call of a BLAS routine that cannot be right throws at once.
#include "blas/routines.hpp"

namespace verla::testing {
namespace {

class BlasMisuse : public BlasFixture {
 protected:
  void TearDown() override { EXPECT_TRUE(is_right(integer_call(Routine::rot, Type::float64, 5))); }

  static Verdict refuses(const std::function<void()>& call, std::initializer_list<std::string_view> words) {
    return throws<InvalidArgument>(call, words);
  }

  const Vector<double> x{queue, 8, 3};
  const Vector<double> y{queue, 8, 3};
  const Vector<double> sums{queue, 3};
  const Matrix<double> a{queue, 4, 4};
  const Matrix<double> b{queue, 4, 6};
  const Matrix<double> c{queue, 4, 6};
};

TEST_P(BlasMisuse, VectorsOfAnotherShape) {
  const VectorView<double> shorter = y.slice(0, 7);
  EXPECT_TRUE(refuses([&] { rot(queue, x, shorter, 1, 0); }, {"rot: expected y", "8×1", "7×1"}));
  EXPECT_TRUE(refuses([&] { reflect(queue, x, y.members(0, 2), 1, 0); }, {"reflect: expected y", "3 of", "2 of"}));
  EXPECT_TRUE(refuses([&] { axpy(queue, 1, x, shorter); }, {"axpy: expected y", "7×1"}));
  EXPECT_TRUE(refuses([&] { copy(queue, x, shorter); }, {"copy: expected y", "7×1"}));
  EXPECT_TRUE(refuses([&] { swap(queue, x, shorter); }, {"swap: expected y", "7×1"}));
  EXPECT_TRUE(refuses([&] { dot(queue, x, shorter, sums); }, {"dot: expected y", "7×1"}));
  EXPECT_TRUE(refuses([&] { dotc(queue, x, y, sums.slice(0, 2)); }, {"dotc: expected result", "3×1", "2×1"}));
  EXPECT_TRUE(refuses([&] { rotg(queue, x, x, shorter, y, x); }, {"rotg: expected c", "7×1"}));
}

TEST_P(BlasMisuse, NullMemoryAndNegativeSizes) {
  EXPECT_TRUE(refuses([&] { scal(queue, 2, x.slice(0, -1)); }, {"scal: expected x", "negative"}));
  EXPECT_TRUE(refuses([&] { asum(queue, contiguous<double>(nullptr, 8, 3), sums); }, {"asum: expected x", "null"}));
  EXPECT_TRUE(refuses([&] { iamax(queue, x, contiguous<Index>(nullptr, 3)); }, {"iamax: expected result", "null"}));
}

TEST_P(BlasMisuse, OutputsThatOverlap) {
  EXPECT_TRUE(refuses([&] { rot(queue, x, x, 1, 0); }, {"rot: expected y", "overlap"}));
  EXPECT_TRUE(refuses([&] { axpy(queue, 1, x.slice(0, 7), x.slice(1, 7)); }, {"axpy: expected y", "overlap"}));
  EXPECT_TRUE(refuses([&] { scal<double>(queue, 2, {x.data, 8, 0}); }, {"scal: expected x", "overlap"}));
  EXPECT_TRUE(refuses([&] { nrm2(queue, x, contiguous(x.data, 3)); }, {"nrm2: expected result", "overlap"}));
  EXPECT_TRUE(refuses([&] { rotg(queue, x, x, y, y, x); }, {"rotg: expected s", "overlap"}));
  EXPECT_TRUE(refuses([&] { gemm(queue, 1, a, b, 0, b); }, {"gemm: expected c", "overlap"}));
  EXPECT_TRUE(refuses([&] { trsm(queue, Triangle::lower, 1, a, a); }, {"trsm: expected b", "overlap"}));
}

TEST_P(BlasMisuse, MatricesThatDoNotFit) {
  EXPECT_TRUE(refuses([&] { gemm(queue, 1, a, b, 0, c, {.b = Form::adjoint}); }, {"gemm: expected b", "4×4", "4×6"}));
  EXPECT_TRUE(refuses([&] { gemm(queue, 1, a, b, 0, c.columns(0, 5)); }, {"gemm: expected c", "4×6", "4×5"}));
  EXPECT_TRUE(refuses([&] { trsm(queue, Triangle::upper, 1, b, c); }, {"trsm: expected a", "square", "4×6"}));
  EXPECT_TRUE(refuses([&] { trsm(queue, Triangle::upper, 1, a, b, {.side = Side::right}); },
                      {"trsm: expected b", "4×4", "4×6"}));
  EXPECT_TRUE(refuses([&] { trsm(queue, Triangle::both, 1, a, b); }, {"trsm: ", "lower or the upper", "both"}));
}

VERLA_INSTANTIATE(BlasMisuse, targets({Dtype::float64}));

class GpuBlasMisuse : public BlasMisuse {};

TEST_P(GpuBlasMisuse, AResultInHostMemory) {
  std::array<double, 3> on_host{};
  EXPECT_TRUE(refuses([&] { nrm2(queue, x, contiguous(on_host.data(), 3)); }, {"nrm2: expected result", "reach"}));
}

VERLA_INSTANTIATE(GpuBlasMisuse, targets({Dtype::float64}, {Backend::emulator, Backend::cuda, Backend::sycl}));

}  // namespace
}  // namespace verla::testing
