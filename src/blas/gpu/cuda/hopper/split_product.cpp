// Which products the split kernel takes, and how it is launched.
#include "blas/gpu/cuda/split_product.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "blas/gpu/cuda/hopper/split_kernel.hpp"

namespace verla::detail::gpu {
namespace {

using hopper::SplitFactor;
using hopper::SplitProduct;

/// With fewer terms sgemm's own error can be the smaller.
constexpr Index least_split_depth = 64;

/// The share of the device's tiles that must hold entries of c. On an H200, cuBLAS 13 was level a little below these.
constexpr double least_aligned_fill = 0.42;
constexpr double least_unaligned_fill = 0.72;

/// About 70 µs of work. A group then leaves, so that urgent work of another stream gets its multiprocessor.
constexpr Index steps_per_group = 64;

/// Leaves room to count past the last line, term or tile in an int.
constexpr Index most_split_count = std::numeric_limits<int>::max() / 2;

int device_attribute(const Stream& stream, cudaDeviceAttr attribute) {
  int value = 0;
  demand(cudaDeviceGetAttribute(&value, attribute, stream.device().index), "asking about the GPU");
  return value;
}

template <class T>
bool has_aligned_runs(const MatrixView<T>& x, Index leading) {
  return reinterpret_cast<std::uintptr_t>(x.data) % sizeof(hopper::Run) == 0 && leading % hopper::run_length == 0 &&
         (x.count == 1 || x.batch_stride % hopper::run_length == 0);
}

/// The factor whose lines are the rows of x.
std::optional<SplitFactor> split_factor(const MatrixView<const float>& x) {
  if (x.row_stride != 1 && x.col_stride != 1) return {};
  const Index leading = x.col_stride == 1 ? x.row_stride : x.col_stride;
  return SplitFactor{x.data, leading, x.batch_stride, static_cast<int>(x.rows), has_aligned_runs(x, leading)};
}

bool beats_cublas(const SplitProduct& product, Index count, Index processors) {
  const auto places = static_cast<double>(divide_up(Index{product.tiles}, processors) * processors);
  const double fill = static_cast<double>(count) * product.a.lines * product.b.lines /
                      (places * hopper::tile_order * hopper::tile_order);
  const bool aligned = product.a.aligned && product.b.aligned && product.c_aligned;
  return fill >= (aligned ? least_aligned_fill : least_unaligned_fill);
}

const void* split_kernel(bool a_along_lines, bool b_along_lines) {
  using hopper::split_product_kernel;
  const auto kernel = a_along_lines
                          ? (b_along_lines ? split_product_kernel<true, true> : split_product_kernel<true, false>)
                          : (b_along_lines ? split_product_kernel<false, true> : split_product_kernel<false, false>);
  return reinterpret_cast<const void*>(kernel);
}

/// c = alpha·a·bᵀ + beta·c, for a c that lies by rows.
bool try_by_rows(Stream& stream, const MatrixView<const float>& a, const MatrixView<const float>& b,
                 const MatrixView<float>& c, float alpha, float beta, const float* wanted) {
  const Index down = divide_up(c.rows, Index{hopper::tile_order});
  const Index across = divide_up(c.cols, Index{hopper::tile_order});
  const Index tiles = down * across * c.count;
  if (c.col_stride != 1 || tiles == 0 || std::max({c.rows, c.cols, a.cols, tiles}) > most_split_count) return false;
  const auto left = split_factor(a);
  const auto right = split_factor(b);
  if (!left || !right) return false;
  SplitProduct product{.a = *left,
                       .b = *right,
                       .c = c.data,
                       .c_leading = c.row_stride,
                       .c_batch_stride = c.batch_stride,
                       .c_aligned = has_aligned_runs(c, c.row_stride),
                       .alpha = alpha,
                       .beta = beta,
                       .depth = static_cast<int>(a.cols),
                       .tiles_down = static_cast<int>(down),
                       .tiles_across = static_cast<int>(across),
                       .tiles = static_cast<int>(tiles),
                       .wanted = wanted};
  const Index processors = device_attribute(stream, cudaDevAttrMultiProcessorCount);
  if (!beats_cublas(product, c.count, processors)) return false;
  const Index waves = divide_up(tiles * divide_up(a.cols, Index{hopper::step_depth}), processors * steps_per_group);
  launch_kernel(stream, split_kernel(a.col_stride == 1, b.col_stride == 1), std::min(tiles, waves * processors),
                hopper::split_threads, hopper::split_shared_bytes, &product);
  return true;
}

}  // namespace

bool can_split_products(const Stream& stream) {
  constexpr int hopper_major = 9;
  if (device_attribute(stream, cudaDevAttrComputeCapabilityMajor) != hopper_major ||
      device_attribute(stream, cudaDevAttrComputeCapabilityMinor) != 0)
    return false;
  cudaFuncAttributes attributes{};  // there is no PTX of it, so a driver that is told to use only PTX has no kernel
  if (cudaFuncGetAttributes(&attributes, split_kernel(true, true)) == cudaSuccess) return true;
  cudaGetLastError();
  return false;
}

bool try_split_product(Stream& stream, const Multiply<float>& job, const float* wanted) {
  const auto alpha = static_cast<float>(job.alpha.real());
  const auto beta = static_cast<float>(job.beta.real());
  if (job.a.view.cols < least_split_depth || alpha == 0) return false;
  const MatrixView<const float> b_transposed = job.b.view.transposed();
  if (job.c.row_stride == 1)
    return try_by_rows(stream, b_transposed, job.a.view, job.c.transposed(), alpha, beta, wanted);
  return try_by_rows(stream, job.a.view, b_transposed, job.c, alpha, beta, wanted);
}

}  // namespace verla::detail::gpu
