#include "runtime/host/forks.hpp"

#include <pthread.h>

#include <memory>

namespace verla::detail::cpu {
namespace {

// Written only while a child has a single thread.
unsigned forks = 0;
std::mutex inheriting;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  ++forks;
  std::construct_at(&inheriting);
});

}  // namespace

unsigned fork_count() { return forks; }

std::mutex& inheritance_mutex() { return inheriting; }

}  // namespace verla::detail::cpu
