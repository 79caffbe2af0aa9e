// The matrix product through cuBLAS, or in float32 through the split product where that is faster.
#include <algorithm>
#include <limits>

#include "backends/gpu/cuda/cuda_stream.hpp"
#include "blas/gpu/cuda/split_product.hpp"
#include "blas/gpu/multiply.hpp"

namespace verla::detail::gpu {
namespace {

/// A view as BLAS takes it: column-major, perhaps transposed.
struct BlasLayout {
  cublasOperation_t operation;
  int leading;
};

constexpr Index largest_int = std::numeric_limits<int>::max();

template <class T>
std::optional<int> leading_dimension(const MatrixView<T>& a) {
  const Index leading = a.cols == 1 ? a.rows : a.col_stride;
  const bool fits = a.rows <= leading && leading <= largest_int && a.cols <= largest_int;
  if (!fits || (a.rows > 1 && a.row_stride != 1) || (a.count > 1 && a.batch_stride < 0)) return {};
  return static_cast<int>(leading);
}

/// BLAS cannot conjugate without transposing.
template <class T>
std::optional<BlasLayout> blas_layout(const Operand<T>& a) {
  if (const auto leading = leading_dimension(a.view); leading && !a.conjugated)
    return BlasLayout{CUBLAS_OP_N, *leading};
  if (const auto leading = leading_dimension(a.view.transposed()))
    return BlasLayout{a.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T, *leading};
  return {};
}

template <class T>
bool try_cublas(const Cublas& cublas, const Multiply<T>& job) {
  const auto a = blas_layout(job.a);
  const auto b = blas_layout(job.b);
  const auto c_leading = leading_dimension(job.c);
  if (!a || !b || !c_leading || job.a.view.cols == 0) return false;

  using R = Real<T>;
  constexpr bool single = sizeof(R) == 4;
  constexpr cudaDataType type = is_complex<T> ? (single ? CUDA_C_32F : CUDA_C_64F) : (single ? CUDA_R_32F : CUDA_R_64F);
  alignas(2 * sizeof(R)) const std::complex<R> alpha(job.alpha);
  alignas(2 * sizeof(R)) const std::complex<R> beta(job.beta);
  constexpr Index most_at_once = 65535;  // one dimension of a grid
  for (Index first = 0; first < job.c.count; first += most_at_once) {
    demand(cublasGemmStridedBatchedEx(cublas.handle(), a->operation, b->operation, static_cast<int>(job.c.rows),
                                      static_cast<int>(job.c.cols), static_cast<int>(job.a.view.cols), &alpha,
                                      job.a.view.member(first).data, type, a->leading, job.a.view.batch_stride,
                                      job.b.view.member(first).data, type, b->leading, job.b.view.batch_stride, &beta,
                                      job.c.member(first).data, type, *c_leading, job.c.batch_stride,
                                      static_cast<int>(std::min(most_at_once, job.c.count - first)),
                                      single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
           "multiplying matrices");
  }
  return true;
}

template <class T>
void multiply(Stream& stream, const Multiply<T>& job) {
  const auto transposed = [](const Operand<T>& x) { return Operand<T>{x.view.transposed(), x.conjugated}; };
  const Cublas& cublas = static_cast<CudaStream&>(stream).cublas();
  if (cublas.is_coarse(sizeof(Real<T>) == sizeof(float))) return multiply_tiled(stream, job);
  if (try_cublas(cublas, job)) return;
  if (try_cublas<T>(cublas, {transposed(job.b), transposed(job.a), job.c.transposed(), job.alpha, job.beta})) return;
  multiply_tiled(stream, job);
}

/// cuBLAS takes as long with an alpha of zero on the device, so it is not told of the switch.
template <class T>
void multiply_anyway(Stream& stream, const MultiplyIfWanted<T>& job) {
  multiply(stream, job.product());
}

#ifdef VERLA_SPLIT_PRODUCT
void split_or_multiply(Stream& stream, const Multiply<float>& job) {
  if (!try_split_product(stream, job, nullptr)) multiply(stream, job);
}

void split_if_wanted(Stream& stream, const MultiplyIfWanted<float>& job) {
  if (!try_split_product(stream, job.product(), job.wanted)) multiply_anyway(stream, job);
}
#endif

}  // namespace

void provide_cublas_multiply(CudaStream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(multiply<T>);
    stream.provide(multiply_anyway<T>);
  });
#ifdef VERLA_SPLIT_PRODUCT
  if (!can_split_products(stream)) return;
  stream.provide(split_or_multiply);
  stream.provide(split_if_wanted);
  stream.tuning.change<SkippedProducts>().large_floats = true;
#endif
}

}  // namespace verla::detail::gpu
