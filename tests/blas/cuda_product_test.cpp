// float32 products that are large enough for the split product, on a GPU that has it.
#include <cmath>
#include <limits>

#include "blas/routines.hpp"
#include "support/cuda_stream.hpp"

namespace verla::testing {
namespace {

#ifdef VERLA_SPLIT_PRODUCT
constexpr bool has_split_product = true;
#else
constexpr bool has_split_product = false;
#endif

constexpr double float_rounding = 0x1p-24;
constexpr double largest_float = std::numeric_limits<float>::max();
constexpr double float_infinity = std::numeric_limits<double>::infinity();

/// How the three operands lie in memory.
struct Placing {
  std::array<bool, 3> by_rows{};
  bool aligned = true;  ///< Otherwise the origin and the strides are odd.
};

Dense entrywise(Dense a, const std::function<double(Index row, Index col, double entry)>& change) {
  for (Index at = 0; at < std::ssize(a.entries); ++at)
    a.entries[at] = static_cast<float>(change(at % a.rows, at / a.rows % a.cols, a.entries[at].real()));
  return a;
}

/// The terms added one after another in R. In float that is what sgemm does.
template <class R>
Dense chained_product(const Dense& a, const Dense& b) {
  Dense c(a.rows, b.cols, a.count);
#pragma omp parallel for
  for (Index column = 0; column < c.cols * c.count; ++column) {
    std::vector<R> sums(c.rows);
    for (Index k = 0; k < a.cols; ++k) {
      const auto factor = static_cast<R>(b.entries[column * b.rows + k].real());
      for (Index i = 0; i < c.rows; ++i)
        sums[i] = std::fma(static_cast<R>(a(i, k, column / c.cols).real()), factor, sums[i]);
    }
    std::ranges::copy(sums, c.entries.begin() + column * c.rows);
  }
  return c;
}

/// The root mean square of the errors, each as a share of its own entry of `scale`, in roundings.
double typical_error(const Dense& got, const Dense& exact, const Dense& scale) {
  double sum = 0;
  for (std::size_t at = 0; at < got.entries.size(); ++at)
    sum += std::norm((got.entries[at] - exact.entries[at]) / scale.entries[at].real());
  return std::sqrt(sum / static_cast<double>(got.entries.size())) / float_rounding;
}

class CudaProduct : public WithCudaStream<BlasFixture> {
 protected:
  /// A batch has so many copies of one matrix. They keep half of a Hopper busy, which is enough.
  static constexpr Index copies = 66;

  [[nodiscard]] GuardedArray placed(const Dense& x, bool by_rows, bool aligned) const {
    const Index leading = ((by_rows ? x.cols : x.rows) + 7) / 4 * 4 + (aligned ? 0 : 1);
    const Index member = leading * (by_rows ? x.rows : x.cols);
    return {wrapped, Type::float32, x, {by_rows ? leading : 1, by_rows ? 1 : leading, member}, aligned ? 0 : 1};
  }

  [[nodiscard]] Dense batch_product(float alpha, const Dense& a, const Dense& b, float beta, const Dense& c,
                                    const Placing& placing) const {
    const std::array arrays{placed(a, placing.by_rows[0], placing.aligned),
                            placed(b, placing.by_rows[1], placing.aligned),
                            placed(c, placing.by_rows[2], placing.aligned)};
    const auto repeated = [&](MatrixView<float> x) {
      if (x.count == 1) x.batch_stride = 0;
      x.count = c.count;
      return x;
    };
    gemm<float>(wrapped, alpha, repeated(arrays[0].view<float>()), repeated(arrays[1].view<float>()), beta,
                arrays[2].view<float>());
    return arrays[2].read();
  }

  /// a·b over a c of NaN. Every copy must have the same bits.
  [[nodiscard]] Dense product(const Dense& a, const Dense& b, const Placing& placing = {}) const {
    const Dense all = batch_product(1, a, b, 0, Dense(a.rows, b.cols, copies, not_a_number), placing);
    Dense first = all.member(0);
    for (Index m = 1; m < copies; ++m) EXPECT_TRUE(identical(all.member(m), first)) << "copy " << m;
    return first;
  }

  /// The typical error over that of a chain of multiply-adds.
  [[nodiscard]] double error_ratio(const Dense& a, const Dense& b) const {
    const auto sizes = [](const Dense& x) { return entrywise(x, [](Index, Index, double y) { return std::abs(y); }); };
    const Dense exact = chained_product<double>(a, b);
    const Dense scale = chained_product<double>(sizes(a), sizes(b));
    return typical_error(product(a, b), exact, scale) / typical_error(chained_product<float>(a, b), exact, scale);
  }

  /// cuBLAS may add in another order than the chain's, so it is allowed twice the error.
  [[nodiscard]] Verdict is_as_accurate_as_a_chain(const Dense& a, const Dense& b) const {
    const double ratio = error_ratio(a, b);
    return Verdict(ratio <= (splits() ? 1 : 2)) << ratio << " times the chain's error at depth " << a.cols;
  }

  [[nodiscard]] bool splits() const {
    cudaDeviceProp gpu{};
    cuda_call(cudaGetDeviceProperties(&gpu, wrapped.device().index));
    return has_split_product && gpu.major == 9 && gpu.minor == 0;
  }

  /// Gaussian entries times 2^power(row, col).
  Dense scaled_gaussians(Index rows, Index cols, const std::function<Index(Index, Index)>& power) {
    return entrywise(gaussians(Type::float32, rows, cols),
                     [&](Index i, Index j, double x) { return std::ldexp(x, static_cast<int>(power(i, j))); });
  }
};

TEST_P(CudaProduct, IsAsAccurateAsAChainOfMultiplyAdds) {
  const std::vector<std::function<double(Index, Index, double)>> kinds{
      [](Index, Index, double x) { return x; }, [](Index, Index, double x) { return std::abs(x); },
      [](Index i, Index, double) { return 0.1 * static_cast<double>(i + 1); },
      [&](Index, Index, double x) { return std::ldexp(x, -static_cast<int>(engine() % 20)); }};
  for (const Index depth : effort<Sizes>({128, 1000, 8192}, {}, {128})) {
    for (const auto& kind : kinds) {
      const Dense a = entrywise(gaussians(Type::float32, 128, depth), kind);
      const Dense b = in_form(entrywise(gaussians(Type::float32, 128, depth), kind), Form::transposed);
      EXPECT_TRUE(is_as_accurate_as_a_chain(a, b)) << ", kind " << &kind - kinds.data();
    }
  }
}

TEST_P(CudaProduct, HopperTakesTheSplitProductWhoseLongSumsErrLess) {
  const Dense a = gaussians(Type::float32, 128, 1024);
  const Dense b = gaussians(Type::float32, 1024, 128);
  EXPECT_LE(error_ratio(a, b), splits() ? 1.0 / 3 : 2);
}

TEST_P(CudaProduct, RowsAndColumnsOfAnySizeKeepTheirDigits) {
  const auto level = [](Index power) { return [power](Index, Index) { return power; }; };
  const Index n = 128;
  const Index depth = 256;
  EXPECT_TRUE(is_as_accurate_as_a_chain(scaled_gaussians(n, depth, [](Index i, Index) { return i - 70; }),
                                        scaled_gaussians(depth, n, [](Index, Index j) { return -j / 4; })));
  EXPECT_TRUE(is_as_accurate_as_a_chain(scaled_gaussians(n, depth, [](Index, Index k) { return k * 3 / 4 - 96; }),
                                        scaled_gaussians(depth, n, [](Index k, Index) { return 96 - k * 3 / 4; })));
  for (const auto& [left, right] : {std::pair{-135, 60}, {60, -135}, {-68, -68}, {124, -40}, {-40, 124}, {58, 58}}) {
    EXPECT_TRUE(
        is_as_accurate_as_a_chain(scaled_gaussians(n, depth, level(left)), scaled_gaussians(depth, n, level(right))))
        << ", powers " << left << " and " << right;
  }
}

TEST_P(CudaProduct, TheIdentityChangesNoBit) {
  const Index n = 128;
  for (const Index powers : {220, 274}) {  // from subnormal entries to large ones, and to nearly the largest
    const Dense a = scaled_gaussians(n, n, [&](Index, Index) { return static_cast<Index>(engine() % powers) - 149; });
    EXPECT_TRUE(agree(product(a, identity(n)), a));
    EXPECT_TRUE(agree(product(identity(n), a), a));
  }
}

TEST_P(CudaProduct, IntegersAreExactInEveryLayoutAndAtEveryEdge) {
  const auto wide = [&](Index rows, Index cols, Index count) {  // too long for one bfloat16
    return entrywise(Dense(rows, cols, count),
                     [&](Index, Index, double) { return static_cast<double>(engine() % 601) - 300; });
  };
  const std::vector<std::array<Index, 4>> shapes{{250, 237, 131, 33}, {124, 120, 160, 131}, {1665, 1140, 129, 1}};
  for (const auto& [rows, cols, depth, count] : effort<decltype(shapes)>(shapes, {}, {shapes[0]})) {
    const Dense a = wide(rows, depth, count);
    const Dense b = wide(depth, cols, count);
    const Dense c = wide(rows, cols, count);
    const Dense expected = chained_product<double>(a, b) * -2 + c * 3;
    for (unsigned bits = 0; bits < 16; ++bits) {
      const Placing placing{{(bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0}, bits < 8};
      EXPECT_TRUE(agree(batch_product(-2, a, b, 3, c, placing), expected)) << rows << " rows, placing " << bits;
    }
  }
}

TEST_P(CudaProduct, AGroupGoesFromTileToTile) {
  const Dense a = integers(125, 128, 520);
  const Dense b = integers(128, 124);
  const Dense c(a.rows, b.cols, a.count, not_a_number);
  const Dense expected = chained_product<double>(a, stack(std::vector(a.count, b)));
  for (const bool aligned : {true, false})
    EXPECT_TRUE(agree(batch_product(1, a, b, 0, c, {.aligned = aligned}), expected));
}

TEST_P(CudaProduct, WhatIsNotFiniteSpreadsAsInAChain) {
  for (const double special : {float_infinity, -float_infinity, std::nan(""), largest_float}) {
    for (const bool other_way : {false, true}) {
      Dense a = integers(250, 131);
      Dense b = integers(131, 125);
      a(0, 3) = a(249, 130) = b(64, 124) = special;
      if (special == largest_float) a(0, 64) = a(249, 64) = b(3, 124) = b(130, 124) = 0;  // no sum has two of them
      const Dense got = product(a, b, {{other_way, other_way, false}, !other_way});
      const Dense expected = chained_product<float>(a, b);
      const auto alike = [](Number x, Number y) { return x == y || (std::isnan(x.real()) && std::isnan(y.real())); };
      EXPECT_TRUE(std::ranges::equal(got.entries, expected.entries, alike)) << special;
    }
  }
}

TEST_P(CudaProduct, AGraphGivesTheSameBits) {
  const Index n = 1280;
  const GuardedArray a(wrapped, dtype, gaussians(Type::float32, n, 256));
  const GuardedArray direct(wrapped, dtype, Dense(n, n));
  const GuardedArray replayed(wrapped, dtype, Dense(n, n));
  const auto square = [&](const GuardedArray& c) {
    gemm<float>(wrapped, 1, a.view<float>(), a.view<float>().transposed(), 0, c.view<float>());
  };
  const auto graph = capture([&] { square(replayed); });
  cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
  square(direct);
  EXPECT_GT(direct.read()(n - 1, n - 1).real(), 0);
  EXPECT_TRUE(identical(replayed.read(), direct.read()));
}

VERLA_INSTANTIATE(CudaProduct, targets({Dtype::float32}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
