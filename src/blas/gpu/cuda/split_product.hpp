// The float32 product on Hopper's tensor cores, as the rest of the module sees it.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/stream.hpp"

namespace verla::detail::gpu {

/// Whether the stream's device can run it. The context must be current.
bool can_split_products(const Stream& stream);

/// Launches the job and returns true, if its layout suits the split product and cuBLAS would be slower.
/// `wanted` is null, or as in MultiplyIfWanted.
bool try_split_product(Stream& stream, const Multiply<float>& job, const float* wanted);

}  // namespace verla::detail::gpu
