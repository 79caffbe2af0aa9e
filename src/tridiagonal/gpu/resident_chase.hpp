#pragma once

#include "runtime/stream.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::gpu {

/// Returns false, and does nothing, unless the device can run a group for each step of a sweep, all at once.
template <class T>
bool chase_in_registers(Stream& stream, const ChaseBulges<T>& job);

}  // namespace verla::detail::gpu
