// The portable matrix product, for any strides. A runtime with a faster one falls back on this.
#pragma once

#include "backend/basic_jobs.hpp"
#include "backend/stream.hpp"

namespace verla::detail::gpu {

template <class T>
void multiply_tiled(Stream& stream, const Multiply<T>& job);

}  // namespace verla::detail::gpu
