// Room for strides beyond 32 bits.
#pragma once

#ifndef _WIN32
#include <sys/mman.h>
#endif

#include <memory>

#include "support/backends.hpp"
#include "verla/verla.hpp"

namespace verla::testing {

/// On the host this takes address space and no memory. Null if the device is too small.
inline std::shared_ptr<void> reserve_addresses(const Queue& queue, Backend backend, Index bytes) {
  if (backend != Backend::cpu) {
    try {
      const auto buffer = std::make_shared<Buffer>(queue, bytes);
      return {buffer, buffer->data};
    } catch (const OutOfMemory&) {
      return nullptr;
    }
  }
#ifdef _WIN32
  return nullptr;  // it grants no addresses that it cannot supply
#else
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
#endif
}

}  // namespace verla::testing
