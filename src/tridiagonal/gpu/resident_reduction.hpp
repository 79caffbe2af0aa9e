// The reduction of a last panel, which needs no update after it.
#pragma once

#include "runtime/stream.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {

/// For a job that ends with the matrix, and is at most max_resident_order<T> wide. It uses no workspace.
template <class T>
void reduce_resident(Stream& stream, const ReducePanel<T>& job);

}  // namespace verla::detail::gpu
