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

/// While it lives, cuBLAS reads alpha and beta on the device.
class DeviceScalars {
 public:
  explicit DeviceScalars(const Cublas& cublas) : handle_(cublas.handle()) {
    demand(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE), "multiplying matrices");
  }
  DeviceScalars(const DeviceScalars&) = delete;
  DeviceScalars& operator=(const DeviceScalars&) = delete;
  ~DeviceScalars() { cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_HOST); }

 private:
  cublasHandle_t handle_;
};

template <class T>
bool try_cublas(const Cublas& cublas, const Multiply<T>& job, const T* switches) {
  const auto a = blas_layout(job.a);
  const auto b = blas_layout(job.b);
  const auto c_leading = leading_dimension(job.c);
  if (!a || !b || !c_leading || job.a.view.cols == 0) return false;

  using R = Real<T>;
  constexpr bool single = sizeof(R) == 4;
  constexpr cudaDataType type = is_complex<T> ? (single ? CUDA_C_32F : CUDA_C_64F) : (single ? CUDA_R_32F : CUDA_R_64F);
  alignas(2 * sizeof(R)) const std::complex<R> alpha(job.alpha);
  alignas(2 * sizeof(R)) const std::complex<R> beta(job.beta);
  std::optional<DeviceScalars> on_device;
  if (switches != nullptr) on_device.emplace(cublas);
  const void* const alpha_at = on_device ? static_cast<const void*>(switches) : &alpha;
  const void* const beta_at = on_device ? static_cast<const void*>(switches + 1) : &beta;
  constexpr Index most_at_once = 65535;  // one dimension of a grid
  for (Index first = 0; first < job.c.count; first += most_at_once) {
    demand(cublasGemmStridedBatchedEx(cublas.handle(), a->operation, b->operation, static_cast<int>(job.c.rows),
                                      static_cast<int>(job.c.cols), static_cast<int>(job.a.view.cols), alpha_at,
                                      job.a.view.member(first).data, type, a->leading, job.a.view.batch_stride,
                                      job.b.view.member(first).data, type, b->leading, job.b.view.batch_stride, beta_at,
                                      job.c.member(first).data, type, *c_leading, job.c.batch_stride,
                                      static_cast<int>(std::min(most_at_once, job.c.count - first)),
                                      single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
           "multiplying matrices");
  }
  return true;
}

/// `switches` is null, or as in MultiplyIfWanted.
template <class T>
void multiply(Stream& stream, const Multiply<T>& job, const T* switches) {
  const auto transposed = [](const Operand<T>& x) { return Operand<T>{x.view.transposed(), x.conjugated}; };
  const Cublas& cublas = static_cast<CudaStream&>(stream).cublas();
  if (cublas.is_coarse(sizeof(Real<T>) == sizeof(float))) return multiply_tiled(stream, job, switches);
  if (try_cublas(cublas, job, switches)) return;
  if (try_cublas<T>(cublas, {transposed(job.b), transposed(job.a), job.c.transposed(), job.alpha, job.beta}, switches))
    return;
  multiply_tiled(stream, job, switches);
}

#ifdef VERLA_SPLIT_PRODUCT
void split_or_multiply(Stream& stream, const Multiply<float>& job, const float* switches) {
  if (!try_split_product(stream, job, switches)) multiply(stream, job, switches);
}
#endif

template <class T, void (*Route)(Stream&, const Multiply<T>&, const T*)>
void give_products(Stream& stream) {
  stream.provide<Multiply<T>>([](Stream& on, const Multiply<T>& job) { Route(on, job, nullptr); });
  stream.provide<MultiplyIfWanted<T>>(
      [](Stream& on, const MultiplyIfWanted<T>& job) { Route(on, job.product(), job.switches); });
}

}  // namespace

void provide_cublas_multiply(CudaStream& stream) {
  for_each_scalar([&]<class T>() { give_products<T, multiply<T>>(stream); });
#ifdef VERLA_SPLIT_PRODUCT
  if (can_split_products(stream)) give_products<float, split_or_multiply>(stream);
#endif
}

}  // namespace verla::detail::gpu
