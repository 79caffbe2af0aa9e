// The entry point of a back end. A GPU back end is a shared library beside libverla that exports `verla_module`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail {

struct Module {
  /// The library's version and a digest of the headers that it shares with its modules. It stays the first member,
  /// and nothing else is touched unless it equals the library's own.
  const char* interface_version;

  /// Throws DeviceError, with the reason, if there is none.
  std::vector<DeviceInfo> (*devices)();

  std::shared_ptr<Stream> (*open)(int index, const QueueOptions& options);

  /// A stream over the runtime's own kind of queue. Without the index of its device, the runtime is asked.
  std::shared_ptr<Stream> (*wrap)(void* native, std::optional<int> index);

  /// Whether the address is in this runtime's device memory, which the host cannot touch.
  bool (*hides)(const void* address);

  /// Of the device compiler, the driver and the vendor's libraries, for people.
  std::string (*versions)();

  /// A runtime may also offer the CPU, which Verla's own back end serves better.
  bool (*is_gpu)(int index);

  /// A signal over one of the runtime's own events. Null where no public header asks for one.
  std::shared_ptr<Signal> (*wrap_event)(const void* native);

  // Null where the runtime has no use for them:

  /// Names this thread's context, on which the meaning of a native stream depends.
  std::uint64_t (*current_context)() = nullptr;

  /// Completes when the graph that the stream is recording can no longer run. Null if it is not recording.
  std::shared_ptr<Signal> (*end_of_graph)(const Stream& stream) = nullptr;

  /// Gives it a function to call now and then during a long call, which ends the call by throwing.
  void (*set_interruption_poll)(void (*poll)()) = nullptr;
};

inline constexpr const char* module_entry_name = "verla_module";
using ModuleEntry = const Module* (*)();

}  // namespace verla::detail
