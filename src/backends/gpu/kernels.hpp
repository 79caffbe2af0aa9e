// What all GPU runtimes share on the host.
#pragma once

#include "runtime/stream.hpp"

namespace verla::detail::gpu {

inline Tuning default_tuning() {
  Tuning tuning;
  tuning.gpu = true;
  tuning.piece_bytes = Index{1} << 30;  // enough matrices of any order to fill a GPU
  tuning.busy_threads = 49152;
  tuning.group_threads = 256;
  tuning.group_bytes = 48 << 10;
  tuning.cached_bytes = Index{16} << 20;
  tuning.chain_terms = 128;  // keeps the worst matrices that we know near half of the check's limit
  return tuning;
}

/// Gives the stream the kernels of every folder. The build writes it, from src/library/kernels.cmake.
void provide_kernels(Stream& stream);

}  // namespace verla::detail::gpu
