// A back end that runs the real GPU kernels on fibers, so that they are tested without a GPU.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/stream.hpp"

namespace verla::testing {

/// Runs each call before it returns, with groups, warps and lanes in an order drawn from `seed`. As on a GPU, jobs
/// reach only memory from an emulated queue (verla::Matrix, Vector, Buffer). It starts as NaN, as shared memory does.
std::shared_ptr<detail::Stream> open_emulator(std::uint64_t seed);

/// A faulty one, whose events complete before their work has begun.
std::shared_ptr<detail::Stream> open_hasty_emulator();

}  // namespace verla::testing
