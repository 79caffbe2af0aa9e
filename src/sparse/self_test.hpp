// Sparse results carry no check, so kernels that the user's driver compiles show first that they are right.
#pragma once

#include "verla/sparse.hpp"

namespace verla::detail::sparse {

/// If the driver compiles the queue's kernels, runs those of this type on known answers, once for the queue. It waits.
/// Throws DeviceError, with the first wrong element, every time until they pass.
void test_on_first_use(const Queue& queue, verla::Type type);

}  // namespace verla::detail::sparse
