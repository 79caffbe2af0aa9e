#include "queues.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "library.hpp"
#include "runtime/host/per_thread.hpp"

namespace verla::lapack {
namespace {

/// A forked child has none of its parent's OpenMP threads, which GNU OpenMP would wait for, nor its use of a GPU.
bool forked = false;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

/// A GPU's runtime shuts down among the exit handlers, so those of the program work on the CPU.
std::atomic<bool> exiting = false;

struct ThreadState {
  verla_queue* queue = nullptr;
  bool serial = false;
  bool ended = false;

  void close() {
    if (queue != nullptr) library()->queue_destroy(std::exchange(queue, nullptr));
  }

  void end() {
    close();
    ended = true;
  }
};

ThreadState& this_thread() { return detail::cpu::per_thread<ThreadState>(); }

verla_queue* open(const char* device) {
  const verla_queue_options options{sizeof options, forked ? 1 : 0, 1};
  verla_queue* queue = nullptr;
  library()->queue_create(device, &options, &queue);
  return queue;
}

/// It is never destroyed, since the GPU's runtime may be gone by then.
verla_queue* open_shared(const char* device) {
  verla_queue* const queue = open(device);
  std::atexit([] { exiting = true; });  // later than the runtime's handler, so it runs sooner
  return queue;
}

}  // namespace

verla_queue* host_queue() {
  ThreadState& state = this_thread();
  if (std::exchange(state.serial, forked) != forked) state.close();
  if (state.queue == nullptr) state.queue = open("cpu");
  return state.queue;
}

verla_queue* queue_for(bool large) {
  static const char* const setting = std::getenv("VERLA_LAPACK_DEVICE");
  static const char* const named = setting != nullptr && *setting != 0 ? setting : "auto";
  static const bool by_size = std::string_view(named) == "auto";
  if (this_thread().ended || exiting || forked || (by_size && !large)) return host_queue();
  static verla_queue* const shared = open_shared(named);
  if (shared == nullptr) return by_size ? host_queue() : open(named);
  return std::string_view(library()->queue_device(shared)) == "cpu" ? host_queue() : shared;
}

}  // namespace verla::lapack
