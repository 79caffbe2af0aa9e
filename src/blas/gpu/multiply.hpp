// The portable matrix product, for any strides. A runtime with a faster one falls back on this.
#pragma once

#include "blas/optional_product.hpp"
#include "runtime/stream.hpp"

namespace verla::detail::gpu {

/// `wanted` is null, or as in MultiplyIfWanted.
template <class T>
void multiply_tiled(Stream& stream, const Multiply<T>& job, const T* wanted = nullptr);

}  // namespace verla::detail::gpu
