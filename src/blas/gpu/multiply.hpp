// The portable matrix product, for any strides. A runtime with a faster one falls back on this.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/stream.hpp"

namespace verla::detail::gpu {

template <class T>
void multiply_tiled(Stream& stream, const Multiply<T>& job);

}  // namespace verla::detail::gpu
