#include "queues.hpp"

#include <pthread.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace verla::lapack {
namespace {

/// A forked child has none of its parent's OpenMP threads, which GNU OpenMP would wait for, nor its use of a GPU.
bool forked = false;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

verla_queue* open(const char* device) {
  const verla_queue_options options{sizeof options, forked ? 1 : 0, 1};
  verla_queue* queue = nullptr;
  verla_queue_create(device, &options, &queue);
  return queue;
}

}  // namespace

verla_queue* host_queue() {
  thread_local std::unique_ptr<verla_queue, decltype(&verla_queue_destroy)> queue(nullptr, verla_queue_destroy);
  thread_local bool serial = false;
  if (queue == nullptr || serial != forked) queue.reset(open("cpu"));
  serial = forked;
  return queue.get();
}

verla_queue* queue_for(bool large) {
  static const char* const setting = std::getenv("VERLA_LAPACK_DEVICE");
  static const char* const named = setting != nullptr && *setting != 0 ? setting : "auto";
  static const bool by_size = std::string_view(named) == "auto";
  if (forked || (by_size && !large)) return host_queue();
  // It is never destroyed, since the GPU's runtime may be gone by then.
  static verla_queue* const shared = open(named);
  if (shared == nullptr) return by_size ? host_queue() : open(named);
  return std::string_view(verla_queue_device(shared)) == "cpu" ? host_queue() : shared;
}

}  // namespace verla::lapack
